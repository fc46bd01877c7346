"""The town's streets, river, lots and terrain. They are planned on a square grid, in metres, which is then bent."""

from itertools import pairwise

import numpy as np
import shapely
from shapely import LineString

ORIGIN = np.array([229_270.0, 904_580.0])
AVENUES = {
    "Mill Race Rd": 0, "Tannery Rd": 380, "Orchard St": 560, "Chapel St": 730, "Linden St": 910,
    "Quarry St": 1080, "Beacon Hill Rd": 1260, "Ridge Rd": 1430,
}  # fmt: skip
STREETS = {
    "South St": 0, "Cooper St": 85, "Alder St": 170, "Rindge Ave": 260, "Rindge Ter": 350, "Hawthorn St": 440,
    "Ferry Rd": 530, "Willow Ln": 620, "Kiln St": 710, "Juniper St": 800, "North St": 890,
}  # fmt: skip
BRIDGES = ("South St", "Rindge Ave", "Ferry Rd", "North St")
MAIN_ROADS = ("Massachusetts Ave", "Rindge Ave", "Tannery Rd")
EAST_BANK = AVENUES["Tannery Rd"]
# Blocks, by column and row, that are one site each.
SITES = {(2, 5): "park", (5, 1): "park", (6, 8): "park", (3, 7): "school", (6, 0): "school", (1, 3): "shops"}
SMALLEST_LOT = 140


def bent(plan):
    def bend(points):
        east, north = points.T
        return ORIGIN + np.column_stack(
            [east + 28 * np.sin(north / 170), north + 32 * np.sin(east / 210 + north / 600)]
        )

    return shapely.transform(shapely.segmentize(plan, 22), bend)


def river():
    north = np.arange(-90, 990, 12.0)
    return bent(LineString(np.column_stack([185 + 48 * np.sin(north / 95) + 18 * np.sin(north / 41), north])))


def water():
    pond = shapely.buffer(bent(LineString([(300, 655), (312, 700), (298, 735)])), 24, quad_segs=5)
    return {"Alewife Brook": river().buffer(9, cap_style="flat", quad_segs=3), "Kiln Pond": pond}


def streets():
    """Each street's name and its segments, which end at the junctions."""
    lines = {name: LineString([(east, north) for north in STREETS.values()]) for name, east in AVENUES.items()}
    for name, north in STREETS.items():
        lines[name] = LineString([(east, north) for east in AVENUES.values() if name in BRIDGES or east >= EAST_BANK])
    lines["Massachusetts Ave"] = LineString([(730, 890), (910, 710), (1080, 530), (1260, 350), (1430, 170)])
    lines = {name: bent(line) for name, line in lines.items()}
    segments = shapely.get_parts(shapely.union_all(list(lines.values()), grid_size=0.01))
    middles = shapely.line_interpolate_point(segments, 0.5, normalized=True)
    nearest = shapely.distance(middles[:, None], np.array(list(lines.values()))).argmin(axis=1)
    return sorted(zip((list(lines)[at] for at in nearest), segments, strict=True), key=lambda pair: pair[0])


def blocks(segments):
    """Each piece of land between streets and water, after its column and row in the plan."""
    paved = shapely.union_all([line.buffer(9 if name in MAIN_ROADS else 6, quad_segs=2) for name, line in segments])
    taken = shapely.union_all([paved, *water().values()])
    for column, (west, east) in enumerate(pairwise(AVENUES.values())):
        rows = [STREETS[name] for name in (STREETS if column else BRIDGES)]
        for row, (south, north) in enumerate(pairwise(rows)):
            cell = bent(shapely.box(west, south, east, north)).difference(taken)
            for piece in shapely.get_parts(cell):
                if piece.area > 2 * SMALLEST_LOT:
                    yield column, row, (west, south, east, north), piece


def lots(block, plan, column, row, random):
    """The lots of a block, row by row from the west."""
    west, south, east, north = plan
    if (column, row) in SITES:
        return [block]
    if column == 0:  # Works and meadows along the river.
        norths = np.arange(south + random.uniform(60, 130), north - 50, random.uniform(80, 150))
        cuts = [LineString([(west - 9, at), (east + 9, at + random.uniform(-25, 25))]) for at in norths]
    else:
        middle = (south + north) / 2 + random.uniform(-5, 5)
        cuts = [LineString([(west - 9, middle), (east + 9, middle)])]
        for edge in (south - 9, north + 9):
            easts = (
                west + 6 + np.cumsum(random.choice([13, 16, 18, 21, 26, 44], 14, p=[0.1, 0.3, 0.25, 0.2, 0.1, 0.05]))
            )
            past = middle + np.sign(middle - edge) * 0.5
            cuts += [LineString([(at, edge), (at + random.uniform(-2, 2), past)]) for at in easts[easts < east - 18]]
    lines = shapely.union_all([block.boundary, *bent(cuts)], grid_size=0.01)
    faces = shapely.get_parts(shapely.polygonize([lines]))
    pieces = [face for face in faces if block.contains(face.point_on_surface())]
    while len(pieces) > 1 and (small := min(pieces, key=shapely.area)).area < SMALLEST_LOT:
        pieces.remove(small)
        beside = max(pieces, key=lambda piece: piece.intersection(small).length)
        pieces[pieces.index(beside)] = beside.union(small)
    spine = bent(LineString([(west, (south + north) / 2), (east, (south + north) / 2)]))
    return sorted(
        pieces, key=lambda one: (one.centroid.y > spine.interpolate(spine.project(one.centroid)).y, one.centroid.x)
    )


def heights(east, north):
    """In metres: a valley along the river, a rise to the east, and one steep hill."""
    from_river = shapely.distance(shapely.points(east, north), river())
    east, north = east - ORIGIN[0], north - ORIGIN[1]
    hill = 27 * np.exp(-(((east - 1230) / 130) ** 2) - ((north - 640) / 150) ** 2)
    swell = 0.9 * np.sin(east / 67 + north / 120) * np.sin(north / 83)
    return 1.5 + 3 * np.tanh(from_river / 160) + from_river / 75 + hill + swell * np.tanh(from_river / 200)
