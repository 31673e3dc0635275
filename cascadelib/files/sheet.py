"""A table of text cells that knows where each came from. Every table reader starts here."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NoReturn

import numpy as np

from cascadelib.errors import InputError
from cascadelib.files import layout, numbers, words
from cascadelib.files.declaration import Declaration
from cascadelib.files.delimited import read_delimited
from cascadelib.files.text import check_size, decode, listed, read_bytes, usual_spellings

Paths = str | Path | Sequence[str | Path]
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_AMBIGUOUS_CELL = re.compile(rf"(?m)^{numbers.AMBIGUOUS.pattern}(?= ?[^\W\deE]|$)")
_OTHER_MARK = str.maketrans(".,", ",.")


@dataclass
class Sheet:
    """The data cells under each header, each row's file and number, and notes on the reading."""

    columns: dict[str, np.ndarray]
    files: np.ndarray
    rows: np.ndarray
    declared: Declaration
    notes: list[str]

    def take(self, rows: np.ndarray, names: Sequence[str] | None = None) -> "Sheet":
        """Some of the rows, and perhaps only some columns, with the same notes."""
        columns = {
            name: self.columns[name][rows]
            for name in self.columns
            if names is None or name in names
        }
        return replace(self, columns=columns, files=self.files[rows], rows=self.rows[rows])

    def refuse(self, problem: str, column: str = "", row: int | None = None) -> NoReturn:
        """Raise an InputError that names the place. The row is a position."""
        place = listed(self.files) if row is None else f"{self.files[row]}, row {self.rows[row]}"
        raise InputError(f"{place}{column and f', column {column}'}: {problem}")

    def refuse_any(self, wrong: Iterable[bool], column: str, problem: str) -> None:
        """Refuse the first wrong cell of a column, if there is one."""
        for row in np.flatnonzero(wrong if isinstance(wrong, np.ndarray) else list(wrong))[:1]:
            cell = self.columns[column][row]
            self.refuse(f"{repr(cell[:60]) if cell else 'an empty cell'} {problem}", column, row)

    def note(self, sentence: str, items: Iterable[object]) -> None:
        """Record a sentence about some items, unless there are none."""
        if items := list(items):
            self.notes.append(f"{sentence}: {listed(items, most=20)}.")

    def names(self, *columns: str) -> np.ndarray:
        """The names in some columns, joined, each in its commonest spelling."""
        names = np.full(len(self.rows), "", dtype=object)
        for place, column in enumerate(columns):
            names = names + " " + self.columns[column] if place else self.columns[column]
        usual = usual_spellings(names.tolist())
        changed = {old: new.strip() for old, new in usual.items() if old != new.strip()}
        self.note("Read as the same name", (f"{a} = {b}" for a, b in usual.items() if a != b))
        return np.array([changed.get(x, x) for x in names], dtype=object) if changed else names

    def values(self, column: str) -> np.ndarray:
        """A column of measurements, where a word is refused unless ``flagged`` is declared."""
        cells = self.columns[column].tolist()
        if self.declared.flagged and numbers.parse_plain(cells) is None:
            odd = {c: numbers.FLAGGED.fullmatch(c) for c in cells if numbers.parse(c) is None}
            use = self.declared.flagged == "number"
            read = {cell: use and found and found[1] or "" for cell, found in odd.items()}
            self.note(f"In {column}", (f"{a} is {b or 'missing'}" for a, b in read.items()))
            cells = [read.get(cell, cell) for cell in cells]
        remedy = (
            "Correct such cells, or add --flagged number to use the number in those like *1.5 "
            "and <2, or --flagged missing to leave them out."
        )
        return self._numbers(column, cells, remedy)

    def quantities(self, column: str, cells: list[str] | None = None) -> np.ndarray:
        """Times or doses, which may carry units. Mixed units become the smallest of them."""
        cells = cells or self.columns[column].tolist()
        found = {cell: match for cell in set(cells) if (match := numbers.QUANTITY.fullmatch(cell))}
        if not found:
            return self._numbers(column, cells)
        values = self._numbers(column, [found[c][1] if c in found else c for c in cells])
        units = [found[cell][2].casefold() if cell in found else "" for cell in cells]
        factors = numbers.conversions(set(units))
        bases = {numbers.UNITS.get(unit, [unit])[0] for unit in factors if unit}
        if "s" in bases and len(bases) > 1:
            self.refuse(
                f"the units {listed(filter(None, units))} are mixed. Use s, min, h or d.", column
            )
        if len(factors) > 2:
            unitless = (values > 0) & (np.array(units) == "")
            self.refuse_any(unitless, column, "has no unit, where others differ in theirs. Add it.")
        return (values * [factors[unit] for unit in units]).round(12)

    def _numbers(self, column: str, cells: list[str], remedy: str = "Correct it.") -> np.ndarray:
        values = numbers.parse_plain(cells)
        if values is None:
            parsed = list(map(numbers.parse, cells))
            self.refuse_any((x is None for x in parsed), column, f"is not a number. {remedy}")
            values = np.array(parsed, dtype=float)
        self.refuse_any(np.isinf(values), column, "is too large. Correct it, or empty the cell.")
        return values


