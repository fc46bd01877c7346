"""What the project's layers, fields and rasters are, with the user's corrections."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import Qgis, QgsFeedback

from ..project.layers import ProjectLayers
from ..project.snapshot import Snapshot
from ..rules.roles import FieldFacts, LayerRole, Roles, infer_roles
from .summaries import LayerSummary, summarised

SAMPLED_ROWS = 1000
KINDS = {Qgis.GeometryType.Point: "point", Qgis.GeometryType.Line: "line", Qgis.GeometryType.Null: "table"}


def kind_of(layer: Snapshot) -> str:
    return KINDS.get(layer.geometry_type, "polygon")


def first_rows_of(project_layers: ProjectLayers, layer: Snapshot, feedback: QgsFeedback) -> LayerSummary:
    """Roles go by these alone, so that a saved query has the same ones without reading the layer."""
    return summarised(layer, project_layers.open_fields(layer), SAMPLED_ROWS, feedback)


def layer_roles(
    project_layers: ProjectLayers, layer: Snapshot, first: LayerSummary, corrections: Mapping[str, Any]
) -> Roles:
    facts = [FieldFacts(name, layer.fields.field(name).alias(), one.sample) for name, one in first.fields.items()]
    known = LayerRole.PARCELS if layer is project_layers.parcels else None
    return infer_roles(layer.name, kind_of(layer), facts, known, corrections)
