"""How well the model predicts the user's own combinations when they are hidden from it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cascadelib.combination.model import CombinationModel
from cascadelib.conditions import CONDITION_COLUMNS, join, split, without
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition, Experiment
from cascadelib.experiment.noise import NoiseModel

FOLDS = 5
MIN_CONDITIONS = 3  # the error on one or two says nothing about the next
MAX_LEVELS = 20_000  # more would only slow the estimate down
KEYS = [*CONDITION_COLUMNS, "readout"]
COLUMNS = ["method", "conditions", "values", "mean_ne", "mean_squared_ne", "rmse", "coverage"]


def cross_validate(data: pd.DataFrame, noise: NoiseModel | None = None) -> pd.DataFrame:
    """Held-out error of `CombinationModel`, and of each readout's training mean at that time.

    Conditions of two or more treatments are hidden in five folds, each whole: all its replicates,
    readouts and times after the baseline. ``coverage`` is the share of values inside the 90%
    intervals. The table is empty if fewer than three conditions can be hidden. Large data is
    checked on evenly spaced readouts.
    """
    experiment = Experiment(data)
    held = pd.concat([pd.DataFrame(columns=KEYS), *_held_out(data, experiment, noise)])
    sizes = len(held.drop_duplicates(["stimuli", "inhibitors"])), len(held)
    if sizes[0] < MIN_CONDITIONS:
        return pd.DataFrame(columns=COLUMNS)
    noise = noise or NoiseModel.estimate(data)
    coverage = held["value"].between(held["lower"], held["upper"]).mean()
    rows = [
        ("CombinationModel", *sizes, *_errors(held["predicted"], held["value"], noise), coverage),
        ("mean of the readout", *sizes, *_errors(held["mean"], held["value"], noise), np.nan),
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _held_out(
    data: pd.DataFrame, experiment: Experiment, noise: NoiseModel | None
) -> Iterator[pd.DataFrame]:
    data = _respelt(data, experiment.background)
    stride = np.count_nonzero(experiment.count) // MAX_LEVELS + 1
    data = data[data["readout"].isin(experiment.readouts[::stride])]
    later = data["time"].isin(experiment.times[~experiment.is_start])
    pairs = pd.MultiIndex.from_frame(data[["stimuli", "inhibitors"]])
    for fold in _folds(experiment):
        hidden = later & pairs.isin([tuple(map(join, condition)) for condition in fold])
        means = data[later & ~hidden].groupby(["time", "readout"])["value"].mean().rename("mean")
        test = data[hidden].join(means, on=["time", "readout"], how="inner")
        if test.empty:
            continue
        try:
            fold_noise = noise or NoiseModel.estimate(data[~hidden])
        except InputError:  # too little is left to tell the noise from
            continue
        model = CombinationModel(fold_noise).fit(data[~hidden])
        yield test.merge(model.predict(test[CONDITION_COLUMNS].drop_duplicates()), on=KEYS)


def _respelt(data: pd.DataFrame, background: Condition) -> pd.DataFrame:
    """One spelling for each condition, so that none is hidden under one and seen under another."""
    table = data[[*KEYS, "value"]].astype({"time": float, "value": float, "readout": str})
    for column, common in zip(["stimuli", "inhibitors"], background, strict=True):
        text = table[column].astype(object).fillna("").astype(str)
        table[column] = text.map(
            {name: join(without(split(name), *common)) for name in text.unique()}
        )
    return table.dropna(subset="value").reset_index(drop=True)


def _folds(experiment: Experiment) -> Iterator[list[Condition]]:
    """Deal out the combinations, but never hide a treatment's last remaining condition."""
    seen = experiment.count[:, :, ~experiment.is_start].any(axis=(1, 2))
    conditions = sorted(experiment.conditions[row] for row in np.flatnonzero(seen))
    mixtures = [condition for condition in conditions if len(_treatments(condition)) > 1]
    order = np.random.default_rng(0).permutation(len(mixtures))
    for first in range(FOLDS):
        uses = Counter(name for condition in conditions for name in _treatments(condition))
        fold = []
        for index in order[first::FOLDS]:
            if all(uses[name] > 1 for name in _treatments(mixtures[index])):
                uses.subtract(_treatments(mixtures[index]))
                fold.append(mixtures[index])
        if fold:
            yield fold


def _treatments(condition: Condition) -> list[tuple[int, str]]:
    return [(role, name) for role, names in enumerate(condition) for name in names]


def _errors(predicted: pd.Series, measured: pd.Series, noise: NoiseModel) -> list[float]:
    errors = noise.normalised_error(predicted, measured)
    errors = errors[np.isfinite(errors)]  # a zero has no SD when the noise is all proportional
    return [errors.mean(), (errors**2).mean(), np.sqrt(((predicted - measured) ** 2).mean())]
