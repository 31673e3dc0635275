"""A file with a role for each column, and its measured values."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.files import numbers, words
from cascadelib.files.declaration import Declaration, option
from cascadelib.files.roles import (
    CUES,
    TREATMENTS,
    Roles,
    declared_roles,
    first_roles,
    row_codes,
    settle,
    where,
)
from cascadelib.files.sheet import Sheet
from cascadelib.files.text import find, fold, listed

UNLABELLED = "unlabelled"  # stands for an empty label after --blank and --control
_A_TIME = re.compile(r"(?i)t? ?[\d.]+ ?(s|min|h)?")


@dataclass
class Reading:
    """The rows of samples, apart from those of blank wells, and what was found on the way."""

    sheet: Sheet
    blanks: Sheet
    roles: Roles
    first: Roles  # as each column's header and cells showed on their own
    found: dict[str, Any] = field(default_factory=dict)  # for the resolved declaration

    def where(self, *roles: str) -> list[str]:
        """The columns with any of these roles."""
        return where(self.roles, *roles)

    def codes(self, columns: Iterable[str]) -> np.ndarray:
        """A number for each row, shared by the rows that agree in these columns."""
        return row_codes(np.zeros(len(self.sheet.rows)), *(self.sheet.columns[c] for c in columns))

    def values(self) -> pd.DataFrame:
        """Each measured value with its row in the sheet, its well and its readout."""
        sheet, columns = self.sheet, self.where("value", "signals", "response")
        if not columns:
            sheet.refuse(
                "no column holds measurements. Name them with --measured COL, or a long table's "
                f"with --readout COL --value COL. It has {listed(sheet.columns)}."
            )
        values = np.column_stack([sheet.values(column) for column in columns])
        rows, places = np.indices(values.shape).reshape(2, -1)
        table = pd.DataFrame({"row": rows, "place": places, "value": values.ravel()})
        if long := self.where("readout"):
            names = sheet.names(*long)
            unnamed = (names == "") & ~np.isnan(values).all(axis=1)
            sheet.refuse_any(unnamed, long[0], "names no readout. Fill it in.")
            samples, at = self.codes(self.sample_columns())[rows], rows
        else:
            names, samples, at = np.array(_readout_names(sheet, columns), object), rows, places
        codes, readouts = pd.factorize(names)
        table["readout"] = pd.Categorical.from_codes(codes[at], readouts)
        if long or len(readouts) < len(names):  # a sample's nth value of each readout is one well
            samples = row_codes(samples, table.groupby([samples, codes[at]]).cumcount())
        ignored = [name for name in readouts if fold(name) in map(fold, sheet.declared.ignore)]
        if gaps := table["value"].isna().sum():
            sheet.notes.append(f"Empty or missing values, left out: {gaps:,}.")
        return table.assign(well=samples)[table.value.notna() & ~table.readout.isin(ignored)]

    def times(self, values: pd.DataFrame) -> np.ndarray:
        """The times of the values: in MIDAS from the DA: column of their name, or from DA:ALL."""
        sheet, clocks = self.sheet, self.where("time")
        own = {c: words.subject(c) for c in clocks if words.midas_parts(c)[0] == "DA"}
        if len(clocks) - len(own) > 1:
            choice = " or ".join(option("time", clock) for clock in clocks)
            sheet.refuse(f"several columns hold a time. Add {choice}, or give them one name.")
        if not clocks:
            sheet.notes.append("No column gives a time, so all rows count as one, shown as time 1.")
            return np.ones(len(values))
        spellings = (lambda name: fold(words.BEAD.sub("", name)), fold, str)
        by_name = {s(own.get(c, "all")): i for s in spellings for i, c in enumerate(clocks)}
        chosen = []
        for column in self.where("value", "signals", "response"):
            name = words.midas_parts(column)[1]
            keys = [k for k in ("time", "all", *(s(name) for s in spellings)) if k in by_name]
            if not keys:
                sheet.refuse(f"no column gives its time. Add DA:{name} or DA:ALL.", column)
            chosen.append(by_name[keys[-1]])
        rows, clock = values["row"].to_numpy(), np.array(chosen)[values["place"]]
        times = np.column_stack([sheet.quantities(column) for column in clocks])[rows, clock]
        for i in np.flatnonzero(np.isnan(times))[:1]:
            problem = "an empty cell is no time, but the row has a value. Fill it in."
            sheet.refuse(problem, clocks[clock[i]], rows[i])
        return times

    def sample_columns(self) -> list[str]:
        """What tells a long table's samples apart. Unlike a lot number, readouts share it."""
        readouts = pd.Series(self.codes(self.where("readout")))
        return [
            column
            for column, cells in self.sheet.columns.items()
            if self.roles[column] in (*CUES, "plate")
            or self.roles[column] in ("replicate", "well", "unclear")
            and (not readouts.any() or readouts.groupby(cells).transform("nunique").median() > 1)
        ]

    def describe(self, table: pd.DataFrame, readouts: Iterable[str]) -> pd.DataFrame:
        """Put the notes and the resolved declaration into a result's ``attrs``."""
        sheet, declared = self.sheet, self.sheet.declared
        sheet.note("Columns ignored", self.where("ignore"))
        resolved: dict[str, list[str]] = {}
        for column, role in self.roles.items():
            # A column that told nothing apart here may do so on the next plate.
            is_idle = role in ("ignore", "well") and self.first[column] != role
            is_plain = role != "unclear" and not is_idle and not column.endswith(" (file)")
            if is_plain and words.midas_parts(column)[0] not in ("DA", "DV"):
                resolved.setdefault("measured" if role == "signals" else role, []).append(column)
        stated: dict[str, Any] = declared.stated() | {"treatments": []}  # some are of one kind
        for word, names in (resolved | self.found).items():
            stated[word] = names if word == "dose_of" else [*stated.get(word, []), *names]
        table.attrs |= {"notes": sheet.notes, "declaration": Declaration(**stated).to_toml()}
        if declared.scale:
            table.attrs["scale"] = declared.scale
        if nodes := table.attrs.get("nodes", {}) | matched(sheet, "sites", readouts):
            table.attrs["nodes"] = nodes
        if self.blanks.rows.size and self.where("value", "signals", "response"):
            # Instruments flag most blanks, which lie below their standard curve.
            blanks = replace(self.blanks, declared=replace(declared, flagged="number"), notes=[])
            background = replace(self, sheet=blanks).values().groupby("readout")["value"]
            table.attrs["background"] = background.median().to_dict()
        return table


