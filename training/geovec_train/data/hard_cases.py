"""Cases on which a centroid, a bounding box or the nearest vertex misleads (paper B.2)."""

import numpy as np
import shapely

from geovec.geometry import predicates
from geovec_train.data.example import Example
from geovec_train.data.labels import NESTINGS
from geovec_train.data.tasks import HIGHEST_WINS, Case


def is_hard(example: Example, case: Case) -> bool:
    if case.about_picture:
        return False
    parcels = np.array(example.scene.parcels, dtype=object)
    roles, offered = parcels[list(case.roles)], parcels[list(case.candidates)]
    point = shapely.Point(example.points[case.point])
    match case.family:
        case "direction":
            return predicates.sector(predicates.bearing(*shapely.envelope(roles))) != case.answer
        case "parcel_topology":
            in_a_box = shapely.covers(shapely.envelope(roles), roles[::-1]).any()
            return NESTINGS[case.nesting] == "outside" and bool(
                in_a_box or predicates.gap(*roles) <= predicates.TOLERANCE
            )
        case "point_topology":
            return roles[0].envelope.covers(point) and not predicates.covers_point(roles[0], point)
        case "proximity":
            guide = shapely.distance(roles[0].centroid, shapely.centroid(offered))
        case "area":
            guide = shapely.area(shapely.envelope(offered))
        case _:
            guide = shapely.distance(point, shapely.extract_unique_points(offered))
    return case.candidates[guide.argmax() if case.kind in HIGHEST_WINS else guide.argmin()] != case.answer
