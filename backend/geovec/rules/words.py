"""Text as plain words, without case, accents or punctuation."""

from __future__ import annotations

import re
import unicodedata

from .numbers import NO_NUMBER

WORD = re.compile(r"\d+|[^\W\d_]+")
ACCENTS = re.compile("[\u0300-\u036f]")
ABBREVIATIONS = {
    "st": "street", "ave": "avenue", "av": "avenue", "rd": "road", "dr": "drive", "ln": "lane", "blvd": "boulevard",
    "pkwy": "parkway", "hwy": "highway", "tpk": "turnpike", "tpke": "turnpike", "ct": "court", "pl": "place",
    "ter": "terrace", "terr": "terrace", "cir": "circle", "cres": "crescent", "yr": "year", "bldg": "building",
    "val": "value", "desc": "description", "pop": "population", "stn": "station", "apt": "apartment",
    "condo": "condominium", "neighbourhood": "neighborhood", "centre": "center", "storey": "story",
}  # fmt: skip


def fold(text: str) -> str:
    """Lower case, without accents."""
    return text.lower() if text.isascii() else ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def plain_words(text: str) -> list[str]:
    """The folded runs of letters and of digits: "R-2a" is r, 2 and a."""
    return WORD.findall(fold(text))


def full_words(text: str) -> list[str]:
    """Plain words with the usual abbreviations written out, so that "Elm St." equals "ELM STREET"."""
    words = plain_words(text.replace("&", " and "))
    return list(map(ABBREVIATIONS.get, words, words))


def same_name(text: str) -> str:
    """One spelling for a name in any case, punctuation and order of words. Empty for one that stands for none."""
    return "" if text.lower() in NO_NUMBER else " ".join(sorted(plain_words(re.sub(r"[.'’]", "", text))))
