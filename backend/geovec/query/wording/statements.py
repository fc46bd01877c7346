"""Sentences about particular features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any

import numpy as np

from geovec.query.catalogue import Catalogue
from geovec.query.evaluation.evaluator import YES, Evaluator, Found
from geovec.query.evaluation.spatial_joins import batches
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Condition, Measure
from geovec.query.nodes.query import Query
from geovec.query.scope import Scope
from geovec.query.wording.amounts import Amounts, is_known
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import join

NAMED_IN_TEXT = 10


class Statements(Phrases):
    def __init__(self, query: Query, evaluator: Evaluator, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        self.evaluator, self.workspace, self.amounts = evaluator, evaluator.workspace, Amounts(query)
        # Where two rows of one parcel are selected, it goes by the first letter.
        self.letters = dict(reversed(list(zip(self.workspace.selection.tolist(), ascii_uppercase, strict=False))))

    def source(self, features: Features) -> str:
        if features.pick:
            return self.name(self.workspace.key_of(features.layer, features.ids[0]))
        return super().source(features)

    def name(self, key: int, bare: bool = False) -> str:
        """A letter, a name, or else an id; `bare` leaves the word "parcel" out."""
        return self.letters.get(key) or self.workspace.name(key, bare)

    def names(self, keys: Keys, details: Sequence[str] = ()) -> str:
        shown = [self.name(key, bare=len(keys) > 1) for key in keys[:NAMED_IN_TEXT].tolist()]
        shown = [f"{name} ({detail})" for name, detail in zip(shown, details, strict=False)] or shown
        return join(shown + [f"{len(keys) - NAMED_IN_TEXT:,} more"] * (len(keys) > NAMED_IN_TEXT))

    def counted(self, count: int, features: Features) -> str:
        return f"{f'{count:,}' if count else 'no'} {self.kind(features, count != 1)}"

    def shown_measures(self, conditions: Sequence[Condition], owner: Features) -> list[Measure]:
        """The values worth showing beside these conditions."""
        scope = Scope(self.catalogue, owner)
        leaves = (leaf for condition in conditions for leaf in condition.leaves())
        return list(dict.fromkeys(measure for leaf in leaves for measure in leaf.columns(scope)))

    def write(self, value: Any, measure: Measure) -> str:
        if not is_known(value):
            return "none"
        return value if isinstance(value, str) else measure.written(self, float(value))

    def fact(self, measure: Measure, key: int) -> str:
        """What one feature measures, as a clause such as "A is 12 m from B"."""
        value = self.evaluator.measure(measure, np.array([key]))[0]
        if not is_known(value):
            return f"{self.name(key)} has no {measure.noun(self)}"
        return measure.fact(self, key, self.write(value, measure))

    def nearest(self, others: Features, key: int, between: str) -> str:
        """The name of the one among `others` that is nearest to a feature."""
        if others.is_anchor:
            return self.target(others)
        batch = next(batches(self.workspace, np.array([key])))
        return self.name(int(self.evaluator.target(others).nearest(batch, between)[0][0]))


@dataclass
class Outcome:
    """A query and the subject that it found, for the operations to remark on. `asked` are its output's measures."""

    say: Statements
    query: Query
    found: Found
    asked: Sequence[Measure] = ()

    @cached_property
    def leaves(self) -> list[Condition]:
        """The simple conditions that are put to the subject itself."""
        return [leaf for condition in self.query.own_conditions() for leaf in condition.leaves()]

    @cached_property
    def measures(self) -> list[Measure]:
        """The values that the question turns on, which are the table's columns."""
        subject = self.query.subject
        ranked = subject.rank.by.shown() if subject.rank else ()
        behind = self.say.shown_measures(self.query.own_conditions(), subject)
        return list(dict.fromkeys([*self.asked, *ranked, *behind]))

    def dropped_by(self, condition: Condition) -> Keys:
        """The features that one of the subject's own conditions dropped."""
        return next((step.dropped for step in self.found.steps if step.condition == condition), self.found.keys[:0])

    def otherwise_meeting(self, keys: Keys, condition: Condition, *instead: Condition) -> Keys:
        """Those of `keys` that meet the subject's conditions, with others in the place of `condition`."""
        for required in (*instead, *(one for one in self.query.subject.where if one != condition)):
            keys = keys[self.say.evaluator.truth(required, keys) == YES]
        return keys
