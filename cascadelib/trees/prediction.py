"""Classes and numbers for new measurements, put on the scale of the training data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import find, fold, listed
from cascadelib.trees import courses, dataset
from cascadelib.trees.fitted import FittedTree


def predict(model: FittedTree, reach: dict[str, float], table: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of ``table``. The rows of one time course share its prediction."""
    table, columns = dataset.checked(table), model.columns
    rows, aligned = _needed(table, model), model.scaling.reference.columns.isin(columns.signals)
    of_row = np.arange(len(table))
    if columns.time:
        is_logged = columns.loading_control not in model.scaling.minimum
        rows, of_row = courses.summarise(rows, columns, is_logged)
    values = rows.reindex(columns=columns.measured).reset_index(drop=True)
    if aligned.any():
        part = "column, needed to put these blots on the training scale, called"
        for name in columns.labels:
            find(name, rows.columns, part)
        scaled = _on_known_blots(values.set_axis(dataset.row_labels(rows, columns)), model)
    else:
        scaled = replace(model.scaling, reference=pd.DataFrame(), basal_floor=None).apply(values)
    leaves, known = model.leaves(scaled), scaled[columns.signals].notna().any(axis=1).to_numpy()
    result = {
        "predicted": model.named(np.where(known, model.tree.label[leaves], -1)),
        "rule": pd.arrays.IntegerArray(np.searchsorted(model.tree.leaves, leaves) + 1, ~known),
        "outside_range": model.outside(scaled)[:, np.isin(model.names, model.used)].any(axis=1),
    }
    for name, own in numbers(model, reach, leaves).items():
        result[name] = np.where(known, own, np.nan)
    return pd.DataFrame(result).iloc[of_row].set_axis(table.index)


def numbers(model: FittedTree, reach: dict[str, float], nodes: np.ndarray) -> dict[str, np.ndarray]:
    """``value``, ``lower`` and ``upper`` of each numeric response, led by its name if several."""
    return {
        f"{name}_{part}" if len(model.classes) > 1 else part: model.in_units(
            name, level[nodes] + by
        )
        for name, level in model.levels.items()
        for part, by in {"value": 0, "lower": -reach[name], "upper": reach[name]}.items()
    }


def _needed(table: pd.DataFrame, model: FittedTree) -> pd.DataFrame:
    """The model's columns under its own names. Signals that are only surrogates may be absent."""
    columns, present = model.columns, {fold(name): name for name in table}
    used = {signal for name in model.used for signal in model.members(name)}
    courses_used = {s for s in columns.courses if used & set(courses.names(s, columns.times))}
    needed = [*sorted(courses_used if columns.time else used), *filter(None, [columns.time])]
    needed += filter(None, [columns.loading_control if model.scaling.loaded else None])
    spare = [name for name in columns.courses or columns.signals if fold(name) in present]
    measured = list(dict.fromkeys(needed + spare))
    labels = [name for name in columns.labels if fold(name) in present]
    labels = list(dict.fromkeys(labels + (columns.treatment if columns.time else [])))
    own = table[[find(name, table.columns) for name in labels + measured]]
    return dataset.as_numbers(own.set_axis(labels + measured, axis=1), measured)


def _on_known_blots(values: pd.DataFrame, model: FittedTree) -> pd.DataFrame:
    """A signal that a blot lacks in every known lane counts as missing on that blot."""
    scaling = model.scaling
    adrift = scaling.offsets(scaling.logs(values)).isna()
    if (unknown := adrift.all(axis=1)).any():
        known = [f"{group} at {dose:g}" for group, dose in scaling.reference.index]
        raise InputError(
            f"Replicate {listed(unknown.index[unknown])} cannot be put on the training scale. "
            f"Include a lane of one of these conditions on it: {listed(known, 4)}."
        )
    rows = values.index.get_level_values("replicate")
    return scaling.apply(values).mask(
        adrift.reindex(rows, columns=values.columns, fill_value=False).to_numpy()
    )
