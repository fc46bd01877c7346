"""Reading the sheets of an Excel or OpenDocument workbook."""

import re
import zipfile
from functools import partial
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from geovec.io.archives import DataFile, check_unpacked_size
from geovec.io.contents import Contents, Part
from geovec.io.headers import SAMPLE_ROWS, Header, find_header
from geovec.io.tables import read_table
from geovec.rules.numbers import as_text

DEFAULT_NAME = re.compile(r"(sheet|tabelle|feuil|feuille|hoja|foglio|planilha|folha|blad|arkusz) ?1", re.IGNORECASE)


def workbook_parts(file: DataFile) -> list[Part]:
    """List the visible sheets that hold anything. The only one, or one with no name of its own, takes the file's."""
    with file.open() as content:
        if zipfile.is_zipfile(content):
            check_unpacked_size(file.name, zipfile.ZipFile(content))
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [one.name for one in workbook.sheets_metadata if (one.typ, one.visible) == shown]
    headed = [(sheet, header) for sheet in map(workbook.get_sheet_by_name, names) if (header := _header(sheet))]
    return [
        Part(
            file.unpacked.stem if len(headed) == 1 or DEFAULT_NAME.fullmatch(sheet.name) else sheet.name.strip(),
            partial(_read, file, sheet, header),
            not header.geometry,
        )
        for sheet, header in headed
    ]


def _header(sheet: CalamineSheet) -> Header | None:
    return find_header([list(map(as_text, row)) for row in sheet.to_python(nrows=SAMPLE_ROWS)])


def _read(file: DataFile, sheet: CalamineSheet, header: Header) -> Contents:
    below = islice(sheet.to_python(), header.row + 1, None)
    rows = ([cell.strip() if isinstance(cell, str) else cell for cell in row] for row in below)
    return read_table(file, header, rows)
