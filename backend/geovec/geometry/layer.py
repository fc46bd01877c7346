"""A layer in memory: ids, geometry and columns, repaired and projected only as far as questions need."""

import copy
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from geovec.errors import GeoVecError
from geovec.geometry.crs import off_the_globe, settle_crs
from geovec.geometry.datum import pin_crs
from geovec.geometry.frame import Floats, Geometries, LocalFrame, Mask, Rows, to_degrees
from geovec.geometry.limits import check_size
from geovec.geometry.parts import Parts
from geovec.geometry.repair import join_across_antimeridian, repair
from geovec.geometry.table import Ids, Table
from geovec.geometry.wkb import parse_wkb
from geovec.rules.parts import PART_FIELD, first_rows, joining_fields
from geovec.rules.roles import MARKER_ROLES, SAMPLE_SIZE, FieldFacts, LayerRole, Roles, infer_roles, right_of_way

Kind = Literal["point", "line", "polygon", "table", "raster"]
KINDS: tuple[Kind, ...] = ("point", "line", "polygon")

# An edge is straight in its own CRS. Longer ones are split, or projecting would move their middle by over 0.1 m.
LONGEST_EDGE = 2000.0
METRES_PER_DEGREE = 111_320.0
# Spare projections are kept for up to this many rows, so that a zone near two measuring cells is not redone in turn.
SLOT_BUDGET = 50_000
MAX_SLOTS = 61


class Whole(NamedTuple):
    """The size, the (west, south, east, north) and the kind of a layer of which only a part was handed over."""

    features: int
    bounds: tuple[float, float, float, float]
    kind: Kind | None = None


