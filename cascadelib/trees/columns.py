"""Which column of a user's table is which."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_numeric_dtype

from cascadelib.errors import InputError
from cascadelib.files.roles import ASIDES, NAMES, role
from cascadelib.files.text import fold, listed
from cascadelib.trees.settings import Settings

_CUES = (*NAMES, "cell line", "dose", "time")


@dataclass(frozen=True)
class Design:
    """Columns by their part in the experiment, spelt as in the table."""

    responses: list[str]
    signals: list[str]
    dose: str | None
    groups: list[str]
    cues: list[str]  # with no dose: what else tells a group's conditions apart
    replicate: str | None
    loading_control: str | None
    response_sd: str | None
    response_count: str | None

    @property
    def labels(self) -> list[str]:
        """The columns that say what a row is."""
        return [*self.groups, *self.cues, *filter(None, [self.dose, self.replicate])]

    @property
    def measured(self) -> list[str]:
        extras = [self.loading_control, self.response_sd, self.response_count]
        return [*self.signals, *self.responses, *filter(None, extras)]


def find(name: str, columns: Collection[str], part: str = "column") -> str:
    """The column that ``name`` means, whatever its letter case and spaces."""
    if name in columns:
        return name
    folded = {column: fold(column) for column in columns}
    matches = [column for column, key in folded.items() if key == fold(str(name))]
    if len(matches) == 1:
        return matches[0]
    close = difflib.get_close_matches(fold(str(name)), folded.values(), n=1)
    hints = matches or [column for column, key in folded.items() if key in close]
    remedy = f"Did you mean {' or '.join(map(repr, hints))}?" if hints else ""
    raise InputError(
        f"There is no {part} {name!r}. {remedy or f'Choose from: {listed(folded, 30)}.'}"
    )


def choose(table: pd.DataFrame, settings: Settings) -> Design:
    """The columns that the user named, with the rest sorted into cues, signals and asides."""
    design = _named(table, settings)
    spare = list(table.columns.drop([*design.labels, *design.measured]))
    roles = {column: role(column) for column in spare}
    if design.replicate is None:
        replicates = (c for c in spare if roles[c] == "replicate" and _repeats(table[c]))
        design = replace(design, replicate=next(replicates, None))
    cues = [c for c in spare if _is_cue(table[c], roles[c], design.dose is not None)]
    design = _with_cues(design, cues, table)
    if settings.signals is not None:
        return design
    spare = [c for c in spare if c not in design.labels and roles[c] not in (*_CUES, *ASIDES)]
    return replace(design, signals=[column for column in spare if _is_measured(table[column])])


def holds_numbers(column: pd.Series) -> bool:
    """Is it mostly numbers? A stray word among them is refused later, with its row."""
    if is_numeric_dtype(column):
        return True
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return pd.to_numeric(column.astype(object), errors="coerce").count() > column.count() / 2


def _named(table: pd.DataFrame, settings: Settings) -> Design:
    def one(name: str | None) -> str | None:
        return None if name is None else find(name, table.columns)

    def several(names: str | Sequence[str] | None) -> list[str]:
        every = [] if names is None else names if is_list_like(names) else [names]
        return list(dict.fromkeys(find(str(name), table.columns) for name in every))

    design = Design(
        responses=several(settings.response),
        signals=several(settings.signals),
        dose=one(settings.dose),
        groups=several(settings.group),
        cues=[],
        replicate=one(settings.replicate),
        loading_control=one(settings.loading_control),
        response_sd=one(settings.response_sd),
        response_count=one(settings.response_count),
    )
    _check_parts(design)
    return design


def _check_parts(design: Design) -> None:
    named = pd.Index([*design.labels, *design.measured])
    if named.has_duplicates:
        twice = named[named.duplicated()][0]
        raise InputError(f"The column {twice!r} is given two parts. Give each column only one.")
    if not design.responses:
        raise InputError("No response is named. Name the column to predict.")
    summary = [design.response_sd, design.response_count]
    if any(summary) and not (all(summary) and len(design.responses) == 1):
        raise InputError("Give response_sd and response_count together, and for one response.")


def _with_cues(design: Design, cues: list[str], table: pd.DataFrame) -> Design:
    """Add each cue that tells rows apart, so that different treatments are never pooled."""
    for cue in cues:
        known = [column for column in design.labels if column != design.replicate]
        if known and table.duplicated([*known, cue]).equals(table.duplicated(known)):
            continue
        if design.dose or not design.groups:
            design = replace(design, groups=[*design.groups, cue])
        else:
            design = replace(design, cues=[*design.cues, cue])
    return design


def _repeats(column: pd.Series) -> bool:
    return 1 < column.nunique() <= column.count() / 2


def _is_cue(column: pd.Series, kind: str, has_dose: bool) -> bool:
    if kind in ASIDES or not _repeats(column):
        return False
    if kind in _CUES:
        return True
    is_switch = has_dose and column.isin([0, 1]).all()
    return bool(column.notna().all() and (is_switch or not holds_numbers(column)))


def _is_measured(column: pd.Series) -> bool:
    """Numbers, but not a running row number."""
    counts_up = column.dtype.kind in "iu" and bool((np.diff(column.to_numpy(float)) == 1).all())
    return holds_numbers(column) and not counts_up and not str(column.name).startswith("Unnamed: ")
