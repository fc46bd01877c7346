"""Sentences about particular features."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.query.evaluation import measures
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import batches
from geovec.query.evaluation.workspace import Keys
from geovec.query.needs import name_field
from geovec.query.results.wording.amounts import Amounts, is_known
from geovec.query.results.wording.phrases import BETWEEN, Phrases, join
from geovec.query.structure import is_anchor, kinds_of, leaves, measure_behind

NAMED_IN_TEXT = 10
TOPOLOGY = {
    "inside": "is inside",
    "contains": "contains",
    "overlaps": "overlaps",
    "equals": "has the same outline as",
    "outside": "is outside",
}


class Statements(Phrases):
    def __init__(self, query: q.Query, evaluator: Evaluator, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        self.evaluator, self.workspace, self.amounts = evaluator, evaluator.workspace, Amounts(query)
        self.letters = dict(zip(self.workspace.selection.tolist(), ascii_uppercase, strict=False))

    def source(self, features: q.Features) -> str:
        if features.pick:
            return self.name(self.workspace.key_of(features.layer, features.ids[0]))
        return super().source(features)

    def own_name(self, key: int) -> str:
        layer, row = self.workspace.locate(key)
        field = None if layer is self.workspace.parcels else name_field(self.catalogue.layer(layer.name))
        return layer.columns[field].texts[row] if field and field in layer.columns else ""

    def name(self, key: int, bare: bool = False) -> str:
        """A letter, a name, or else an id; `bare` leaves the word "parcel" out."""
        if key == self.workspace.point_key:
            return "the point"
        layer, row = self.workspace.locate(key)
        kind = ("" if bare else "parcel") if layer is self.workspace.parcels else layer.name
        label = f"⟦{self.workspace.ids(np.array([key]))[0]}⟧" if self.workspace.mark_ids else layer.ids[row]
        return self.letters.get(key) or self.own_name(key) or f"{kind} {label}".strip()

    def names(self, keys: Keys, details: Sequence[str] = ()) -> str:
        shown = [self.name(key, bare=len(keys) > 1) for key in keys[:NAMED_IN_TEXT].tolist()]
        shown = [f"{name} ({detail})" for name, detail in zip(shown, details, strict=False)] or shown
        return join(shown + [f"{len(keys) - NAMED_IN_TEXT:,} more"] * (len(keys) > NAMED_IN_TEXT))

    def counted(self, count: int, features: q.Features) -> str:
        return f"{f'{count:,}' if count else 'no'} {self.kind(features, count != 1)}"

    def shown_measures(self, conditions: Sequence[q.Condition], owner: q.Features) -> list[q.Measure]:
        """The values worth showing beside these conditions."""
        behind = [measure_behind(leaf) for condition in conditions for leaf in leaves(condition)]
        return [
            measure
            for measure in dict.fromkeys(behind)
            if measure and not (isinstance(measure, q.Overlap) and not self._has_area(owner, measure.to))
        ]

    def _has_area(self, *sets: q.Features) -> bool:
        return all(kinds_of(features, self.catalogue) == {"polygon"} for features in sets)

    def fact(self, measure: q.Measure, key: int) -> str:
        """What one feature measures, as a clause such as "A is 12 m from B"."""
        keys = np.array([key])
        value, name = self.evaluator.measure(measure, keys)[0], self.name(key)
        amount = self.amounts.write(value, measure)
        if not is_known(value):
            return f"{name} has no {self.noun(measure)}"
        match measure:
            case q.Distance():
                return f"{name} is {amount} from {self._nearest(measure, keys)}{BETWEEN[measure.between]}"
            case q.Direction(form="degrees"):
                return f"{name} lies at a bearing of {amount} from {self._nearest(measure, keys)}"
            case q.Direction():
                return f"{name} is {amount} of {self._nearest(measure, keys)}"
            case q.Topology():
                return f"{name} {TOPOLOGY[value]} {self.target(measure.to)}"
            case q.Overlap():
                return f"{amount} of {name} is {'outside' if measure.outside else 'in'} {self.target(measure.to)}"
            case q.FieldValue() if measures.takes_from_elsewhere(self.evaluator, measure, keys):
                return f"in {measure.layer}, {name} has {measure.field} {self.split(measure, keys)[0]}"
            case q.FieldValue():
                return f"{name} has {measure.field} {amount}"
            case q.SharedBoundary():
                return f"{name} has {amount} of {self.noun(measure)}"
            case q.Shape():
                return f"the {self.noun(measure)} of {name} is {amount}"
        return f"for {name}, the {self.noun(measure)} is {amount}"

    def split(self, measure: q.FieldValue, keys: Keys) -> list[str]:
        """Each feature's values in another layer, with their shares where it lies under several or under part."""

        def worded(shares: dict[str, float]) -> list[str]:
            whole = len(shares) == 1 and max(shares.values()) > 0.995
            return [
                text if whole else f"{text} ({self.amounts.of_kind(part, 'share')})" for text, part in shares.items()
            ]

        return [join(worded(shares)) for shares in measures.field_shares(self.evaluator, measure, keys)]

    def _nearest(self, measure: q.Distance | q.Direction, keys: Keys) -> str:
        target = self.evaluator.target(measure.to)
        if is_anchor(measure.to):
            return self.target(measure.to)
        on_line = isinstance(measure, q.Direction) and target.dimensions == {1}
        between = measure.between if isinstance(measure, q.Distance) else "edges" if on_line else "centres"
        return self.name(int(target.nearest(next(batches(self.workspace, keys)), between)[0][0]))
