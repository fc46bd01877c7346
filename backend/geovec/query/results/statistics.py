"""One number for a set of features."""

from typing import Any

import numpy as np

from geovec.query import schema as q
from geovec.query.evaluation.land import ground_area, sizes_counted_once
from geovec.query.evaluation.workspace import Keys
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements

STATISTICS: dict[str, Any] = {
    "total": np.sum,
    "mean": np.mean,
    "median": np.median,
    "minimum": np.min,
    "maximum": np.max,
}


def statistic(say: Statements, output: q.Summary, keys: Keys) -> float:
    measure, workspace = output.measure, say.workspace
    if output.statistic == "total":
        if extent := measure.extent(say.evaluator, keys):
            size = sizes_counted_once(workspace, keys, extent).sum()
            return float(size / np.float64(ground_area(workspace, keys)) if measure.dimension == "share" else size)
        if (total := measure.total(say.evaluator, keys)) is not None:
            return total
    values = say.evaluator.numbers(measure, keys)
    known = values[np.isfinite(values)]
    return float(STATISTICS[output.statistic](known)) if len(known) else np.nan


def written(say: Statements, output: q.Summary, value: float) -> str:
    """A mean has more digits than any of its values."""
    return say.write(
        float(f"{value:.{4 if abs(value) >= 1 else 8}f}") if output.statistic == "mean" else value, output.measure
    )


def share_basis(say: Phrases, output: q.Proportion) -> str:
    """What a share goes by, as in "area" or "total tax"."""
    return output.of if isinstance(output.of, str) else f"total {output.of.noun(say)}"
