"""A table of text cells that knows where each came from. Every table reader starts here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files import layout, numbers
from cascadelib.files.delimited import read_delimited
from cascadelib.files.roles import ASIDES, role
from cascadelib.files.text import decode, listed, read_bytes

_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


@dataclass
class Sheet:
    """The data cells of a file, their header and row numbers, and notes on the reading."""

    name: str
    header: list[str]
    cells: np.ndarray
    rows: np.ndarray
    separator: str
    notes: list[str]
    doses: dict[str, float] = field(default_factory=dict)  # those that names leave unsaid

    def refuse(self, problem: str, column: int | None = None, row: int | None = None) -> NoReturn:
        """Raise an InputError that names the place. Row and column are positions."""
        place = [self.name]
        place += [] if row is None else [f"row {self.rows[row]}"]
        place += [] if column is None else [f"column {self.header[column]}"]
        raise InputError(f"{', '.join(place)}: {problem}")

    def refuse_any(self, wrong: Iterable[bool], column: int, problem: str) -> None:
        """Refuse the first wrong cell of a column, if there is one."""
        for row in np.flatnonzero(wrong if isinstance(wrong, np.ndarray) else list(wrong))[:1]:
            cell = self.cells[row, column]
            self.refuse(f"{repr(cell[:60]) if cell else 'an empty cell'} {problem}", column, row)

    def note(self, sentence: str, items: Iterable[object]) -> None:
        """Record a sentence about some items, unless there are none."""
        if items := list(items):
            self.notes.append(f"{sentence}: {listed(items, most=20)}.")

    def names(self, columns: Iterable[int]) -> list[str]:
        """The headers of some columns."""
        return [self.header[column] for column in columns]

    def numbers(self, column: int, cells: np.ndarray | None = None) -> np.ndarray:
        """A column, or cells made from it, as floats with NaN for missing. Text is refused."""
        texts = (self.cells[:, column] if cells is None else cells).tolist()
        mark = self._decimal_mark(column, texts) if numbers.any_ambiguous(texts) else "."
        values = numbers.parse_plain(texts) if mark == "." else None
        if values is None:
            parsed = [numbers.parse(cell, mark) for cell in texts]
            wrong = (value is None for value in parsed)
            self.refuse_any(wrong, column, "is not a number. Correct it, or empty the cell.")
            values = np.array(parsed, dtype=float)
        self.refuse_any(np.isinf(values), column, "is too large. Correct it, or empty the cell.")
        return values

    def is_numeric(self, column: int) -> bool:
        """Whether a column is meant to hold numbers, even if some cells hold words."""
        cells = self.cells[:, column].tolist()
        if numbers.parse_plain(cells) is not None:
            return True
        others = {cell for cell in set(cells) if not numbers.NUMBER.fullmatch(cell)}
        words = {cell for cell in others if not numbers.MISSING.fullmatch(cell)}
        count = len(set(cells) - others)
        if not count:
            return not words and "none" not in map(str.lower, others)
        words = {word for word in words if not numbers.CENSORED.fullmatch(word)}
        return count > len(words) or (
            sum(cell not in others for cell in cells) > sum(cell in words for cell in cells)
        )

    def distinct(self, columns: list[int]) -> tuple["Sheet", np.ndarray]:
        """The first row of each combination of these columns, and each row's place among them."""
        codes = np.zeros(len(self.cells), dtype=int)
        for column in columns:
            own, values = pd.factorize(self.cells[:, column])
            codes = pd.factorize(codes * len(values) + own)[0]
        first = np.unique(codes, return_index=True)[1]
        part = replace(self, cells=self.cells[first], rows=self.rows[first])
        part.whole = self.whole
        return part, codes

    @cached_property
    def whole(self) -> "Sheet":
        """The sheet that this one was cut from, or itself."""
        return self

    @cached_property
    def _proven_mark(self) -> str:
        measured = [i for i, name in enumerate(self.header) if role(name) not in ASIDES]
        return numbers.decimal_mark(self.cells[:, measured].flat)

    def _decimal_mark(self, column: int, cells: list[str]) -> str:
        """What the rest of the file proves, or else what its separator implies."""
        if self.separator == "," and not any("," in cell for cell in cells):
            return self.whole._proven_mark or "."
        if mark := self.whole._proven_mark or numbers.decimal_mark(cells):
            return mark
        mark = "," if self.separator == ";" else "."
        hundreds = any(re.fullmatch(r"\d{3}", cell) for cell in cells)
        self.refuse_any(
            (
                self.separator != ","
                and bool(numbers.AMBIGUOUS.fullmatch(cell))
                and (hundreds or mark not in cell)
                for cell in cells
            ),
            column,
            "may hold a decimal mark or a thousands separator. Save the file with no thousands "
            "separators, or with four decimals.",
        )
        return mark


