"""Any CSV, TSV or Excel file as a DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from cascadelib.files import words
from cascadelib.files.declaration import ROLES, Declaration
from cascadelib.files.numbers import ERROR, MISSING, NUMBER, holds_numbers
from cascadelib.files.roles import TREATMENTS, Roles, declared_roles, first_roles
from cascadelib.files.sheet import Paths, Sheet, read_sheet


def read_table(
    path: Paths, sheet: str | int | None = None, declaration: Any = None, **declared: Any
) -> pd.DataFrame:
    """Read a table as it is. The parameters are those of `read_perturbations`.

    Columns of numbers are numeric, and a word among them is refused. In columns of text only empty
    cells and spreadsheet errors are missing, so ``None`` and ``NA`` stay names.
    ``attrs["notes"]`` says how the file was read.
    """
    stated = Declaration.of(declaration, sheet=sheet, **declared)
    cells = read_sheet(path, stated)
    table = as_frame(
        cells, first_roles(cells.columns, declared_roles(cells.columns, stated, ROLES))
    )
    table.attrs = {"notes": cells.notes, "declaration": stated.to_toml()}
    table.attrs |= {"scale": stated.scale} if stated.scale else {}
    return table


def as_frame(sheet: Sheet, roles: Roles) -> pd.DataFrame:
    """The columns that have these roles, each as numbers or text."""
    table = pd.DataFrame({name: _column(sheet, name, role) for name, role in roles.items()})
    sheet.note("Read as text", table.select_dtypes(exclude="number").columns)
    gaps = table.select_dtypes("number").isna().sum()
    sheet.note("Missing values", (f"{count:,} in {name}" for name, count in gaps.items() if count))
    return table


def _column(sheet: Sheet, name: str, role: str) -> np.ndarray | pd.Series:
    cells, none = sheet.columns[name], sheet.declared.control
    if role in ("time", "dose") and words.are_amounts(cells[~np.isin(cells, none)]):
        zeros = {c for c in set(cells) if c in none or words.as_amount(c) == "0" and c[1:]}
        sheet.note("Read as 0", sorted(zeros))
        values = sheet.quantities(name, ["0" if cell in zeros else cell for cell in cells])
    elif holds_numbers(cells) and not _holds_labels(cells, role):
        values = sheet.values(name)
    else:
        text = pd.Series(cells, dtype="str")
        return text.mask(text.isin([c for c in set(cells) if not c or ERROR.fullmatch(c)]))
    is_whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype(int) if is_whole else values


def _holds_labels(cells: np.ndarray, role: str) -> bool:
    """Labels may mix numbers and words: drug 901 beside None, or lane 3 beside 3b."""
    if role not in (*TREATMENTS, *words.ASIDES, "cell_line_column"):
        return False
    texts = {cell for cell in set(cells) if cell and not NUMBER.fullmatch(cell)}
    return bool(texts) if role in TREATMENTS else not all(map(MISSING.fullmatch, texts))
