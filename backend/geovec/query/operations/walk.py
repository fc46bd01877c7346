"""The shortest way over the streets."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, LocalFrame, Mask, as_array
from geovec.geometry.network import Entries, Network, Walks
from geovec.geometry.sight_lines import RAY_SPACING
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import MAYBE, Evaluator
from geovec.query.evaluation.relations import holds
from geovec.query.evaluation.spatial_joins import Batch, batches, gather
from geovec.query.evaluation.streets import FRONTAGE_REACH, LEAST_FRONTAGE, in_view, views_of
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Drawn, Fetch, Measure, Note
from geovec.query.operations.distance import LIMITS
from geovec.query.scope import Scope
from geovec.query.units import UNITS, Dimension, write_number
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import Clause, quantity

MAX_DRAWN = 20_000
STEP_ON_LINES = 1.0


class Walk(Measure):
    """As in "how far on foot to a school", "within a ten-minute walk". Off the network it is unknown.

    It starts on any of `streets` that the feature fronts, or else on the nearest. The straight legs count.
    """

    kind: Literal["walk"] = "walk"
    to: Features
    streets: Features

    @property
    def dimension(self) -> Dimension:
        return "length"

    @property
    def nearest_to(self) -> Features:
        return self.to

    def check(self, scope: Scope) -> None:
        if scope.kinds(self.streets) != {"line"}:
            raise UnclearError("A walk needs the streets as lines; add a layer of centre lines.")

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        scope.expect(amount, "time" if amount.unit == "minute" else "length", "walk")

    def fetches(self, scope: Scope) -> Iterator[Fetch]:
        for features in (scope.owner, self.to):
            if "polygon" in scope.kinds(features):
                yield from in_view(scope, features, FRONTAGE_REACH)

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        def measure(wanted: Keys) -> Floats:
            frame, walks = self._walks(evaluator)
            entries, lengths = (
                self._entries(evaluator, wanted, frame, walks.network, walks=walks),
                np.full(len(wanted), np.inf),
            )
            np.minimum.at(lengths, entries.own, walks.lengths(entries))
            lengths[self._are_there(evaluator, wanted)] = 0
            return np.where(np.isfinite(lengths), lengths, np.nan)

        self._check_apart(evaluator, keys)
        return evaluator.once(self, keys, measure)

    def at_most(self, evaluator: Evaluator, keys: Keys, limit: float) -> Floats:
        """Where every street round a feature is well inside or outside the limit, its frontage need not be found."""
        self._check_apart(evaluator, keys)
        frame, walks = self._walks(evaluator)
        shapes = evaluator.workspace.shapes(keys, frame)
        own, edge = walks.network.index.query(
            shapely.box(*(shapely.bounds(shapes) + [-1, -1, 1, 1] * np.array(FRONTAGE_REACH)).T)
        )
        (least, most), (low, high) = walks.bounds(), (np.full(len(keys), np.inf), np.zeros(len(keys)))
        np.minimum.at(low, own, least[edge])
        np.maximum.at(high, own, most[edge])
        # With no street in reach, the nearest may lie outside the box.
        beside = np.zeros(len(keys), dtype=bool)
        beside[walks.network.index.query(shapes, "dwithin", FRONTAGE_REACH)[0]] = True
        sure = beside & np.isfinite(high) & ((low > limit) | (high + FRONTAGE_REACH <= limit))
        sure &= ~self._are_there(evaluator, keys)
        truth, lengths = (low <= limit).astype(float), self.evaluate(evaluator, keys[~sure])
        truth[~sure] = np.where(np.isnan(lengths), MAYBE, lengths <= limit)
        return truth

    def _check_apart(self, evaluator: Evaluator, keys: Keys) -> None:
        if np.isin(keys, evaluator.target(self.to).keys).any():
            raise UnclearError(
                "A walk goes from one set of features to another; name where it starts and where it ends."
            )

    def _walks(self, evaluator: Evaluator) -> tuple[LocalFrame, Walks]:
        if self not in evaluator.remembered:
            workspace, goals = evaluator.workspace, evaluator.target(self.to).keys
            streets = evaluator.target(self.streets).in_rows.keys
            if not len(streets) or not len(goals):
                raise UnclearError("There is nothing to walk to, or no street to walk on; check the names.")
            frame = next(batches(workspace, goals[:1])).frame
            network = Network(workspace.shapes(streets, frame), workspace.tolerance)
            shapes = workspace.shapes(goals, frame)
            if self._goes_to_zones(evaluator):  # The lines between a zone's pieces are no way into it.
                shapes = shapely.get_parts(shapely.union_all(shapes))
                goals = np.repeat(goals[:1], len(shapes))
            evaluator.remembered[self] = frame, Walks(network, self._entries(evaluator, goals, frame, network, shapes))
        return evaluator.remembered[self]

    def _goes_to_zones(self, evaluator: Evaluator) -> bool:
        goals = evaluator.target(self.to)
        return (
            goals.dimensions == {2}
            and evaluator.workspace.locate(int(goals.keys[0]))[0] is not evaluator.workspace.parcels
        )

    def _are_there(self, evaluator: Evaluator, keys: Keys) -> Mask:
        if not self._goes_to_zones(evaluator):
            return np.zeros(len(keys), dtype=bool)
        return gather(evaluator.workspace, keys, partial(holds, "overlaps", evaluator.target(self.to))) > 0

    def _entries(
        self,
        evaluator: Evaluator,
        keys: Keys,
        frame: LocalFrame,
        network: Network,
        shapes: Geometries | None = None,
        walks: Walks | None = None,
    ) -> Entries:
        shapes = evaluator.workspace.shapes(keys, frame) if shapes is None else shapes
        areas = Batch(frame, keys, shapes, np.arange(len(keys))).take(shapely.get_dimensions(shapes) == 2)
        own, legs = [np.arange(0)], [np.empty((0, 2, 2))]
        for index, _, found in views_of(evaluator.target(self.streets), areas) if len(areas.keys) else ():
            sight = found.sight.take(found.lengths(len(index))[found.sight.owner] >= LEAST_FRONTAGE)
            if walks and len(sight.owner):
                # A side of the outline has one direction, along which its legs change evenly.
                sides = np.cumsum(
                    np.append(0, (np.diff(sight.owner) != 0) | np.diff(sight.direction, axis=0).any(axis=1))
                )
                sight = sight.take(walks.could_be_best(sides, sight.at(sight.length), RAY_SPACING))
            own.append(areas.positions[index[sight.owner]])
            legs.append(np.stack([sight.start, sight.at(sight.length)], axis=1))
        # A river or a trail is reached wherever a street comes beside it.
        lines = np.flatnonzero(shapely.get_dimensions(shapes) == 1)
        steps, line = shapely.get_coordinates(shapely.segmentize(shapes[lines], STEP_ON_LINES), return_index=True)
        step, beside = network.index.query_nearest(shapely.points(steps), FRONTAGE_REACH, all_matches=False)
        rest = np.setdiff1d(np.arange(len(keys)), np.concatenate([*own, lines[line[step]]]))
        nearest = network.index.query_nearest(shapes[rest], all_matches=False)[1]
        starts, edges = np.append(shapely.points(steps[step]), shapes[rest]), np.append(beside, nearest)
        legs.append(
            shapely.get_coordinates(shapely.shortest_line(starts, network.index.geometries[edges])).reshape(-1, 2, 2)
        )
        start, on_street = np.concatenate(legs).transpose(1, 0, 2)
        return network.entries(np.concatenate([*own, lines[line[step]], rest]), start, on_street)

    def noun(self, say: Phrases) -> str:
        return f"walk to {say.target(self.to)}"

    def extremes(self, say: Phrases) -> tuple[str, str]:
        return f"farthest on foot from {say.target(self.to)}", f"nearest on foot to {say.target(self.to)}"

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        if isinstance(value, Features):
            return super().comparison(say, op, value)
        return Clause("be", f"{LIMITS[op].format(f'{quantity(value)} on foot')} {say.target(self.to)}")

    def written(self, say: Statements, value: float) -> str:
        return f"{super().written(say, value)}, or {write_number(round(value / UNITS['minute'].si, 1))} min"

    def notes(self, outcome: Outcome) -> Iterator[Note]:
        say = outcome.say
        measured, lengths = say.evaluator.remembered.get((self, "values"), (outcome.found.keys[:0], np.empty(0)))
        if len(cut_off := measured[np.isnan(lengths)]):
            yield Note(
                "not_reached", f"the streets do not lead from these to {say.target(self.to)}: {say.names(cut_off)}"
            )
        yield Note("walk", "a walk takes every street line both ways, at 80 m a minute, and knows no other path")

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn | None:
        if not lines:
            return None
        frame, walks = self._walks(say.evaluator)
        entries = self._entries(say.evaluator, batch.keys, frame, walks.network)
        routes = [walks.route(entries.take(entries.own == at)) for at in range(len(batch.keys))]
        return Drawn("route", np.array(routes, dtype=object), frame)

    def within(self, say: Statements, limit: Quantity) -> Iterator[Drawn]:
        frame, walks = self._walks(say.evaluator)
        if 0 < len(stretches := walks.reached(limit.si)) <= MAX_DRAWN:
            yield Drawn("reach", as_array(shapely.multilinestrings(stretches)), frame, [quantity(limit)])
