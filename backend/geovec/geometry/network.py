"""Street lines as a graph, and the shortest ways over it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Mask, Rows
from geovec.geometry.outlines import Segments, segments
from geovec.geometry.parts import components

# Longer than any edge or walk, so that places on different edges never pass for neighbours.
EDGE_SPACING = 1e7


class Entries(NamedTuple):
    """Ways onto the network: whose each is, its edge, how far along that, and the straight leg from `start`."""

    own: Rows
    edge: Rows
    along: Floats
    leg: Floats
    start: Floats

    def take(self, index: Rows | Mask) -> "Entries":
        return Entries._make(part[index] for part in self)


class Network:
    """Lines join where they share a vertex or one ends on another. A bridge does neither, and joins nothing."""

    def __init__(self, lines: Geometries, tolerance: float) -> None:
        parts = shapely.get_parts(lines)
        ends = np.concatenate([shapely.get_point(parts, 0), shapely.get_point(parts, -1)])
        self.edges = _cut_at(segments(parts), ends, tolerance)
        corners = np.concatenate([self.edges.start, self.edges.at(self.edges.length)])
        self.nodes = _merged(corners, tolerance).reshape(2, -1)  # (start or end, edges)
        self.size = int(self.nodes.max(initial=-1)) + 1
        self.places = np.empty((self.size, 2))
        self.places[self.nodes.ravel()] = corners

    @cached_property
    def index(self) -> shapely.STRtree:
        return shapely.STRtree(self.edges.lines())

    def entries(self, own: Rows, start: Floats, on_street: Floats) -> Entries:
        """Legs from the points `start` to points that lie on the lines."""
        edge = self.index.query_nearest(shapely.points(on_street), all_matches=False)[1]
        along = ((on_street - self.edges.start[edge]) * self.edges.direction[edge]).sum(axis=1)
        return Entries(own, edge, along.clip(0, self.edges.length[edge]), np.hypot(*(on_street - start).T), start)


class Walks:
    """The shortest ways from anywhere on a network to the nearest of some `goals`."""

    def __init__(self, network: Network, goals: Entries) -> None:
        from scipy.sparse import csgraph, csr_array  # Few questions need it, and it is slow to import.

        self.network, self.goals = network, goals
        # One more node stands for all the goals. Of several links between two nodes, only the shortest is kept.
        everywhere = np.full(2 * len(goals.edge), network.size)
        first, second = np.hstack([network.nodes, [everywhere, network.nodes[:, goals.edge].ravel()]])
        lengths = np.concatenate([network.edges.length, self._to_ends(goals).ravel()]) + 1e-9
        order = np.argsort(lengths)
        kept = order[np.unique((first * (network.size + 1) + second)[order], return_index=True)[1]]
        graph = csr_array((lengths[kept], (first[kept], second[kept])), shape=(network.size + 1,) * 2)
        self.distances, self._next = csgraph.dijkstra(graph, False, network.size, return_predecessors=True)

    def _to_ends(self, entries: Entries) -> Floats:
        return entries.leg + np.stack([entries.along, self.network.edges.length[entries.edge] - entries.along])

    def lengths(self, entries: Entries) -> Floats:
        """Infinite where no goal can be reached."""
        by_ends = (self._to_ends(entries) + self.distances[self.network.nodes[:, entries.edge]]).min(axis=0)
        return np.minimum(by_ends, self._along_one_edge(entries))

    def _along_one_edge(self, entries: Entries) -> Floats:
        lengths = np.full(len(entries.edge), np.inf)
        for sign in (1, -1):  # To a goal behind, and to one ahead.
            goal, place = (sign * (one.edge * EDGE_SPACING + one.along) for one in (self.goals, entries))
            order = np.argsort(goal)
            best = np.concatenate([[np.inf], np.minimum.accumulate((self.goals.leg - goal)[order])])
            lengths = np.minimum(lengths, best[np.searchsorted(goal[order], place, side="right")] + place)
        return np.where(lengths < EDGE_SPACING / 2, lengths + entries.leg, np.inf)

    def could_be_best(self, run: Rows, on_street: Floats, spacing: float) -> Mask:
        """Of evenly spaced ways onto a street, the shortest walk takes an end of a run, or one by a node or a goal."""
        turns = np.hypot(*np.diff(on_street, axis=0).T) > 2 * spacing
        breaks = np.ones(len(run) + 1, dtype=bool)
        breaks[1:-1] = (np.diff(run) != 0) | turns
        return breaks[:-1] | breaks[1:] | np.isfinite(self._landmarks.query(on_street, distance_upper_bound=spacing)[0])

    @cached_property
    def _landmarks(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(np.vstack([self.network.places, self.network.edges.take(self.goals.edge).at(self.goals.along)]))

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that is left to walk from a point on each edge."""
        ends = self.distances[self.network.nodes]
        least = ends.min(axis=0)
        least[self.goals.edge] = 0
        return least, (ends.sum(axis=0) + self.network.edges.length) / 2

    def route(self, entries: Entries) -> shapely.LineString | None:
        """The shortest way from one of the entries to a goal."""
        lengths, network, goals = self.lengths(entries), self.network, self.goals
        if not np.isfinite(lengths).any():
            return None
        entry = entries.take(np.array([lengths.argmin()]))
        points = [entry.start[0], network.edges.take(entry.edge).at(entry.along)[0]]
        ends = network.nodes[:, entry.edge[0]]
        by_ends = self._to_ends(entry)[:, 0] + self.distances[ends]
        if by_ends.min() > lengths.min() + 1e-2:
            last = np.where(goals.edge == entry.edge[0], goals.leg + np.abs(goals.along - entry.along[0]), np.inf)
        else:
            node = ends[by_ends.argmin()]
            points.append(network.places[node])
            while self._next[node] != network.size:
                node = self._next[node]
                points.append(network.places[node])
            last = np.where(network.nodes[:, goals.edge] == node, self._to_ends(goals), np.inf).min(axis=0)
        goal = [int(last.argmin())]
        return shapely.LineString(
            [*points, *network.edges.take(goals.edge[goal]).at(goals.along[goal]), *goals.start[goal]]
        )

    def reached(self, limit: float) -> Geometries:
        """The stretches of street from which a goal is at most `limit` away."""
        edges, (start, end), goals = self.network.edges, limit - self.distances[self.network.nodes], self.goals
        edge = np.concatenate([np.arange(len(start)), np.arange(len(start)), goals.edge])
        begin = np.concatenate([0 * edges.length, edges.length - end, goals.along - (limit - goals.leg)]).clip(0)
        stop = np.minimum(np.concatenate([start, edges.length, goals.along + (limit - goals.leg)]), edges.length[edge])
        some = stop > begin
        return edges.take(edge[some]).lines(begin[some], stop[some])


def _cut_at(sides: Segments, points: Geometries, tolerance: float) -> Segments:
    point, side = shapely.STRtree(sides.lines()).query(points, "dwithin", tolerance)
    along = ((shapely.get_coordinates(points[point]) - sides.start[side]) * sides.direction[side]).sum(axis=1)
    inner = (along > tolerance / 2) & (along < sides.length[side] - tolerance / 2)
    side, begin = np.append(np.arange(len(sides.length)), side[inner]), np.append(0 * sides.length, along[inner])
    order = np.lexsort((begin, side))
    side, begin = side[order], begin[order]
    end = np.where(np.append(side[1:] == side[:-1], False), np.roll(begin, -1), sides.length[side])
    cut = sides.take(side)
    return cut._replace(start=cut.at(begin), length=end - begin).take(end > begin)


def _merged(points: Floats, tolerance: float) -> Rows:
    """A number for each point, shared by those within the tolerance of each other."""
    from scipy.spatial import KDTree

    # An end may lie the tolerance beside a line, and half of it short of that line's vertex.
    first, second = KDTree(points).query_pairs(np.hypot(tolerance, tolerance / 2), output_type="ndarray").T
    return components(first, second, len(points))
