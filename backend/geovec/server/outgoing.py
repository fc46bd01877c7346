"""What the Python client sends of a workspace, which is as little as a question allows."""

import base64
import json
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import shapely
from pyproj import CRS

from geovec.answer import Layer, Workspace
from geovec.errors import GeoVecError
from geovec.geometry.datum import convert
from geovec.geometry.frame import WGS84, Floats, LocalFrame, Rows
from geovec.geometry.parts import Parts
from geovec.geometry.raster import Raster, Window
from geovec.geometry.scene import Scene
from geovec.rules.parts import PART_FIELD
from geovec.rules.privacy import Json, LayerField
from geovec.rules.rasters import MAX_TILES, TOO_MANY_TILES, tiles
from geovec.rules.stand_ins import StandIns

PAGE_VERTICES = 100_000


def stand_ins(workspace: Workspace, catalogue: Json, sent: Collection[LayerField] = ()) -> StandIns:
    named = [name for name, layer in workspace.layers.items() if isinstance(next(iter(layer.ids), 0), str)]
    return StandIns(catalogue, sent, named)


def rows_in_reach(workspace: Workspace, layer: Layer, reach: float | None) -> Rows:
    """Also the rows in the model's window, which is less than twice as wide as the selection and the point."""
    if reach is None or not (len(workspace.selection) or workspace.point) or layer.kind == "table":
        return np.arange(len(layer))
    frame, bounds = _round_anchors(workspace)
    west, south, east, north = bounds
    return layer.rows_near(bounds, frame, max(reach, east - west, north - south) + workspace.tolerance)


def tiles_in_reach(workspace: Workspace, raster: Raster, reach: float | None, layers: list[str]) -> list[Window]:
    """Those under the selection and the point, or else under the layers."""
    boxes: list[tuple[shapely.Geometry, CRS]]
    if reach is None:
        boxes = [(layer.extent, layer.crs) for layer in map(workspace.layer, layers) if layer.kind != "table"]
    else:
        frame, bounds = _round_anchors(workspace)
        box = shapely.box(*bounds).buffer(reach + 1, join_style="mitre")
        boxes = [(frame.unproject(box)[0], WGS84)]
    outlines = [
        convert(shapely.get_coordinates(box.segmentize(box.length / 64 or 1)), crs, raster.crs) for box, crs in boxes
    ]
    columns, rows = ~raster.transform @ tuple(np.concatenate(outlines).T)
    windows = [Window(*tile) for tile in islice(tiles(columns, rows, raster.whole[2:]), MAX_TILES + 1)]
    if len(windows) > MAX_TILES:
        raise GeoVecError(TOO_MANY_TILES.format(name=raster.name))
    return windows


def _round_anchors(workspace: Workspace) -> tuple[LocalFrame, Floats]:
    """A frame at the selection and the point, and their bounds in it."""
    anchors = np.append(workspace.selection, np.array([workspace.point_key] if workspace.point else [], np.int64))
    frame = LocalFrame.among(*workspace.places(anchors).T)
    return frame, shapely.total_bounds(workspace.shapes(anchors, frame))


def rows_in_scene(workspace: Workspace, layer: Layer, scene: Scene) -> Rows:
    """Also the selected rows, in view or not."""
    selected = [rows for owner, _, rows in workspace.by_layer(workspace.selection) if owner is layer]
    return np.unique(np.concatenate([layer.rows_near(scene.window.bounds, scene.frame), *selected]))


def with_other_parts(workspace: Workspace, layer: Layer, rows: Rows) -> Rows:
    """The rows, and the rest of each street or parcel that one of them is a part of."""
    parts = layer.parts(workspace.roles(layer))
    return np.union1d(rows, parts.rows[np.isin(parts.first, parts.first[np.isin(parts.rows, rows)])])


def pages(layer: Layer, rows: Rows, fields: list[str], marks: StandIns, parts: Parts | None) -> Iterator[bytes]:
    numbers = np.full(len(layer), None, dtype=object)
    if parts:
        numbers[parts.rows] = parts.first
    shapes = layer.stored[rows]
    # A feature's id, shape and fields count as vertices too, so that a page of points keeps to the limit on values.
    page_numbers = np.cumsum(shapely.get_num_coordinates(shapes) + 2 + len(fields)) // PAGE_VERTICES
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(page_numbers)) + 1):
        page: Json = {
            "ids": [marks.feature_id(layer.name, one) for one in layer.ids[rows[part]].tolist()],
            "wkb": [base64.b64encode(wkb).decode() for wkb in shapely.to_wkb(shapes[part])],
            "columns": {
                field: marks.column(
                    layer.name, field, layer.columns[field].texts[rows[part]].tolist(), layer.columns[field].labels
                )
                for field in fields
            },
        }
        if parts:
            page["columns"][PART_FIELD] = numbers[rows[part]].tolist()
        yield json.dumps(page).encode()
