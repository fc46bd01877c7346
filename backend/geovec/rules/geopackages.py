"""Telling whether a GeoPackage can be replaced by an export with nothing lost."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

# These only describe other tables. Metadata, field domains, styles and QGIS projects are content.
BOOKKEEPING = frozenset(
    {
        "gpkg_contents",
        "gpkg_extensions",
        "gpkg_geometry_columns",
        "gpkg_ogr_contents",
        "gpkg_spatial_ref_sys",
        "gpkg_tile_matrix",
        "gpkg_tile_matrix_set",
    }
)


def has_pending_changes(path: Path) -> bool:
    """Tell whether another program has changes in a journal, which SQLite would apply to a new file of this name."""
    journals = (path.with_name(path.name + ending) for ending in ("-wal", "-journal"))
    return any(journal.is_file() and journal.stat().st_size for journal in journals)


def other_content(path: Path, layer: str) -> list[str]:
    """List the tables and views that the file holds besides `layer`. Raise `sqlite3.Error` if it is no database."""
    address = f"file:{quote(bytes(path), safe='')}?immutable=1"  # So that SQLite leaves no journal beside it.
    with closing(sqlite3.connect(address, uri=True)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]
    index = {f"rtree_{layer}_geom{part}" for part in ("", "_node", "_parent", "_rowid")}
    others = [name for name in names if name not in {layer, *index, *BOOKKEEPING} and not name.startswith("sqlite_")]
    return [name for name in others if not name.startswith("rtree_")] or others
