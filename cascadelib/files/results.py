"""Where results go, and result tables as CSV that is safe to open in a spreadsheet."""

import os
import re
from pathlib import Path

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
    safe = table.apply(
        lambda column: column if column.dtype.kind in "biuf" else column.map(as_text)
    )
    return safe.rename(columns=as_text).to_csv(
        index=False, float_format=lambda number: f"{number + 0.0:.{digits}g}", lineterminator="\n"
    )


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    """Write a result table as UTF-8, making its folder if need be."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(to_csv(table), encoding="utf-8", newline="")
