"""Adjoining parcels: unbroken blocks, and groups that reach a size together."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import shapely

from geovec.geometry.frame import Geometries, LocalFrame, Rows
from geovec.geometry.parts import components
from geovec.query.askback import UnclearError
from geovec.query.evaluation.land import joined_pairs, sizes_counted_once
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.nodes.operation import Labels

MAX_GROUPS_TRIED = 500_000


def _in_one_frame(workspace: Workspace, keys: Keys) -> Geometries:
    """Good for telling what adjoins what, however wide the layer, though not for measuring."""
    return workspace.shapes(keys, LocalFrame.among(*workspace.places(keys).T))


def count_blocks(workspace: Workspace, keys: Keys) -> int:
    """How many separate pieces of ground the features make."""
    parts = shapely.get_parts(_in_one_frame(workspace, keys))
    return len(np.unique(components(*joined_pairs(parts, workspace.tolerance), len(parts))))


def find_groups(
    workspace: Workspace, keys: Keys, goal: float, max_parcels: int | None, same: Labels | None = None
) -> list[tuple[Keys, float]]:
    """Groups of two or more that reach `goal` m², with their areas, largest first.

    Without `max_parcels` they are the unbroken blocks. With it, every parcel that is too small alone and can be in
    such a group is in at least one of them, so groups may share parcels.
    With `same`, only parcels that share a label join.
    """
    if not len(keys):
        return []
    shapes = _in_one_frame(workspace, keys)
    links = joined_pairs(shapes, workspace.tolerance)
    if same:
        held: list[set[str]] = [set() for _ in keys]
        for index, identity in zip(same.own.tolist(), same.identity.tolist(), strict=True):
            held[index].update(filter(None, [identity]))
        alike = np.array([bool(held[one] & held[other]) for one, other in np.column_stack(links).tolist()], dtype=bool)
        links = links[0][alike], links[1][alike]
    if max_parcels is None:
        numbers = components(*links, len(keys))
        areas = sizes_counted_once(workspace, keys, lambda batch: batch.shapes, numbers)
        blocks = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
        found = [(block.tolist(), areas[block].sum()) for block in blocks if np.count_nonzero(areas[block] > 1) > 1]
    else:
        found = list(_GroupSearch(links, shapes, goal, max_parcels).covering())
    return sorted(((keys[group], float(area)) for group, area in found if area >= goal), key=lambda group: -group[1])


class _GroupSearch:
    """Branch and bound over connected sets of parcels. The frame is equal-area, so areas are right in all of it."""

    def __init__(self, links: tuple[Rows, Rows], shapes: Geometries, goal: float, size: int) -> None:
        self.shapes, self.goal, self.size = shapes, goal, size
        self.areas: list[float] = shapely.area(shapes).tolist()
        self.free = {parcel for parcel, area in enumerate(self.areas) if 1 < area < goal}
        self.beside: list[set[int]] = [set() for _ in shapes]
        for one, other in np.column_stack(links).tolist():
            self.beside[one].add(other)
            self.beside[other].add(one)
        self.tried = itertools.count()

    def covering(self) -> Iterator[tuple[list[int], float]]:
        covered: set[int] = set()
        for seed in sorted(self.free, key=lambda parcel: -self.areas[parcel]):
            if seed in covered:
                continue
            if found := self._grow([seed], self.areas[seed], {seed}):
                covered.update(found[0])
                yield found
            else:
                self.free.remove(seed)  # It is in no group, so no later search need try it.

    def _grow(self, group: list[int], area: float, barred: set[int]) -> tuple[list[int], float] | None:
        """`area` is a sum, which overstates a group whose parcels overlap."""
        if area >= self.goal and (area := shapely.union_all(self.shapes[group]).area) >= self.goal:
            return group, area
        if next(self.tried) > MAX_GROUPS_TRIED:
            raise UnclearError("There are too many possible groups to try; allow fewer parcels, or add a condition.")
        room = self.size - len(group)
        if not room or area + self._most_gained(group, barred, room) < self.goal:
            return None
        for other in sorted(self._next_to(group, barred), key=lambda parcel: -self.areas[parcel]):
            barred = barred | {other}
            if found := self._grow([*group, other], area + self.areas[other], barred):
                return found
        return None

    def _next_to(self, parcels: Iterable[int], barred: set[int]) -> set[int]:
        return set().union(*(self.beside[parcel] for parcel in parcels)).intersection(self.free) - barred

    def _most_gained(self, group: list[int], barred: set[int], room: int) -> float:
        """The nth parcel that is added lies at most n steps away, so each step offers its largest that is left."""
        seen, ring, offered, gained = set(barred), set(group), list[float](), 0.0
        for _ in range(room):
            ring = self._next_to(ring, seen)
            seen |= ring
            offered = sorted([*offered, *(self.areas[parcel] for parcel in ring)])
            gained += offered.pop() if offered else 0.0
        return gained