def matched(sheet: Sheet, word: str, names: Iterable[str]) -> dict[str, str]:
    """The declared targets or sites of some names. One list may serve many plates."""
    pairs = getattr(sheet.declared, word)
    if not pairs:
        return {}
    known = {fold(name): name for name in names}
    keys = {
        key: known.get(fold(key)) or known.get(fold(words.treatment(key).name)) for key in pairs
    }
    if not any(keys.values()):
        find(
            next(iter(pairs)), list(known.values()), "treatment" if word == "targets" else "readout"
        )
    sheet.note(f"Declared in {word}, but not in the file", (k for k in keys if not keys[k]))
    return {name: pairs[key] for key, name in keys.items() if name}


def interpret(sheet: Sheet, absent: Iterable[str] = ()) -> Reading:
    """Give each column its role. Declared names of the words in ``absent`` need not occur."""
    named = declared_roles(sheet.columns, sheet.declared, absent)
    roles = first_roles(sheet.columns, named)
    _attach_units(sheet, roles)
    for column in where(roles, *TREATMENTS, "cell_line_column", "plate", "replicate", "unclear"):
        if not numbers.holds_numbers(sheet.columns[column]):
            sheet.columns[column] = sheet.names(column)
    is_blank, labels = _rows_labelled(sheet, roles, words.BLANK, sheet.declared.blank)
    is_standard, _ = _rows_labelled(sheet, roles, words.STANDARD)
    for label in () if "blank" in absent else sheet.declared.blank:
        if fold(label) == UNLABELLED:
            is_blank |= unlabelled(sheet, roles) & ~is_standard
        elif not words.BLANK.fullmatch(label) and fold(label) not in map(fold, labels):
            texts = [x for x in sheet.columns.values() if not numbers.holds_numbers(x)]
            find(label, sorted(set().union(*texts) - {""}), "label")
    blanks, is_sample = sheet.take(is_blank), ~(is_blank | is_standard)
    if not is_sample.any():
        sheet.refuse("every row is a blank well or a standard. Check --blank.")
    sheet.note("Blank wells, which are background and no condition, in rows", blanks.rows)
    sheet.note("Wells of a standard curve, left out, in rows", sheet.rows[is_standard])
    sheet = sheet if is_sample.all() else sheet.take(is_sample)
    settled = settle(sheet.columns, roles, named, sheet.declared)
    return Reading(sheet, blanks, settled, roles, {"blank": labels})


