"""Any CSV, TSV or Excel file as a DataFrame."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from cascadelib.files.numbers import ERROR, MISSING, NUMBER, QUANTITY
from cascadelib.files.roles import NAMES, role
from cascadelib.files.sheet import Sheet, read_sheet
from cascadelib.files.text import listed
from cascadelib.files.treatments import CONTROL, read_quantities

_BLANK = re.compile(r"(?i)[-–—0]?|nan|n/a|null")


def read_table(path: str | Path, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a table. Columns of numbers are numeric, and a word among them is refused.

    In columns of text only empty cells and spreadsheet errors are missing, so ``None`` and
    ``NA`` stay names. ``attrs["notes"]`` says how the file was read.
    """
    return as_frame(read_sheet(path, sheet))


def as_frame(sheet: Sheet) -> pd.DataFrame:
    """A sheet with each column as numbers or text."""
    if repeated := [name for name, count in Counter(sheet.header).items() if count > 1]:
        sheet.refuse(f"several columns are named {listed(repeated)}. Give each its own name.")
    table = pd.DataFrame({name: _column(sheet, i) for i, name in enumerate(sheet.header)})
    sheet.note("Read as text", table.select_dtypes(exclude="number").columns)
    gaps = table.select_dtypes("number").isna().sum()
    sheet.note("Missing values", (f"{count:,} in {name}" for name, count in gaps.items() if count))
    table.attrs["notes"] = sheet.notes
    return table


def _column(sheet: Sheet, column: int) -> np.ndarray | pd.Series:
    cells, kind = sheet.cells[:, column], role(sheet.header[column])
    if kind in ("time", "dose") and _has_units(set(cells)):
        values = read_quantities(sheet, column, _zero_for_none(sheet, cells))
    elif sheet.is_numeric(column) and not _holds_labels(cells, kind):
        values = sheet.numbers(column, _zero_for_none(sheet, cells) if kind == "dose" else cells)
    else:
        text = pd.Series(cells, dtype="str")
        return text.mask(text.isin([c for c in set(cells) if not c or ERROR.fullmatch(c)]))
    is_whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype(int) if is_whole else values


def _has_units(cells: set[str]) -> bool:
    words = [cell for cell in cells if not NUMBER.fullmatch(cell) and not CONTROL.fullmatch(cell)]
    return 2 * sum(bool(QUANTITY.fullmatch(word)) for word in words) > len(words)


def _zero_for_none(sheet: Sheet, cells: np.ndarray) -> np.ndarray:
    zeros = {c for c in set(cells) if CONTROL.fullmatch(c) and not _BLANK.fullmatch(c)}
    sheet.note("Read as 0", sorted(zeros))
    return np.array(["0" if cell in zeros else cell for cell in cells], dtype=object)


def _holds_labels(cells: np.ndarray, kind: str) -> bool:
    """Labels may mix numbers and words: drug 901 beside None, or lane 3 beside 3b."""
    if kind not in (*NAMES, "cell line", "replicate", "label", "note"):
        return False
    words = {cell for cell in set(cells) if cell and not NUMBER.fullmatch(cell)}
    if kind == "replicate" and any(len(cell) > 4 for cell in set(cells) - words):
        return False  # a column called blot may hold the loading control's intensities
    return bool(words) if kind in NAMES else not all(map(MISSING.fullmatch, words))
