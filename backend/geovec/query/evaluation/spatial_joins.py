"""Spatial joins between the features being judged and the ones they are measured against."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.errors import GeoVecError
from geovec.geometry.frame import ELLIPSOID, Floats, Geometries, LocalFrame, Mask, Rows
from geovec.geometry.layer import Layer
from geovec.geometry.outlines import outline, segments
from geovec.geometry.parts import dissolve, unite
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.scope import ZONE_NAMES
from geovec.rules.roles import LayerRole

# Features are measured in the frame of their cell of a fixed grid, so a result does not depend on a layer's extent.
CELL_DEGREES = 0.5
# A longer gap is measured again as a geodesic, since its far end is too far from the frame's centre.
LONGEST_PLANAR = 20_000.0
SEARCH_RADII = (100.0, 1600.0, 25_000.0, np.inf)
FEW = 256
MAX_PAIRS = 20_000_000
ROUND_SEGMENTS = 64
SEPARATE = (LayerRole.PARCELS, LayerRole.BUILDINGS)
TILING = (LayerRole.ZONING, LayerRole.DISTRICTS)

_frame = lru_cache(maxsize=1024)(LocalFrame)


class Batch(NamedTuple):
    """Features in one frame, and their positions in the keys that they were drawn from."""

    frame: LocalFrame
    keys: Keys
    shapes: Geometries
    positions: Rows

    def take(self, index: Rows | Mask) -> "Batch":
        return Batch(self.frame, self.keys[index], self.shapes[index], self.positions[index])


class Pairs(NamedTuple):
    """Each pair is a feature's index in its batch, and the other feature's key and shape."""

    own: Rows
    keys: Keys
    shapes: Geometries

    def take(self, index: Rows | Mask) -> "Pairs":
        return Pairs(self.own[index], self.keys[index], self.shapes[index])


def batches(workspace: Workspace, keys: Keys) -> Iterator[Batch]:
    places = workspace.places(keys)
    if not np.isfinite(places).all():
        stray = workspace.ids(keys[~np.isfinite(places).all(axis=1)])[0]
        raise GeoVecError(f"Feature {stray} lies outside its layer's CRS; mend or remove it.")
    column, row = np.round(places / CELL_DEGREES).astype(int).T
    cells = column * 1000 + row
    order = np.argsort(cells, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1) if len(keys) else []:
        frame = _frame(float(column[positions[0]]) * CELL_DEGREES, float(row[positions[0]]) * CELL_DEGREES)
        yield Batch(frame, keys[positions], workspace.shapes(keys[positions], frame), positions)


def gather(workspace: Workspace, keys: Keys, measure: Callable[[Batch], Any], dtype: type = float) -> NDArray[Any]:
    """One value for each key, worked out batch by batch."""
    values: NDArray[Any] = np.empty(len(keys), dtype=dtype)
    for batch in batches(workspace, keys):
        values[batch.positions] = measure(batch)
    return values


@dataclass
class Target:
    """The features that others are measured against. None of them is ever paired with itself."""

    workspace: Workspace
    keys: Keys
    whole_layer: Layer | None = None

    @cached_property
    def dimensions(self) -> set[int]:
        return self.workspace.dimensions(self.keys)

    @cached_property
    def _split(self) -> tuple[Rows, Keys]:
        return self.workspace.split(self.keys)

    @cached_property
    def in_rows(self) -> "Target":
        """The same ground, row by row."""
        rows = self._split[1]
        return self if len(rows) == len(self.keys) else Target(self.workspace, rows, self.whole_layer)

    def _searched(self, batch: Batch) -> "Target":
        """An index finds a street's short segments faster, but a street must not find its own."""
        if self.in_rows is self or np.isin(self.workspace.split(batch.keys)[1], self.in_rows.keys).any():
            return self
        return self.in_rows

    def near(self, batch: Batch, distance: float) -> tuple[Keys, Geometries]:
        """Those that may come within `distance` of the batch, in its frame."""
        keys, (owner, rows) = self.keys, self._split
        if len(rows) > FEW:
            layers = [self.whole_layer] if self.whole_layer else [layer for layer, *_ in self.workspace.by_layer(keys)]
            keys = np.concatenate(
                [self.workspace.keys_near(one, batch.shapes, batch.frame, distance) for one in layers]
            )
            if self.in_rows is not self:
                keys = self.keys[np.unique(owner[np.isin(rows, keys)])]
            elif not self.whole_layer:
                keys = keys[np.isin(keys, rows)]
        return keys, self.workspace.shapes(keys, batch.frame)

    def dissolved(self, batch: Batch, distance: float) -> tuple[Keys, Geometries]:
        """As `near`, but a zone that is stored in pieces is one shape, so that the cuts are no outline."""
        keys, shapes = self.near(batch, distance)
        layer, *others = [layer for layer, *_ in self.workspace.by_layer(keys)] or [self.workspace.parcels]
        roles = self.workspace.roles(layer)
        fields = roles.named(*ZONE_NAMES)[:1]
        separate = roles.layer in SEPARATE or (roles.layer in TILING and not fields)
        if others or separate or self.dimensions != {2} or np.isin(batch.keys, keys).any():
            return keys, shapes
        labels = layer.columns[fields[0]].texts[self.workspace.rows(keys)] if fields else np.zeros(len(keys))
        first, shapes = dissolve(shapes, labels, self.workspace.tolerance)
        return keys[first], shapes

    def pairs(self, batch: Batch, distance: float = 0.0, dissolved: bool = False) -> Pairs:
        if 0 in self.dimensions or not shapely.get_dimensions(batch.shapes).all():
            distance = distance or self.workspace.tolerance  # A point on an outline meets it.
        keys, shapes = (self.dissolved if dissolved else self.near)(batch, distance)
        if _expected_pairs(batch, len(keys), distance) > MAX_PAIRS:
            raise GeoVecError("That compares too many pairs of features; use a shorter distance or fewer parcels.")
        # The querying side is prepared, which pays for a few large zones against many parcels.
        tree = shapely.STRtree(batch.shapes)
        other, own = tree.query(shapes, "dwithin", distance) if distance else tree.query(shapes, "intersects")
        return Pairs(own, keys[other], shapes[other]).take(batch.keys[own] != keys[other])

    def within(self, batch: Batch, distance: float) -> Mask:
        if (searched := self._searched(batch)) is not self:
            return searched.within(batch, distance)
        crowded = _expected_pairs(batch, len(self.near(batch, distance)[0]), distance) > 20 * len(batch.keys)
        if crowded or distance > LONGEST_PLANAR:
            return self.gaps(batch) <= distance
        return np.bincount(self.pairs(batch, distance).own, minlength=len(batch.keys)) > 0

    def common(self, batch: Batch, buffer: float = 0.0) -> Geometries:
        """The part of each feature that lies in the target, or within `buffer` of it."""
        pairs = self.pairs(batch, buffer)
        others, pieces = pairs.shapes, batch.shapes[pairs.own]
        if buffer:
            _, first, inverse = np.unique(pairs.keys, return_index=True, return_inverse=True)
            others = shapely.buffer(others[first], buffer, quad_segs=ROUND_SEGMENTS)[inverse]
        if (shapely.get_dimensions(batch.shapes) == 1).all():
            # Two cuts of one line are not exactly collinear, so their union would hold it twice.
            return shapely.intersection(batch.shapes, unite(pairs.own, others, len(batch.keys)))
        others = _private_copies(others)
        shapely.prepare(others)
        cut = ~shapely.covers(others, pieces) & (shapely.get_type_id(pieces) != shapely.GeometryType.POINT)
        pieces[cut] = shapely.intersection(pieces[cut], others[cut])
        return unite(pairs.own, pieces, len(batch.keys))

    def nearest(self, batch: Batch, between: str = "edges") -> tuple[Keys, Geometries]:
        """Each feature's nearest in the target, and the shortest line to it; -1 and None where there is no other."""
        if between == "edges" and self.dimensions == {1} and (searched := self._searched(batch)) is not self:
            return searched.nearest(batch)
        found = np.full(len(batch.keys), -1, dtype=np.int64)
        lines = np.empty(len(batch.keys), dtype=object)
        unsettled = np.arange(len(batch.keys))
        # A large batch spans so much that the shortest radius would save nothing, and leave most to search again.
        radii = SEARCH_RADII[1:] if len(batch.keys) > FEW else SEARCH_RADII
        for radius in radii if len(self.keys) > FEW else radii[-1:]:
            rest = batch.take(unsettled)
            keys, shapes = (self.near if between == "edges" else self.dissolved)(rest, radius)
            view = {"edges": np.copy, "centres": shapely.centroid, "boundary": outline}[between]
            own, other, reached = _nearest(rest.keys, view(rest.shapes), keys, view(shapes))
            found[unsettled[own]], lines[unsettled[own]] = keys[other], reached
            unsettled = unsettled[~(shapely.length(lines[unsettled]) <= radius)]
            if not len(unsettled):
                break
        return found, lines

    def gaps(self, batch: Batch, between: str = "edges") -> Floats:
        """Metres to the nearest in the target; infinite where there is no other."""
        return ground_lengths(self.nearest(batch, between)[1], batch.frame)


