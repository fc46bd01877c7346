"""Site selection beyond a plain screen: why a parcel was dropped, near misses, and parcels that could be joined."""

from typing import Any

import numpy as np

from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import YES, Found
from geovec.query.evaluation.groups import find_groups
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.results.outputs import Result, verdict_on
from geovec.query.wording.statements import NAMED_IN_TEXT, Statements
from geovec.query.wording.text import quantity, sentence

NEAR_MISS = 0.1


def explain(say: Statements, subject: q.Features, output: q.Explain, found: Found) -> Result:
    keys = say.evaluator.find(output.features).keys
    if not len(keys):
        raise UnclearError(f"There are no {say.features(output.features)} to explain; select the parcel.")
    reasons = [_reason(say, subject, found, key) for key in keys[:NAMED_IN_TEXT].tolist()]
    listed = np.isin(keys, found.keys)
    text = " ".join(map(sentence, reasons))
    return Result(text, keys, bool(listed[0]) if len(keys) == 1 else None, {"listed": listed.tolist()})


def _reason(say: Statements, subject: q.Features, found: Found, key: int) -> str:
    evaluator, name = say.evaluator, say.name(key)
    if key in found.keys:
        return f"{name} is listed" + (f": {verdict_on(say, subject, subject.where, key)}" if subject.where else "")
    if key not in evaluator.candidates(subject):
        if subject.of and key not in (earlier := evaluator.find(subject.of)).keys:
            return _reason(say, subject.of, earlier, key)
        return (
            f"{name} was not searched: it is what the others are measured against, or not among {say.source(subject)}"
        )
    if any(evaluator.truth(condition, np.array([key]))[0] != YES for condition in subject.where):
        return f"{name} was dropped: {verdict_on(say, subject, subject.where, key)}"
    assert subject.rank, "only a rank can drop a feature that meets every condition"
    return f"{name} meets every condition but ranks too low: {say.fact(subject.rank.by, key)}"


def near_misses(say: Statements, subject: q.Features) -> Result:
    if not subject.where:
        raise UnclearError("Near misses of which conditions? Ask for a screen first, and then for its near misses.")
    evaluator = say.evaluator
    eased = subject.model_copy(update={"where": tuple(one.eased(NEAR_MISS) for one in subject.where), "rank": None})
    keys = evaluator.find(eased).keys
    failing = np.array([evaluator.truth(condition, keys) != YES for condition in subject.where])
    narrowly = failing.sum(axis=0) == 1
    keys, missed = keys[narrowly], failing[:, narrowly].argmax(axis=0)
    text = f"{say.counted(len(keys), subject)} {'misses' if len(keys) == 1 else 'miss'} just one condition"
    text += f", by at most {NEAR_MISS:.0%}" + (f": {say.names(keys)}" if len(keys) else "")
    phrases = [say.condition(condition, subject, False, negated=True) for condition in subject.where]
    return Result(sentence(text), keys, extra={"miss": [phrases[index] for index in missed]})


def changes(say: Statements, subject: q.Features, output: q.Changes, now: Keys) -> Result:
    before = say.evaluator.find(output.earlier).keys
    both = {"dropped": before[~np.isin(before, now)], "added": now[~np.isin(now, before)]}
    asked = {change: keys for change, keys in both.items() if output.which in (change, "both")}
    verbs = {"dropped": "dropped out", "added": "came in"}
    clauses = [
        f"{say.counted(len(keys), subject)} {verbs[change]}" + (f": {say.names(keys)}" if len(keys) else "")
        for change, keys in asked.items()
    ]
    extra: dict[str, list[Any]] = {"change": [verbs[change] for change, keys in asked.items() for _ in keys]}
    return Result(" ".join(map(sentence, clauses)), np.concatenate(list(asked.values())), extra=extra)


def groups(say: Statements, output: q.Groups, keys: Keys) -> Result:
    labels = output.same.labels(say.evaluator, keys) if output.same else None
    found, goal = find_groups(say.workspace, keys, output.area.si, output.max_parcels, labels), quantity(output.area)
    notes = []
    if output.max_parcels and len(alone := keys[say.evaluator.numbers(q.Shape(name="area"), keys) >= output.area.si]):
        notes.append(Note("large_alone", f"these reach {goal} alone, and are put in no group: {say.names(alone)}"))
    if not found:
        return Result(f"No adjoining parcels reach {goal} together.", keys[:0], notes=notes)
    group_of: dict[int, int] = {}
    for number, (group, _) in enumerate(found):
        group_of |= {key: number for key in group.tolist() if key not in group_of}
    keys = np.array(list(group_of))
    extra: dict[str, list[Any]] = {"group": [number + 1 for number in group_of.values()]}
    first = f"{say.names(found[0][0])} ({say.amounts.of_kind(found[0][1], 'area')})"
    if output.max_parcels is None:
        text = (
            f"{'1 group reaches' if len(found) == 1 else f'{len(found):,} groups reach'} {goal}; the largest is {first}"
        )
    else:
        size = "a pair" if output.max_parcels == 2 else f"a group of up to {output.max_parcels}"
        text = f"{len(keys):,} parcels can be in {size} that reaches {goal}, such as {first}"
        others = (found[number][0][found[number][0] != key] for key, number in group_of.items())
        extra["together with"] = [", ".join(map(say.workspace.label, group.tolist())) for group in others]
    if output.same:
        extra[output.same.noun(say)] = output.same.cells(say, keys)
    return Result(sentence(text), keys, extra=extra, notes=notes)
