"""Everything that a question is asked about: the layers, the selection and the query point."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.geometry.frame import WGS84, Floats, Geometries, LocalFrame, Rows, as_array
from geovec.geometry.layer import Layer
from geovec.geometry.predicates import TOLERANCE
from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue, Term, describe_layer
from geovec.rules.roles import Roles

FeatureId = int | str
# A key names a feature of any layer: the layer's place in the workspace above 32 bits, and the row below.
Keys = NDArray[np.int64]
ROW_BITS = 32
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
    ) -> None:
        self.layers = {layer.name: layer for layer in sorted(layers, key=lambda layer: layer.name != parcels)}
        if len(self.layers) < len(layers):
            raise GeoVecError("Two layers have the same name; rename one of them.")
        if not 0 < tolerance <= MAX_TOLERANCE:
            raise GeoVecError(
                f"The tolerance cannot be {tolerance:g} m; give more than 0 and at most {MAX_TOLERANCE:g}."
            )
        if point and not (abs(point[0]) <= 360 and abs(point[1]) <= 90):
            raise GeoVecError("The point is not in degrees; give its longitude and then its latitude, in WGS 84.")
        self.parcels = self.layer(parcels)
        self.layers = {name: layer.aligned_with(self.parcels) for name, layer in self.layers.items()}
        self.point, self.tolerance, self.terms, self.mark_ids = point, tolerance, list(terms), mark_ids
        self._numbered = [*self.layers.values(), Layer("point", as_array(shapely.Point(*point or ())), WGS84)]
        self.point_key = (len(self._numbered) - 1) << ROW_BITS
        self.selection: Keys = np.array([self.key_of(*feature) for feature in selection], dtype=np.int64)
        if len(np.unique(self.selection)) < len(selection):
            raise GeoVecError("A feature is selected twice; list each one once.")

    def layer(self, name: str | None) -> Layer:
        """The named layer, or the parcel layer for None."""
        if name is None:
            return self.parcels
        if name not in self.layers:
            raise GeoVecError(f"There is no layer '{name}'; the layers are {', '.join(self.layers)}.")
        return self.layers[name]

    def roles(self, layer: Layer) -> Roles:
        return layer.roles(as_parcels=layer is self.parcels)

    def column(self, layer: Layer, field: str) -> Column:
        if field not in layer.columns:
            raise UnclearError(f"The layer '{layer.name}' has no field {field}.")
        return layer.columns[field]

    def catalogue(self, question: str | None = None, remote: bool = False) -> Catalogue:
        """Without a question it lists no values, and so costs nothing."""
        return Catalogue(
            parcels=self.parcels.name,
            layers=[describe_layer(layer, self.roles(layer), question, remote) for layer in self.layers.values()],
            selection=[self.locate(key)[0].name for key in self.selection.tolist()],
            has_point=self.point is not None,
            terms=self.terms,
        )

    def key_of(self, layer_name: str | None, feature_id: FeatureId) -> int:
        layer = self.layer(layer_name)
        row = layer.row_of(feature_id)
        if layer.dimensions[row] < 0:
            raise GeoVecError(f"The geometry of feature {feature_id} of '{layer.name}' is empty; choose another one.")
        return self._numbered.index(layer) << ROW_BITS | row

    def keys_of(self, layer: Layer, rows: Rows) -> Keys:
        return rows if layer is self.parcels else rows | self._numbered.index(layer) << ROW_BITS

    def rows_of(self, layer: Layer) -> Rows:
        """The rows that a search of the layer covers. Stray lines and points are not parcels."""
        return layer.polygon_rows if layer is self.parcels else layer.shaped_rows

    def keys_near(self, layer: Layer, shapes: Geometries, frame: LocalFrame, distance: float) -> Keys:
        """Sorted keys of the layer's features that may come within `distance` of the shapes."""
        rows = layer.rows_near(shapely.total_bounds(shapes), frame, distance)
        return self.keys_of(layer, rows[layer.dimensions[rows] == 2] if layer is self.parcels else rows)

    def locate(self, key: int) -> tuple[Layer, int]:
        return self._numbered[key >> ROW_BITS], key & (1 << ROW_BITS) - 1

    def rows(self, keys: Keys) -> Rows:
        """Each key's row in its own layer."""
        return keys & (1 << ROW_BITS) - 1

    def by_layer(self, keys: Keys) -> Iterator[tuple[Layer, Rows, Rows]]:
        """Each layer among the keys, with their positions in `keys` and their rows in it."""
        numbers = keys >> ROW_BITS
        for number in np.flatnonzero(np.bincount(numbers)):
            positions = np.flatnonzero(numbers == number)
            yield self._numbered[number], positions, self.rows(keys[positions])

    def shapes(self, keys: Keys, frame: LocalFrame) -> Geometries:
        shapes = np.empty(len(keys), dtype=object)
        for layer, positions, rows in self.by_layer(keys):
            shapes[positions] = layer.shapes(rows, frame)
        return shapes

    def places(self, keys: Keys) -> Floats:
        places = np.empty((len(keys), 2))
        for layer, positions, rows in self.by_layer(keys):
            places[positions] = layer.places[rows]
        return places

    def dimensions(self, keys: Keys) -> set[int]:
        return {int(size) for layer, _, rows in self.by_layer(keys) for size in np.unique(layer.dimensions[rows])}

    def ids(self, keys: Keys) -> list[FeatureId]:
        """Ids in the form that `--select` takes."""
        ids = np.empty(len(keys), dtype=object)
        for layer, positions, rows in self.by_layer(keys):
            own = layer.ids[rows].tolist()
            ids[positions] = own if layer is self.parcels else [f"{layer.name}:{feature_id}" for feature_id in own]
        ids[keys == self.point_key] = "point"
        return ids.tolist()

    def lettered(self, letters: Sequence[str]) -> Keys:
        return self.selection[[ascii_uppercase.index(letter) for letter in letters]] if letters else self.selection

    def find(self, feature: FeatureId) -> tuple[str, FeatureId]:
        """The layer and id of a feature written as `ID` or `LAYER:ID`."""
        if not self.parcels.has_id(feature):
            for name in sorted(self.layers, key=len, reverse=True):
                if str(feature).startswith(f"{name}:"):
                    return name, str(feature).removeprefix(f"{name}:")
        return self.parcels.name, feature
