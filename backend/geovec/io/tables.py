"""From the rows of a text file or a sheet, as people keep them, to a layer or a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from geovec.geometry.limits import check_size
from geovec.io.archives import DataFile
from geovec.io.contents import Contents, column_of, distinct_names
from geovec.io.geometry_cells import check_some_place, points, shapes
from geovec.io.headers import Header
from geovec.io.margins import is_units_row, rows_above_notes, rows_above_totals
from geovec.io.numerals import Cells, with_plain_numbers
from geovec.rules.numbers import as_text

RULING = "-–—=_ "


def read_table(file: DataFile, header: Header, rows: Iterable[list[Any]], delimiter: str | None = None) -> Contents:
    """Read the rows below the header, each as wide as it. `delimiter` is None for a sheet."""
    cells = _records(file.name, header, rows)
    names = distinct_names(name or f"field_{at}" for at, name in enumerate(header.names, 1))
    geometry = () if file.is_companion else header.geometry
    geometries, crs = shapes(file.name, cells[:, geometry[0]]) if len(geometry) == 1 else (None, None)
    if len(geometry) == 2:
        geometries = points(file.name, cells[:, geometry[0]], cells[:, geometry[1]])
    end = rows_above_totals(cells, geometries)
    has_place = geometries is not None and len(cells) > 0 and np.isfinite(shapely.bounds(geometries[0])).all()
    start = int(not has_place and is_units_row(cells[:end], geometries is not None))
    fields = [at for at, name in enumerate(header.names) if name or (cells[start:end, at] != "").any()]
    fields = [at for at in fields if (at,) != header.geometry]
    plain = with_plain_numbers(file.name, {names[at]: cells[start:end, at] for at in fields}, delimiter)
    columns = {name: column_of(values) for name, values in plain.items()}
    ids = np.arange(start, end) + 1
    if geometries is None:
        return Contents(ids, columns)
    # Only now is it known what 4.690.000 means.
    geometries = (
        points(file.name, *(plain[names[at]] for at in geometry)) if len(geometry) == 2 else geometries[start:end]
    )
    check_some_place(file.name, geometries, cells[start:end, list(geometry)])
    return Contents(ids, columns, geometries, file.projection() or crs or ("EPSG:4326" if header.in_degrees else None))


def _records(name: str, header: Header, rows: Iterable[list[Any]]) -> Cells:
    """Gather (rows, columns) cells. Empty or ruled rows, repeated headers and footnotes are no records."""
    records: list[list[Any]] = []
    for row in rows:
        if all(isinstance(cell, str) and not cell.strip(RULING) for cell in row):
            continue
        if as_text(row[-1]) != header.names[-1] or list(map(as_text, row)) != header.names:
            records.append(row)
            check_size(name, features=len(records))
    cells = np.array(records, dtype=object).reshape(len(records), len(header.names))
    return cells[: rows_above_notes(cells)]
