"""Delimited text as a grid of cells."""

import csv
from itertools import chain

import numpy as np
from clevercsv import Detector

from cascadelib.errors import InputError
from cascadelib.files.text import check_size, clean_cell

_END = "\0"  # plain text has none, so only an open quotation mark can swallow this last line


def read_delimited(text: str, name: str) -> tuple[np.ndarray, str]:
    """Every cell as text, a row per record, and the separator between them."""
    height = 1 + text.count("\n")
    check_size(name, height, 1)
    lines = text.split("\n")
    separator = _separator(lines)
    check_size(name, height, 1 + text.count(separator) // height)
    cells, widths = _split(lines, separator)
    if cells[-1:] != [_END]:
        raise InputError(
            f'{name}, row {len(widths)}: a quotation mark (") is not closed. Close it.'
        )
    check_size(name, len(widths), max(widths))
    grid = np.full((len(widths), max(widths)), "", dtype=object)
    grid[np.arange(max(widths)) < np.array(widths)[:, None]] = np.array(cells, dtype=object)
    return grid[:-1], separator


def _split(lines: list[str], separator: str) -> tuple[list[str], list[int]]:
    """All cells in one list, and how many each record has."""
    cells: list[str] = []
    widths = []
    records = (f"{line}\n" for line in chain(lines, [_END]))
    try:
        for row in csv.reader(records, delimiter=separator, skipinitialspace=True):
            cells.extend(map(clean_cell, row))
            widths.append(len(row))
    except csv.Error:  # the quoted cell grew too long
        widths.append(0)
    return cells, widths


def _separator(lines: list[str]) -> str:
    """CleverCSV's choice, on the starts of some lines that lie below any title."""
    lines = list(filter(str.strip, lines))
    sample = "\n".join(line[:300] for line in lines[len(lines) // 5 :: 1 + len(lines) // 24])
    dialect = Detector().detect(sample, delimiters="\t;,|")
    return dialect and dialect.delimiter or ","
