"""What a parcel sees from its outline: the street that it fronts, and the parcels on the other side."""

from typing import NamedTuple

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Mask, Rows
from geovec.geometry.outlines import Segments, cross, segments

FACING = np.cos(np.radians(45))
RAY_SPACING = 2.0
MAX_RAYS_PER_SEGMENT = 256
# A ray is tested from just clear of the outline, so that a neighbour's hairline overlap does not stop it.
CLEARANCE = 0.3
# Street lines and lot lines are drawn apart, and may be this far out from each other.
MISREGISTERED = 4.0
# Where lots run to the middle of the road, its line may lie this far inside them.
INSIDE_LOT = 6.0
# A neighbour's ground this near to a street's line is the street.
HALF_STREET = 8.0
# An unmarked road is a parcel no wider than this, with the street's line down it.
WIDEST_ROAD = 30.0
SAME_STREET = 1.0


class Surroundings(NamedTuple):
    """What may stand in a parcel's view. `roads` are streets as polygons, and `streets` and `barriers` are lines.

    `parcels` hold no road that is marked as one. `barriers` are streams and railways.
    """

    parcels: Geometries
    streets: Geometries
    roads: Geometries
    water: Geometries
    barriers: Geometries


class Hits(NamedTuple):
    """For each ray that meets a wall: its index, the wall, and how far along the ray they meet."""

    ray: Rows
    wall: Segments
    along: Floats

    def take(self, index: Rows | Mask) -> "Hits":
        return Hits(self.ray[index], self.wall.take(index), self.along[index])

    def first(self) -> "Hits":
        order = np.lexsort((np.abs(self.along), self.ray))
        return self.take(order[np.unique(self.ray[order], return_index=True)[1]])

    def sine(self, rays: Segments) -> Floats:
        return cross(rays.direction[self.ray], self.wall.direction)


class Frontage(NamedTuple):
    """Sight lines from outlines to the lines that they front: each one's line, and the outline that it stands for."""

    sight: Segments
    line: Rows
    width: Floats

    def lengths(self, polygons: int) -> Floats:
        return np.bincount(self.sight.owner, self.width, minlength=polygons).astype(float)


def frontage(polygons: Geometries, lines: Geometries, around: Surroundings, reach: float) -> Frontage:
    """Where each outline faces the lines within `reach`, with no parcel, water or street in between."""
    rays, widths = _outward_rays(_facing(_sides(polygons), lines, reach), reach)
    hits = _hits(rays, lines, -INSIDE_LOT)
    places = rays.take(hits.ray).at(hits.along)
    inside = np.flatnonzero(hits.along < -CLEARANCE)
    # Behind a thin parcel there may be another street, which its other side fronts.
    behind = inside[~shapely.intersects_xy(polygons[rays.owner[hits.ray[inside]]], places[inside])]
    hits = hits.take(np.delete(np.arange(len(places)), behind)).first()
    hits = hits.take(np.abs(hits.sine(rays)) > FACING)
    sight = rays.take(hits.ray)._replace(length=hits.along)
    clear = ~_hidden(sight, hits.wall, around.parcels)
    far = np.flatnonzero(clear & (sight.length > SAME_STREET))
    nearer = sight.take(far)._replace(length=sight.length[far] - SAME_STREET)
    others = _hits(nearer, around.streets, 0.0)
    clear[far[others.ray[np.abs(others.sine(nearer)) > FACING]]] = False
    # Water that the line itself lies in is what the line stands for.
    ray, water = _crossed(nearer, around.water)
    clear[far[ray[~shapely.intersects_xy(around.water[water], sight.at(sight.length)[far[ray]])]]] = False
    return Frontage(sight.take(clear), hits.wall.owner[clear], widths[hits.ray[clear]])


def opposite(polygons: Geometries, around: Surroundings, widths: tuple[float, float], mapped: bool) -> Rows:
    """The parcels that the polygons face over a street, whose width lies between `widths`.

    Where the streets are `mapped`, one must lie in between. Elsewhere any strip of no parcel passes for a street.
    """
    rays, _ = _outward_rays(_sides(polygons), widths[1])
    hits = _hits(rays, shapely.orient_polygons(around.parcels), widths[0])
    hits = hits.take(hits.sine(rays) < 0).first()  # A ray enters a parcel through a wall that runs to its right.
    hits = hits.take(hits.sine(rays) < -FACING)
    sight = rays.take(hits.ray)._replace(length=hits.along - CLEARANCE)
    lines = _hits(sight._replace(length=sight.length + MISREGISTERED), around.streets, -MISREGISTERED)
    lines = lines.take(np.abs(lines.sine(sight)) > FACING).first()
    on_street = np.isin(np.arange(len(hits.ray)), [*lines.ray, *_crossed(sight, around.roads)[0]])
    across = on_street | (not mapped)
    across[_crossed(sight, around.water)[0]] = False
    barred = _crossed(sight, around.barriers)[0]
    across[barred] &= on_street[barred]
    ray, parcel = _crossed(sight, around.parcels)
    in_the_way = ~np.isin(ray, lines.ray)
    line = lines.take(np.searchsorted(lines.ray, ray[~in_the_way]))
    to_line = sight.take(line.ray)._replace(length=line.along)
    in_the_way[~in_the_way] = ~_is_road(around.parcels[parcel[~in_the_way]], to_line, line.wall)
    across[ray[in_the_way]] = False
    return np.unique(hits.wall.owner[across])