def read_sheet(path: str | Path, sheet: str | int | None = None) -> Sheet:
    """The table in a CSV, TSV or Excel file, without what surrounds it."""
    name, content = Path(path).name, read_bytes(Path(path))
    if content.startswith(_WORKBOOK_STARTS):
        from cascadelib.files.workbook import read_workbook

        (grid, note), separator = read_workbook(content, name, sheet), "\t"
    else:
        (grid, separator), note = read_delimited(decode(content, name), name), ""
    filled = grid != ""
    rows, columns = np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))
    if not rows.size:
        raise InputError(f"{name} is empty. Export the table again.")
    table = Sheet(name, [], grid[rows, columns[0] :], rows + 1, separator, [note] if note else [])
    table = _with_named_columns(_below_header(table), first=columns[0] + 1)
    for column in range(len(table.header)):
        _drop_unit(table, column)
    return table


def _drop_unit(table: Sheet, column: int) -> None:
    """Make numbers of a column of many values that all carry one unit, as in 45% or 512 AU."""
    cells = table.cells[:, column]
    first = next(filter(None, cells), "")
    found = numbers.QUANTITY.fullmatch(first)
    if not found or role(table.header[column]) not in ("", "value") or not re.search("[ %]", first):
        return
    bare = [cell.removesuffix(found[2]).strip() for cell in cells]
    if len(set(filter(numbers.NUMBER.fullmatch, bare))) > max(3, len(set(bare)) / 2):
        table.notes.append(f"The unit {found[2]} was dropped from {table.header[column]}.")
        cells[:] = bare


def _below_header(table: Sheet) -> Sheet:
    start = layout.find_header(table.cells) + 1
    header, body, rows = table.cells[start - 1], table.cells[start:], table.rows[start:]
    if all(numbers.NUMBER.fullmatch(cell) for cell in header if cell):
        table.refuse("there is no header. Add a first row that names the columns.")
    table.note("Rows above the header, ignored", table.rows[: start - 1])
    ignored = layout.rows_without_data(header, body)
    table.note("Rows ignored", (f"{rows[i]} ({kind})" for i, kind in sorted(ignored.items())))
    if len(ignored) == len(body):
        table.refuse("there are no rows of data below the header. Export the table again.")
    body, rows = np.delete(body, list(ignored), axis=0), np.delete(rows, list(ignored))
    return replace(table, header=[" ".join(cell.split()) for cell in header], cells=body, rows=rows)


def _with_named_columns(table: Sheet, first: int) -> Sheet:
    """Drop empty columns and row numbers that have no header; name other text by position."""
    keep = []
    for column, name in enumerate(table.header):
        cells = table.cells[:, column]
        if name and not re.fullmatch(r"Unnamed: \d+", name):
            keep.append(column)
        elif column == 0 and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells):
            table.notes.append("The first column has no name and numbers the rows: ignored.")
        elif (cells != "").any():
            table.header[column] = str(first + column)
            table.refuse_any(
                (bool(numbers.NUMBER.fullmatch(cell)) for cell in cells),
                column,
                "has no header above it. Name the column, or look in the row for a separator "
                "too many, such as a decimal comma.",
            )
            table.header[column] = f"column {first + column}"
            keep.append(column)
    return replace(table, header=table.names(keep), cells=table.cells[:, keep])
