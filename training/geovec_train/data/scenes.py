"""Draw a scene, as a user might select it, and points to ask about."""

import numpy as np
import shapely
from numpy.random import Generator
from shapely.affinity import rotate
from shapely.geometry.base import BaseGeometry

from geovec.geometry.scene import MAX_PARCELS, Scene, build_scene, scene_window
from geovec_train.data.example import Example
from geovec_train.data.labels import label_scene
from geovec_train.data.regions import Level, Region

# How often 1, 2, 3… parcels are selected.
SELECTION_WEIGHTS = np.array([3, 16, 14, 22, 7, 6, 4, 4, 3, 3, 3, 3, 3, 3, 3, 3]) / 100
FAR_APART_SHARE = 0.1
CONTAINER_SHARE = 0.4
DISTANT_POINT_SHARE = 0.15
POINTS_PER_SCENE = 18
BACKDROP_LIMIT = 120


def draw_scene(region: Region, turn: bool, rng: Generator) -> Example:
    level = region.subjects[rng.integers(len(region.subjects))]
    chosen = _choose_parcels(level, rng)
    selected = list(level.polygons[chosen])
    if len(selected) > 1 and rng.random() < CONTAINER_SHARE:
        selected[-1] = _container(selected[0], level, region, rng)
        chosen = chosen[:-1]

    window = scene_window(selected, None)
    distance_to_window = np.hypot(*(level.centres - window.centre).T)
    around = [index for index in np.argsort(distance_to_window)[:BACKDROP_LIMIT] if index not in chosen]
    angle = rng.uniform(0, 360) if turn else 0.0
    selected, nearby = (
        [rotate(polygon, angle, window.centre) for polygon in polygons]
        for polygons in (selected, level.polygons[around])
    )
    selected = [selected[index] for index in rng.permutation(len(selected))]

    distant = window.centre + rng.normal(0, window.side, 2) if rng.random() < DISTANT_POINT_SHARE else None
    scene = build_scene(region.frame, selected, nearby, None if distant is None else (distant[0], distant[1]))
    in_scene = set(map(id, scene.parcels))
    backdrop = [polygon for polygon in nearby if id(polygon) not in in_scene]
    points = _draw_points(scene, rng)
    return Example(region.name, scene, backdrop, points, label_scene(scene, points))


def _choose_parcels(level: Level, rng: Generator) -> np.ndarray:
    """An anchor first, then others from among its nearest few, or nearest thousands."""
    count = min(1 + rng.choice(MAX_PARCELS, p=SELECTION_WEIGHTS), len(level.polygons))
    spread = 1000 if rng.random() < FAR_APART_SHARE else 15
    anchor = rng.integers(len(level.polygons))
    nearest = np.argsort(np.hypot(*(level.centres - level.centres[anchor]).T))[
        : int(count * spread ** rng.random()) + 1
    ]
    return np.append(anchor, rng.choice(nearest[nearest != anchor], count - 1, replace=False))


def _container(parcel: BaseGeometry, level: Level, region: Region, rng: Generator) -> BaseGeometry:
    """A larger polygon that holds the parcel or lies by it: from a coarser layer, or else merged from neighbours."""
    _, _, east, north = parcel.bounds
    reach = rng.exponential(2) * np.hypot(east - parcel.bounds[0], north - parcel.bounds[1])
    probe = parcel.point_on_surface()
    if rng.random() < 0.4:
        probe = shapely.Point(shapely.get_coordinates(probe)[0] + rng.normal(0, reach, 2))

    coarser = [other for other in region.levels if other.typical_area > 2 * level.typical_area]
    if coarser and rng.random() < 0.8:
        other = coarser[rng.integers(len(coarser))]
        return other.polygons[other.tree.nearest(probe)]
    core = level.polygons[level.tree.nearest(probe)]
    touching = level.polygons[level.tree.query(core, "dwithin", reach / 10)]
    merged = shapely.union_all([core, *touching[rng.random(len(touching)) < 0.7]])
    # Closing the cracks leaves the outer edges shared with the members, as a block shares its lots'.
    return merged.buffer(0.5, join_style="mitre").buffer(-0.5, join_style="mitre").union(core)


def _draw_points(scene: Scene, rng: Generator) -> np.ndarray:
    """A third each: anywhere in the window, in a selected parcel's box, and near a selected parcel's boundary."""
    count, window = POINTS_PER_SCENE // 3, scene.window
    parcels = np.array(scene.parcels, dtype=object)[rng.integers(scene.selected, size=count)]
    boxes = shapely.bounds(parcels)
    on_boundary = shapely.line_interpolate_point(shapely.boundary(parcels), rng.random(count), normalized=True)
    offsets = rng.normal(size=(count, 2)) * window.side * 10 ** rng.uniform(-2.2, -1, (count, 1))
    points = [
        rng.uniform(window.bounds[:2], window.bounds[2:], (count, 2)),
        rng.uniform(boxes[:, :2], boxes[:, 2:]),
        shapely.get_coordinates(on_boundary) + offsets,
    ]
    return np.clip(np.concatenate(points), window.bounds[:2], window.bounds[2:])
