"""The files that a project is read from, which no output may replace."""

import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from geovec.errors import GeoVecError


def input_paths(data: Any, context: Iterable[Any] | Mapping[str, Any]) -> list[Path]:
    """List the files and folders among a project's arguments, with those that a virtual layer draws on."""
    items = [data, *(context.values() if isinstance(context, Mapping) else context)]
    paths = [Path(item).resolve() for item in items if isinstance(item, str | PathLike)]
    for path in paths:  # The list grows, as one virtual layer may draw on another.
        if path.suffix.lower() == ".vrt":
            paths += [source for source in _virtual_sources(path) if source not in paths]
    return paths


def check_replaceable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write over an input by any of its names, or a file in an input folder, or one that is protected."""
    try:
        status = path.stat()
    except OSError:
        return  # Nothing is there to lose, and the write itself will name any other cause.
    places = [path, *path.resolve().parents]
    if any(place.samefile(source) for source in inputs if source.exists() for place in places):
        raise GeoVecError(f"{path} is one of the input files; write to another name.")
    if not stat.S_ISREG(status.st_mode):
        raise GeoVecError(f"GeoVec cannot write {path}, which is a folder or a device; give the name of a file.")
    if not status.st_mode & stat.S_IWUSR:
        raise GeoVecError(f"GeoVec cannot write {path}, which is read-only; write to another name.")


def _virtual_sources(path: Path) -> set[Path]:
    with suppress(OSError, ElementTree.ParseError):  # Reading the layer reports these.
        tags = (tag for tag in ElementTree.parse(path).iter() if tag.tag in ("SrcDataSource", "SourceFilename"))
        names = [(tag.text or "").strip().removeprefix("CSV:") for tag in tags]
        named = (folder / name for name in names if name for folder in (path.parent, Path.cwd()))
        return {source.resolve() for source in named}
    return set()
