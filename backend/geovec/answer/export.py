"""Writing an answer's table to a CSV file or a GeoPackage."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import Transformer

from geovec.answer.reply import Answer, Table
from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.io.sources import list_sources
from geovec.query.evaluation.workspace import Workspace

LAYER = "geovec_results"
# Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon.
FORMULA_START = re.compile(r"^(?=[=+\-@\t\r])|(?<=;)(?=[=+\-@])")


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".gpkg"):
        raise GeoVecError(f"GeoVec cannot write '{path.suffix}' files; end the name in .csv or .gpkg.")
    if (
        path.suffix.lower() == ".gpkg"
        and path.exists()
        and [one.name for one in list_sources(path)] not in ([], [LAYER])
    ):
        raise GeoVecError(f"{path.name} holds other layers, which would be lost; write to another name.")


def export(answer: Answer, workspace: Workspace, path: Path) -> None:
    check_destination(path)
    if answer.table is None:
        raise GeoVecError("There is no table to export; export an answered question.")
    with replacing(path, DataSourceError, DataLayerError) as draft:
        if path.suffix.lower() == ".csv":
            _write_csv(answer.table, draft)
        else:
            _write_geopackage(answer.table, workspace, draft)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _write_csv(table: Table, path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8.
        csv.writer(file).writerows(map(_as_text, row) for row in (table.columns, *table.rows))


def _typed(cells: list[Any]) -> NDArray[Any]:
    kinds = {type(cell) for cell in cells}
    if kinds in ({int}, {bool}):
        return np.array(cells)
    if kinds <= {int, float, type(None)}:
        return np.array(cells, dtype=float)
    return np.array([None if cell is None else str(cell) for cell in cells], dtype=object)


def _write_geopackage(table: Table, workspace: Workspace, path: Path) -> None:
    columns = [_typed([row[index] for row in table.rows]) for index in range(len(table.columns))]
    # A GeoPackage keeps these two names for itself.
    names = [f"{name} (field)" if name.lower() in ("fid", "geom") else name for name in table.columns]
    crs, wkb = workspace.parcels.crs, None
    if table.columns[0] == "id":
        ids = [row[0] for row in table.rows]
        keys = [workspace.point_key if one == "point" else workspace.key_of(*workspace.find(one)) for one in ids]
        shapes = np.empty(len(keys), dtype=object)
        for layer, positions, rows in workspace.by_layer(np.array(keys, dtype=np.int64)):
            to_parcels = Transformer.from_crs(layer.crs, crs, always_xy=True).transform
            shapes[positions] = shapely.transform(layer.native(rows), to_parcels, interleaved=False)
        wkb = shapely.to_wkb(shapes)
    polygons = wkb is not None and (shapely.get_dimensions(shapes) == 2).all()
    geometry_type = None if wkb is None else "MultiPolygon" if polygons else "Unknown"
    content = io.BytesIO()  # GDAL does not report a disk that fills while it closes a file.
    pyogrio.raw.write(
        content,
        wkb,
        columns,
        names,
        layer=LAYER,
        driver="GPKG",
        crs=crs.to_wkt(),
        geometry_type=geometry_type,
        promote_to_multi=bool(polygons),
    )
    path.write_bytes(content.getbuffer())
