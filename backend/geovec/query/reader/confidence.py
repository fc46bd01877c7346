"""How likely a reading is to be right, from all that the three networks say of it."""

import json
import math
from collections.abc import Container
from functools import cache
from typing import NamedTuple

from geovec.query.reader.coverage import Tagged
from geovec.query.reader.mentions.mention import BINDING, Kind
from geovec.query.reader.network.weights import SHIPPED
from geovec.query.reader.readings import Reading

WEIGHTS_FILE = SHIPPED / "confidence.json"
NEAR_CERTAIN = 1e-3


class Signs(NamedTuple):
    """Each is a logit or a count, and has one weight."""

    constant: float
    program: float  # That the parser wrote this reading, with the names as they were linked.
    links: float  # That those names are linked rightly.
    rival: float  # That the next reading is meant.
    agreement: float  # The checker's.
    unchecked: float  # 1 where the checker has no say.
    doubt: float  # That the most doubted word is a reason to decline.
    lost_name: float  # That a plain word is a name, which the linker did not find in the data.
    new_words: float
    spare_names: float  # Names and amounts that the reading does not use.
    repeats: float  # Names that are neither used nor set aside, since they repeat another.
    reused: float  # 1 where an amount is used twice.
    names: float


def logit(probability: float) -> float:
    bounded = min(max(probability, NEAR_CERTAIN), 1 - NEAR_CERTAIN)
    return math.log(bounded / (1 - bounded))


def signs_of(readings: list[Reading], tagged: list[Tagged], lexicon: Container[str], agreement: float | None) -> Signs:
    """Of the first reading."""
    best, asked = readings[0], [word.mention for word in tagged if word.aside < 0.5]
    plain = [mention for mention in asked if mention.kind == Kind.WORD and mention.text.isalpha()]
    named = [word for word in tagged if word.mention.kind in BINDING]
    links = math.prod(word.mention.odds[0] for word in named if word.mention.odds and word.idle < 0.5)
    return Signs(
        constant=1,
        program=logit(best.probability / links),
        links=logit(links),
        rival=logit(max((one.probability for one in readings[1:]), default=0)),
        agreement=0 if agreement is None else logit(agreement),
        unchecked=agreement is None,
        doubt=logit(max(word.doubt for word in tagged)),
        lost_name=logit(max((mention.as_name for mention in plain), default=0)),
        new_words=min(sum(mention.text not in lexicon for mention in plain), 3),
        spare_names=min(sum(word.idle + word.aside > 0.5 for word in named), 3),
        repeats=min(sum(word.mention not in best.used and word.idle + word.aside <= 0.5 for word in named), 2),
        reused=any(mention.quantity and best.used.count(mention) > 1 for mention in best.used),
        names=min(len(named), 8),
    )


@cache
def _weights() -> Signs:
    return Signs(**json.loads(WEIGHTS_FILE.read_bytes()))


def confidence(signs: Signs) -> float:
    return 1 / (1 + math.exp(-sum(weight * sign for weight, sign in zip(_weights(), signs, strict=True))))
