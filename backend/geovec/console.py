"""Printing to a pipe or terminal whose encoding lacks some characters, as cp932 lacks ² and é."""

import codecs
import io
import sys
import unicodedata

LIKENESSES = str.maketrans("–—−‘’“”×", "---''\"\"x")


def print_any_character() -> None:
    """Keep the encoding that the reader expects, and write what it lacks as its plain likeness, or else its code."""
    codecs.register_error("likeness", _likeness)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="likeness")


def _likeness(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    character = error.object[error.start]
    parts = unicodedata.normalize("NFKD", character.translate(LIKENESSES))
    plain = "".join(part for part in parts if not unicodedata.combining(part))
    return plain if plain.isascii() else ascii(character)[1:-1], error.start + 1
