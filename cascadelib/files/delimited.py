"""Delimited text as a grid of cells."""

import io
import re

import numpy as np
import pandas as pd
from clevercsv import Detector

from cascadelib.errors import InputError
from cascadelib.files.numbers import NUMBER
from cascadelib.files.text import check_size, clean_cell


def read_delimited(text: str, name: str) -> tuple[np.ndarray, str]:
    """Every cell as text, a row per record, and the separator between them."""
    check_size(name, text.count("\n"), 1)
    lines = text.removesuffix("\n").split("\n")
    separator = _separator(lines)
    unquoted = re.sub('"[^"]*"', "", text).split("\n") if '"' in text else []
    widths = {1 + line.count(separator) for line in lines + unquoted}
    check_size(name, len(lines), max(widths))
    # Plain splitting is quicker for numbers, and pandas for labels, which it stores only once.
    figures = sum(bool(NUMBER.fullmatch(cell)) for cell in lines[-1].split(separator))
    if len(widths) == 1 and not unquoted and figures > 0.8 * max(widths):
        grid = np.array(separator.join(lines).split(separator), object).reshape(len(lines), -1)
    else:
        grid = _parsed(text, separator, max(widths), name)
    padding = (f" {separator}", f"{separator} ", " \n", "\n ", "'", '"', *{"\t"} - {separator})
    if " " in (text[:1], text[-1:]) or any(sign in text for sign in padding):
        grid = np.frompyfunc(clean_cell, 1, 1)(grid)
    return grid, separator


def _parsed(text: str, separator: str, width: int, name: str) -> np.ndarray:
    keep_all = dict(dtype=object, na_filter=False, skip_blank_lines=False, low_memory=False)
    try:
        return pd.read_csv(
            io.StringIO(text), sep=separator, names=range(width), skipinitialspace=True, **keep_all
        ).to_numpy(copy=True)
    except pd.errors.ParserError as error:
        row = "".join(f", row {int(n) + 1}" for n in re.findall(r"at row (\d+)", str(error)))
        raise InputError(f'{name}{row}: a quotation mark (") is not closed. Close it.') from None


def _separator(lines: list[str]) -> str:
    """CleverCSV's choice, on the starts of some lines that lie below any title."""
    lines = list(filter(str.strip, lines))
    sample = "\n".join(line[:300] for line in lines[len(lines) // 5 :: 1 + len(lines) // 24])
    dialect = Detector().detect(sample, delimiters="\t;,|")
    return dialect and dialect.delimiter or ","
