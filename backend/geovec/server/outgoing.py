"""What the Python client sends of a workspace, which is as little as a question allows."""

import base64
import json
from collections.abc import Iterator

import numpy as np
import shapely

from geovec.answer import Layer, Workspace
from geovec.geometry.frame import LocalFrame, Rows
from geovec.geometry.scene import Scene
from geovec.query.catalogue import MAX_MATCHES, Catalogue

PAGE_VERTICES = 100_000


def private_catalogue(workspace: Workspace, question: str) -> Catalogue:
    """Of values that seldom repeat, as owners' names do, it lists only those that resemble the question's words."""
    catalogue = workspace.catalogue(question)
    for info in catalogue.layers:
        for field in info.fields:
            column = workspace.layer(info.name).columns[field.name]
            if field.values and 2 * field.distinct > column.counts.total():
                field.values = {value: column.counts[value] for value in column.resembling(question, MAX_MATCHES)}
    return catalogue


def rows_in_reach(workspace: Workspace, layer: Layer, reach: float | None) -> Rows:
    """Also the rows in the model's window, which is less than twice as wide as the selection and the point."""
    anchors = np.append(workspace.selection, np.array([workspace.point_key] if workspace.point else [], np.int64))
    if reach is None or not len(anchors):
        return np.arange(len(layer))
    frame = LocalFrame.among(*workspace.places(anchors).T)
    west, south, east, north = bounds = shapely.total_bounds(workspace.shapes(anchors, frame))
    return layer.rows_near(bounds, frame, max(reach, east - west, north - south) + workspace.tolerance)


def rows_in_scene(workspace: Workspace, layer: Layer, scene: Scene) -> Rows:
    """Also the selected rows, in view or not."""
    selected = [rows for owner, _, rows in workspace.by_layer(workspace.selection) if owner is layer]
    return np.unique(np.concatenate([layer.rows_near(scene.window.bounds, scene.frame), *selected]))


def pages(layer: Layer, rows: Rows, fields: list[str]) -> Iterator[bytes]:
    shapes = layer.stored[rows]
    # A feature's id, shape and fields count as vertices too, so that a page of points keeps to the limit on values.
    page_numbers = np.cumsum(shapely.get_num_coordinates(shapes) + 2 + len(fields)) // PAGE_VERTICES
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(page_numbers)) + 1):
        page = {
            "ids": layer.ids[rows[part]].tolist(),
            "wkb": [base64.b64encode(wkb).decode() for wkb in shapely.to_wkb(shapes[part])],
            "columns": {field: layer.columns[field].texts[rows[part]].tolist() for field in fields},
        }
        yield json.dumps(page).encode()
