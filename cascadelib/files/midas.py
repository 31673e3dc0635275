"""MIDAS files (Saez-Rodriguez et al. 2008, Bioinformatics 24:840).

``TR:`` columns hold treatments and cell lines, ``DA:`` the time at which a readout was taken,
``DV:`` its value, and ``ID:`` labels.
"""

import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from cascadelib import conditions
from cascadelib.errors import InputError
from cascadelib.files.layout import MIDAS_HEADER
from cascadelib.files.roles import role
from cascadelib.files.sheet import Sheet, read_sheet
from cascadelib.files.text import fold, listed
from cascadelib.files.tidy import Design, tidy
from cascadelib.files.treatments import (
    CONTROL,
    SWITCHES,
    Treatment,
    add_dosed,
    read_doses,
    read_names,
    read_quantities,
    treatment,
)

_KINDS = {
    "cell line": r"cell[ _-]?(line|type)s?",
    "stimuli": r"stimul(i|us)|cytokines?|ligands?",
    "inhibitors": r"inhibitors?",
}
_BEAD = re.compile(r"(?<=\S)\s*\(\d{1,3}\)$")


def read_midas(path: str | Path, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a MIDAS file as a tidy table: one row per measured value, nothing averaged.

    The columns are cell_line, stimuli, inhibitors, time, readout and value.
    ``attrs["notes"]`` says how the file was read.
    """
    table = read_sheet(path, sheet)
    return tidy(midas_design(table), *midas_values(table))


def is_midas(sheet: Sheet) -> bool:
    """Whether any column is a MIDAS treatment, time or value."""
    return any(prefixed(sheet, prefix) for prefix in ("TR", "DA", "DV"))


def prefixed(sheet: Sheet, prefix: str) -> dict[int, str]:
    """The columns with a prefix, and their names without it."""
    found = enumerate(map(MIDAS_HEADER.fullmatch, sheet.header))
    return {column: match[2] for column, match in found if match and match[1].upper() == prefix}


def midas_design(sheet: Sheet) -> Design:
    """The treatments and cell lines of each row."""
    columns = {column: _name_and_kind(text) for column, text in prefixed(sheet, "TR").items()}
    others = [i for i, name in enumerate(sheet.header) if not re.match(r"(?i)(TR|D[AV]) ?:", name)]
    named = [i for i in others if role(sheet.header[i].rpartition(":")[2]) == "cell line"]
    columns.update(dict.fromkeys(named, ("", "cell line")))
    sheet.note(
        "Columns ignored, as they hold no treatment, time or value",
        sheet.names(i for i in others if i not in named),
    )
    design, codes = sheet.distinct(list(columns))
    lines = {column: name for column, (name, kind) in columns.items() if kind == "cell line"}
    cues = {column: cue for column, cue in columns.items() if column not in lines}
    return Design(design, codes, _treatments(design, cues), _cell_lines(design, lines))


def _name_and_kind(text: str) -> tuple[str, str]:
    name, colon, last = (part.strip() for part in text.rpartition(":"))
    for kind, words in _KINDS.items():
        if re.fullmatch(words, last, re.IGNORECASE) and (colon or kind == "cell line"):
            return name, kind
    return text, ""


def _treatments(sheet: Sheet, cues: dict[int, tuple[str, str]]) -> list[list[Treatment]]:
    given: list[list[Treatment]] = [[] for _ in sheet.rows]
    controls, unused, seen = [], [], set()
    for column, (name, kind) in cues.items():
        what, doses = treatment(name, kind), read_doses(sheet, column)
        if not name or (what.kind, fold(what.name)) in seen:
            sheet.refuse("the name is empty or repeated. Give each treatment its own.", column)
        seen.add((what.kind, fold(what.name)))
        if not (doses > 0).any():
            unused.append(name)
        elif CONTROL.fullmatch(name) and len(set(doses[doses > 0])) == 1:
            controls.append(name)
        else:
            add_dosed(given, what, doses)
    sheet.note("Controls, read as no treatment", controls)
    sheet.note("Treatments that no row was given", unused)
    return given


def _cell_lines(sheet: Sheet, columns: dict[int, str]) -> list[list[str]]:
    """Marks under each line's name count first, and a column that spells names out second."""
    lines: list[list[str]] = [[] for _ in sheet.rows]
    texts = [column for column, name in columns.items() if not name or _is_text(sheet, column)]
    for column in (column for column in columns if column not in texts):
        marks = read_doses(sheet, column)
        sheet.refuse_any((marks > 0) & (marks != 1), column, "is no mark of a cell line. Use 1.")
        for row in np.flatnonzero(marks > 0):
            lines[row].append(columns[column])
    for column in texts:
        are_samples = columns[column] and 3 * len(set(sheet.cells[:, column])) > len(
            sheet.whole.rows
        )
        if any(lines) or are_samples:
            sheet.note("Ignored, as it holds sample names and no marks", [sheet.header[column]])
        else:
            lines = [[name] if name else [] for name in read_names(sheet, column)]
    return lines


def _is_text(sheet: Sheet, column: int) -> bool:
    marks = {cell.lower() for cell in sheet.cells[:, column]} - {""} <= SWITCHES.keys()
    return not marks and not sheet.whole.is_numeric(column)


def midas_values(sheet: Sheet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times, the readouts' names and the values, with a column per readout."""
    columns = prefixed(sheet, "DV")
    if not columns:
        sheet.refuse(
            f"no column starts with DV:, as MIDAS values do. It has {listed(sheet.header)}."
        )
    readouts = _without_beads(sheet, columns)
    clocks = _time_columns(sheet, columns)
    read = {clock: read_quantities(sheet, clock) for clock in sorted(set(clocks))}
    times = np.column_stack([read[clock] for clock in clocks])
    values = np.column_stack([sheet.numbers(column) for column in columns])
    for clock, untimed in zip(clocks, (np.isnan(times) & ~np.isnan(values)).T, strict=True):
        sheet.refuse_any(untimed, clock, "is no time, but the row has a value. Fill it in.")
    return times, np.array(readouts, dtype=object), values


def _without_beads(sheet: Sheet, columns: dict[int, str]) -> list[str]:
    """Drop the bead numbers after names, except where only they tell two readouts apart."""
    short = {column: _BEAD.sub("", name) for column, name in columns.items()}
    counts = Counter(map(fold, short.values()))
    names = {i: name if counts[fold(name)] == 1 else columns[i] for i, name in short.items()}
    counts = Counter(names.values())
    for column, name in names.items():
        if not name or counts[name] > 1:
            sheet.refuse("the name is empty or repeated. Put replicates in rows.", column)
    if names != columns:
        sheet.notes.append("Bead numbers were dropped from the readouts' names.")
    return list(names.values())


def _time_columns(sheet: Sheet, readouts: dict[int, str]) -> list[int]:
    """Each readout's DA: column: that of its name, or else DA:ALL."""
    clocks = prefixed(sheet, "DA")
    by_name = {fold(_BEAD.sub("", name)): column for column, name in clocks.items()}
    by_name |= {fold(name): column for column, name in clocks.items()}
    by_name |= {name: column for column, name in clocks.items()}
    found = []
    for column, name in readouts.items():
        keys = [
            key
            for key in (name, fold(name), fold(_BEAD.sub("", name)), "all", "time")
            if key in by_name
        ]
        if not keys:
            sheet.refuse(f"no column gives its time. Add DA:{name} or DA:ALL.", column)
        found.append(by_name[keys[0]])
    return found


def write_midas(data: pd.DataFrame, path: str | Path) -> None:
    """Write a tidy table as MIDAS. `read_midas` gives the same rows back, grouped by condition."""
    if absent := [name for name in conditions.TIDY_COLUMNS if name not in data]:
        raise InputError(f"The table has no column {listed(absent)}. Give it as read_midas does.")
    keys = ["cell_line", *conditions.CONDITION_COLUMNS]
    data = data.assign(nth=data.groupby([*keys, "readout"]).cumcount())
    values = data.pivot(index=[*keys, "nth"], columns="readout", values="value")
    values = values[data["readout"].unique()]
    rows = values.index.to_frame(index=False)
    # A reader takes a number in brackets for a bead's, so such a name gets a spare one.
    names = [f"{name} (0)" if _BEAD.search(name) else name for name in values]
    columns = {
        **{f"TR:{x}:CellLine": (rows.cell_line == x) * 1 for x in rows.cell_line.unique() if x},
        **_dose_columns(rows["stimuli"], "stimuli"),
        **_dose_columns(rows["inhibitors"], "inhibitors"),
        **{f"DA:{name}": rows["time"] for name in names},
        **{f"DV:{name}": column for name, column in zip(names, values.to_numpy().T, strict=True)},
    }
    pd.DataFrame(columns).to_csv(
        path, index=False, lineterminator="\n", float_format=lambda x: f"{x}".removesuffix(".0")
    )


def _dose_columns(spellings: pd.Series, kind: str) -> dict[str, pd.Series]:
    doses: dict[str, dict[str, float]] = defaultdict(dict)
    for spelling in spellings.unique():
        for label in conditions.split(spelling):
            name = conditions.without_dose(label)
            doses[name][spelling] = float(label[len(name) + 1 :] or 1)
    return {_header(name, kind): spellings.map(doses[name]).fillna(0) for name in sorted(doses)}


def _header(name: str, kind: str) -> str:
    """The shortest header that reads back as this treatment."""
    for text in (name, f"{name}i", f"{name}:{kind.title()}", f"{name}i:{kind.title()}"):
        read, stated = _name_and_kind(text)
        if treatment(read, stated)[:2] == (kind, name) and not CONTROL.fullmatch(read):
            return f"TR:{text}"
    raise InputError(f'MIDAS would not read {name} back as a treatment. Rename it, or use "".')
