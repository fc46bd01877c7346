"""What the checker learns from: right readings, the reader's own other readings, and readings with one part changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain
from random import Random
from typing import NamedTuple

from pydantic import ValidationError
from rapidfuzz.distance import Indel

from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.checking import check
from geovec.query.reader import Reader
from geovec.query.reader.building.builder import build
from geovec.query.reader.building.follow_ups import EDITS
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.checker import Checker, Pair, words_of_reading
from geovec.query.reader.mentions.mention import Mention
from geovec.query.reader.mentions.words import Word, split_words
from geovec.query.reader.network.grammar import CAUSES, SLOTS, Step, advance, parse, slots_of
from geovec.query.reader.readings import essence, without_unknowns
from geovec.query.schema import Query
from geovec_train.reader.examples import Example
from geovec_train.reader.training import NO_LABEL

ASKED_OF_THE_READER = 0.2  # It costs as much as ten changed readings.
LISTS = ("narrowing", "conditions", "measures")
USES: Counter[Step] = Counter()  # Of each symbol so far. A part is changed into a common one, as a reader would.


class Judged(NamedTuple):
    """`faults` has 1 for a piece that is at fault, 0 for one that is not, and NO_LABEL where that is not known."""

    pair: Pair
    is_right: bool
    faults: list[int]


def pairs_of(
    example: Example, catalogue: Catalogue, reader: Reader, checker: Checker, random: Random
) -> Iterator[Judged]:
    """A right reading and a wrong one. A question that must be declined has only the wrong one, without that part."""
    if example.steps[0] in EDITS or "previous" in example.steps:
        return
    starts = accumulate((len(one.text) + 1 for one in example.mentions), initial=0)
    mentions = [
        replace(one, start=at, end=at + len(one.text)) for one, at in zip(example.mentions, starts, strict=False)
    ]
    names = Resolver(" ".join(one.text for one in mentions), mentions, catalogue)
    if (meant := _query(example.steps, names)) is None:
        return
    USES.update(example.steps)
    question, reading = split_words(names.question), words_of_reading(meant, catalogue)

    def judged(shown: list[Word], left_out: list[Mention], added: list[Word], is_right: bool) -> Judged:
        pair = checker.pair(question, shown)
        missed = [word for word in question if any(one.start <= word.start < one.end for one in left_out)]
        faults = [
            NO_LABEL * (not is_right and word not in missed) + (word in missed) if mark < 2 else int(word in added)
            for word, mark in zip(pair.words, pair.marks, strict=True)
        ]
        return Judged(pair, is_right, faults)

    declined = [one for one, tag in zip(mentions, example.tags, strict=True) if tag in CAUSES]
    if "unknown" in example.steps:
        yield judged(reading, declined, [], is_right=False)
        return
    yield judged(reading, [], [], is_right=True)
    asked = reader.interpret(mentions)[1] if random.random() < ASKED_OF_THE_READER else []
    for steps in chain(
        (list(one.steps) for one in asked), (changed(example.steps, mentions, random) for _ in range(3))
    ):
        if (wrong := _query(steps, names)) and essence(wrong) != essence(meant):
            shown = words_of_reading(wrong, catalogue)
            edits = Indel.opcodes([word.text for word in reading], [word.text for word in shown])
            added = [word for edit in edits if edit.tag == "insert" for word in shown[edit.dest_start : edit.dest_end]]
            unused = [mentions[step] for step in example.steps if isinstance(step, int) and step not in steps]
            yield judged(shown, unused, added, is_right=False)
            return


def _query(steps: list[Step], names: Resolver) -> Query | None:
    try:
        tree = without_unknowns(parse(steps, names.mentions))
        query = build(tree, Parts(names, None)) if tree else None
    except (UnclearError, ValidationError):
        return None
    return query if isinstance(query, Query) and check(query, names.catalogue) is None else None


def changed(steps: list[Step], mentions: list[Mention], random: Random) -> list[Step]:
    """One part is left out, negated, or put in the place of another."""
    slots, at = slots_of(steps), random.randrange(len(steps))
    step, slot, how = steps[at], SLOTS[slots[at]], random.random()
    if slots[at] in LISTS and step not in slot.closers and how < 0.55:
        if how < 0.35 or slots[at] == "measures":
            return steps[:at] + steps[_end_of_item(steps, at, slots[at]) :]
        return steps[:at] + (steps[at + 1 :] if step == "not" else ["not", *steps[at:]])
    if isinstance(step, int):
        alike = [
            place
            for place, one in enumerate(steps)
            if isinstance(one, int) and mentions[one].kind == mentions[step].kind
        ]
        other = steps[random.choice(alike)]
        return [other if one == step else step if one == other else one for one in steps]
    if slots[at] == "narrowing" and step in ("highest", "lowest") and how < 0.3:
        return [*steps[:at], "end", *steps[_end_of_item(steps, at, "narrowing") :]]
    symbols = [
        symbol
        for symbol, after in slot.symbols.items()
        if after == slot.symbols[step] and symbol != "unknown" and (symbol in slot.closers) == (step in slot.closers)
    ]
    others: list[Step] = [symbol for symbol in symbols if symbol != step] or [step]
    return [*steps[:at], *random.choices(others, [1 + USES[one] ** 0.7 for one in others]), *steps[at + 1 :]]


def _end_of_item(steps: list[Step], at: int, slot: str) -> int:
    step = steps[at]
    stack = SLOTS[slot].symbols[step] if isinstance(step, str) else ()
    while stack:
        at += 1
        stack = advance(stack, steps[at])
    return at + 1
