"""One sheet of an Excel workbook as a grid of cells."""

import io
import re
import zipfile
from xml.etree.ElementTree import fromstring

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from cascadelib.errors import InputError
from cascadelib.files.declaration import Declaration, option
from cascadelib.files.numbers import AMBIGUOUS, NUMBER
from cascadelib.files.text import MAX_BYTES, check_size, clean_cell, find, listed, plain

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
_ODS_LAYOUT = re.compile(rb'rows-spanned="(?!1")|visibility="(collapse|filter)"')
_ABOUT = re.compile(r"(?i)notes?|read ?me|info\w*|about|meta ?data|legend|protocol|cover")


def read_workbook(content: bytes, name: str, declared: Declaration) -> tuple[np.ndarray, list[str]]:
    """Every cell as text, and sentences on which sheet and rows they came from."""
    try:
        parts = _unpacked(content, name) if content.startswith(b"PK") else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        merges = "content.xml" not in parts  # calamine cannot list those of an ODS file
        grids = {
            title: _cells(book.get_sheet_by_name(title, load_merged_cells=merges), name, merges)
            for title in _candidates(book, declared.sheet)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    if _ODS_LAYOUT.search(parts.get("content.xml", b"")):
        raise InputError(f"{name} has merged or hidden cells. Save it as .xlsx.")
    title = _only_table(grids, name)
    others = [other for other in book.sheet_names if other != title]
    notes = [f"Read sheet {title}, and not {listed(others)}."] if others else []
    return grids[title], notes + _skip_hidden(grids[title], _xml(parts, title), name, declared)


def _unpacked(content: bytes, name: str) -> dict[str, bytes]:
    """A small file can unpack huge, or hold one far cell that makes its grid huge."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(
                f"{name} unpacks to over the limit of {MAX_BYTES:,} bytes. Save its table as CSV."
            )
        parts = {part: archive.read(part) for part in archive.namelist()}
    for part in (part for part in parts if "worksheets/" in part):
        check_size(name, *_extent(parts[part]))
    return parts


def _xml(parts: dict[str, bytes], title: str) -> bytes:
    """The XML of a sheet of an .xlsx file: calamine does not say which rows are hidden."""
    if "xl/workbook.xml" not in parts:
        return b""
    sheets = fromstring(parts["xl/workbook.xml"]).iterfind(".//{*}sheet")
    keys = [v for s in sheets if s.get("name") == title for k, v in s.items() if k[-3:] == "}id"]
    links = fromstring(parts["xl/_rels/workbook.xml.rels"])
    targets = [link.attrib["Target"] for link in links if link.get("Id") in keys]
    return b"".join(xml for part, xml in parts.items() if f"/{part}".endswith(tuple(targets)))


def _skip_hidden(grid: np.ndarray, xml: bytes, name: str, declared: Declaration) -> list[str]:
    """Rows hidden by hand were put aside. A filter may have been meant only for a look."""
    rows = [int(row) for row in _HIDDEN_ROW.findall(xml)]
    rows = [row for row in rows if any(grid[row - 1 : row].flat)]
    if not rows:
        return []
    if declared.hidden == "read":
        return [f"Hidden rows, read like the rest: {listed(rows)}."]
    if not declared.hidden and b"filterColumn" in xml:
        raise InputError(
            f"{name}: a filter hides the rows {listed(rows)}. "
            "Add --hidden read to use them, or --hidden skip to leave them out."
        )
    grid[np.array(rows) - 1] = ""
    return [f"Hidden rows, left out (--hidden read uses them): {listed(rows)}."]


def _extent(xml: bytes) -> tuple[int, int]:
    last_row, columns = b"0", {b""}
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = cell[2]
    letters = max(columns, key=lambda column: (len(column), column))
    return int(last_row), sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1]))


def _candidates(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    titles = book.sheet_names
    if sheet is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == type(s.visible).Visible]
        return [title for title in shown if not _ABOUT.fullmatch(title)] or titles
    is_position = isinstance(sheet, int) and 0 <= sheet < len(titles)
    return [titles[int(sheet)] if is_position else find(str(sheet), titles, "sheet")]


def _only_table(grids: dict[str, np.ndarray], name: str) -> str:
    filled = [title for title, grid in grids.items() if grid.size] or list(grids)[:1]
    tables = [title for title in filled if _holds_numbers(grids[title])] or filled
    if len(tables) > 1:
        raise InputError(
            f"{name} has tables on several sheets: {listed(tables)}. "
            f"Choose one, as in {option('sheet', tables[0])}."
        )
    return tables[0]


def _holds_numbers(grid: np.ndarray) -> bool:
    return sum(any(map(NUMBER.fullmatch, row)) for row in grid[:200]) > 1


def _cells(sheet: CalamineSheet, name: str, merges: bool) -> np.ndarray:
    check_size(name, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = np.array([[_spell(cell) for cell in row] for row in rows], dtype=object, ndmin=2)
    for (top, left), (bottom, _) in merges and sheet.merged_cell_ranges or []:
        column = grid[top : bottom + 1, left : left + 1]
        column[:] = column[:1]  # a cell merged over rows belongs to each
    return grid


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if AMBIGUOUS.fullmatch(text) else text
    return cell.value if isinstance(cell, CellError) else clean_cell(plain(str(cell)))
