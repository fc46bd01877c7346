"""The question at the head of an answer, with the words marked that were not understood, or were taken as talk."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from html import escape
from itertools import groupby

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel

from ..common.messages import tr
from ..common.widgets import AMBER, text
from ..project.state import HistoryEntry
from ..rules.words import fold

WORD = re.compile(r"[^\W_]+(?:['’/][^\W_]+)*")
UNREAD = f"background-color: rgba({AMBER}, 110); text-decoration: underline"
IGNORED = "color: gray; font-weight: normal"
BRIEF_LENGTH = 200
LEAST_LIKENESS = 0.75
SPARE_WORDS = 2
RUNS_COMPARED = 12


def question_label(record: HistoryEntry, whole: bool) -> QLabel:
    """Unless it is wanted `whole`, a pasted email is cut short, so that its answer stays in view."""
    question, answer = record.question, record.answer
    if not whole and len(question) > BRIEF_LENGTH:
        question = " ".join(question.split())[:BRIEF_LENGTH] + "…"
    question += tr(" (adjusted)") if record.adjusted else ""
    label = text(question, bold=True)
    styles = [""] * len(question)
    for style, stretches in ((IGNORED, answer.ignored), (UNREAD, answer.unread)) if whole else ():
        for start, end in filter(None, (locate(stretch, question) for stretch in stretches)):
            styles[start:end] = [style] * (end - start)
    if any(styles):
        runs = groupby(zip(styles, question), key=lambda pair: pair[0])
        spans = (f'<span style="{style}">{escape("".join(letter for _, letter in run))}</span>' for style, run in runs)
        label.setTextFormat(Qt.TextFormat.RichText)
        label.setText(f'<div style="white-space: pre-wrap">{"".join(spans)}</div>')
    return label


def locate(stretch: str, question: str) -> tuple[int, int] | None:
    """Where the question has the words most like these. The reader tidies them: "isn't" comes back as "is not"."""
    if exact := re.search(rf"(?<!\w){re.escape(stretch)}(?!\w)", question):
        return exact.span()
    words, wanted = list(WORD.finditer(question)), [_letters(word) for word in WORD.findall(stretch)]
    keys = [_letters(word[0]) for word in words]
    runs = [
        (at, at + size)
        for size in range(max(len(wanted) - SPARE_WORDS, 1), len(wanted) + SPARE_WORDS + 1)
        for at in range(len(words) - size + 1)
    ]
    # Comparing letters is slow, so only the runs that share the most words are compared.
    runs.sort(key=lambda run: len(set(wanted).symmetric_difference(keys[slice(*run)])))
    matcher = SequenceMatcher(b="".join(wanted), autojunk=False)
    best, found = LEAST_LIKENESS, None
    for start, end in runs[:RUNS_COMPARED]:
        matcher.set_seq1("".join(keys[start:end]))
        if matcher.quick_ratio() > best and matcher.ratio() > best:
            best, found = matcher.ratio(), (words[start].start(), words[end - 1].end())
    return found


def _letters(word: str) -> str:
    spelt = {"w/o": "without", "w/in": "within", "w": "with"}.get(fold(word), fold(word))
    return re.sub(r"\W", "", re.sub("n['’]t$", "not", spelt))
