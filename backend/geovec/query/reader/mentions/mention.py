"""A stretch of a question that code has recognised, and that the network sees as one placeholder."""

from dataclasses import dataclass
from enum import IntEnum

from geovec.query.reader.mentions.names import Referent
from geovec.query.reader.mentions.words import split_words
from geovec.query.schema import Quantity
from geovec.query.units import Unit


class Kind(IntEnum):
    WORD = 0
    LETTER = 1
    MAYBE_LETTER = 2  # "a" and "I": the network decides.
    LENGTH = 3
    AREA = 4
    PERCENT = 5
    NUMBER = 6
    MAYBE_NUMBER = 7  # "one"
    LENGTH_UNIT = 8
    AREA_UNIT = 9
    LAYER = 10
    PLACE = 11  # Some features of another layer, or a parcel by its name or id.
    VALUE = 12  # A category of parcels.
    NUMBER_FIELD = 13
    TEXT_FIELD = 14
    LOOK = 15  # Something to be seen in a photograph.


# The English word whose embedding a placeholder starts from. The other kinds keep their own word.
STAND_INS = {
    Kind.LETTER: "b",
    Kind.LENGTH: "500",
    Kind.AREA: "acre",
    Kind.PERCENT: "half",
    Kind.NUMBER: "five",
    Kind.LENGTH_UNIT: "metres",
    Kind.AREA_UNIT: "hectares",
    Kind.LAYER: "park",
    Kind.PLACE: "oxford",
    Kind.VALUE: "residential",
    Kind.NUMBER_FIELD: "income",
    Kind.TEXT_FIELD: "status",
    Kind.LOOK: "trees",
}
# A reading that leaves one of these unused has dropped a part of the question.
BINDING = frozenset(STAND_INS) - {Kind.LENGTH_UNIT, Kind.AREA_UNIT}


@dataclass(frozen=True)
class Mention:
    """One word or placeholder. `start` and `end` count the characters of the tidied question."""

    kind: Kind
    text: str
    start: int
    end: int
    letters: tuple[str, ...] = ()
    quantity: Quantity | None = None
    unit: Unit | None = None
    referents: tuple[Referent, ...] = ()  # The likeliest first.
    word: str = ""  # Shown to the network in place of the stand-in, where it says more than a name does.
    odds: tuple[float, ...] = ()  # Of each referent, where the network linked them.
    sort: str = ""  # A narrower stand-in than the kind's, such as "street" for a place or "1950" for a number.
    as_name: float = 0.0  # The probability that a plain word is a part of some name.
    home: str = ""  # The layer that a name is of, unless that is the parcels.

    @property
    def shown(self) -> str:
        return self.word or STAND_INS.get(self.kind, self.text)


def words_in(text: str, start: int, end: int) -> list[Mention]:
    """A stretch of the question as plain words."""
    return [
        Mention(Kind.WORD, word.text, start + word.start, start + word.end) for word in split_words(text[start:end])
    ]


def placeholder_form(mentions: list[Mention]) -> str:
    """The wording alone, with no names, numbers or punctuation."""
    return " ".join(
        f"[{mention.kind.name.lower()}]" if mention.kind in STAND_INS and not mention.word else mention.shown
        for mention in mentions
        if mention.kind in STAND_INS or mention.text.isalnum()
    )
