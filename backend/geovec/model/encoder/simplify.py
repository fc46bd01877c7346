"""Which boundary vertices become reference points (paper A.1), within the scene's token cap."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geovec.geometry.scene import Scene
from geovec.model.config import EncoderConfig

PAPER_TOLERANCE = 2.0
TOLERANCE_GROWTH = 1.4
TRIANGLE = 3


@dataclass(frozen=True)
class Ring:
    """Exteriors run anticlockwise and holes clockwise, so the parcel always lies to the left."""

    vertices: np.ndarray  # [vertices + 1, 2], closed
    kept: np.ndarray  # [reference points], indices of vertices
    part: int
    number: int  # 0 is the exterior


def simplify_scene(scene: Scene, config: EncoderConfig) -> list[list[Ring]]:
    """Over the cap, neighbours are dropped first; then the most detailed selected parcels are simplified further."""
    budget = config.scene_tokens // 2

    def simplified(parcel: BaseGeometry, limit: int) -> list[Ring]:
        diameter = 2 * shapely.minimum_bounding_radius(parcel)
        tolerance = min(scene.window.side / 400, diameter / 50) if config.window_scaled else PAPER_TOLERANCE
        return simplify_parcel(parcel, tolerance, limit)

    limit = config.parcel_tokens // 2
    outlines = [simplified(parcel, limit) for parcel in scene.parcels[: scene.selected]]
    counts = np.array([_count(rings) for rings in outlines])
    while limit > TRIANGLE and np.minimum(counts, limit).sum() > budget:
        limit -= 1
    for index in np.flatnonzero(counts > limit):
        outlines[index] = simplified(scene.parcels[index], limit)

    for neighbour in scene.parcels[scene.selected :]:
        rings = simplified(neighbour, limit)
        if sum(map(_count, [*outlines, rings])) > budget:
            break
        outlines.append(rings)
    return outlines


def simplify_parcel(parcel: BaseGeometry, tolerance: float, limit: int) -> list[Ring]:
    """Douglas-Peucker on each ring. The tolerance grows until at most `limit` reference points are left."""
    parts = sorted(shapely.get_parts(shapely.orient_polygons(parcel)), key=lambda part: -part.area)
    rings = [
        (shapely.get_coordinates(ring), part_index, number, shapely.Polygon(ring).area)
        for part_index, part in enumerate(parts)
        for number, ring in enumerate(shapely.get_rings(shapely.remove_repeated_points(part)))
    ]
    # A ring needs three points, so a parcel with a great many rings keeps its largest.
    largest = sorted(sorted(range(len(rings)), key=lambda index: -rings[index][3])[: max(1, limit // TRIANGLE)])
    while True:
        result = [Ring(rings[i][0], _kept(rings[i][0], tolerance), rings[i][1], rings[i][2]) for i in largest]
        if _count(result) <= max(limit, TRIANGLE):
            return result
        tolerance *= TOLERANCE_GROWTH


def _kept(vertices: np.ndarray, tolerance: float) -> np.ndarray:
    # Each vertex carries its index as Z, which simplification keeps and ignores.
    indexed = shapely.linestrings(np.column_stack([vertices, np.arange(len(vertices))]))
    line = shapely.simplify(indexed, tolerance, preserve_topology=False)
    kept = np.unique(shapely.get_coordinates(line, include_z=True)[:, 2].astype(int) % (len(vertices) - 1))
    if len(kept) >= TRIANGLE:
        return kept
    offsets = vertices[:-1] - vertices[0]
    far = np.argmax(np.hypot(*offsets.T))
    aside = np.argmax(np.abs(offsets @ [offsets[far, 1], -offsets[far, 0]]))
    return np.unique([0, far, aside])


def _count(rings: list[Ring]) -> int:
    return sum(len(ring.kept) for ring in rings)
