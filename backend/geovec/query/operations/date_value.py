"""A field's date."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats, as_array
from geovec.geometry.layer import Layer
from geovec.query.askback import Kept, Swap, UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Labels, Measure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import Clause
from geovec.rules.dates import DAY_FIRST, MONTH_FIRST, as_date, is_blank

WHEN = {"<": "before", "<=": "in or before", "=": "in", ">=": "in or after", ">": "after"}
EPOCH = date(1970, 1, 1).toordinal()


class DateValue(Measure):
    """As in "when it was sold". It is compared with a year, a month or a day as a whole: 2021, 202103 or 20210305."""

    kind: Literal["date"] = "date"
    field: str
    order: Literal["day_first", "month_first"] | None = None

    @property
    def dimension(self) -> Dimension:
        return "date"

    @property
    def per_row(self) -> bool:
        return True

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return [(layer, self.field) for layer in scope.layers()]

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        """A feature of several rows has the latest of their dates."""
        workspace = evaluator.workspace
        own, rows = workspace.split(keys)
        days = np.full(len(keys), np.nan)
        for layer, positions, at in workspace.by_layer(rows):
            np.fmax.at(days, own[positions], self._days(workspace, layer)[at])
        return days

    def _days(self, workspace: Workspace, layer: Layer) -> Floats:
        column, corrected = workspace.column(layer, self.field), workspace.roles(layer).units.get(self.field)
        order = self.order or (corrected if corrected in (DAY_FIRST, MONTH_FIRST) else column.day_order)
        if order is None:
            swaps = [
                Swap(
                    label,
                    self,
                    self.model_copy(update={"order": one}),
                    Kept(layer=layer.name, field=self.field, unit=one),
                )
                for label, one in (("Day first", DAY_FIRST), ("Month first", MONTH_FIRST))
            ]
            raise UnclearError(f"Do the dates in {self.field} have the day or the month first?", *swaps, code="no_unit")
        days = column.days(order)
        if np.isnan(days).all() and (example := next((one for one in column.counts if not is_blank(one)), None)):
            raise UnclearError(
                f"{self.field} holds “{example}”, which is no date that GeoVec can read; use 2021-03-25."
            )
        return days

    def labels(self, evaluator: Evaluator, keys: Keys) -> Labels:
        """By year."""
        years = _as_number(self.evaluate(evaluator, keys)) // 10_000
        texts = as_array(["" if np.isnan(year) else f"{year:.0f}" for year in years.tolist()])
        return Labels(np.arange(len(keys)), texts, texts)

    @property
    def is_ordered(self) -> bool:
        return True

    def comparable(self, evaluator: Evaluator, values: Floats, amount: Quantity) -> tuple[Floats, float]:
        return _as_number(values) // 10 ** (8 - len(f"{amount.value:.0f}")), amount.value

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        digits = f"{amount.value:.0f}"
        is_date = len(digits) in (4, 6, 8) and as_date(f"{digits}0202"[:8] if len(digits) < 8 else digits)
        if amount.unit or amount.value % 1 or not is_date:
            raise UnclearError(f"{self.field} holds dates; give a year, or a day such as 2021-03-25.")

    def noun(self, say: Phrases) -> str:
        return self.field

    def extremes(self, say: Phrases) -> tuple[str, str]:
        return f"latest in {self.field}", f"earliest in {self.field}"

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        if isinstance(value, Features):
            return Clause("have", f"{self.field} {WHEN[op].replace('in', 'on')} that of {say.target(value)}")
        digits = f"{value.value:.0f}"
        when = WHEN[op].replace("in", "on") if len(digits) == 8 else WHEN[op]
        return Clause("have", f"{self.field} {when} {'-'.join(filter(None, (digits[:4], digits[4:6], digits[6:])))}")

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"{say.name(key)} has {self.field} {amount}"


def _as_number(ordinals: Floats) -> Floats:
    """As yyyymmdd."""
    days = (np.nan_to_num(ordinals, nan=EPOCH) - EPOCH).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(int), 12)
    return (year + 1970) * 10_000 + (month + 1) * 100 + (days - months).astype(int) + 1 + 0 * ordinals
