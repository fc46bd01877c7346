"""A question as words: splitting, folding, stems and mended spelling."""

import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from geovec.query.reader.mentions.lists import flatten
from geovec.rules.words import ABBREVIATIONS

NUMERAL = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
WORD = re.compile(rf"{NUMERAL}|[^\W\d_]+|[<>!]=|\S")
GLUED_LETTER = re.compile(r"\b((?i:parcel|lot|plot|site|polygon|block))(?<=[a-z])_?([A-Z])\b")
# Users' keyboards and word processors make these; each has a plainer twin.
PLAIN_FORMS = str.maketrans(
    {"’": "'", "‘": "'", "′": "'", "“": '"', "”": '"', "–": "-", "‑": "-", "×": "x", "≥": ">=", "≤": "<=", "≠": "!="}
    | {"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "²": "2"}
)
CONTRACTION = re.compile(r"\b(is|are|does|do|did|has|have|was|were|would|should|must|could)n'?t\b", re.IGNORECASE)
REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in {
        r"\bcan'?t\b|\bcannot\b": "can not",
        r"\bwon'?t\b": "will not",
        r"\b(what|where|which|who|how|that|there)'?s\b": r"\1 is",
        r"\bw/o\b": "without",
        r"\bw/in\b": "within",
        r"\bw/": "with ",
        r"\bb/w\b|\bbtwn?\b": "between",
        r"\bnon(?=[a-z]{5})(?!etheless)": "non ",
        r"\b(north|south)[- ](east|west)": r"\1\2",
        r"\s&\s": " and ",
        r"\bowner'?s'? (?=name|address|city|state)": "owner ",
        r"\b1st\b": "first",
        r"\b2nd\b": "second",
        r"\b3rd\b": "third",
    }.items()
]
SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(SMALL_NUMBERS.split())}
NUMBER_WORDS |= {word: 20 + 10 * index for index, word in enumerate(TENS.split())}


SPELT = "|".join(
    [*NUMBER_WORDS, "hundred", "thousand", "million", "half", "quarters?", "thirds?", "fourths?", "tenths?"]
)
# Laws say a number twice: "three hundred (300) feet", "ten percent (10%)".
REPEATED_IN_DIGITS = re.compile(
    rf"\b(?:{SPELT})(?:[ -](?:and |a )*(?:{SPELT})){{0,8}}(?P<unit>(?: [a-z]+){{0,2}}) "
    r"\((?P<digits>\$?\d[\d,./ -]*)(?P<mark>[^()\d]{0,9})\)",
    re.IGNORECASE,
)


def _digits_alone(found: re.Match[str]) -> str:
    is_list_item = found["unit"] and not found["mark"] and len(found["digits"]) == 1
    if is_list_item and str(NUMBER_WORDS.get(found[0].split()[0].lower())) != found["digits"]:
        return found[0]
    return found["digits"].strip() + (found["unit"] or found["mark"])


@dataclass(frozen=True)
class Word:
    typed: str
    text: str  # Lower case, without accents, and with its spelling mended.
    start: int
    end: int

    @property
    def stem(self) -> str:
        return stem(self.text)


@lru_cache(maxsize=1 << 12)
@lru_cache(maxsize=1 << 12)
def tidy(question: str) -> str:
    """The question in the plain characters and full words that the rest of the reader expects."""
    text = unicodedata.normalize("NFC", question).translate(PLAIN_FORMS)
    text = flatten(REPEATED_IN_DIGITS.sub(_digits_alone, text))
    text = CONTRACTION.sub(r"\1 not", GLUED_LETTER.sub(r"\1 \2", text))
    for pattern, plain in REWRITES:
        text = pattern.sub(plain, text)
    return " ".join(text.split())


@lru_cache(maxsize=1 << 16)
def fold(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=1 << 16)
def stem(text: str) -> str:
    """One form for a word's singular, plural and abbreviation."""
    if len(text) > 3 and not text.endswith(("ss", "us", "is")):
        text = re.sub(r"(?<=..)ies$", "y", text)
        text = re.sub(r"(?:(?<=ch)|(?<=sh)|(?<=ss)|(?<=x))es$|s$", "", text)
    return str(NUMBER_WORDS.get(text) or ABBREVIATIONS.get(text, text))


def split_words(text: str) -> list[Word]:
    words = (Word(found[0], fold(found[0]), *found.span()) for found in WORD.finditer(text))
    return [word for word in words if word.text not in ("_", "")]  # A combining mark on its own folds to nothing.


def name_words(name: str) -> list[str]:
    """The words of a layer's, field's or value's name, without its punctuation."""
    return [word.text for word in split_words(tidy(name)) if word.text[-1].isalnum()]


@lru_cache(maxsize=1 << 16)
def name_stems(name: str) -> tuple[str, ...]:
    return tuple(map(stem, name_words(name)))


class Speller:
    """Mends a word that is neither English nor the catalogue's into the nearest one that the reader knows."""

    def __init__(self, lexicon: Iterable[str], english: Container[str]) -> None:
        self.lexicon = dict.fromkeys(lexicon)  # The earlier word wins a tie.
        self.english = english

    def mend(self, word: Word, catalogue_words: dict[str, None]) -> Word:
        text = word.text
        if len(text) < 4 or not text.isalpha() or self._is_known(word, catalogue_words):
            return word
        # The first letter must stay, or "undevelopable" would become "developable".
        choices = [known for known in (*self.lexicon, *catalogue_words) if known[0] == text[0] and len(known) > 2]
        nearest = process.extractOne(text, choices, scorer=OSA.distance, score_cutoff=1 if len(text) < 8 else 2)
        return Word(word.typed, nearest[0], word.start, word.end) if nearest else word

    def _is_known(self, word: Word, catalogue_words: dict[str, None]) -> bool:
        return any(
            form in self.lexicon or form in catalogue_words or form in self.english for form in (word.text, word.stem)
        )
