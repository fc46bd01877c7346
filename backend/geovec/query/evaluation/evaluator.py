"""Finding the features that a query speaks of."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats, Rows
from geovec.geometry.layer import Layer
from geovec.query.askback import Swap, UnclearError
from geovec.query.evaluation.spatial_joins import FEW, Target, batches
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.nodes.features import Features, Rank
from geovec.query.nodes.node import Node
from geovec.query.nodes.operation import Condition, Measure, Operation
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.rules.parts import NAMED_AREAS
from geovec.rules.roles import MARKER_ROLES, FieldRole

NO, MAYBE, YES = 0.0, 0.5, 1.0
# Ranked values this close, relatively, are a tie. It is far below what a survey can tell apart.
TIE = 1e-6
MAX_OFFERED = 8
NEAREST_RADII = (50.0, 400.0, 3200.0)


@dataclass
class Step:
    """What one condition did to a screen: who was left, who it dropped, and how many it could not judge."""

    condition: Condition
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
    skipped: int = 0


class Evaluator:
    """Evaluates the parts of one query, and remembers the sets that it has resolved."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.remembered: dict[Hashable, Any] = {}  # For operations that work something out once for a query.
        self.rights_of_way: dict[Features, Keys] = {}  # Those that each search left out.
        self._targets: dict[Features, Target] = {}

    def measure(self, measure: Measure, keys: Keys) -> NDArray[Any]:
        """Numbers in SI with NaN where there is none, or words with an empty one where there is none."""
        return measure.evaluate(self, keys)

    def numbers(self, measure: Measure, keys: Keys) -> Floats:
        values = measure.numeric(self, keys)
        if values.dtype == object and any(values):
            what = f"The {measure.noun(Phrases(self.workspace.catalogue()))}"
            example = max(values.tolist(), key=lambda text: (not text.replace(".", "").isdigit(), len(text)))
            raise UnclearError(f"{what} holds text such as “{example}”; only plain numbers can be compared or added.")
        return np.full(len(values), np.nan) if values.dtype == object else values.astype(float)

    def once(self, what: Hashable, keys: Keys, measure: Callable[[Keys], Floats]) -> Floats:
        """For values that are dear: each feature's is worked out once a query, though the table asks for it again."""
        known, values = self.remembered.get((what, "values"), (keys[:0], np.empty(0)))
        if len(new := np.setdiff1d(keys, known)):
            order = np.argsort(known := np.concatenate([known, new]))
            known, values = known[order], np.concatenate([values, measure(new)])[order]
            self.remembered[what, "values"] = known, values
        return values[np.searchsorted(known, keys)]

    def truth(self, condition: Condition, keys: Keys) -> Floats:
        return condition.evaluate(self, keys)

    def on_any_row(self, keys: Keys, truth: Callable[[Keys], Floats]) -> Floats:
        """A feature of several rows meets a condition if any of them does. A blank row changes nothing."""
        owner, rows = self.workspace.split(keys)
        of_rows = truth(rows)
        if len(rows) == len(keys):
            return of_rows
        return any_of(owner, of_rows, len(keys))

    def target(self, features: Features) -> Target:
        if features not in self._targets:
            layer, keys = self.workspace.layer(features.layer), self.find(features).keys
            if (
                self.workspace.roles(layer).layer in NAMED_AREAS
            ):  # An index finds a zone's pieces faster than the whole.
                keys = self.workspace.split(keys)[1]
            plain = features == Features(layer=features.layer) and not len(self.rights_of_way.get(features, ()))
            self._targets[features] = Target(self.workspace, keys, layer if plain else None)
        return self._targets[features]

    def find(self, features: Features, output: Node | None = None) -> Found:
        """`output` is what will be asked of these features, so that what it measures against can be left out."""
        nearest = self._nearest_first(features, output)
        if nearest is not None:
            return nearest
        ordered = features.in_order()
        found = Found(self.candidates(features, output, ordered[0].bound() if ordered else None))
        workspace = self.workspace
        in_segments = workspace.is_joined(found.keys).any() and workspace.dimensions(found.keys) == {1}
        # "Major roads" are the segments that are major, and not all of each street that has one.
        for condition in sorted(ordered, key=lambda condition: not (in_segments and condition.per_row)):
            by_segment = in_segments and condition.per_row
            keys = workspace.split(found.keys)[1] if by_segment else found.keys
            truth = self.truth(condition, keys)
            found.keys = workspace.joined(keys[truth == YES]) if by_segment else keys[truth == YES]
            found.steps.append(Step(condition, len(found.keys), keys[truth != YES], int((truth == MAYBE).sum())))
        if features.single and len(found.keys) != 1:
            raise self._not_one(features, found.keys)
        return self._rank(found, features.rank) if features.rank else found

    def _not_one(self, features: Features, keys: Keys) -> UnclearError:
        workspace = self.workspace
        asked = Phrases(workspace.catalogue()).conditions(features.where, features, plural=len(keys) > 0)
        if not len(keys):
            return UnclearError(f"No parcel {asked}; check it, or select the parcel.", code="no_such_parcel")
        ids = workspace.ids(keys[:MAX_OFFERED])
        swaps = [
            Swap(workspace.name(key), features, Features(ids=(one,)))
            for key, one in zip(keys.tolist(), ids, strict=False)
        ]
        swaps.append(Swap(f"All {len(keys):,} of them", features, Features(ids=tuple(workspace.ids(keys)))))
        return UnclearError(f"{len(keys):,} parcels {asked}. Which one?", *swaps, code="several_parcels")

    def candidates(
        self, features: Features, output: Node | None = None, limit: tuple[Features, float] | None = None
    ) -> Keys:
        """The source's features, less any that are too far from `limit` and those they are measured against."""
        workspace = self.workspace
        if features.of:
            keys = self.find(features.of).keys
        elif features.is_anchor:
            point = np.array([workspace.point_key])
            keys = point if features.source == "point" else workspace.lettered(features.letters)
        elif features.ids:
            keys = np.array(list(dict.fromkeys(workspace.key_of(features.layer, one) for one in features.ids)))
        else:
            keys = workspace.whole(self._layer_keys(workspace.layer(features.layer), limit))
            keys = keys if features.single else self._without_rights_of_way(features, output, keys)
        for reference in () if features.single else self._references(features, output):
            members = np.isin(keys, self.target(reference).keys)
            # "Do these touch each other?" measures a set against itself.
            if (features.source == "layer" and not features.ids) or not members.all():
                keys = keys[~members]
        return keys

    def _layer_keys(self, layer: Layer, limit: tuple[Features, float] | None) -> Keys:
        workspace = self.workspace
        if not len(workspace.rows_of(layer)) and not layer.whole:
            raise UnclearError(f"The layer '{layer.name}' is empty, so nothing can be checked against it.")
        if limit is None or len(centres := self.target(limit[0]).keys) > FEW:
            return workspace.keys_of(layer, workspace.rows_of(layer))
        near = [workspace.keys_near(layer, one.shapes, one.frame, limit[1]) for one in batches(workspace, centres)]
        return np.unique(np.concatenate([centres[:0], *near]))

    def _without_rights_of_way(self, features: Features, output: Node | None, keys: Keys) -> Keys:
        """A row that is marked as a street, rail or water is no parcel, unless its mark is what is asked about."""
        workspace = self.workspace
        left_out = workspace.marked(keys)
        if left_out.any():
            scope, roles = Scope(workspace.catalogue(), features), workspace.roles(workspace.parcels)

            def roles_read(operation: Node) -> set[FieldRole]:
                parts = (part for part in operation.walk() if isinstance(part, Operation))
                return {roles.of(field) for part in parts for _, field in part.fields(scope)}

            asked = [*features.where, *getattr(output, "conditions", ())]
            for leaf in (leaf for condition in asked for leaf in condition.leaves()):
                if leaf.per_row and roles_read(leaf) <= set(MARKER_ROLES):
                    left_out[left_out] = self.truth(leaf, keys[left_out]) != YES
            if (by := getattr(output, "by", None)) and by.per_row and roles_read(by) == {FieldRole.PARCEL_TYPE}:
                left_out[:] = False
        self.rights_of_way[features] = keys[left_out]
        return keys[~left_out]

    def _references(self, features: Features, output: Node | None) -> Iterator[Features]:
        """The sets whose own members are no answer: "within 100 m of X" never lists X."""
        workspace = self.workspace
        searching = features.source == "layer" and not (features.ids or features.single)
        cut = features.rank and features.rank.limit  # The largest parcel is the same one whatever is asked of it.
        nodes: list[Node] = [*features.where, *filter(None, [features.rank, None if cut else output])]
        while nodes:
            node = nodes.pop()
            to = node.against if isinstance(node, Operation) else None
            if to and to.source == "layer" and workspace.layer(to.layer) is not workspace.layer(features.layer):
                continue
            nodes.extend(node.children())
            if to is None:
                continue
            one_place = to.source != "layer" or to.ids or to.single or (to.rank and to.rank.limit)
            # Orchards near another orchard are an answer, and so is an orchard that borders one.
            other_kind = searching and not set(to.where) <= set(features.where)
            is_gap = isinstance(node, Measure) and node.nearest_to
            if one_place or (other_kind and (is_gap or len(self.target(to).keys) == 1)):
                yield to

    def _nearest_first(self, features: Features, output: Node | None) -> Found | None:
        """Finds the nearest few of a whole layer without measuring all of it."""
        rank = features.rank
        if not (
            rank and rank.limit and rank.order == "ascending" and features.source == "layer" and not features.where
        ):
            return None
        if not ((centres := rank.by.nearest_to) and centres.is_anchor):
            return None
        for radius in NEAREST_RADII:
            found = self._rank(Found(self.candidates(features, output, (centres, radius))), rank)
            if found.ranked and (found.ranked[1] <= radius).sum() > rank.skip + rank.limit:
                return found
        return None

    def _rank(self, found: Found, rank: Rank) -> Found:
        values = self.numbers(rank.by, found.keys)
        keys, values = found.keys[np.isfinite(values)], values[np.isfinite(values)]
        order = np.argsort(values if rank.order == "ascending" else -values, kind="stable")
        keys, values = keys[order], values[order]
        start, end = rank.skip, len(keys) if rank.limit is None else rank.skip + rank.limit
        # Those that tie with the first or the last are all kept, or the answer would depend on the order of the rows.
        slack = self.workspace.tolerance / 100 if rank.by.nearest_to else 0.0
        if end < len(keys):
            end += int(np.isclose(values[end:], values[end - 1], rtol=TIE, atol=slack).sum())
        if start < len(keys):
            start -= int(np.isclose(values[:start], values[start], rtol=TIE, atol=slack).sum())
        return Found(keys[start:end], found.steps, (keys, values), len(found.keys) - len(keys), start)


def any_of(own: Rows, truth: Floats, count: int) -> Floats:
    """For each of `count` features, whether any of its rows holds. With no row that can tell, it is MAYBE."""
    found = np.full(count, MAYBE)
    found[own[truth == NO]] = NO
    found[own[truth == YES]] = YES
    return found


def known_sum(values: Floats) -> float:
    """NaN if none of them is known."""
    known = values[np.isfinite(values)]
    return float(known.sum()) if len(known) else np.nan
