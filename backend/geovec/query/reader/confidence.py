"""How likely a reading is to be right, from all that the three networks say of it."""

import json
import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from geovec.query.reader.coverage import Tagged
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.network.weights import SHIPPED
from geovec.query.reader.readings import Reading

WEIGHTS_FILE = SHIPPED / "confidence.json"
NEAR_CERTAIN = 1e-3
PLAIN_WORDS = 13
PLAINLY = ((0.75, 0.8), (0.9, 0.4))  # The parser's probability, with the agreement that it then needs.


class Signs(NamedTuple):
    """Each is a logit, or else from 0 to 1, and has one weight."""

    constant: float
    program: float  # That the parser wrote this reading, with the names as they were linked.
    links: float  # That those names are linked rightly.
    rival: float  # That the next reading is meant.
    subject: float  # That the same features are meant, whatever is asked of them.
    ruled_out: float  # That a reading is meant which the checks found to drop a word.
    agreement: float  # The checker's.
    unchecked: float  # 1 where the checker has no say.
    lost_qualifier: float  # That a plain word before a name is a part of it: "skate" in "skate park".


def logit(probability: float) -> float:
    bounded = min(max(probability, NEAR_CERTAIN), 1 - NEAR_CERTAIN)
    return math.log(bounded / (1 - bounded))


def _subject(reading: Reading) -> object:
    return getattr(reading.result, "subject", None)


def signs_of(readings: list[Reading], tagged: list[Tagged], agreement: float | None) -> Signs:
    """Of the first reading. The odds of readings that drop a word are shared among the others, up to a half."""
    best, asked = readings[0], [word.mention for word in tagged if word.aside < 0.5]
    links = math.prod(word.mention.odds[0] for word in tagged if word.mention.odds and word.idle < 0.5)
    ruled_out = sum(one.probability for one in readings if one.drops_a_word)
    alike = sum(one.probability for one in readings if _subject(one) == _subject(best) and not one.unread)
    left = max(1 - ruled_out, 0.5)
    return Signs(
        constant=1,
        program=logit(best.probability / links / left),
        links=logit(links),
        rival=logit(max((one.probability for one in readings[1:] if not one.drops_a_word), default=0)),
        subject=logit(alike / left),
        ruled_out=logit(ruled_out),
        agreement=0 if agreement is None else logit(agreement),
        unchecked=agreement is None,
        lost_qualifier=max((one.as_name for one, after in pairwise(asked) if after.kind >= Kind.LAYER), default=0),
    )


def is_plain(signs: Signs, tagged: list[Tagged]) -> bool:
    """A short question in the data's own names, to which no network objects. It needs no weighing."""
    is_spelt = signs.links >= logit(1) and all(word.mention.as_name < 0.5 for word in tagged)
    is_agreed = any(
        signs.program >= logit(read) and (signs.unchecked or signs.agreement > logit(agreed))
        for read, agreed in PLAINLY
    )
    return len(tagged) <= PLAIN_WORDS and is_spelt and is_agreed


@cache
def _weights() -> Signs:
    return Signs(**json.loads(WEIGHTS_FILE.read_bytes()))


def confidence(signs: Signs) -> float:
    return 1 / (1 + math.exp(-sum(weight * sign for weight, sign in zip(_weights(), signs, strict=True))))
