"""Checks, in code, that a program leaves out no part of the question."""

import json
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from geovec.query.reader.mentions.mention import BINDING, Kind, Mention
from geovec.query.reader.mentions.vocabulary import SPOKEN, STREET_TYPES
from geovec.query.reader.mentions.words import name_stems, stem
from geovec.query.reader.network.grammar import Step
from geovec.query.schema import Direction, Query, Topology, Values

STREET_ENDINGS = set(zip(STREET_TYPES))
MIN_ASIDE = 0.9
MIN_IDLE = 0.8
# Talk around a question counts selected parcels ("these four") or compass points, and never more.
LARGEST_IDLE_NUMBER = 16
COMPUTING = {"times", "twice", "over", "product", "floor_area_ratio", "coverage"}
ARITHMETIC = {"twice", "thrice", "triple", "times", "ratio", "divided"}
# "About 2 acres" sets no limit, though "over about 2 acres" and "what about 2 acres?" do.
ROUGHLY = {"about", "around", "roughly", "approximately"}
BEFORE_A_LIMIT = {"over", "under", "above", "below", "than", "least", "most", "to", "between", "what", "how"}
# The symbols that read a zoning layer, a year or a building without pointing at it.
IMPLIED_BY = {
    "zone": {"under_rule", "over_rule", "meets_rule"},
    "year": {"year_built"},
    "building": {"fits", "building_setback"},
}
REFERRING = {"it", "its", "that", "this", "these", "those", "there", "here", "he", "she", "they", "them"}
REFERRING |= {"mine", "my", "our", "ours", "his", "her", "hers", "their"}
COMPARING = {"than", "exceed", "exceeding", "exceeds", "over", "under", "above", "below"}
DEMANDS_FILE = Path(__file__).parent / "shipped" / "demands.json"
NEGATIONS = {"not", "no", "non", "never", "neither", "without", "except", "excluding", "exclude", "none", "!="}
# The symbols that a negation in the question can turn into.
NEGATIVE_SYMBOLS = {
    "not",
    "outside_area",
    "outside_share",
    "net_area",
    "largest_piece",
    "fits",
    "explain",
    "empty",
    "under_rule",
    "over_rule",
    "dropped",
    "zero",
    "drop_name",
    "drop_measure",
    "swap",
}


WHOLLY = "inside covers"
# Words that no program may pass over: each needs one of its symbols.
DEMANDS = {
    tuple(map(stem, words.split())): set(symbols.split())
    for words, symbols in {
        "neighbours of neighbours": "two_steps",
        "neighbors of neighbors": "two_steps",
        **dict.fromkeys(("wholly within", "fully within", "entirely within", "completely within"), WHOLLY),
        **dict.fromkeys(("wholly inside", "fully inside", "entirely inside", "completely inside"), WHOLLY),
        **dict.fromkeys(("per month", "by month", "each month", "monthly", "by quarter", "per week"), ""),
        "corner lot": "corner_lot",
        "walk": "walk",
        "on foot": "walk",
        "slope": "slope",
        "elevation": "elevation",
        "coverage": "coverage overlap_share under_rule over_rule meets_rule",
    }.items()
}


class Tagged(NamedTuple):
    mention: Mention
    aside: float  # The probability that the word is only talk around the question.
    idle: float  # The probability that it only looks like a name.
    doubt: float  # The probability that it is a reason to decline.
    cause: str


def _is_aside(word: Tagged) -> bool:
    mention = word.mention
    if mention.quantity and (mention.kind != Kind.NUMBER or mention.quantity.value > LARGEST_IDLE_NUMBER):
        return False
    return word.aside >= MIN_ASIDE


def possible_subjects(tagged: list[Tagged]) -> set[Mention]:
    """Parcels and owners that are named only in talk. "That lot", "mine" or "their land" may then mean them."""
    named = [word for word in tagged if word.mention.sort in ("address", "smith")]
    refers_back = any(word.mention.text in REFERRING and word.aside < 0.5 for word in tagged)
    return {word.mention for word in named} if refers_back and all(word.aside > 0.5 for word in named) else set()


def is_spoken_for(mention: Mention, steps: Iterable[Step], pointed: Iterable[Mention]) -> bool:
    """Whether a word such as "owns" is accounted for by its symbol, or by a name in the same field."""
    if mention.kind != Kind.PLACE and not IMPLIED_BY.get(mention.sort, set()).isdisjoint(steps):
        return mention.kind != Kind.VALUE
    own = {(one.layer, one.field) for one in mention.referents}
    named = any((one.layer, one.field) in own for other in pointed for one in other.referents[:1])
    return mention.word in SPOKEN and (named or not set(SPOKEN[mention.word]).isdisjoint(steps))


