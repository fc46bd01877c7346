"""A reply that is typed to an ask-back, in place of pressing one of its choices."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .words import plain_words

ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]
AMOUNT = re.compile(r"(?:(?:say|within|about|use|make it) )?(.*?)(?:,? please)?[.!]?", re.IGNORECASE)
NUMBER_AND_UNIT = re.compile(
    r"(?:[\d.,/ ]+|(?:half |a quarter (?:of )?)?an? |(?:a )?(?:half|quarter) )-?(?:sq\.? |square )?[^\W\d]+[²2]?",
    re.IGNORECASE,
)
FILLER = """the a an those that these it its one ones of or and too also in with is are i mean meant please use option
    rule choice them which who to as well plus ok yes just only parcel parcels lot lots by"""
FILLERS = frozenset(FILLER.split())
SPELLINGS = {
    **dict.fromkeys(["border", "bordering", "borders", "adjoin", "adjoining", "adjacent", "sharing", "share"], "side"),
    **dict.fromkeys(["opposite", "street", "road"], "across"),
    **dict.fromkeys(["feet", "foot"], "ft"),
    **dict.fromkeys(["metres", "meters", "metre", "meter"], "m"),
    **{"abutter": "abutters", "acre": "acres", "hectares": "ha", "hectare": "ha", "square": "sq", "%": "percent"},
}


def chosen(reply: str, labels: Sequence[str]) -> int | None:
    """The choice that the reply names, by its words or by its place. It may hold no other word."""
    said = _words(reply)
    named = [_words(label) for label in labels]
    holding = [at for at, words in enumerate(named) if said <= words]
    within = [at for at in holding if len(named[at]) == min(len(named[other]) for other in holding)]
    if said and len(within) == 1:
        return within[0]
    places = [at for at in range(len(labels)) if said in ({str(at + 1)}, set(ORDINALS[at : at + 1]))]
    return places[0] if said and places and not within else None


def filled_in(reply: str, blank: str | None) -> str | None:
    """The question again, if it has a `blank` for an amount, written {}, and the reply is one."""
    found = AMOUNT.fullmatch(reply.strip())
    return blank.replace("{}", found[1], 1) if blank and found and NUMBER_AND_UNIT.fullmatch(found[1]) else None


def _words(text: str) -> set[str]:
    return {
        SPELLINGS.get(word, word)
        for word in plain_words(re.sub(r"\b(m|ft)[²2]", r"sq \1", text).replace("%", " percent"))
    } - FILLERS