class Layer(Table):
    """Features in one CRS. A row keeps its place even if it has no geometry, so ids never shift."""

    def __init__(
        self,
        name: str,
        geometries: Geometries,
        crs: str | CRS | None,
        ids: Ids | None = None,
        columns: Mapping[str, Any] | None = None,
        *,
        fallback_crs: str | CRS | None = None,
        whole: Whole | None = None,
    ) -> None:
        check_size(name, len(geometries), shapely.get_num_coordinates(geometries).sum())
        if ids is not None and len(ids) != len(geometries):
            raise GeoVecError(f"The layer '{name}' needs one id for every geometry.")
        super().__init__(name, np.arange(len(geometries)) if ids is None else ids, columns or {})
        self.whole = whole
        self.known_roles: Roles | None = None  # As a client saw the whole layer.
        self.corrections: Mapping[str, Any] = {}  # The user's, to its roles.
        self._inferred_roles: dict[bool, Roles] = {}
        self._parts: dict[tuple[str, ...], Parts] = {}
        self._marks: dict[tuple[str, ...], dict[LayerRole, Mask]] = {}
        stored = _drawable(geometries)
        crs = settle_crs(name, stored, crs, fallback_crs)
        if crs.is_geographic:
            stored[off_the_globe(shapely.bounds(stored), crs)] = shapely.Polygon()
        self.crs = pin_crs(crs, shapely.bounds(stored), whole.bounds if whole else None)
        # Unrepaired, so that opening a county does not wait for a validity check of every parcel.
        self.stored = join_across_antimeridian(stored) if self.crs.is_geographic else stored
        self.repaired = np.zeros(len(stored), dtype=bool)  # Known for the rows that have been projected so far.
        # Each slot holds one projection of each row, and that projection's frame as lon + i lat.
        self._slots: dict[int, tuple[Geometries, NDArray[np.complex128]]] = {}
        self._projecting = threading.Lock()

    @classmethod
    def from_wkb(
        cls,
        name: str,
        wkb: Sequence[bytes | None],
        crs: str | None,
        ids: Sequence[int | str] | None = None,
        columns: Mapping[str, Any] | None = None,
        whole: Whole | None = None,
    ) -> "Layer":
        return cls(name, parse_wkb(name, wkb), crs, ids, columns, whole=whole)

    def aligned_with(self, parcels: "Layer") -> "Layer":
        """Give this layer with the datum shift that suits the parcels' region, which is mostly its own."""
        crs = parcels.crs.pin(self.crs)
        if crs.pipeline == self.crs.pipeline:
            return self
        aligned = copy.copy(self)
        aligned.crs, aligned._slots = crs, {}
        vars(aligned).pop("places", None)
        return aligned

    @cached_property
    def geometries(self) -> Geometries:
        """Every row's repaired geometry in the layer's CRS; empty where it has none."""
        return self.native(np.arange(len(self)))

    def native(self, rows: Rows) -> Geometries:
        return repair(self.stored[rows])[0]

    @cached_property
    def dimensions(self) -> NDArray[np.int_]:
        """0 for a point, 1 for a line, 2 for a polygon and -1 for a row with no shape."""
        shapes = self.stored.copy()
        doubtful = (shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION) | (
            (shapely.get_dimensions(shapes) == 2) & (shapely.area(shapes) == 0)
        )
        shapes[doubtful] = repair(shapes[doubtful])[0]
        return np.where(shapely.is_empty(shapes), -1, shapely.get_dimensions(shapes))

    @cached_property
    def kind(self) -> Kind:
        """The highest kind that it holds. With no shapes it passes for polygons, of which anything can be asked."""
        return (self.whole and self.whole.kind) or KINDS[int(self.dimensions.max(initial=-1))]

    def roles(self, as_parcels: bool = False) -> Roles:
        """What the layer and its fields are. `as_parcels` says that it is the parcel layer, whatever its name."""
        if self.known_roles is None and as_parcels not in self._inferred_roles:
            fields = [FieldFacts(name, one.alias or "", one.sample(SAMPLE_SIZE)) for name, one in self.columns.items()]
            role = LayerRole.PARCELS if as_parcels else None
            self._inferred_roles[as_parcels] = infer_roles(self.name, self.kind, fields, role, self.corrections)
        return self.known_roles or self._inferred_roles[as_parcels]

    def parts(self, roles: Roles) -> Parts:
        """The rows that are only a part of a street or a parcel."""
        given = PART_FIELD in self.columns
        fields = (PART_FIELD,) if given else tuple(joining_fields(roles.layer, self.kind, roles.fields))
        if fields not in self._parts:
            texts = [self.columns[field].texts for field in fields]
            rows = np.flatnonzero(self.dimensions == KINDS.index(self.kind)) if fields else np.arange(0)
            for marked in self.rights_of_way(roles).values() if roles.layer is LayerRole.PARCELS else ():
                rows = rows[~marked[rows]]  # A way over a parcel may bear its id.
            rows = rows[texts[0][rows] != ""] if given else rows
            labels = texts[0] if given else np.array(first_rows(roles.layer, [one.tolist() for one in texts]), int)
            self._parts[fields] = Parts.grouping(rows, labels[rows])
        return self._parts[fields]

    def rights_of_way(self, roles: Roles) -> dict[LayerRole, Mask]:
        """The rows that are marked as streets, as rail and as water, for those of the three that it has."""
        fields = tuple(roles.named(*MARKER_ROLES))
        if fields not in self._marks:
            marks: dict[LayerRole, Mask] = {}
            for column in (self.columns[field] for field in fields):
                for value in column.counts:
                    if kind := right_of_way(column.labels.get(value, value)):
                        marks[kind] = marks.get(kind, False) | (column.texts == value)
            self._marks[fields] = marks
        return self._marks[fields]

    @cached_property
    def shaped_rows(self) -> Rows:
        return np.flatnonzero(self.dimensions >= 0)

    @cached_property
    def polygon_rows(self) -> Rows:
        return np.flatnonzero(self.dimensions == 2)

    @cached_property
    def places(self) -> Floats:
        """(rows, 2) longitude and latitude of a corner of each feature's bounding box; NaN where it has no shape."""
        west, south, _, _ = shapely.bounds(self.stored).T
        return np.column_stack(to_degrees(self.crs).transform(west, south))

    @cached_property
    def extent(self) -> shapely.Polygon:
        """The box round all the features, in the layer's CRS."""
        return shapely.box(*(self.whole.bounds if self.whole else shapely.total_bounds(self.stored)))

    def shapes(self, rows: Rows, frame: LocalFrame) -> Geometries:
        """Valid geometries in the frame's metres. They are kept, for several frames if the layer is small."""
        centre = complex(frame.lon, frame.lat)
        slot = hash(frame) % min(MAX_SLOTS, 1 + SLOT_BUDGET // (len(self) + 1))
        with self._projecting:
            if slot not in self._slots:
                self._slots[slot] = np.empty(len(self), dtype=object), np.full(len(self), np.nan, dtype=complex)
            projected, frames = self._slots[slot]
            stale = rows[frames[rows] != centre]
            if len(stale):
                shapes, self.repaired[stale] = repair(self.stored[stale])
                shapes = frame.project(self._split_long_edges(shapes), self.crs)
                # Rings that touch at a point may cross once they are projected.
                touchy = (shapely.get_num_geometries(shapes) > 1) | (_holes_of_first_part(shapes) > 0)
                shapes[touchy] = repair(shapes[touchy])[0]
                projected[stale], frames[stale] = shapes, centre
            return projected[rows]

    def _split_long_edges(self, shapes: Geometries) -> Geometries:
        metres = METRES_PER_DEGREE if self.crs.is_geographic else self.crs.axis_info[0].unit_conversion_factor
        long = shapely.length(shapes) * metres > LONGEST_EDGE
        # The floor on the step bounds the new vertices, however far a stray coordinate lies.
        step = np.maximum(LONGEST_EDGE / metres, shapely.length(shapes[long]) / 10_000)
        shapes[long] = shapely.segmentize(shapes[long], step)
        return shapes

    @cached_property
    def _index(self) -> shapely.STRtree:
        return shapely.STRtree(self.stored)

    def rows_near(self, bounds: Sequence[float] | Floats, frame: LocalFrame, distance: float = 0.0) -> Rows:
        """Sorted rows that may come within `distance` of a box in the frame. None that does is left out."""
        west, south, east, north = bounds
        margin = distance * 1.01 + 0.01 * max(east - west, north - south) + 1
        x, y = np.linspace(west - margin, east + margin, 9), np.linspace(south - margin, north + margin, 9)
        if not max(np.abs(x).max(), np.abs(y).max()) < 1e6:
            return self.shaped_rows
        grid = frame.unproject_coordinates(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2), self.crs)
        xs = grid[:, 0].reshape(9, 9)
        # Across the antimeridian or round a pole, x jumps, and no box in the layer's CRS holds the area.
        if not np.isfinite(grid).all() or max(np.abs(np.diff(xs, axis=axis)).max() for axis in (0, 1)) > np.ptp(xs) / 2:
            return self.shaped_rows
        (west, south), (east, north) = grid.min(axis=0), grid.max(axis=0)
        turns = np.array([-360, 0, 360] if self.crs.is_geographic else [0])
        rows = np.unique(self._index.query(shapely.box(west + turns, south, east + turns, north))[1])
        return rows[self.dimensions[rows] >= 0]


def _drawable(geometries: Geometries) -> Geometries:
    """2D geometries, with an empty one in place of each that is missing or has no finite extent."""
    shapes = geometries.copy()
    tall: Mask = shapely.get_coordinate_dimension(shapes) > 2
    shapes[tall] = shapely.force_2d(shapes[tall])
    shapes[~np.isfinite(shapely.bounds(shapes)).all(axis=1)] = shapely.Polygon()
    return shapes


def _holes_of_first_part(shapes: Geometries) -> NDArray[np.int_]:
    several = shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOLYGON
    first = shapes.copy()
    first[several] = shapely.get_geometry(shapes[several], 0)
    return shapely.get_num_interior_rings(first)
