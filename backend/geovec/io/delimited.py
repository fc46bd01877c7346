"""Reading a text file of cells parted by commas, semicolons, tabs or pipes."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from geovec.errors import GeoVecError
from geovec.io.archives import DataFile
from geovec.io.contents import Contents, Part
from geovec.io.headers import SAMPLE_ROWS, Header, find_header
from geovec.io.tables import read_table
from geovec.io.text_encodings import Encodings

DELIMITERS = "\t,;|"
MAX_CELL_LENGTH = 10_000_000
SAMPLE_LENGTH = 1_000_000


class Layout(NamedTuple):
    """The header that a delimiter shows, the number of lines down to its end, and how many rows are as wide."""

    delimiter: str
    header: Header
    lines: int
    even_rows: int

    @property
    def fit(self) -> tuple[bool, bool, int, int]:
        width = len(self.header.names)
        return bool(self.header.geometry), width > 1, 0 if self.header.geometry else self.even_rows, width


def delimited_parts(file: DataFile, encodings: Encodings) -> list[Part]:
    return [Part(file.unpacked.stem, partial(_read, file, encodings))]


def _read(file: DataFile, encodings: Encodings) -> Contents:
    csv.field_size_limit(MAX_CELL_LENGTH)
    encoding = encodings.named_for(file) or encodings.general_for(file)
    with file.open() as content:
        lines = _lines(file.name, io.TextIOWrapper(content, encoding, newline=""))
        first = list(_first_lines(lines))
        layouts = [layout for delimiter in DELIMITERS if (layout := _layout(first, delimiter))]
        if not layouts:
            raise GeoVecError(f"GeoVec cannot read {file.name}, which is empty of rows; export it again.")
        layout = max(layouts, key=lambda one: one.fit)
        rows = _rows(file.name, chain(first[layout.lines :], lines), layout)
        return read_table(file, layout.header, rows, layout.delimiter)


def _lines(name: str, text: io.TextIOWrapper) -> Iterator[str]:
    for line in iter(partial(text.readline, 2 * MAX_CELL_LENGTH), ""):
        if "\0" in line:
            raise GeoVecError(f"GeoVec cannot read {name}, which holds NUL bytes; save it again as UTF-8 CSV.")
        yield line.lstrip("\ufeff")  # Files that were joined have a mark at each header.


def _first_lines(lines: Iterator[str]) -> Iterator[str]:
    length = 0
    for line in islice(lines, SAMPLE_ROWS):
        yield line
        if (length := length + len(line)) > SAMPLE_LENGTH:
            return


def _layout(lines: list[str], delimiter: str) -> Layout | None:
    reader, sample, ends = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [], []
    with suppress(csv.Error):  # Reading the rows reports it.
        for row in reader:
            sample.append([] if row and row[0].lower().startswith("sep=") else [cell.strip() for cell in row])
            ends.append(reader.line_num)
    header = find_header(sample)
    if header is None:
        return None
    header.names[0] = header.names[0].lstrip("# ") or header.names[0]
    return Layout(delimiter, header, ends[header.row], Counter(map(len, sample))[len(header.names)])


def _rows(name: str, lines: Iterable[str], layout: Layout) -> Iterator[list[str]]:
    """Yield each row, as wide as the header."""
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    width = len(layout.header.names)
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells] + [""] * (width - len(cells))
            if any(row[width:]):
                raise csv.Error("it has more cells than the header")
            yield row[:width]
    except csv.Error as error:
        raise GeoVecError(
            f"GeoVec cannot read line {layout.lines + reader.line_num} of {name} ({error}); check its quotation marks."
        ) from error
