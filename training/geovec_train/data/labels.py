"""A scene's exact relations, from the same functions that measure delivered answers (paper B.2)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely

from geovec.geometry import predicates
from geovec.geometry.outlines import outline
from geovec.geometry.scene import Scene

NESTINGS = ("inside", "outside", "contains")
OTHER_NESTING = -1  # overlapping or equal, which the model is not asked about


@dataclass(frozen=True)
class Labels:
    """Of the selected parcels. In a pair, the row's parcel is seen from the column's."""

    area: np.ndarray  # [parcels]
    bearing: np.ndarray  # [parcels, parcels], degrees
    gap: np.ndarray  # [parcels, parcels]
    nesting: np.ndarray  # [parcels, parcels], an index of NESTINGS
    covered: np.ndarray  # [points, parcels]
    reach: np.ndarray  # [points, parcels], to the boundary


def label_scene(scene: Scene, points: np.ndarray) -> Labels:
    parcels = np.array(scene.parcels[: scene.selected], dtype=object)
    bearing, gap = np.zeros((2, len(parcels), len(parcels)))
    nesting = np.full(gap.shape, OTHER_NESTING)
    for first, second in combinations(range(len(parcels)), 2):
        pair = parcels[first], parcels[second]
        bearing[first, second] = predicates.bearing(*pair)
        bearing[second, first] = (bearing[first, second] + 180) % 360
        gap[first, second] = gap[second, first] = predicates.gap(*pair)
        word = "outside" if gap[first, second] > 0 else predicates.topology(*pair)
        if word in NESTINGS:
            nesting[first, second], nesting[second, first] = NESTINGS.index(word), NESTINGS[::-1].index(word)
    probes = shapely.points(points)
    return Labels(
        area=shapely.area(parcels),
        bearing=bearing,
        gap=gap,
        nesting=nesting,
        covered=np.array([[predicates.covers_point(parcel, probe) for parcel in parcels] for probe in probes]),
        reach=predicates.gap(probes[:, None], outline(parcels)),
    )
