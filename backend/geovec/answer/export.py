"""Writing an answer's table to a CSV file or a GeoPackage."""

import csv
import io
import sqlite3
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from geovec.answer.reply import Answer, Table
from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.geometry.datum import convert
from geovec.geometry.frame import Rows
from geovec.geometry.parts import unite
from geovec.io.inputs import check_replaceable
from geovec.query.evaluation.workspace import FeatureId, Keys, Workspace
from geovec.rules.formulas import escape_formulas
from geovec.rules.geopackages import has_pending_changes, other_content

LAYER = "geovec_results"


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a name that is not an export's, or a file whose replacement would lose something."""
    check_replaceable(path, inputs)
    if path.suffix.lower() not in (".csv", ".gpkg"):
        raise GeoVecError(f"GeoVec cannot write '{path.suffix}' files; end the name in .csv or .gpkg.")
    if path.suffix.lower() == ".gpkg" and path.is_file():
        _check_geopackage(path)


def export(answer: Answer, workspace: Workspace, path: Path, inputs: Iterable[Path] = ()) -> None:
    """Write the answer's table, in the format that the name ends in."""
    check_destination(path, inputs)
    if answer.table is None:
        raise GeoVecError("There is no table to export; export an answered question.")
    with replacing(path, DataSourceError, DataLayerError) as draft:
        if path.suffix.lower() == ".csv":
            _write_csv(answer.table, draft)
        else:
            _write_geopackage(answer.table, answer.parts, workspace, draft)


def _check_geopackage(path: Path) -> None:
    if has_pending_changes(path):
        raise GeoVecError(f"{path.name} is being changed by another program; close it there, or write to another name.")
    try:
        others = other_content(path, LAYER)
    except sqlite3.Error as error:
        raise GeoVecError(f"GeoVec cannot read what {path.name} holds ({error}); write to another name.") from error
    if others:
        raise GeoVecError(
            f"{path.name} holds other layers or tables ({', '.join(others[:5])}), which would be lost; "
            "write to another name."
        )


def _write_csv(table: Table, path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8.
        csv.writer(file).writerows(map(escape_formulas, row) for row in (table.columns, *table.rows))


def _typed(cells: list[Any]) -> NDArray[Any]:
    """Give a column one type. Whole numbers never pass through a float, which would round a long id."""
    kinds = {type(cell) for cell in cells} - {type(None)}
    if kinds == {bool} or (kinds == {int} and all(abs(cell or 0) < 2**63 for cell in cells)):
        return np.array([cell or 0 for cell in cells], dtype=kinds.pop())
    if kinds in (set(), {float}, {int, float}):
        return np.array(cells, dtype=float)
    return np.array([None if cell is None else str(cell) for cell in cells], dtype=object)


def _field_names(headings: list[str]) -> list[str]:
    """A GeoPackage keeps two names for itself, and takes names that differ only in case for one."""
    names, taken = [], {"fid", "geom"}
    for name in headings:
        while name.lower() in taken:
            name += " (field)"
        names.append(name)
        taken.add(name.lower())
    return names


def _rows_of(ids: list[FeatureId], parts: list[list[FeatureId]], workspace: Workspace) -> tuple[Rows, Keys]:
    """The keys of all the rows of these features, each with its index in `ids`."""
    rows = {part[0]: part for part in parts}
    listed = [(index, row) for index, one in enumerate(ids) for row in rows.get(one, [one])]
    keys = [workspace.point_key if row == "point" else workspace.key_of(*workspace.find(row)) for _, row in listed]
    owner, found = workspace.split(np.array(keys, dtype=np.int64))
    return np.array([index for index, _ in listed], dtype=np.intp)[owner], found


def _write_geopackage(table: Table, parts: list[list[FeatureId]], workspace: Workspace, path: Path) -> None:
    columns = [[row[index] for row in table.rows] for index in range(len(table.columns))]
    crs, wkb = workspace.parcels.crs, None
    if table.columns[0] == "id":
        ids = [row[0] for row in table.rows]
        owner, keys = _rows_of(ids, parts, workspace)
        shapes = np.empty(len(keys), dtype=object)
        for layer, positions, rows in workspace.by_layer(keys):
            shapes[positions] = shapely.transform(layer.native(rows), partial(convert, source=layer.crs, target=crs))
        shapes = unite(owner, shapes, len(ids))
        wkb = shapely.to_wkb(shapes)
    polygons = wkb is not None and (shapely.get_dimensions(shapes) == 2).all()
    geometry_type = None if wkb is None else "MultiPolygon" if polygons else "Unknown"
    content = io.BytesIO()  # GDAL does not report a disk that fills while it closes a file.
    pyogrio.raw.write(
        content,
        wkb,
        list(map(_typed, columns)),
        _field_names(table.columns),
        field_mask=[np.array([cell is None for cell in cells], dtype=bool) for cells in columns],
        layer=LAYER,
        driver="GPKG",
        crs=crs.to_wkt(),
        geometry_type=geometry_type,
        promote_to_multi=bool(polygons),
    )
    path.write_bytes(content.getbuffer())
