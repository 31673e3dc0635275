"""Classes for new measurements, put on the scale of the training data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import fold, listed
from cascadelib.trees import columns, experiment
from cascadelib.trees.model import Model


def predict(model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """For each row: ``predicted``, its ``rule``, and whether a signal is ``outside_range``."""
    table, signals = experiment.checked(table), model.design.signals
    control = [model.design.loading_control] if model.scaling.loaded else []
    values = _values(table, needed=[*model.used, *filter(None, control)], model=model)
    if model.scaling.reference.columns.isin(signals).any():
        values.index = _lanes(table, model)
        scaled = _on_known_blots(values, model)
    else:
        scaled = replace(model.scaling, reference=pd.DataFrame(), basal_floor=None).apply(values)
    leaves, known = model.leaves(scaled), scaled[signals].notna().any(axis=1).to_numpy()
    result = {
        "predicted": model.named(np.where(known, model.tree.label[leaves], -1)),
        "rule": pd.arrays.IntegerArray(np.searchsorted(model.tree.leaves, leaves) + 1, ~known),
        "outside_range": model.outside(scaled)[:, np.isin(signals, model.used)].any(axis=1),
    }
    return pd.DataFrame(result, table.index)


def _values(table: pd.DataFrame, needed: list[str], model: Model) -> pd.DataFrame:
    """Other signals serve only as surrogates, so they may be absent."""
    present = {fold(column) for column in table}
    names = [*needed, *(name for name in model.design.signals if fold(name) in present)]
    data = {name: experiment.numbers(table[columns.find(name, table)]) for name in names}
    return pd.DataFrame(data, range(len(table))).reindex(columns=model.design.measured)


def _lanes(table: pd.DataFrame, model: Model) -> pd.MultiIndex:
    part = "column, needed to put these blots on the training scale, called"
    labels = {name: table[columns.find(name, table, part)].array for name in model.design.labels}
    return experiment.row_labels(pd.DataFrame(labels, table.index), model.design)


def _on_known_blots(values: pd.DataFrame, model: Model) -> pd.DataFrame:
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
