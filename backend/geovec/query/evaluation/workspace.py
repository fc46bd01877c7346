"""Everything that a question is asked about: the layers, the selection and the query point."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.geometry.frame import WGS84, Floats, Geometries, LocalFrame, Mask, Rows, as_array
from geovec.geometry.layer import Layer
from geovec.geometry.parts import Parts, unite
from geovec.geometry.predicates import TOLERANCE
from geovec.geometry.raster import Raster
from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue, Term, describe_layer, describe_raster, named_parcels
from geovec.rules.parts import full_name, joining_fields, naming_field
from geovec.rules.roles import LayerRole, Roles

FeatureId = int | str
# A key names a feature of any layer. Its lowest 32 bits are the row, and the next 12 the layer's number.
# For a feature of several rows that is the first of them, and the bits above number the `Parts` that hold the rest.
Keys = NDArray[np.int64]
ROW_BITS, PARTS_SHIFT = 32, 44
ONE_ROW = (1 << PARTS_SHIFT) - 1
MAX_TOLERANCE = 10.0


class Workspace:
    """`selection` holds (layer, id) for A, B, C…, `point` is (longitude, latitude), and `tolerance` is in metres.

    With `mark_ids`, sentences write each id as ⟦id⟧, for a client that will put its own names in their place.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        parcels: str,
        selection: Sequence[tuple[str, FeatureId]] = (),
        point: tuple[float, float] | None = None,
        tolerance: float = TOLERANCE,
        terms: Sequence[Term] = (),
        mark_ids: bool = False,
        rasters: Sequence[Raster] = (),
    ) -> None:
        self.rasters = {raster.name: raster for raster in rasters}
        self.layers = {layer.name: layer for layer in sorted(layers, key=lambda layer: layer.name != parcels)}
        if len({*self.layers, *self.rasters}) < len(layers) + len(rasters):
            raise GeoVecError("Two layers have the same name; rename one of them.")
        if not 0 < tolerance <= MAX_TOLERANCE:
            raise GeoVecError(
                f"The tolerance cannot be {tolerance:g} m; give more than 0 and at most {MAX_TOLERANCE:g}."
            )
        if point and not (abs(point[0]) <= 360 and abs(point[1]) <= 90):
            raise GeoVecError("The point is not in degrees; give its longitude and then its latitude, in WGS 84.")
        self.parcels = self.layer(parcels)
        self.rasters = {name: raster.aligned_with(self.parcels.crs) for name, raster in self.rasters.items()}
        self.layers = {name: layer.aligned_with(self.parcels) for name, layer in self.layers.items()}
        self.point, self.tolerance, self.terms, self.mark_ids = point, tolerance, list(terms), mark_ids
        self._numbered = [*self.layers.values(), Layer("point", as_array(shapely.Point(*point or ())), WGS84)]
        self.point_key = (len(self._numbered) - 1) << ROW_BITS
        self._parts: list[Parts] = []
        self._numbers: dict[tuple[str, bytes], int] = {}
        self._united: dict[tuple[int, LocalFrame], shapely.Geometry] = {}
        if len({(name, str(one)) for name, one in selection}) < len(selection):
            raise GeoVecError("A feature is selected twice; list each one once.")
        self.selection: Keys = np.array([self.key_of(*feature) for feature in selection], dtype=np.int64)

    def layer(self, name: str | None) -> Layer:
        """The named layer, or the parcel layer for None."""
        if name is None:
            return self.parcels
        if name not in self.layers:
            raise GeoVecError(f"There is no layer '{name}'; the layers are {', '.join(self.layers)}.")
        return self.layers[name]

    def roles(self, layer: Layer) -> Roles:
        return layer.roles(as_parcels=layer is self.parcels)

    def with_role(self, role: LayerRole) -> list[Layer]:
        return [layer for layer in self.layers.values() if self.roles(layer).layer is role]

    def column(self, layer: Layer, field: str) -> Column:
        if field not in layer.columns:
            raise UnclearError(f"The layer '{layer.name}' has no field {field}.")
        return layer.columns[field]

    def catalogue(self, question: str | None = None, remote: bool = False) -> Catalogue:
        """Without a question it lists no values, and so costs nothing."""
        layers = [describe_layer(layer, self.roles(layer), question, remote) for layer in self.layers.values()]
        return Catalogue(
            parcels=self.parcels.name,
            layers=[*layers, *map(describe_raster, self.rasters.values())],
            selection=[self.locate(key)[0].name for key in self.selection.tolist()],
            has_point=self.point is not None,
            terms=self.terms,
            named=named_parcels(question, self.parcels, self.roles(self.parcels)) if question else [],
        )

    def key_of(self, layer_name: str | None, feature_id: FeatureId) -> int:
        """Any row of a parcel stands for all of it. A segment that is pointed at stays a segment."""
        layer = self.layer(layer_name)
        rows = layer.rows_of(feature_id)
        keys = self.keys_of(layer, rows if layer.kind == "table" else rows[layer.dimensions[rows] >= 0])
        keys = self.whole(keys) if layer is self.parcels or len(keys) > 1 else keys
        if not len(keys):
            raise GeoVecError(f"The geometry of feature {feature_id} of '{layer.name}' is empty; choose another one.")
        if len(keys) > 1:
            raise GeoVecError(f"Several features of '{layer.name}' have the id '{feature_id}'; use a unique id field.")
        return int(keys[0])

    def keys_of(self, layer: Layer, rows: Rows) -> Keys:
        return rows if layer is self.parcels else rows | self._numbered.index(layer) << ROW_BITS

    def rows_of(self, layer: Layer) -> Rows:
        """The rows that a search of the layer covers. Stray lines and points are not parcels."""
        return layer.polygon_rows if layer is self.parcels else layer.shaped_rows

    def keys_near(self, layer: Layer, shapes: Geometries, frame: LocalFrame, distance: float) -> Keys:
        """Sorted keys of the layer's features that may come within `distance` of the shapes."""
        rows = layer.rows_near(shapely.total_bounds(shapes), frame, distance)
        return self.keys_of(layer, rows[layer.dimensions[rows] == 2] if layer is self.parcels else rows)

    def has_parts(self, layer: Layer) -> bool:
        return len(layer.parts(self.roles(layer)).rows) > 0

    def whole(self, keys: Keys) -> Keys:
        """The features that these rows of one layer belong to, each once and with all its rows."""
        layer = self.locate(int(keys[0]))[0] if len(keys) else None
        return self._joined(keys, layer, layer.parts(self.roles(layer)), b"") if layer else keys

    def joined(self, keys: Keys) -> Keys:
        """The features that these rows of one layer make up, without the rows that are not among them."""
        if not len(keys):
            return keys
        layer = self.locate(int(keys[0]))[0]
        every = layer.parts(self.roles(layer))
        present = np.isin(every.rows, self.rows(keys))
        incomplete = present & np.isin(every.first, every.first[~present])
        order = np.argsort(every.rows[incomplete])
        some = Parts.grouping(every.rows[incomplete][order], every.first[incomplete][order])
        is_of_some = np.isin(self.rows(keys), every.rows[incomplete])
        found = [self.whole(keys[~is_of_some]), self._joined(keys[is_of_some], layer, some, some.rows.tobytes())]
        keys = np.concatenate(found)
        return keys[np.argsort(keys & ONE_ROW)]

    def _joined(self, keys: Keys, layer: Layer, parts: Parts, name: bytes) -> Keys:
        if not len(parts.rows):
            return keys
        if (layer.name, name) not in self._numbers:
            self._parts.append(parts)
            self._numbers[layer.name, name] = len(self._parts)
        by_row = np.argsort(parts.rows)
        at = by_row[np.searchsorted(parts.rows, self.rows(keys), sorter=by_row).clip(max=len(by_row) - 1)]
        joined = self.keys_of(layer, parts.first[at]) | self._numbers[layer.name, name] << PARTS_SHIFT
        keys = np.where(parts.rows[at] == self.rows(keys), joined, keys)
        return keys[np.sort(np.unique(keys, return_index=True)[1])]

    def with_shapes(self, keys: Keys) -> Keys:
        """The keys less those of tables' rows."""
        rows = [positions for layer, positions, _ in self.by_layer(keys) if layer.kind == "table"]
        return np.delete(keys, np.concatenate(rows)) if rows else keys

    def is_joined(self, keys: Keys) -> Mask:
        return keys > ONE_ROW

    def split(self, keys: Keys) -> tuple[Rows, Keys]:
        """The features' rows, in the features' order: each one's index in `keys`, and its own key."""
        if not (joined := self.is_joined(keys)).any():
            return np.arange(len(keys)), keys
        owners, found = [np.flatnonzero(~joined)], [keys[~joined]]
        for number in np.unique(keys[joined] >> PARTS_SHIFT).tolist():
            positions = np.flatnonzero(keys >> PARTS_SHIFT == number)
            owner, rows = self._parts[number - 1].of(self.rows(keys[positions]))
            owners.append(positions[owner])
            found.append(self.keys_of(self.locate(int(keys[positions[0]]))[0], rows))
        order = np.argsort(np.concatenate(owners), kind="stable")
        return np.concatenate(owners)[order], np.concatenate(found)[order]

    def marked(self, keys: Keys, *kinds: LayerRole) -> Mask:
        """Which are rights of way in the parcel layer: of these kinds, or else of any."""
        marked = np.zeros(len(keys), dtype=bool)
        for kind, rows in self.parcels.rights_of_way(self.roles(self.parcels)).items():
            if kind in kinds or not kinds:
                of_parcels = (keys & ONE_ROW) >> ROW_BITS == 0
                marked[of_parcels] |= rows[self.rows(keys[of_parcels])]
        return marked

    def line_names(self, layer: Layer, rows: Rows) -> list[str] | None:
        """The names of these rows of a layer of streets or the like, or None for a layer that has none."""
        roles = self.roles(layer)
        fields = joining_fields(roles.layer, layer.kind, roles.fields) if layer.kind == "line" else []
        texts = [layer.columns[field].texts[rows] for field in fields]
        return [full_name(*row) for row in zip(*texts, strict=True)] if fields else None

    def own_name(self, key: int) -> str:
        """What a street, a school or a zone is called. Parcels go by their ids."""
        layer, row = self.locate(key)
        if names := self.line_names(layer, np.array([row])):
            return names[0]
        roles = self.roles(layer)
        field = None if layer is self.parcels else naming_field(roles.layer, roles.fields)
        return layer.columns[field].texts[row] if field else ""

    def label(self, key: int) -> str:
        """A feature's id, as a sentence writes it."""
        layer, row = self.locate(key)
        return f"⟦{self.ids(np.array([key]))[0]}⟧" if self.mark_ids else str(layer.ids[row])

    def name(self, key: int, bare: bool = False) -> str:
        """Its own name, or else its id; `bare` leaves the word "parcel" out."""
        if key == self.point_key:
            return "the point"
        layer = self.locate(key)[0]
        kind = ("" if bare else "parcel") if layer is self.parcels else layer.name
        return self.own_name(key) or f"{kind} {self.label(key)}".strip()

    def locate(self, key: int) -> tuple[Layer, int]:
        return self._numbered[(key & ONE_ROW) >> ROW_BITS], key & (1 << ROW_BITS) - 1

    def rows(self, keys: Keys) -> Rows:
        """Each key's row, or first row, in its own layer."""
        return keys & (1 << ROW_BITS) - 1

    def by_layer(self, keys: Keys) -> Iterator[tuple[Layer, Rows, Rows]]:
        """Each layer among the keys, with their positions in `keys` and their rows in it."""
        numbers = (keys & ONE_ROW) >> ROW_BITS
        for number in np.flatnonzero(np.bincount(numbers)):
            positions = np.flatnonzero(numbers == number)
            yield self._numbered[number], positions, self.rows(keys[positions])

    def shapes(self, keys: Keys, frame: LocalFrame) -> Geometries:
        shapes = np.empty(len(keys), dtype=object)
        for layer, positions, rows in self.by_layer(keys):
            shapes[positions] = layer.shapes(rows, frame)
        if (joined := self.is_joined(keys)).any():
            new = np.array([key for key in keys[joined].tolist() if (key, frame) not in self._united], dtype=np.int64)
            owner, parts = self.split(new)
            united = unite(owner, self.shapes(parts, frame), len(new))
            lines = shapely.get_dimensions(united) == 1
            united[lines] = shapely.line_merge(united[lines])
            self._united |= {(key, frame): shape for key, shape in zip(new.tolist(), united, strict=True)}
            shapes[joined] = as_array([self._united[key, frame] for key in keys[joined].tolist()])
        return shapes

    def places(self, keys: Keys) -> Floats:
        places = np.empty((len(keys), 2))
        for layer, positions, rows in self.by_layer(keys):
            places[positions] = layer.places[rows]
        return places

    def dimensions(self, keys: Keys) -> set[int]:
        return {int(size) for layer, _, rows in self.by_layer(keys) for size in np.unique(layer.dimensions[rows])}

    def ids(self, keys: Keys) -> list[FeatureId]:
        """Ids in the form that `--select` takes. A feature of several rows goes by that of the first."""
        ids = np.empty(len(keys), dtype=object)
        for layer, positions, rows in self.by_layer(keys):
            own = layer.ids[rows].tolist()
            ids[positions] = own if layer is self.parcels else [f"{layer.name}:{feature_id}" for feature_id in own]
        ids[keys == self.point_key] = "point"
        return ids.tolist()

    def all_ids(self, keys: Keys) -> list[FeatureId]:
        """The ids of all the features' rows."""
        ids = self.ids(self.split(keys)[1])
        return list(dict.fromkeys(ids)) if len(ids) > len(keys) else ids

    def lettered(self, letters: Sequence[str]) -> Keys:
        """Two rows of one parcel may both be selected, and are then one feature."""
        keys = self.selection[[ascii_uppercase.index(letter) for letter in letters]] if letters else self.selection
        return keys[np.sort(np.unique(keys, return_index=True)[1])]

    def find(self, feature: FeatureId) -> tuple[str, FeatureId]:
        """The layer and id of a feature written as `ID` or `LAYER:ID`."""
        if not self.parcels.has_id(feature):
            for name in sorted(self.layers, key=len, reverse=True):
                if str(feature).startswith(f"{name}:"):
                    return name, str(feature).removeprefix(f"{name}:")
        return self.parcels.name, feature
