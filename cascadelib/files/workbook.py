"""One sheet of an Excel workbook as a grid of cells."""

import io
import re
import zipfile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from cascadelib.errors import InputError
from cascadelib.files.numbers import AMBIGUOUS, NUMBER
from cascadelib.files.text import MAX_BYTES, check_size, clean_cell, fold, listed, plain

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_DOCUMENT = b"opendocument"
_ABOUT = re.compile(r"(?i)notes?|read ?me|info\w*|about|meta ?data|legend|protocol|cover")


def read_workbook(content: bytes, name: str, sheet: str | int | None) -> tuple[np.ndarray, str]:
    """Every cell as text, and a sentence on which sheet they came from."""
    try:
        if content.startswith(b"PK"):
            _check_unpacked_size(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = _candidates(book, name, sheet)
        merges = _OPEN_DOCUMENT not in content[:100]  # calamine cannot list those of an ODS file
        grids = {
            t: _cells(book.get_sheet_by_name(t, load_merged_cells=merges), name, merges)
            for t in titles
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    title = _only_table(grids, name)
    others = [other for other in book.sheet_names if other != title]
    return grids[title], f"Read sheet {title}, and not {listed(others)}." if others else ""


def _check_unpacked_size(content: bytes, name: str) -> None:
    """A small file can unpack huge, or hold one far cell that makes its grid huge."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(
                f"{name} unpacks to over the limit of {MAX_BYTES:,} bytes. Save its table as CSV."
            )
        for part in archive.namelist():
            if "worksheets/" in part:
                check_size(name, *_extent(archive.read(part)))


def _extent(xml: bytes) -> tuple[int, int]:
    last_row, columns = b"0", {b""}
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = cell[2]
    letters = max(columns, key=lambda column: (len(column), column))
    return int(last_row), sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1]))


def _candidates(book: CalamineWorkbook, name: str, sheet: str | int | None) -> list[str]:
    titles = book.sheet_names
    if sheet is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == type(s.visible).Visible]
        return [title for title in shown if not _ABOUT.fullmatch(title)] or titles
    asked = [
        title for i, title in enumerate(titles) if sheet == i or fold(f"{sheet}") == fold(title)
    ]
    if not asked:
        raise InputError(f"{name} has no sheet {sheet!r}. Choose from: {listed(titles)}.")
    return asked[:1]


def _only_table(grids: dict[str, np.ndarray], name: str) -> str:
    filled = [title for title, grid in grids.items() if grid.size] or list(grids)[:1]
    tables = [title for title in filled if _holds_numbers(grids[title])] or filled
    if len(tables) > 1:
        raise InputError(
            f"{name} has tables on several sheets: {listed(tables)}. Save the one you want as "
            "a file of its own, or in Python pass its name as sheet."
        )
    return tables[0]


def _holds_numbers(grid: np.ndarray) -> bool:
    return sum(any(map(NUMBER.fullmatch, row)) for row in grid[:200]) > 1


def _cells(sheet: CalamineSheet, name: str, merges: bool) -> np.ndarray:
    check_size(name, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = np.array([[_spell(cell) for cell in row] for row in rows], dtype=object, ndmin=2)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        column = grid[top : bottom + 1, left : left + 1]
        if column.size and not NUMBER.fullmatch(column[0, 0]):
            column[:] = column[0, 0]  # a label merged over rows belongs to each
    return grid


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if AMBIGUOUS.fullmatch(text) else text
    return cell.value if isinstance(cell, CellError) else clean_cell(plain(str(cell)))
