"""Whether a field holds one of some values."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import Field

from geovec.geometry.frame import Floats
from geovec.query.evaluation.evaluator import MAYBE, NO, YES, Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Condition, Measure
from geovec.query.operations.field_value import FieldValue
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import Clause, join


class FieldIs(Condition):
    """As in "orchards": the field holds one of `values`, as the catalogue lists them. `term` is the asker's word."""

    kind: Literal["field_is"] = "field_is"
    field: str
    values: tuple[str, ...] = Field(min_length=1)
    term: str | None = None

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return [(layer, self.field) for layer in scope.layers()]

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        wanted = {value.strip() for value in self.values}
        truth = np.empty(len(keys))
        for layer, positions, rows in evaluator.workspace.by_layer(keys):
            texts = evaluator.workspace.column(layer, self.field).texts[rows]
            truth[positions] = [YES if text in wanted else NO if text else MAYBE for text in texts.tolist()]
        return truth

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        return Clause("have", self.label(say, owner)).said(plural, negated)

    def label(self, say: Phrases, owner: Features) -> str:
        if not say.in_full and len(self.values) > 3:
            return f"{self.field} “{self.term or self.values[0]}” or the like"
        field = say.catalogue.field(next(iter(Scope(say.catalogue, owner).layers()), None), self.field)
        counts = field.values if field and say.in_full else {}
        listed = [f"“{one}”" + (f" [{counts[one]:,} in all]" if one in counts else "") for one in self.values]
        return f"{self.field} {join(listed, 'or')}"

    def behind(self, scope: Scope) -> Measure:
        return FieldValue(field=self.field)