def unlabelled(sheet: Sheet, roles: Roles) -> np.ndarray:
    """The rows whose every cell of treatments is empty."""
    empty = [sheet.columns[column] == "" for column in where(roles, *TREATMENTS, "dose")]
    return np.all(empty or [sheet.files == ""], axis=0)


def _rows_labelled(
    sheet: Sheet, roles: Roles, usual: re.Pattern, declared: Iterable[str] = ()
) -> tuple[np.ndarray, list[str]]:
    """The rows that hold a usual or declared label in any column, and the labels found."""
    real = {fold(x) for word in ("stimuli", "control") for x in getattr(sheet.declared, word)}
    rows, labels, keys = np.zeros(len(sheet.rows), dtype=bool), set(), set(map(fold, declared))
    for column in where(roles, *CUES, *words.ASIDES, "unclear"):
        cells, name = sheet.columns[column], words.subject(column)
        distinct = set(cells)
        marks = {"1", "+"} & distinct if roles[column] in CUES else set()
        for label, hits in [(name, marks), *((cell, {cell}) for cell in distinct)]:
            is_meant = keys and fold(label) in keys or usual.fullmatch(label)
            if hits and is_meant and fold(label) not in real:
                rows |= np.isin(cells, list(hits))
                labels.add(label)
    return rows, sorted(labels)


def _attach_units(sheet: Sheet, roles: Roles) -> None:
    """Join a column of units, as in nM and µM, to the doses or times that it is about."""
    for column in (c for c in where(roles, "ignore") if re.search(r"(?i)units?$", c)):
        units = [cell if cell.casefold() in numbers.UNITS else "" for cell in sheet.columns[column]]
        bases = [numbers.UNITS[unit.casefold()][0] for unit in set(units) - {""}]
        owners = where(roles, "time" if "s" in bases else "dose")
        owners = [owner for owner in owners if fold(column).startswith(fold(owner))] or owners
        of_values = where(roles, "readout") and fold(column) in ("unit", "units")
        if len(bases) > 1 and owners and not of_values:
            if len(owners) > 1:
                sheet.refuse(f"name it after its column, as in '{owners[0]} unit'.", column)
            cells = sheet.columns[owners[0]]
            cells += np.where([bool(numbers.NUMBER.fullmatch(x)) for x in cells], units, "")


def _readout_names(sheet: Sheet, columns: list[str]) -> list[str]:
    """Headers less prefixes, replicates' numbers, and bead numbers that tell nothing apart."""
    full = {c: words.midas_parts(c)[1] for c in columns}
    short = {c: name if name == c else words.BEAD.sub("", name) for c, name in full.items()}
    counts = Counter(map(fold, short.values()))
    for column in (c for c in columns if not full[c] or _A_TIME.fullmatch(c)):
        sheet.refuse("this names no readout. Put times in one column called time.", column)
    names = [short[c] if counts[fold(short[c])] == 1 else full[c] for c in columns]
    return [words.REPEAT.sub("", name) for name in names]