def ground_lengths(lines: Geometries, frame: LocalFrame) -> Floats:
    lengths = shapely.length(lines)
    long = lengths > LONGEST_PLANAR
    lengths[long] = geodesics(lines[long], frame)[1]
    return np.where(np.isnan(lengths), np.inf, lengths)


def geodesics(lines: Geometries, frame: LocalFrame) -> tuple[Floats, Floats]:
    """For two-point lines: the true bearing of the start as seen from the end, and the length on the ellipsoid."""
    ends = frame.unproject_coordinates(shapely.get_coordinates(lines))
    bearings, _, lengths = ELLIPSOID.inv(*ends[1::2].T, *ends[0::2].T)
    return np.asarray(bearings) % 360, np.asarray(lengths)


def _private_copies(shapes: Geometries) -> Geometries:
    """Copies that are safe to prepare: a prepared geometry must not be shared between threads."""
    _, first, inverse = np.unique(np.fromiter(map(id, shapes), np.int64), return_index=True, return_inverse=True)
    return shapely.force_2d(shapes[first])[inverse]


def _expected_pairs(batch: Batch, others: int, distance: float) -> float:
    west, south, east, north = shapely.total_bounds(batch.shapes)
    searched = (east - west + 2 * distance + 1) * (north - south + 2 * distance + 1)
    return len(batch.keys) * others * (2 * distance) ** 2 / searched


