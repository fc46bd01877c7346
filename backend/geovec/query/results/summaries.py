"""Counts, totals and averages."""

import numpy as np

from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.operations.ground import GroundMeasure
from geovec.query.results.breakdowns import with_breakdown
from geovec.query.results.outputs import Result, as_value, how_many
from geovec.query.results.statistics import statistic, written
from geovec.query.wording.amounts import is_known
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import sentence


def count(say: Statements, subject: q.Features, output: q.Count, keys: Keys) -> Result:
    return with_breakdown(say, output, Result(sentence(how_many(say, subject, len(keys))), keys, len(keys)))


def summary(outcome: Outcome, output: q.Summary) -> Result:
    say, keys, measure = outcome.say, outcome.found.keys, output.measure
    if not is_known(value := statistic(say, output, keys)):
        raise UnclearError(f"None of them has a {measure.noun(say)}, so there is no {output.statistic}.")
    blanks = 0 if isinstance(measure, GroundMeasure) else int(np.isnan(say.evaluator.numbers(measure, keys)).sum())
    text = f"the {measure.summarised(say, output.statistic)} is {written(say, output, value)}"
    text += f", for {say.counted(len(keys) - blanks, outcome.query.subject)}"
    if output.statistic == "total" and (beside := measure.beside(outcome)):
        text += f"; {beside}"
    notes = [Note("unknown", f"{blanks:,} have no {measure.noun(say)}, and are not in the {output.statistic}")]
    result = with_breakdown(say, output, Result(sentence(text), keys, as_value(value, measure)))
    result.notes += notes * bool(blanks)
    return result


def with_overall(say: Statements, subject: q.Features, output: q.Values, result: Result) -> Result:
    """Several selected parcels may be meant as one site, so their area in all, or their shortest gap, is added."""
    measure, *others = output.measures
    gap = isinstance(measure, q.Distance) and measure.between != "centres"
    if others or subject.source != "selection" or len(result.keys) < 2:
        return result
    if gap or measure.dimension in ("area", "share"):
        value = statistic(say, q.Summary(statistic="minimum" if gap else "total", measure=measure), result.keys)
        if is_known(value):
            result.value = value
            result.text += f" {'The shortest is' if gap else 'Taken together, it is'} {say.write(value, measure)}."
    return result
