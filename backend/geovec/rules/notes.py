"""The notes that a client adds to an answer, on how the question's words were taken."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

CORRECTED, OWN_TERM, IGNORED = "corrected", "own_term", "ignored"


class WordingNote(NamedTuple):
    code: str
    text: str


def quoted(stretches: Iterable[str]) -> str:
    return ", ".join(f'"{" ".join(stretch.split())}"' for stretch in stretches)


def ignored_note(stretches: Iterable[str]) -> WordingNote:
    return WordingNote(IGNORED, f"Ignored as talk: {quoted(stretches)}")


def rewritten_note(code: str, typed: str, read: str) -> WordingNote:
    whose = "term" if code == OWN_TERM else "correction"
    return WordingNote(code, f"By your {whose}, {quoted([typed])} was read as {quoted([read])}")
