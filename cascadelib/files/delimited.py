"""Delimited text as a grid of cells."""

import csv
import io
import re

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.numbers import NUMBER
from cascadelib.files.text import check_size


def read_delimited(text: str, name: str) -> tuple[np.ndarray, str]:
    """Every cell as text, a row per record, and the separator between them."""
    check_size(name, text.count("\n"), 1)
    lines = text.split("\n")
    separator = _separator(lines)
    width = 1 + max(line.count(separator) for line in lines)
    check_size(name, len(lines), width)
    try:
        grid = pd.read_csv(
            io.BytesIO((separator * (width - 1) + " \n" + text).encode()),  # sets the width
            sep=separator,
            header=None,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        row = re.search(r"row (\d+)", str(error))
        where = f"{name}, row {row[1]}" if row else name
        raise InputError(f'{where}: a quotation mark (") is not closed. Remove it.') from None
    return grid.to_numpy()[1:], separator


def _separator(lines: list[str]) -> str:
    """The separator that frees the most numbers; decimal commas and titles do not mislead it."""
    sample = [line[:500] for line in lines[:: 1 + len(lines) // 16]]

    def merit(separator: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=separator)) for line in sample]
        rows = [row for row in rows if len(row) > 1]
        return sum(bool(NUMBER.fullmatch(cell.strip())) for row in rows for cell in row), len(rows)

    best = max("\t;,|", key=merit)
    return best if any(merit(best)) else ","
