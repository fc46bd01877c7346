"""Answers on standard output, for scripts and for people."""

import json
import re

import rich.table
from rich.console import Console
from rich.text import Text

from geovec.answer import Answer, Wordings
from geovec.rules.notes import ignored_note, quoted

ROWS_SHOWN = 20
HINTS = {
    "no_point": " Use --point LON,LAT.",
    "no_selection": " Use --select ID,ID.",
    "no_picture": " Use --picture FILE.",
}


def print_json(answer: Answer, overlays: bool = False) -> None:
    """The overlays' thousand numbers would bury the rest, so they are printed only on request."""
    answer = answer if overlays else answer.model_copy(update={"overlays": None})
    print(json.dumps(answer.model_dump(mode="json")), flush=True)


def _plain(value: object, style: str = "") -> Text:
    """A layer's values must reach the terminal as text, never as markup or escape sequences."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", "" if value is None else str(value)), style)


def print_text(answer: Answer) -> None:
    console = Console(soft_wrap=True)
    console.print(_plain(answer.text + HINTS.get(answer.code or "", ""), "bold"))
    if answer.reading:
        console.print(_plain(f"Read as: {answer.reading}", "dim"))
    if answer.understood:
        console.print(_plain(f"Understood: {answer.understood}"))
    if answer.unread:
        console.print(_plain(f"Not understood: {quoted(answer.unread)}", "yellow"))
    if answer.ignored and answer.status != "answered":
        console.print(_plain(ignored_note(answer.ignored).text, "dim"))
    for step in answer.steps if len(answer.steps) > 1 else ():
        console.print(_plain(f"{step.remaining:>8,} left: {step.condition}", "dim"))
    if answer.table and len(answer.table.rows) > 1:
        table = rich.table.Table(*(rich.table.Column(_plain(name), overflow="fold") for name in answer.table.columns))
        for row in answer.table.rows[:ROWS_SHOWN]:
            table.add_row(*map(_plain, row))
        console.print(table, soft_wrap=False)
        if (rest := len(answer.table.rows) - ROWS_SHOWN) > 0:
            console.print(_plain(f"{rest:,} more rows: see --export or --json.", "dim"))
    if (model := answer.model) and answer.source == "measured":
        verdict = "agrees" if model.agrees else "disagrees"
        console.print(_plain(f"Model: {model.text} ({verdict}, confidence {model.confidence:.1%})"))
    if answer.explanation:
        console.print(_plain(answer.explanation))
    for note in answer.notes:
        console.print(_plain(f"Note: {note}", "yellow"))
    if answer.status != "answered" and answer.choices:
        for number, choice in enumerate(answer.choices, 1):
            console.print(_plain(f"{number}. {choice.label}"))
        console.print(_plain(f"Ask again with --reply 1, or another choice{' or amount' * bool(answer.blank)}.", "dim"))


def print_wordings(wordings: Wordings) -> None:
    table = rich.table.Table("kind", *(rich.table.Column(name, overflow="fold") for name in ("words", "read as")))
    for kind, pairs in (("correction", wordings.corrections), ("term", wordings.definitions)):
        for pair in pairs.items():
            table.add_row(kind, *map(_plain, pair))
    for term in wordings.terms:
        table.add_row("term", _plain(term["word"]), _plain(f"{term['field']} = {'; '.join(term['values'])}"))
    Console().print(table)
