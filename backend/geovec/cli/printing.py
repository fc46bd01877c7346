"""Answers on standard output, for scripts and for people."""

import json

import rich.table
from rich.console import Console
from rich.text import Text

from geovec.answer import Answer

ROWS_SHOWN = 20


def print_json(answer: Answer) -> None:
    print(json.dumps(answer.model_dump(mode="json")), flush=True)


def print_text(answer: Answer) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print(answer.text, style="bold")
    if answer.reading:
        console.print(f"Read as: {answer.reading}", style="dim")
    for step in answer.steps if len(answer.steps) > 1 else ():
        console.print(f"{step.remaining:>8,} left: {step.condition}", style="dim")
    if answer.table and len(answer.table.rows) > 1:
        rest = len(answer.table.rows) - ROWS_SHOWN
        caption = f"and {rest:,} more: see --export or --json" if rest > 0 else None
        table = rich.table.Table(*map(Text, answer.table.columns), caption=caption)
        for row in answer.table.rows[:ROWS_SHOWN]:
            table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
        console.print(table, soft_wrap=False)
    if model := answer.model:
        verdict = "agrees" if model.agrees else "disagrees"
        console.print(f"Model: {model.text} ({verdict}, confidence {model.confidence:.2f})")
    for note in answer.notes:
        console.print(f"Note: {note}", style="yellow")
    for choice in answer.choices:
        if choice.question or answer.status != "answered":
            console.print(f"- {choice.question or choice.label}")