def _sides(polygons: Geometries) -> Segments:
    return segments(shapely.orient_polygons(polygons))


def _facing(sides: Segments, lines: Geometries, reach: float) -> Segments:
    """Only these sides have a line before them that is not edge on. Most have none, and need no rays."""
    walls, outward = segments(lines), sides.direction[:, ::-1] * [1, -1]
    corners = [end + outward * way for end in (sides.start, sides.at(sides.length)) for way in (-INSIDE_LOT, reach)]
    side, wall = shapely.STRtree(walls.lines()).query(shapely.box(*np.min(corners, 0).T, *np.max(corners, 0).T))
    return sides.take(np.unique(side[np.abs(cross(outward[side], walls.direction[wall])) > FACING]))


def _outward_rays(sides: Segments, reach: float) -> tuple[Segments, Floats]:
    """Rays square to the outlines, and the length of outline that each stands for."""
    counts = np.clip(np.ceil(sides.length / RAY_SPACING - 1e-3), 1, MAX_RAYS_PER_SEGMENT).astype(int)
    side = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(side)) - (np.cumsum(counts) - counts)[side] + 0.5
    sides, widths = sides.take(side), (sides.length / counts)[side]
    outward = sides.direction[:, ::-1] * [1, -1]
    return Segments(sides.at(place * widths), outward, np.full(len(side), reach), sides.owner), widths


def _hits(rays: Segments, shapes: Geometries, begin: float) -> Hits:
    walls = segments(shapes)
    ray, wall = shapely.STRtree(walls.lines()).query(rays.lines(begin), "intersects")
    walls = walls.take(wall)
    sine = cross(rays.direction[ray], walls.direction)
    return Hits(ray, walls, cross(walls.start - rays.start[ray], walls.direction) / np.where(sine == 0, 1e-15, sine))


def _crossed(sight: Segments, shapes: Geometries) -> tuple[Rows, Rows]:
    """Index pairs of the sight lines and the shapes that they pass over."""
    long = np.flatnonzero(sight.length > 2 * CLEARANCE) if len(shapes) else np.arange(0)
    # The querying side is prepared, which a river of many vertices needs.
    shape, ray = shapely.STRtree(sight.take(long).lines(CLEARANCE)).query(shapes, "intersects")
    return long[ray], shape


def _hidden(sight: Segments, street: Segments, parcels: Geometries) -> Mask:
    """Which sight lines pass over a parcel before they end on their piece of street."""
    ray, parcel = _crossed(sight, parcels)
    to_line = sight.take(ray)
    holding = np.flatnonzero(shapely.intersects_xy(parcels[parcel], to_line.at(to_line.length)))
    to_line, holders = to_line.take(holding), parcels[parcel[holding]]
    # A parcel that holds the line hides nothing if it is the road, or if only the street's own width lies in it.
    strays = to_line.length <= HALF_STREET
    strays |= ~shapely.intersects(holders, to_line.lines(CLEARANCE, to_line.length - HALF_STREET))
    harmless = holding[strays | _is_road(holders, to_line, street.take(ray[holding]))]
    return np.isin(np.arange(len(sight.length)), np.delete(ray, harmless))


def _is_road(parcels: Geometries, to_line: Segments, street: Segments) -> Mask:
    """Whether each parcel is narrow, and has the street's line near its middle and along it."""
    narrow = (2 * shapely.area(parcels) <= WIDEST_ROAD * shapely.length(parcels)) & (to_line.length <= WIDEST_ROAD / 2)
    both_sides = shapely.intersects_xy(parcels, to_line.at(to_line.length * 4 / 3))
    middle, step = to_line.at(to_line.length), street.direction * WIDEST_ROAD / 2
    along = shapely.intersects_xy(parcels, middle + step) | shapely.intersects_xy(parcels, middle - step)
    return narrow & both_sides & along
