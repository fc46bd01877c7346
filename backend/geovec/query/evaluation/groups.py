"""Adjoining parcels: unbroken blocks, and groups that reach a size together."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, LocalFrame
from geovec.query.askback import UnclearError
from geovec.query.evaluation.land import areas_counted_once, joined_pairs
from geovec.query.evaluation.workspace import Keys, Workspace

if TYPE_CHECKING:
    import networkx

MAX_GROUPS_TRIED = 2_000_000


def _in_one_frame(workspace: Workspace, keys: Keys) -> Geometries:
    """Good for telling what adjoins what, however wide the layer, though not for measuring."""
    return workspace.shapes(keys, LocalFrame.among(*workspace.places(keys).T))


def _graph(shapes: Geometries, tolerance: float) -> tuple["networkx.Graph[int]", Iterator[set[int]]]:
    """What adjoins what, and the unbroken blocks."""
    import networkx  # Few questions need it, and it is slow to import.

    graph: networkx.Graph[int] = networkx.empty_graph(len(shapes))
    graph.add_edges_from(np.column_stack(joined_pairs(shapes, tolerance)).tolist())
    return graph, networkx.connected_components(graph)


def count_blocks(workspace: Workspace, keys: Keys) -> int:
    """How many separate pieces of ground the features make."""
    parts = shapely.get_parts(_in_one_frame(workspace, keys))
    return len(list(_graph(parts, workspace.tolerance)[1]))


def find_groups(workspace: Workspace, keys: Keys, goal: float, max_parcels: int | None) -> list[tuple[Keys, float]]:
    """Groups of two or more that reach `goal` m², with their areas, largest first. No parcel is in two groups."""
    if not len(keys):
        return []
    graph, blocks = _graph(_in_one_frame(workspace, keys), workspace.tolerance)
    areas = areas_counted_once(workspace, keys, lambda batch: batch.shapes)
    if max_parcels is None:
        found = [sorted(block) for block in blocks]
    else:
        found = list(_small_groups(graph, areas, goal, max_parcels))
    groups = [(keys[group], float(areas[group].sum())) for group in found if np.count_nonzero(areas[group] > 1) > 1]
    return sorted((group for group in groups if group[1] >= goal), key=lambda group: -group[1])


def _small_groups(graph: "networkx.Graph[int]", areas: Floats, goal: float, size: int) -> Iterator[list[int]]:
    """Grows a group from each parcel in turn, largest first, among those that are too small alone."""
    free = set(np.flatnonzero((areas < goal) & (areas > 1)).tolist())
    tried = itertools.count()

    def grow(group: list[int], area: float, barred: set[int]) -> list[int] | None:
        if area >= goal:
            return group
        if next(tried) > MAX_GROUPS_TRIED:
            raise UnclearError("There are too many possible groups to try; allow fewer parcels, or add a condition.")
        if area + (size - len(group)) * areas[group[0]] < goal:  # No free parcel is larger than the first.
            return None
        beside = {other for member in group for other in graph[member] if other in free} - barred
        for other in sorted(beside, key=lambda index: -areas[index]):
            barred = barred | {other}
            if grown := grow([*group, other], area + areas[other], barred):
                return grown
        return None

    for seed in sorted(free, key=lambda index: -areas[index]):
        if seed in free:
            free.remove(seed)
            if group := grow([seed], areas[seed], set()):
                free.difference_update(group)
                yield group