def read_sheet(paths: Paths, declared: Declaration) -> Sheet:
    """The table in one or several CSV, TSV or Excel files, without what surrounds it."""
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not files or len({file.resolve() for file in files}) < len(files):
        raise InputError("Give at least one file, and each only once.")
    by_name = len({file.name for file in files}) == len(files)
    sheets = [_read_file(file, file.name if by_name else str(file), declared) for file in files]
    return sheets[0] if len(sheets) == 1 else _stacked(sheets, declared)


def _stacked(sheets: list[Sheet], declared: Declaration) -> Sheet:
    """Files under one another, matched by header, with a column that tells them apart."""
    usual = usual_spellings(name for sheet in sheets for name in sheet.columns)
    files = np.concatenate([sheet.files for sheet in sheets])
    check_size(listed(files), len(files), len(set(usual.values())))
    columns = {name: np.full(len(files), "", dtype=object) for name in usual.values()}
    for sheet in sheets:
        for name, cells in sheet.columns.items():
            columns[usual[name]][files == sheet.files[0]] = cells
    notes = [f"{sheet.files[0]}: {note}" for sheet in sheets for note in sheet.notes]
    if (part := declared.each_file or "plate") != "part":
        stems = {file: str(Path(file).with_suffix("")) for file in set(files)}
        columns[f"{part} (file)"] = np.array([stems[file] for file in files], dtype=object)
        notes.append(f"Each file is a {part.replace('_', ' ')} (see --each-file).")
    return Sheet(columns, files, np.concatenate([sheet.rows for sheet in sheets]), declared, notes)


def _read_file(path: Path, name: str, declared: Declaration) -> Sheet:
    content = read_bytes(path)
    if content.startswith(_WORKBOOK_STARTS):
        from cascadelib.files.workbook import read_workbook

        (grid, notes), separator = read_workbook(content, name, declared), "\t"
    else:
        (grid, separator), notes = read_delimited(decode(content, name), name), []
    columns, rows = layout.find_table(grid, name, notes)
    sheet = Sheet(columns, np.full(len(rows), name, dtype=object), rows, declared, notes)
    for column in columns:
        _drop_unit(sheet, column)
    if separator != "," or b'"' in content or declared.decimal:  # else no cell holds a comma
        _use_decimal_points(sheet, separator)
    return sheet


def _drop_unit(sheet: Sheet, column: str) -> None:
    """Make numbers of a column of many values that all carry one unit, as in 45% or 512 AU."""
    cells = sheet.columns[column]
    first = next(filter(None, cells), "")
    found = re.search("[ %]", first) and numbers.QUANTITY.fullmatch(first)
    if not found or words.header_role(column) not in ("", "value"):
        return
    bare = [cell.removesuffix(found[2]).strip() for cell in cells]
    if len(set(filter(numbers.NUMBER.fullmatch, bare))) > max(3, len(set(bare)) / 2):
        sheet.notes.append(f"The unit {found[2]} was dropped from {column}.")
        cells[:] = bare


def _use_decimal_points(sheet: Sheet, separator: str) -> None:
    """Respell cells like 1.234 as the rest of the file proves, or as its separator implies."""
    own = [name for name in sheet.columns if words.header_role(name) not in words.ASIDES]

    @cache
    def proven() -> str:
        stated = {"point": ".", "comma": ","}.get(sheet.declared.decimal or "")
        return stated or numbers.decimal_mark(np.concatenate([sheet.columns[n] for n in own]))

    for column in own:
        cells = sheet.columns[column]
        text = "\n".join(cells)
        if not re.search(r"\d,\d", text) and not _AMBIGUOUS_CELL.search(text):
            continue
        mark = proven() or numbers.decimal_mark(cells)
        if not mark and separator != ",":
            mark = "," if separator == ";" else "."
            hundreds = any(re.fullmatch(r"\d{3}", cell) for cell in cells)
            sheet.refuse_any(
                (bool(_AMBIGUOUS_CELL.match(c)) and (hundreds or mark not in c) for c in cells),
                column,
                "may hold a decimal mark or a thousands separator. Say which mark the file has "
                "for decimals: --decimal point or --decimal comma.",
            )
        if mark == ",":
            swapped = text.translate(_OTHER_MARK).split("\n")
            if len(swapped) != len(cells) or numbers.parse_plain(swapped) is None:
                swapped = [_AMBIGUOUS_CELL.sub(_swap_marks, cell) for cell in cells]
            cells[:] = swapped


def _swap_marks(number: re.Match) -> str:
    return number[0].translate(_OTHER_MARK)
