"""Made-up towns. They stand in for the original tasks' ground, whose files are not part of the package."""

import numpy as np
import shapely
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from geovec.geometry.frame import LocalFrame
from geovec_train.data.regions import Level, Region

TOWN_SIDE, STREET = 1500.0, 12.0  # m
BLOCKS, DISTRICTS = 90, 9


def made_up_town(name: str, frame: LocalFrame, rng: Generator) -> Region:
    """Districts of street blocks, which are cut into strips or into uneven lots."""
    districts = _cells(shapely.box(0, 0, TOWN_SIDE, TOWN_SIDE), DISTRICTS, rng)
    cells = np.concatenate([_cells(district, BLOCKS // DISTRICTS, rng) for district in districts])
    blocks = shapely.buffer(cells, -STREET / 2)
    blocks = blocks[shapely.area(blocks) > 1000]
    lots = np.concatenate([_lots(block, rng) for block in blocks])
    levels = [Level("lots", lots[shapely.area(lots) > 20]), Level("blocks", blocks), Level("districts", districts)]
    return Region(name, frame, levels, levels[:2])


def _lots(block: BaseGeometry, rng: Generator) -> np.ndarray:
    if rng.random() < 0.5:
        first, second, *rest = _cells(block, int(rng.integers(6, 30)), rng)
        return np.array([first.union(second), *rest])
    west, south, east, north = block.bounds
    edges = west + np.cumsum([0, *rng.uniform(8, 30, int((east - west) / 8) + 1)])
    rows = np.linspace(south, north, 2 + int((north - south) / 50))
    return shapely.intersection(shapely.box(edges[:-1], rows[:-1, None], edges[1:], rows[1:, None]).flatten(), block)


def _cells(polygon: BaseGeometry, count: int, rng: Generator) -> np.ndarray:
    seeds = rng.uniform(polygon.bounds[:2], polygon.bounds[2:], (40 * count, 2))
    seeds = shapely.multipoints(seeds[shapely.contains_xy(polygon, seeds)][:count])
    return shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=polygon)), polygon)
