"""Finding the features that a query speaks of."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats
from geovec.geometry.layer import Layer
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation import conditions, measures
from geovec.query.evaluation.conditions import MAYBE, YES
from geovec.query.evaluation.spatial_joins import FEW, Target, batches
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.structure import bound, in_order, is_anchor

# Ranked values this close, relatively, are a tie. It is far below what a survey can tell apart.
TIE = 1e-6
NEAREST_RADII = (50.0, 400.0, 3200.0)


@dataclass
class Step:
    """What one condition did to a screen: who was left, who it dropped, and how many it could not judge."""

    condition: q.Condition
    remaining: int
    dropped: Keys
    unknown: int


@dataclass
class Found:
    """`ranked` holds every candidate in order with its value, also those beyond the rank's limit."""

    keys: Keys
    steps: list[Step] = field(default_factory=list)
    ranked: tuple[Keys, Floats] | None = None
    unranked: int = 0


class Evaluator:
    """Evaluates the parts of one query, and remembers the sets that it has resolved."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.score_ranges: dict[q.Criterion, tuple[float, float]] = {}
        self._targets: dict[q.Features, Target] = {}

    def measure(self, measure: q.Measure, keys: Keys) -> NDArray[Any]:
        """Numbers in SI with NaN where there is none, or words with an empty one where there is none."""
        return measures.evaluate(self, measure, keys)

    def numbers(self, measure: q.Measure, keys: Keys) -> Floats:
        values = self.measure(measure, keys)
        if values.dtype == object and len(values):
            what = f"The field {measure.field}" if isinstance(measure, q.FieldValue) else f"The {measure.kind}"
            example = max(values.tolist(), key=lambda text: (not text.replace(".", "").isdigit(), len(text)))
            raise UnclearError(f"{what} holds text such as “{example}”; only plain numbers can be compared or added.")
        return values.astype(float)

    def truth(self, condition: q.Condition, keys: Keys) -> Floats:
        return conditions.evaluate(self, condition, keys)

    def target(self, features: q.Features) -> Target:
        if features not in self._targets:
            plain = features == q.Features(layer=features.layer)
            whole_layer = self.workspace.layer(features.layer) if plain else None
            self._targets[features] = Target(self.workspace, self.find(features).keys, whole_layer)
        return self._targets[features]

    def find(self, features: q.Features, output: q.Node | None = None) -> Found:
        """`output` is what will be asked of these features, so that what it measures against can be left out."""
        nearest = self._nearest_first(features, output)
        if nearest is not None:
            return nearest
        ordered = in_order(features.where)
        found = Found(self.candidates(features, output, bound(ordered[0]) if ordered else None))
        for condition in ordered:
            truth = self.truth(condition, found.keys)
            dropped, found.keys = found.keys[truth != YES], found.keys[truth == YES]
            found.steps.append(Step(condition, len(found.keys), dropped, int((truth == MAYBE).sum())))
        return self._rank(found, features.rank) if features.rank else found

    def candidates(
        self, features: q.Features, output: q.Node | None = None, limit: tuple[q.Features, float] | None = None
    ) -> Keys:
        """The source's features, less any that are too far from `limit` and those they are measured against."""
        workspace = self.workspace
        if features.of:
            keys = self.find(features.of).keys
        elif is_anchor(features):
            point = np.array([workspace.point_key])
            keys = point if features.source == "point" else workspace.lettered(tuple(dict.fromkeys(features.letters)))
        elif features.ids:
            keys = np.array(list(dict.fromkeys(workspace.key_of(features.layer, one) for one in features.ids)))
        else:
            keys = self._layer_keys(workspace.layer(features.layer), limit)
        for reference in self._references(features, output):
            members = np.isin(keys, self.target(reference).keys)
            # "Do these touch each other?" measures a set against itself.
            if (features.source == "layer" and not features.ids) or not members.all():
                keys = keys[~members]
        return keys

    def _layer_keys(self, layer: Layer, limit: tuple[q.Features, float] | None) -> Keys:
        workspace = self.workspace
        if not len(workspace.rows_of(layer)) and not layer.whole:
            raise UnclearError(f"The layer '{layer.name}' is empty, so nothing can be checked against it.")
        if limit is None or len(centres := self.target(limit[0]).keys) > FEW:
            return workspace.keys_of(layer, workspace.rows_of(layer))
        near = [workspace.keys_near(layer, one.shapes, one.frame, limit[1]) for one in batches(workspace, centres)]
        return np.unique(np.concatenate([centres[:0], *near]))

    def _references(self, features: q.Features, output: q.Node | None) -> Iterator[q.Features]:
        """The sets whose own members are no answer: "within 100 m of X" never lists X."""
        workspace = self.workspace
        searching = features.source == "layer" and not features.ids
        cut = features.rank and features.rank.limit  # The largest parcel is the same one whatever is asked of it.
        nodes: list[q.Node] = [*features.where, *filter(None, [features.rank, None if cut else output])]
        while nodes:
            node = nodes.pop()
            to = getattr(node, "to", None)
            if to and to.source == "layer" and workspace.layer(to.layer) is not workspace.layer(features.layer):
                continue
            nodes.extend(node.children())
            if to is None:
                continue
            one_place = to.source != "layer" or to.ids or (to.rank and to.rank.limit)
            # Orchards near another orchard are an answer, and so is an orchard that borders one.
            other_kind = searching and not set(to.where) <= set(features.where)
            if one_place or (other_kind and (isinstance(node, q.Distance) or len(self.target(to).keys) == 1)):
                yield to

    def _nearest_first(self, features: q.Features, output: q.Node | None) -> Found | None:
        """Finds the nearest few of a whole layer without measuring all of it."""
        rank = features.rank
        if not (
            rank and rank.limit and rank.order == "ascending" and features.source == "layer" and not features.where
        ):
            return None
        if not (isinstance(rank.by, q.Distance) and is_anchor(rank.by.to)):
            return None
        for radius in NEAREST_RADII:
            found = self._rank(Found(self.candidates(features, output, (rank.by.to, radius))), rank)
            if found.ranked and (found.ranked[1] <= radius).sum() > rank.skip + rank.limit:
                return found
        return None

    def _rank(self, found: Found, rank: q.Rank) -> Found:
        values = self.numbers(rank.by, found.keys)
        keys, values = found.keys[np.isfinite(values)], values[np.isfinite(values)]
        order = np.argsort(values if rank.order == "ascending" else -values, kind="stable")
        keys, values = keys[order], values[order]
        end = len(keys) if rank.limit is None else rank.skip + rank.limit
        if end < len(keys):
            # Those that tie with the last are all kept, or the answer would depend on the order of the rows.
            slack = self.workspace.tolerance / 100 if isinstance(rank.by, q.Distance) else 0.0
            end += int(np.isclose(values[end:], values[end - 1], rtol=TIE, atol=slack).sum())
        return Found(keys[rank.skip : end], found.steps, (keys, values), len(found.keys) - len(keys))
