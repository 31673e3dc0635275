"""Where results go, and result tables as CSV that is safe to open in a spreadsheet."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts with one of these, unless it is a plain number or sign.
_FORMULA = re.compile(r"(?![+-]?[\d.]*$)\s*[=+\-@]|[\t\r]")


def output_folder() -> Path:
    """Where a notebook writes: beside itself, unless the runner sets ``CASCADELIB_OUTPUT``."""
    return Path(os.environ.get("CASCADELIB_OUTPUT", "."))


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_csv(table: pd.DataFrame, digits: int = 6) -> str:
    """The table as CSV text. Its index is kept if it is named or holds labels."""
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    columns = {index: _cells(column, digits) for index, (_, column) in enumerate(table.items())}
    header = [as_text(name) for name in table.columns]
    return pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\n")


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    """Write a result table as UTF-8, making its folder if need be.

    Excel reads → or α rightly only after a byte-order mark, so a file that needs one has one.
    """
    text = to_csv(table)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _cells(column: pd.Series, digits: int) -> np.ndarray:
    """A column as it is written. Long tables repeat their labels, so each is looked at once."""
    if column.dtype == object:  # of mixed cells, where True equals 1 and a list has no hash
        codes, values = np.where(column.isna(), -1, np.arange(len(column))), column
    else:
        codes, values = pd.factorize(column)
    cells = [
        f"{cell + 0.0:.{digits}g}" if isinstance(cell, float) else as_text(cell)
        for cell in values.tolist()
    ]
    return pd.Series([*cells, ""], dtype=object).to_numpy()[codes]
