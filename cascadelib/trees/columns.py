"""The part that each column plays in a tree, from the roles that ``files.roles`` decides."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_numeric_dtype

from cascadelib.errors import InputError
from cascadelib.files.roles import CUES, column_roles, where
from cascadelib.files.text import find, fold
from cascadelib.trees.settings import Settings

COPY = 0.999  # the rank correlation from which a column is the response in other units
_OUTCOME = re.compile(
    r"(?i)viab|apopto|mito(sis|tic)|prolif|arrest|death|surviv|migrat|motil|invas|senesc|necro"
    r"|cytotox|confluen|(?<![a-z])(speed|dead|growth(?!.?factor)|cell.?(count|number)|g2.?m"
    r"|sub.?g1|s.?phase)(?![a-z])"
)


@dataclass(frozen=True)
class Columns:
    """Columns by their part, spelt as in the table and sorted, so that its order cannot matter."""

    responses: list[str]
    signals: list[str]
    dose: str | None
    groups: list[str]
    cues: list[str]  # with no dose: what else tells a group's conditions apart
    replicate: str | None
    loading_control: str | None
    response_sd: str | None
    response_count: str | None
    plate: str | None = None
    time: str | None = None  # set only where time courses became the signals
    times: list[float] = field(default_factory=list)
    courses: list[str] = field(default_factory=list)  # the columns that they were made from
    by_position: bool = False  # is a condition known only by its row's place in its replicate?

    @property
    def treatment(self) -> list[str]:
        """The columns that say how a row was treated."""
        return [*self.groups, *self.cues, *filter(None, [self.dose])]

    @property
    def labels(self) -> list[str]:
        return [*self.treatment, *filter(None, [self.replicate])]

    @property
    def measured(self) -> list[str]:
        extras = [self.loading_control, self.response_sd, self.response_count]
        return [*self.signals, *self.responses, *filter(None, extras)]


def choose(table: pd.DataFrame, settings: Settings) -> Columns:
    """The columns that the user named, and the parts of the rest. ``time`` is any time column."""

    def named(part: str) -> list[str]:
        given: Any = getattr(settings, part)
        names = [] if given is None else given if is_list_like(given) else [given]
        return list(dict.fromkeys(find(str(name), table.columns) for name in names))

    parts = ("response", "signals", "dose", "group", "replicate", "plate", "time")
    stated = {part: named(part) for part in parts}
    extras = [named(part) for part in ("loading_control", "response_sd", "response_count")]
    _check_parts(stated, extras)
    roles = column_roles(table, **stated, ignore=sum(extras, named("ignore")))
    treatment = stated["group"] + stated["dose"]
    others = sorted(set(where(roles, *CUES)) - set(treatment))
    cues = _telling(table, treatment, others)
    if not treatment + cues:  # then rows that share a sample's name are its replicates
        samples = [name for name in sorted(where(roles, "well")) if "well" not in fold(name)]
        cues = [name for name in samples if 2 < table[name].nunique() <= 0.8 * len(table)][:1]
    groups = stated["group"]
    if stated["dose"] or not groups:  # else the label with most values serves as the group
        labels = cues if stated["dose"] else [c for c in cues if not is_numeric_dtype(table[c])]
        most = sorted(labels, key=lambda name: -table[name].nunique())[:1]
        groups = groups + (labels if stated["dose"] else most)
    plate = stated["plate"] or sorted(where(roles, "plate"))
    crossing = [name for name in plate if _spans(table, treatment + cues, name)]
    repeats = [name for name in sorted(where(roles, "replicate")) if table[name].duplicated().any()]
    # Roles know a time column by its header only where it has no other part.
    clocks = stated["time"] or where(column_roles(table[treatment + cues].head(1)), "time")
    columns = Columns(
        stated["response"],
        sorted(stated["signals"] or where(roles, "signals")),
        _first(stated["dose"]),
        groups,
        [cue for cue in cues if cue not in groups],
        _first(stated["replicate"] + crossing + repeats),
        *map(_first, extras),
    )
    return replace(columns, plate=_first(plate), time=_first(clocks))


def other_responses(values: pd.DataFrame, columns: Columns) -> list[str]:
    """The would-be signals that copy a response, are named after one, or name an outcome."""
    found = {name for name in columns.signals if _OUTCOME.search(name)}
    sample = values.iloc[:: len(values) // 2000 + 1]
    for response in columns.responses:
        # ERK is not a copy of a response called E, nor pRb of Rb; but Rb_percent and RbTwo are.
        namesake = re.compile(rf"(?i:(?<![^\W_]){re.escape(response)})(?![a-z\d]|(?<=[A-Z])[A-Z])")
        found |= {s for s in columns.signals if namesake.search(s) and len(fold(response)) > 3}
        known = sample[sample[response].notna()]
        if known[response].nunique() > 5:
            # Among few rows a true signal can have the response's ranks, but not its values.
            known = known.rank() if known[response].nunique() >= 20 else known
            both = known[[*columns.signals, response]].to_numpy()
            both = np.nan_to_num(both - pd.DataFrame(both).mean().to_numpy())
            length = np.maximum(np.linalg.norm(both, axis=0), 1e-300)
            closeness = np.abs(both[:, -1] @ both / length / length[-1])[:-1]
            found |= set(np.array(columns.signals)[closeness >= COPY])
    return sorted(map(str, found))


def _first(names: list[str]) -> Any:
    return names[0] if names else None


def _check_parts(stated: dict[str, list[str]], extras: list[list[str]]) -> None:
    named = pd.Index(sum([*stated.values(), *extras], []))
    if named.has_duplicates:
        twice = named[named.duplicated()][0]
        raise InputError(f"The column {twice!r} is given two parts. Give each column only one.")
    if not stated["response"]:
        raise InputError("No response is named. Name the column to predict.")
    if any(extras[1:]) and not (all(extras[1:]) and len(stated["response"]) == 1):
        raise InputError("Give response_sd and response_count together, and for one response.")


def _count(table: pd.DataFrame, names: list[str]) -> int:
    return int((~table.duplicated(names)).sum()) if names else 1


def _telling(table: pd.DataFrame, known: list[str], cues: list[str]) -> list[str]:
    """The cues that tell rows apart, so that different treatments are never pooled."""
    return [cue for cue in cues if _count(table, [*known, cue]) > _count(table, known)]


def _spans(table: pd.DataFrame, treatment: list[str], plate: str) -> bool:
    """Are the plates repeats of the same conditions, as gels are?"""
    return bool(treatment) and _count(table, [*treatment, plate]) > 1.5 * _count(table, treatment)
