"""One answer to a question that asks two things."""

from typing import Any

from geovec.answer.reply import Answer, Table


def both(first: Answer, second: Answer) -> Answer:
    """The value is the first's."""
    notes = dict(zip([*first.notes, *second.notes], [*first.note_codes, *second.note_codes], strict=True))
    short, long = sorted((first.text, second.text), key=len)
    return first.model_copy(
        update={
            "text": long if long.startswith(short[:-1]) else f"{first.text} {second.text}",
            "features": list(dict.fromkeys([*first.features, *second.features])),
            "parts": first.parts + [part for part in second.parts if part not in first.parts],
            "notes": list(notes),
            "note_codes": list(notes.values()),
            "table": _one_table(first, second),
            "evidence": first.evidence + [item for item in second.evidence if item not in first.evidence],
        }
    )


def _one_table(first: Answer, second: Answer) -> Table | None:
    tables = [answer.table for answer in (first, second) if answer.table]
    if len({table.columns[0] for table in tables}) > 1:
        return next(table for table in tables if table.columns[0] != "id")
    rows: dict[Any, dict[str, Any]] = {}
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    keys = columns.index("count") if columns[0] != "id" and "count" in columns else 1
    for table in tables:
        for row in table.rows:
            rows.setdefault(tuple(row[:keys]), {}).update(zip(table.columns, row, strict=True))
    return Table(columns=columns, rows=[[row.get(column) for column in columns] for row in rows.values()])