def _nearest(own_keys: Keys, own: Geometries, keys: Keys, others: Geometries) -> tuple[Rows, Rows, Geometries]:
    """The indices of the features that have a nearest other, those others' indices, and the lines between."""
    mutual = bool(np.isin(own_keys, keys).any())
    pieces, owner = others, np.arange(len(others))
    detailed = shapely.get_num_coordinates(others).max(initial=0) > 64 and shapely.get_dimensions(others).min() > 0
    if detailed and not mutual and len(own) > FEW:
        sides = segments(others)  # An index cannot help within one long outline, but can among its segments.
        pieces, owner = sides.lines(), sides.owner
    index, piece = shapely.STRtree(pieces).query_nearest(own, exclusive=mutual, all_matches=False)
    nearest = np.full(len(own), -1)
    lines = np.empty(len(own), dtype=object)
    nearest[index], lines[index] = owner[piece], shapely.shortest_line(own[index], pieces[piece])
    if mutual or pieces is not others:
        # The search above misses a stacked twin, and a feature that lies wholly within another.
        other, index = shapely.STRtree(own).query(others, "intersects")
        distinct = own_keys[index] != keys[other]
        other, index = other[distinct], index[distinct]
        nearest[index], lines[index] = other, shapely.shortest_line(own[index], own[index])
    found = np.flatnonzero(nearest >= 0)
    return found, nearest[found], lines[found]
