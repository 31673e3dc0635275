"""Delimited text as a grid of cells."""

import io
import re
from operator import methodcaller

import numpy as np
import pandas as pd
from clevercsv import Detector

from cascadelib.errors import InputError
from cascadelib.files.text import check_size, clean_cell


def read_delimited(text: str, name: str) -> tuple[np.ndarray, str]:
    """Every cell as text, a row per record, and the separator between them."""
    check_size(name, text.count("\n"), 1)
    lines = text.split("\n")
    separator = _separator(lines)
    unquoted = re.sub('"[^"]*"', "", text).split("\n") if '"' in text else []
    width = 1 + max(map(methodcaller("count", separator), lines + unquoted))
    check_size(name, len(lines), width)
    keep_all = dict(dtype=object, na_filter=False, skip_blank_lines=False, low_memory=False)
    try:
        grid = pd.read_csv(
            io.StringIO(text), sep=separator, names=range(width), skipinitialspace=True, **keep_all
        ).to_numpy(copy=True)
    except pd.errors.ParserError as error:
        row = "".join(f", row {int(n) + 1}" for n in re.findall(r"at row (\d+)", str(error)))
        raise InputError(f'{name}{row}: a quotation mark (") is not closed. Close it.') from None
    padding = (f" {separator}", " \n", "'", '"', *{"\t"} - {separator})
    if text.endswith(" ") or any(sign in text for sign in padding):
        grid = np.frompyfunc(clean_cell, 1, 1)(grid)
    return grid, separator


def _separator(lines: list[str]) -> str:
    """CleverCSV's choice, on the starts of some lines that lie below any title."""
    lines = list(filter(str.strip, lines))
    sample = "\n".join(line[:300] for line in lines[len(lines) // 5 :: 1 + len(lines) // 24])
    dialect = Detector().detect(sample, delimiters="\t;,|")
    return dialect and dialect.delimiter or ","
