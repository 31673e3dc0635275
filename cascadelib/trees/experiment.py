"""A user's wide table as checked numbers, indexed by group, dose and replicate."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import listed
from cascadelib.hautaniemi import CONDITION
from cascadelib.trees import columns
from cascadelib.trees.classes import MAX_CLASSES, Classes, read_classes
from cascadelib.trees.columns import Design
from cascadelib.trees.settings import Settings

MAX_VALUES = 5_000_000
MAX_REPLICATES = 1000
MIN_CONDITIONS = 3


@dataclass(frozen=True)
class Experiment:
    """With no dose cue, the index level "dose" only numbers the conditions."""

    values: pd.DataFrame
    design: Design
    classes: dict[str, Classes]
    cues: pd.DataFrame  # per condition: how it was treated. Only amounts are numbers
    ignored: list[str]

    def having(self, values: pd.DataFrame) -> "Experiment":
        return replace(self, values=values)


def read(table: pd.DataFrame, settings: Settings) -> Experiment:
    """Check ``table`` and keep what the method needs."""
    table = checked(table)
    design = columns.choose(table, settings)
    table = table.dropna(how="all", subset=design.measured)
    data = {name: numbers(table[name]) for name in design.measured if name not in design.responses}
    classes = {}
    for name in design.responses:
        classes[name], data[name] = _response(table[name], settings)
    values = pd.DataFrame(data, index=row_labels(table, design))
    design = replace(design, signals=[s for s in design.signals if values[s].nunique() > 1])
    ignored = list(table.columns.drop([*design.labels, *design.measured]))
    cues = _cues(table, design, values.index)
    experiment = Experiment(values[design.measured].copy(), design, classes, cues, ignored)
    _check_enough(experiment)
    return experiment


def checked(table: pd.DataFrame) -> pd.DataFrame:
    """``table`` with text for column names, if it is a table of a size that can be used."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError("Give a DataFrame with rows, such as cascadelib.read_table returns.")
    if table.size > MAX_VALUES:
        raise InputError(
            f"The table has {table.size:,} cells, over the limit of {MAX_VALUES:,}. "
            "Fit its cell lines or plates apart."
        )
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        twice = listed(table.columns[table.columns.duplicated()])
        raise InputError(f"Several columns are named {twice}. Give each its own name.")
    return table


def numbers(column: pd.Series) -> np.ndarray:
    """A column as floats. An empty cell is NaN, and anything else that is no number is refused."""
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(object).replace(r"^\s*$", np.nan, regex=True)
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (wrong := ~np.isfinite(values) & column.notna().to_numpy()).any():
        raise InputError(
            f"The column {column.name!r} holds '{column[wrong].iloc[0]}' in the row with index "
            f"{column.index[wrong][0]}. Put a finite number there, or leave the cell empty."
        )
    return values


def row_labels(table: pd.DataFrame, design: Design) -> pd.MultiIndex:
    """Each row's group, dose and replicate."""
    _check_filled(table, [name for name in design.labels if name not in design.cues])
    labels = pd.DataFrame({"group": _joined(table, design.groups)})
    replicate = _joined(table, [design.replicate] if design.replicate else [])
    if design.dose:
        labels["dose"] = numbers(table[design.dose])
    elif design.replicate:
        keys = labels.assign(cues=_joined(table, design.cues), replicate=replicate)
        keys["nth"] = keys.groupby(["group", "cues", "replicate"]).cumcount()
        labels["dose"] = keys.groupby(["group", "cues", "nth"], sort=False).ngroup() + 1.0
    else:
        labels["dose"] = labels.index + 1.0
    if not design.replicate:
        replicate = (labels.groupby(CONDITION).cumcount() + 1).astype(str).to_numpy()
    return pd.MultiIndex.from_frame(labels.assign(replicate=replicate))


def _joined(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    """The columns' labels as one text per row, the same whether 1 was read as 1 or as 1.0."""
    parts = []
    for name in names:
        text = table[name].astype(str).fillna("").str.strip()
        parts.append(text.str.removesuffix(".0") if table[name].dtype.kind == "f" else text)
    return np.array([", ".join(row) for row in zip(*parts, strict=True)] or ["all"] * len(table))


def _cues(table: pd.DataFrame, design: Design, index: pd.MultiIndex) -> pd.DataFrame:
    cues = {name: _joined(table, [name]) for name in [*design.groups, *design.cues]}
    amounts = [name for name in design.cues if table[name].dtype.kind in "iuf"]
    for name in [*amounts, *filter(None, [design.dose])]:
        cues[name] = np.nan_to_num(numbers(table[name]))
    conditions = index.droplevel("replicate")
    return pd.DataFrame(cues, conditions)[~conditions.duplicated()]


def _check_filled(table: pd.DataFrame, names: list[str]) -> None:
    for name in names:
        if (empty := table[name].isna()).any():
            raise InputError(
                f"The column {name!r} is empty in the row with index {table.index[empty][0]}. "
                "Fill it in (0 or 'control' if untreated), or remove the row."
            )


def _response(column: pd.Series, settings: Settings) -> tuple[Classes, np.ndarray]:
    if column.nunique() < 2:
        raise InputError(f"The response {column.name!r} never changes. Name one that does.")
    if columns.holds_numbers(column) and column.dtype.kind != "b":
        values = numbers(column)
        distinct = np.unique(values[np.isfinite(values)])
        is_score = (distinct % 1 == 0).all() and np.ptp(distinct) < 5
        if settings.response_sd or not (is_score or len(distinct) <= 2):
            return Classes.numbered(settings.classes), values
        column = pd.Series(values, name=column.name)
    return read_classes(column, settings.classes)


def _check_enough(experiment: Experiment) -> None:
    design, values = experiment.design, experiment.values
    if not design.signals:
        raise InputError(
            "No column holds a signal that varies. Give a table with a column of numbers for "
            f"each signal, or name them. Not used: {listed(experiment.ignored)}."
        )
    if math.prod(len(own.names) for own in experiment.classes.values()) > MAX_CLASSES:
        raise InputError(f"The responses form over {MAX_CLASSES} classes. Name fewer.")
    counts = values.groupby(level=CONDITION).count()
    usable = counts[design.responses].all(axis=1) & counts[design.signals].any(axis=1)
    if usable.sum() < MIN_CONDITIONS:
        raise InputError(
            f"Only {usable.sum()} conditions have both {listed(design.responses)} and a signal, "
            f"and a tree needs {MIN_CONDITIONS}. Add doses or groups; if each row is a condition "
            "of its own, name no dose and no replicate."
        )
    if counts.max(axis=None) > MAX_REPLICATES:
        raise InputError(
            f"A condition has over {MAX_REPLICATES:,} rows, the limit. Summarise single cells "
            "by well first."
        )
    if design.response_sd and (values[[design.response_sd, design.response_count]] < 0).any(
        axis=None
    ):
        raise InputError(
            f"{design.response_sd!r} and {design.response_count!r} cannot be negative."
        )
