"""Each kind of output: its value, the features that are the answer, and the sentence that says so."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import MAYBE, NO, YES, Found
from geovec.query.evaluation.groups import count_blocks
from geovec.query.evaluation.land import ground_area
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.results.statistics import share_basis, statistic
from geovec.query.wording.amounts import is_known, iso_date
from geovec.query.wording.statements import NAMED_IN_TEXT, Statements
from geovec.query.wording.text import join, sentence


@dataclass
class Result:
    """`extra` adds columns to the features' table, and `breakdown` is a table by category in its place."""

    text: str
    keys: Keys
    value: bool | int | float | str | None = None
    extra: dict[str, list[Any]] = field(default_factory=dict)
    breakdown: dict[str, list[Any]] | None = None
    notes: list[Note] = field(default_factory=list)


def how_many(say: Statements, subject: q.Features, count: int) -> str:
    """As in "3 parcels border A" or "2 of A, B and C border D"."""
    if not subject.where:
        return f"there {'is' if count == 1 else 'are'} {say.counted(count, subject)}"
    if subject.rank and subject.rank.limit:
        return f"{say.counted(count, subject)} of those ranked {'is' if count == 1 else 'are'} left"
    searched = subject.source == "layer" and not subject.ids
    who = say.counted(count, subject) if searched else f"{count or 'none'} of {say.source(subject)}"
    return f"{who} {say.conditions(subject.where, subject, plural=count != 1)}"


def listing(say: Statements, subject: q.Features, found: Found) -> Result:
    keys, rank = found.keys, subject.rank
    if not len(keys):
        return nothing(say, subject, found)
    if rank is None or found.ranked is None:
        lead = f"{say.features(subject)} is" if subject.single else f"{how_many(say, subject, len(keys))}:"
        return Result(sentence(f"{lead} {say.names(keys)}"), keys)
    values = found.ranked[1][found.skipped :][: min(len(keys), NAMED_IN_TEXT)]
    amounts = [say.write(value, rank.by) for value in values]
    if len(keys) == 1:
        detail = "" if rank.by.dimension == "position" else f" ({amounts[0]})"
        return Result(sentence(f"{say.name(int(keys[0]))} is {_superlative(say, rank)}{detail}"), keys)
    lead = f"these tie as {_superlative(say, rank)}" if rank.limit == 1 else f"{say.extreme(rank)} first"
    return Result(sentence(f"{lead}: {say.names(keys, amounts)}"), keys)


def _superlative(say: Statements, rank: q.Rank) -> str:
    words = say.extreme(rank)
    return words if words.startswith(("nearest", "farthest")) else f"the {words}"


def nothing(say: Statements, subject: q.Features, found: Found) -> Result:
    """An empty subject has no area or distance, and saying so is the answer."""
    if subject.rank and found.ranked and (not found.steps or found.steps[-1].remaining):
        return Result(sentence(f"there are too few with a {subject.rank.by.noun(say)} to rank"), found.keys)
    return Result(sentence(how_many(say, subject.model_copy(update={"rank": None}), 0)), found.keys)


def values(say: Statements, output: q.Values, keys: Keys) -> Result:
    first = say.evaluator.measure(output.measures[0], keys[:NAMED_IN_TEXT])
    if len(keys) == 1:
        text = sentence("; ".join(say.fact(measure, int(keys[0])) for measure in output.measures))
        return Result(text, keys, as_value(first.tolist()[0], output.measures[0]))
    columns = [
        [say.write(value, measure) for value in say.evaluator.measure(measure, keys[:NAMED_IN_TEXT])]
        for measure in output.measures
    ]
    details = [", ".join(row) for row in zip(*columns, strict=True)]
    nouns = join([measure.noun(say) for measure in output.measures])
    return Result(sentence(f"the {nouns} of each: {say.names(keys, details)}"), keys)


def as_value(value: Any, measure: q.Measure) -> int | float | str | None:
    if not is_known(value):
        return None
    if isinstance(value, str):
        return value
    return (
        iso_date(value)
        if measure.dimension == "date"
        else int(value)
        if measure.dimension == "count" and value % 1 == 0
        else value
    )


def _truth(say: Statements, conditions: tuple[q.Condition, ...], keys: Keys) -> Any:
    """(conditions, features)"""
    return np.array([say.evaluator.truth(condition, keys) for condition in conditions])


