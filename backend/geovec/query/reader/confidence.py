"""How likely a reading is to be right, from all that the three networks say of it."""

import json
import math
from functools import cache
from itertools import pairwise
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
    subject: float  # That the same features are meant, whatever is asked of them.
    ruled_out: float  # That a reading is meant which the checks found to drop a word.
    agreement: float  # The checker's.
    unchecked: float  # 1 where the checker has no say.
    doubt: float  # That the most doubted word is a reason to decline.
    lost_name: float  # That a plain word is a name, which the linker did not find in the data.
    lost_qualifier: float  # The same, of a word just before a name: "skate" in "skate park".
    spare_names: float  # Names and amounts that the reading does not use.
    repeats: float  # Names that are neither used nor set aside, since they repeat another.
    reused: float  # 1 where an amount is used twice.
    strangers: float  # Fields and values of other layers that were guessed, with no word for the layer.
    names: float
    length: float  # The logarithm of the number of words.


def logit(probability: float) -> float:
    bounded = min(max(probability, NEAR_CERTAIN), 1 - NEAR_CERTAIN)
    return math.log(bounded / (1 - bounded))


def _subject(reading: Reading) -> object:
    return getattr(reading.result, "subject", None)


def signs_of(readings: list[Reading], tagged: list[Tagged], agreement: float | None) -> Signs:
    """Of the first reading."""
    best, asked = readings[0], [word.mention for word in tagged if word.aside < 0.5]
    plain = [mention for mention in asked if mention.kind == Kind.WORD and mention.text.isalpha()]
    named = [word for word in tagged if word.mention.kind in BINDING]
    links = math.prod(word.mention.odds[0] for word in named if word.mention.odds and word.idle < 0.5)
    said = {"", *(mention.home for mention in asked if mention.kind == Kind.LAYER)}
    return Signs(
        constant=1,
        program=logit(best.probability / links),
        links=logit(links),
        rival=logit(max((one.probability for one in readings[1:] if not one.drops_a_word), default=0)),
        subject=logit(sum(one.probability for one in readings if _subject(one) == _subject(best) and not one.unread)),
        ruled_out=logit(sum(one.probability for one in readings if one.drops_a_word)),
        agreement=0 if agreement is None else logit(agreement),
        unchecked=agreement is None,
        doubt=logit(max(word.doubt for word in tagged)),
        lost_name=logit(max((mention.as_name for mention in plain), default=0)),
        lost_qualifier=max((one.as_name for one, after in pairwise(asked) if after.kind >= Kind.LAYER), default=0),
        spare_names=min(sum(word.idle + word.aside > 0.5 for word in named), 3),
        repeats=min(sum(word.mention not in best.used and word.idle + word.aside <= 0.5 for word in named), 2),
        reused=any(mention.quantity and best.used.count(mention) > 1 for mention in best.used),
        strangers=min(sum(one.home not in said and bool(one.odds) for one in best.used), 2),
        names=min(len(named), 8),
        length=math.log(1 + len(asked)),
    )


@cache
def _weights() -> Signs:
    return Signs(**json.loads(WEIGHTS_FILE.read_bytes()))


def confidence(signs: Signs) -> float:
    return 1 / (1 + math.exp(-sum(weight * sign for weight, sign in zip(_weights(), signs, strict=True))))
