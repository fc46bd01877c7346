"""What a catalogue says of a field's values, for one question. No match is ever left out for being one of many."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from .matching import Phrase, ValueIndex
from .privacy import CODES
from .roles import FieldRole
from .words import full_words

MAX_LISTED = 300
LONGEST_LISTED = 200
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
ADDRESSES = {FieldRole.SITE_ADDRESS, FieldRole.SITE_STREET, FieldRole.MAIL_ADDRESS}
# These are searched for the question's words however few values they have, so "Smith" is every owner of that name.
SEARCHED = {FieldRole.OWNER, *ADDRESSES}


def describe_values(index: ValueIndex, role: FieldRole, numeric: bool, question: str, private: bool) -> dict[str, Any]:
    """The `kind`, `values`, `like` and `distinct` of a field's entry in the catalogue.

    A short list goes whole. Otherwise the values are patterns, each with its number of features. If the field is
    `private`, they are made of the question's own words alone.
    """
    counts = index.counts
    entry = {"kind": "number" if numeric and not index.labels else "text", "distinct": len(counts), "like": False}
    if not private and role not in SEARCHED and _is_short(counts):
        labelled: Counter[str] = Counter()
        for code in counts.keys() & index.labels.keys():
            labelled[index.labels[code]] += counts[code]
        return {**entry, "values": {**counts, **dict(sorted(labelled.items()))}}
    if numeric and not index.labels:
        return {**entry, "values": {number: counts[number] for number in NUMBER.findall(question) if number in counts}}
    values: dict[str, int] = {}
    for phrase in index.phrases(question, respell=not private and role not in CODES, any_order=role is FieldRole.OWNER):
        values.update(_entries(index, phrase, role, private))
    return {**entry, "values": values, "like": True}


def _entries(index: ValueIndex, phrase: Phrase, role: FieldRole, private: bool) -> dict[str, int]:
    words = full_words(phrase.text)
    is_code = role in CODES or not any(len(word) > 2 and word.isalpha() for word in words)
    if not private and role not in SEARCHED:
        holding = [index.values[at] for at in phrase.places]
        if is_code or _is_short(holding):
            return {value: index.counts[value] for value in holding if not is_code or _has_item(value, words)}
    whole = phrase.text.upper() if is_code else phrase.text  # The reader tells a code by its capitals.
    if role is FieldRole.OWNER and len(words) > 1:  # The very name, if someone has it. Else any with these words.
        counted = ((pattern, index.count(pattern, phrase.places)) for pattern in (f"& {whole}", f"& {whole} *"))
        return dict([(pattern, count) for pattern, count in counted if count][:1])
    totals = {whole: index.count(whole, phrase.places)}
    if not is_code:
        wider = [f"# {whole} *"] * (role in ADDRESSES) + [f"* {whole} *"]
        pattern, count = next((pattern, count) for pattern in wider if (count := index.count(pattern, phrase.places)))
        if count > totals[whole]:
            totals = {pattern: count} if role in SEARCHED else {**totals, pattern: count}
    return {pattern: count for pattern, count in totals.items() if count}


def _is_short(values: Collection[str]) -> bool:
    return len(values) <= MAX_LISTED and all(len(value) <= LONGEST_LISTED for value in values)


def _has_item(value: str, words: list[str]) -> bool:
    """Whether the value is this code, or a list of codes that has it."""
    return any(full_words(item) == words for item in (value, *re.split("[,;]", value)))
