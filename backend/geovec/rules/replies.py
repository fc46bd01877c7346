"""A reply that is typed to an ask-back, in place of pressing one of its choices."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .amounts import AMOUNTS, NUMBER
from .words import plain_words

LEAVE_OUT = "Leave out"  # How the label begins of a choice that drops a condition.
LONGEST_PARTIAL_REPLY = 5
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
COURTESY = re.compile(r"^(?:(?:oh|um|sorry|please) )+|(?: (?:please|thanks|thank you|then))+$")
DISMISSAL = re.compile(
    r"(?:(?:no|ok|okay) )?(?:no|nope|never ?mind|nvm|cancel|forget (?:about )?(?:it|that)|stop|neither"
    r"|(?:none|neither) of (?:these|those|them))"
)
_YES = r"yes|y|yeah|yep|ok|okay|sure|fine|correct|do it|that one|that s (?:it|right|fine)"
_GO_ON = r"go on|go ahead|carry on|continue|proceed"
_WITHOUT = r"(?:without|skip|ignore|drop) (?:it|that|them|those)(?: part| condition)?|leave (?:it |that |them )?out"
ASSENT = re.compile(rf"(?:(?:{_YES}|{_GO_ON}|{_WITHOUT})(?: and| please)?(?: |$))+")
PLACE = re.compile(
    r"(?:(?:yes|ok|use|take|i mean|i meant) )?(?:the )?(?:(?:option|choice|reading|number|no) )?"
    r"(\w+)(?: (?:st|nd|rd|th))?(?: (?:one|option|choice|reading))?"
)
AMOUNT = re.compile(
    r"(?:(?:let'?s )?(?:say|within|about|use|try|make it) )*"
    rf"({'|'.join(AMOUNTS.values())}|{NUMBER})(?:,? (?:please|thanks))?[.!?]?",
    re.IGNORECASE,
)
LIMIT = re.compile(
    r"(?:(?:let'?s )?(?:say|use|try|make it|i mean|anything) )*"
    r"((?:(?:no |not )?(?:over|under|above|below|at least|at most|up to|(?:more|less|\w+er) than) |[<>]=? ?)?"
    rf"[$£€]?(?:{'|'.join(AMOUNTS.values())}|{NUMBER})(?:\+| (?:or|and) (?:more|less|up|over|under|\w+er))?)"
    r"(?:,? (?:please|thanks))?[.!?]?",
    re.IGNORECASE,
)
BLANK_WITH_ITS_SIDE = re.compile(r"(?:\b(?:over|under|within) )?\{\}")
STREET_TYPES = {
    **{"avenue": "ave", "terrace": "ter", "street": "st", "road": "rd", "drive": "dr", "lane": "ln", "court": "ct"},
    **{"place": "pl", "boulevard": "blvd", "parkway": "pkwy", "circle": "cir", "highway": "hwy"},
}
QUESTION_OPENERS = {"which", "what", "how", "who", "where", "is", "are", "does", "do", "show", "list", "find", "count"}
NEGATIONS = {"not", "no", "without", "outside"}
FILLER = """the a an those that these it its one ones of or and too also in with is are i mean meant please use option
    rule choice them which who to as well plus ok yes just only parcel parcels lot lots by s"""
FILLERS = frozenset(FILLER.split())
SPELLINGS = {
    **dict.fromkeys(["border", "bordering", "borders", "adjoin", "adjoining", "adjacent", "sharing", "share"], "side"),
    **dict.fromkeys(["opposite", "street", "road"], "across"),
    **dict.fromkeys(["feet", "foot"], "ft"),
    **dict.fromkeys(["metres", "meters", "metre", "meter"], "m"),
    **{"abutter": "abutters", "acre": "acres", "hectares": "ha", "hectare": "ha", "square": "sq", "%": "percent"},
}


class Reply(NamedTuple):
    """The place of the `choice` that it takes, or the `question` with its blank filled. With neither, "never mind"."""

    choice: int | None = None
    question: str | None = None


def resolve_reply(typed: str, labels: Sequence[str], blank: str | None) -> Reply | None:
    """What some text means after an ask-back with these choices, or None if it is a new question.

    `blank` is the question with {} where an amount would go.
    """
    said = COURTESY.sub("", " ".join(plain_words(typed)))
    whole = [at for at, label in enumerate(labels) if said and said == " ".join(plain_words(label))]
    if len(whole) == 1:
        return Reply(whole[0])
    if DISMISSAL.fullmatch(said):
        return Reply()
    choice = _assented(labels) if ASSENT.fullmatch(said) else _by_place(said, len(labels))
    if choice is None and blank and (amount := AMOUNT.fullmatch(" ".join(typed.split()))):
        return Reply(question=blank.replace("{}", amount[1], 1))
    if choice is None and blank and (limit := LIMIT.fullmatch(" ".join(typed.split()))):
        words = limit[1]
        return Reply(question=BLANK_WITH_ITS_SIDE.sub(lambda _: words, blank, count=1))
    shortened = " ".join(STREET_TYPES.get(word, word) for word in said.split())
    for wording in (typed, shortened):
        choice = _by_words(wording, labels, bool(blank)) if choice is None else choice
    return None if choice is None else Reply(choice)


def _assented(labels: Sequence[str]) -> int | None:
    offers = [at for at, label in enumerate(labels) if len(labels) == 1 or label.startswith(LEAVE_OUT)]
    return offers[0] if len(offers) == 1 else None


def _by_place(said: str, count: int) -> int | None:
    word = found[1] if (found := PLACE.fullmatch(said)) else ""
    if word == "last" and count:
        return count - 1
    return next(
        (at for at in range(count) if word in (str(at + 1), *ORDINALS[at : at + 1], *CARDINALS[at : at + 1])), None
    )


def _by_words(typed: str, labels: Sequence[str], wants_amount: bool) -> int | None:
    """The choice that holds all the reply's words, or the plainest of several.

    A label may be a whole reading, and a shorter question must not be taken for it. So the words must be few, must set
    the choice apart from another, and may leave out neither a "not" nor the amount that was asked for.
    """
    said, named = _words(typed), [_words(label) for label in labels]
    if not said or plain_words(typed)[0] in QUESTION_OPENERS:
        return None
    if named.count(said) == 1:
        return named.index(said)
    if len(said) > LONGEST_PARTIAL_REPLY or all(said <= words for words in named):
        return None
    holding = [at for at, words in enumerate(named) if said <= words and not labels[at].startswith(LEAVE_OUT)]
    plainest = [at for at in holding if all(named[at] <= named[other] for other in holding)]
    if len(plainest) != 1:
        return None
    unsaid = named[plainest[0]] - said
    return None if unsaid & NEGATIONS or (wants_amount and any(map(str.isdigit, unsaid))) else plainest[0]


def _words(text: str) -> set[str]:
    return {
        SPELLINGS.get(word, word)
        for word in plain_words(re.sub(r"\b(m|ft)[²2]", r"sq \1", text).replace("%", " percent"))
    } - FILLERS
