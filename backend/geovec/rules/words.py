"""Text as plain words, without case, accents or punctuation."""

from __future__ import annotations

import re
import unicodedata

WORD = re.compile(r"\d+|[^\W\d_]+")
ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Lower case, without accents."""
    return text.lower() if text.isascii() else ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def plain_words(text: str) -> list[str]:
    """The folded runs of letters and of digits: "R-2a" is r, 2 and a."""
    return WORD.findall(fold(text))