def check(say: Statements, subject: q.Features, output: q.Check, keys: Keys) -> Result:
    truth = _truth(say, output.conditions, keys)
    each = truth.min(axis=0)
    overall = each.min() if output.quantifier == "all" else each.max()
    if overall == MAYBE:
        condition = output.conditions[int((truth == MAYBE).any(axis=1).argmax())]
        asked = f"{say.names(keys[each == MAYBE])} {say.condition(condition, subject, (each == MAYBE).sum() > 1)}"
        raise UnclearError(f"A value is missing, so GeoVec cannot tell whether {asked}; fill it in.")
    verdict = "yes" if overall == YES else "no"
    if len(keys) == 1:
        text = f"{verdict}: {verdict_on(say, subject, output.conditions, int(keys[0]))}"
    elif overall == NO and output.quantifier == "any":
        among = q.Features(source="result", of=subject) if subject.rank else subject
        text = f"no: {how_many(say, among.model_copy(update={'where': among.where + output.conditions}), 0)}"
    elif overall == NO:
        failing = keys[each == NO]
        text = f"no, not {say.names(failing)}: {verdict_on(say, subject, output.conditions, int(failing[0]))}"
    else:
        holding = keys[each == YES]
        text = f"yes: {say.names(holding)} {say.conditions(output.conditions, subject, len(holding) > 1)}"
    return Result(sentence(text), keys[each == YES], bool(overall == YES))


def verdict_on(say: Statements, subject: q.Features, conditions: tuple[q.Condition, ...], key: int) -> str:
    """The conditions that one feature fails, or else all of them, with the values behind them."""
    truth = _truth(say, conditions, np.array([key]))[:, 0]
    failed = [condition for condition, holds in zip(conditions, truth, strict=True) if holds != YES]
    clauses = [say.condition(condition, subject, False, negated=bool(failed)) for condition in failed or conditions]
    text = f"{say.name(key)} {join(clauses)}"
    facts = [say.fact(measure, key) for measure in say.shown_measures(failed or conditions, subject)]
    for leaf in (leaf for condition in failed or conditions for leaf in condition.leaves()):
        for others, measure in leaf.applied_elsewhere():
            if isinstance(measure, q.Measure):
                facts += [say.fact(measure, other) for other in say.evaluator.target(others).keys[:3].tolist()]
    return "; ".join([text, *(fact for fact in facts if fact not in text and not fact.startswith("0% "))])


def proportion(say: Statements, subject: q.Features, output: q.Proportion, keys: Keys) -> Result:
    truth = _truth(say, output.conditions, keys).min(axis=0)
    holding, unknown, keys = keys[truth == YES], int((truth == MAYBE).sum()), keys[truth != MAYBE]
    asked = say.conditions(output.conditions, subject)
    if not len(keys):
        raise UnclearError(f"None of them has the value that tells whether they {asked}; fill it in.")
    basis = share_basis(say, output)
    if isinstance(output.of, q.Measure):
        total = q.Summary(statistic="total", measure=output.of)
        part, whole = statistic(say, total, holding) if len(holding) else 0.0, statistic(say, total, keys)
        part = float(np.nan_to_num(part))
        if not whole > 0:
            raise UnclearError(f"These features have no {basis} to take a share of; ask for their share by number.")
        detail = f"{say.write(part, output.of)} of {say.write(whole, output.of)}"
    elif output.of == "area":
        part, whole = ground_area(say.workspace, holding), ground_area(say.workspace, keys)
        if not whole:
            raise UnclearError("These features have no area; ask for their share by number.")
        detail = f"{say.amounts.of_kind(part, 'area')} of {say.amounts.of_kind(whole, 'area')}"
    else:
        part, whole, detail = len(holding), len(keys), f"{len(holding):,} of {len(keys):,}"
    share = f"{say.amounts.of_kind(part / whole, 'share')} by {basis} ({detail})"
    left_out = Note(
        "unknown", f"{unknown:,} were left out of the share, as they have no value to tell whether they {asked}"
    )
    return Result(sentence(f"{share} {asked}"), holding, part / whole, notes=[left_out] * bool(unknown))


def contiguous(say: Statements, keys: Keys) -> Result:
    blocks = count_blocks(say.workspace, keys)
    text = "Yes: it is all one unbroken block." if blocks == 1 else f"No: there are {blocks:,} separate blocks."
    return Result(text, keys, blocks == 1)