def _counts_the_selection(before: Mention, number: Mention, selected: int) -> bool:
    """As in "these two" or "my three lots", where that many are selected."""
    is_count = number.kind == Kind.NUMBER and number.quantity is not None and number.quantity.value == selected
    return is_count and before.text in ("these", "those", "my", "our", "the", "all", "selected")


def _repeats(mention: Mention, pointed: list[Mention]) -> bool:
    """Whether it only says again what a used name says, as "permits" does in "pool and deck permits"."""
    if not mention.referents or (own := mention.referents[0]).ids or own.named is not None:
        return False
    used = [one.referents[0] for one in pointed if one.referents and one.referents[0].layer == own.layer]
    if own.field is None:
        return bool(used)
    return any(one.field == own.field and (not own.values or own.values == one.values) for one in used)


@cache
def demands() -> dict[str, set[str]]:
    """Words that in the training questions nearly always come with one of a few symbols, such as "smallest"."""
    return {word: set(symbols.split()) for word, symbols in json.loads(DEMANDS_FILE.read_bytes()).items()}


def _bounds(after: list[Mention], steps: tuple[Step, ...]) -> bool:
    """Whether a negation only turns a comparison round, as in "shall not be less than"."""
    return any(one.text in COMPARING for one in after) and not {"at_least", "at_most", "between"}.isdisjoint(steps)


def first_dropped(steps: tuple[Step, ...], tagged: list[Tagged], selected: int = 0) -> Mention | None:
    """A name, number or negation that the program has no place for."""
    used_letters = {tagged[step].mention.letters for step in steps if isinstance(step, int)} - {()}
    pointed = [tagged[step].mention for step in steps if isinstance(step, int)]
    subjects = possible_subjects(tagged)
    wanted = [(at, word.mention) for at, word in enumerate(tagged) if word.mention in subjects or not _is_aside(word)]
    for at, mention in wanted:
        unused = mention.kind in BINDING and at not in steps and mention.letters not in used_letters
        unused = unused and tagged[at].idle < MIN_IDLE and not _repeats(mention, pointed)
        unused = unused and not _counts_the_selection(tagged[max(at - 1, 0)].mention, mention, selected)
        computed = not COMPUTING.isdisjoint(steps)
        if (unused and not is_spoken_for(mention, steps, pointed)) or (mention.text in ARITHMETIC and not computed):
            return mention
    for before, word, after in zip([None, *tagged], tagged, tagged[1:], strict=False):
        is_rough_size = word.mention.text in ROUGHLY and after.mention.kind == Kind.AREA
        if is_rough_size and not (before and before.mention.text in BEFORE_A_LIMIT):
            return word.mention
    for (_, number), (_, name) in pairwise(wanted):  # An address that no parcel has, whose number is no amount.
        is_street = name.kind in (Kind.PLACE, Kind.VALUE) and name_stems(name.text)[-1:] in STREET_ENDINGS
        if number.kind == Kind.NUMBER and is_street:
            return number
    for at in range(len(wanted)):
        for phrase, symbols in DEMANDS.items():
            words = [mention for _, mention in wanted[at : at + len(phrase)]]
            is_plain = all(one.kind not in BINDING for one in words)
            if is_plain and tuple(stem(one.text) for one in words) == phrase and symbols.isdisjoint(steps):
                return words[0]
    for _, mention in wanted:
        if mention.kind == Kind.WORD and (needed := demands().get(mention.text)) and needed.isdisjoint(steps):
            return mention
    negations = [
        mention
        for at, (_, mention) in enumerate(wanted)
        if mention.text in NEGATIONS
        and not (
            at
            and wanted[at - 1][1].text == "or"
            and not any(one.text.isalnum() or one.kind for _, one in wanted[at + 1 : at + 2])
            and steps[0] in ("check", "check_any")
        )  # "…or not?"
        and not _bounds([one for _, one in wanted[at + 1 : at + 6]], steps)
    ]
    # In "excluding churches and anything in the flood zone" the negation reaches both.
    if negations and "or" not in steps:
        later = [mention for _, mention in wanted if mention.start > negations[-1].start]
        negations += [word for before, word in pairwise(later) if (before.text, word.text) == ("and", "anything")]
    return negations[-1] if len(negations) > sum(step in NEGATIVE_SYMBOLS for step in steps) else None


def idle_unit(query: Query, mentions: list[Mention]) -> Mention | None:
    """A unit that was asked for, though the answer would be a word or an angle: the question meant something else."""
    output = query.output
    if isinstance(output, Values) and all(isinstance(each, Direction | Topology) for each in output.measures):
        return next((mention for mention in mentions if mention.kind in (Kind.LENGTH_UNIT, Kind.AREA_UNIT)), None)
    return None
