"""Scores as Markdown tables."""

from collections.abc import Mapping
from typing import Any


def markdown_table(corner: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines: list[list[Any]] = [[corner, *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *map(row.get, columns)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value).replace("_", " ")
