"""Any CSV, TSV or Excel file as a DataFrame."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from cascadelib.files.numbers import ERROR, MISSING, NUMBER
from cascadelib.files.roles import NAMES, role
from cascadelib.files.sheet import Sheet, read_sheet
from cascadelib.files.text import listed
from cascadelib.files.treatments import CONTROL, read_quantities

_MAY_MIX = (*NAMES, "cell line", "replicate", "label", "note")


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
    if not sheet.is_numeric(column) or kind in _MAY_MIX and _has_names(cells, kind):
        errors = [cell for cell in set(cells) if not cell or ERROR.fullmatch(cell)]
        text = pd.Series(cells, dtype="str")
        return text.mask(text.isin(errors))
    if kind == "dose":
        zeros = {c for c in set(cells) if c.isalpha() and CONTROL.fullmatch(c)} - {"NaN", "nan"}
        sheet.note("Read as a dose of 0", sorted(zeros))
        cells = np.array(["0" if cell in zeros else cell for cell in cells], dtype=object)
    values = read_quantities(sheet, column) if kind == "time" else sheet.numbers(column, cells)
    is_whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype(int) if is_whole else values


def _has_names(cells: np.ndarray, kind: str) -> bool:
    """Labels may mix numbers and words: drug 901 beside None, or lane 3 beside 3b."""
    words = [cell for cell in set(cells) if cell and not NUMBER.fullmatch(cell)]
    if kind in NAMES:
        return bool(words)
    measured = len(set(cells)) > 2 * len(words) and any(len(cell) > 4 for cell in cells[:20])
    return not all(map(MISSING.fullmatch, words)) and not (kind == "replicate" and measured)
