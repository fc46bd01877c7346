"""Whether a field holds one of some values."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from geovec.geometry.column import Column
from geovec.geometry.frame import Floats
from geovec.query.askback import Choice
from geovec.query.evaluation.evaluator import MAYBE, NO, YES, Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Condition, Measure, Note
from geovec.query.operations.field_value import FieldValue
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome
from geovec.query.wording.text import Clause, join
from geovec.rules.matching import Pattern
from geovec.rules.numbers import BLANKS


class FieldIs(Condition):
    """As in "orchards": the field holds one of `values`, as the catalogue lists them. `term` is the asker's word.

    With `like`, each of `values` is a pattern of `rules.matching`, such as "# Main St *".
    """

    kind: Literal["field_is"] = "field_is"
    field: str
    values: tuple[str, ...] = Field(min_length=1)
    like: bool | None = None
    term: str | None = None

    def matches(self, value: str, column: Column) -> list[str]:
        """The column's texts that one of `values` stands for."""
        return column.index.matching(value) if self.like else column.index.equal_to(value)

    def shown(self, value: str) -> str:
        return Pattern.parse(value).shown() if self.like else value

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return [(layer, self.field) for layer in scope.layers()]

    @property
    def per_row(self) -> bool:
        return True

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        return evaluator.on_any_row(keys, lambda rows: self._of_rows(evaluator, rows))

    def _of_rows(self, evaluator: Evaluator, keys: Keys) -> Floats:
        truth = np.empty(len(keys))
        for layer, positions, rows in evaluator.workspace.by_layer(keys):
            column = evaluator.workspace.column(layer, self.field)
            wanted = {text for value in self.values for text in self.matches(value, column)}
            truth[positions] = column.mapped(partial(_holds, wanted))[rows]
        return truth

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        return Clause("have", self.label(say, owner)).said(plural, negated)

    def label(self, say: Phrases, owner: Features) -> str:
        if not say.in_full and len(self.values) > 3:
            return f"{self.field} “{self.term or self.shown(self.values[0])}” or the like"
        field = say.catalogue.field(next(iter(Scope(say.catalogue, owner).layers()), None), self.field)
        counts = field.values if field and say.in_full else {}
        listed = [
            f"“{self.shown(one)}”" + (f" [{counts[one]:,} in all]" if one in counts else "") for one in self.values
        ]
        return f"{self.field} {join(listed, 'or')}"

    def notes(self, outcome: Outcome) -> Iterable[Note]:
        """A name that someone has exactly leaves out longer ones, such as a couple's."""
        exact = tuple(f"{value} *" for value in self.values if self.like and value[0] == "&" and value[-1] != "*")
        if exact and self in outcome.query.subject.where:
            wider = self.model_copy(update={"values": exact})
            if len(keys := outcome.otherwise_meeting(outcome.dropped_by(self), self, wider)):
                choice = Choice(label="Include those", query=outcome.query.replacing(self, wider))
                yield Note(
                    "longer_name", f"these have that name within a longer one: {outcome.say.names(keys)}", choice
                )

    def behind(self, scope: Scope) -> Measure:
        return FieldValue(field=self.field)


def _holds(wanted: set[str], text: str) -> float:
    return YES if text in wanted else MAYBE if text.lower() in BLANKS else NO
