"""How well any predictor of the tidy table predicts mixtures that are hidden from it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cascadelib.conditions import CONDITION_COLUMNS, join, split
from cascadelib.experiment.measurements import Condition, Experiment
from cascadelib.experiment.scale import Scale

REGRESSION = "linear regression"
FOLDS = 5
MIN_CONDITIONS = 3  # the error on one or two says nothing about the next
MAX_LEVELS = 2_500  # more would only slow the estimate down
RIDGE = 0.1  # keeps the regression defined where treatments always come together
KEYS = [*CONDITION_COLUMNS, "readout"]
HELD_OUT = ["method", *KEYS, "value", "predicted", "lower", "upper", "error"]


def held_out(
    models: Mapping[str, Any], data: pd.DataFrame, folds: int = FOLDS, **fit: Any
) -> pd.DataFrame:
    """Each mixture's measured ``value`` beside what was ``predicted`` without it, by ``method``.

    ``models`` maps names to predictors, which are cloned; ``fit`` goes to each one's ``fit``. A
    linear regression on the treatments is added. Conditions of two or more treatments in
    ``data``, one cell line's tidy table, are hidden in ``folds`` parts, each whole: all its
    replicates, readouts and times after the baseline. Only values that every method predicts are
    kept. ``error`` is predicted less measured, in log2 for intensities and as given otherwise.
    Large data is checked on evenly spaced readouts. Empty if fewer than three can be hidden.
    """
    experiment = Experiment(data)
    stride = np.count_nonzero(experiment.count) // MAX_LEVELS + 1
    data = _respelt(data[data["readout"].astype(str).isin(experiment.readouts[::stride])])
    plain = _Plain(data)
    later = data["time"].isin(experiment.times[~experiment.is_start])
    pairs = pd.MultiIndex.from_frame(data[["stimuli", "inhibitors"]])
    parts = []
    for fold in _folds(pairs[later].unique(), experiment.background, folds):
        hidden = later & pairs.isin(fold)
        train, test = data[~hidden], data.loc[hidden, [*KEYS, "value"]]
        asked = test[CONDITION_COLUMNS].drop_duplicates()
        asked = asked[asked["time"].isin(train["time"])]
        answers = {name: clone(m).fit(train, **fit).predict(asked) for name, m in models.items()}
        answers[REGRESSION] = _regression(train, asked, plain)
        for answer in answers.values():
            test = test.merge(answer.dropna(subset="predicted")[KEYS])
        parts += [test.merge(answer).assign(method=name) for name, answer in answers.items()]
    table = pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=HELD_OUT)
    if len(table.drop_duplicates(["stimuli", "inhibitors"])) < MIN_CONDITIONS:
        return table[:0]
    forward = plain.of(table["readout"]).forward
    return table.assign(error=forward(table["predicted"]) - forward(table["value"]))


def summarise(held: pd.DataFrame) -> pd.DataFrame:
    """A row for each method in ``held``, a table from `held_out`.

    ``rmse`` is the root mean squared error, and ``share`` the squared error as a share of linear
    regression's. ``coverage`` is the share of values inside the method's intervals, if it has any.
    """
    by_method = held.assign(
        condition=held.groupby(["stimuli", "inhibitors"]).ngroup(),
        squared=held["error"] ** 2,
        inside=held["value"].between(held["lower"], held["upper"]).where(held["lower"].notna()),
    ).groupby("method", sort=False)
    squared = by_method["squared"].mean()
    return pd.DataFrame(
        {
            "conditions": by_method["condition"].nunique(),
            "values": by_method.size(),
            "rmse": np.sqrt(squared),
            "share": squared / squared.get(REGRESSION),
            "coverage": by_method["inside"].mean().astype(float),
        }
    )


def validate(models: Mapping[str, Any], data: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """`summarise` what `held_out` gives for ``models``, ``data`` and its further ``options``."""
    return summarise(held_out(models, data, **options))


def verdict(scores: pd.DataFrame) -> str:
    """One sentence on the first method in ``scores``, a table from `summarise`."""
    if scores.empty:
        return "Too few mixtures were measured to check the predictions."
    first = scores.iloc[0]
    share = round(first["share"], 2)
    relation = "better than" if share < 0.95 else "worse than" if share > 1.05 else "as well as"
    sentence = (
        f"On {first['conditions']:.0f} hidden mixtures, {first.name} predicted {relation} linear "
        f"regression on the treatments, with {share:.2f} times its squared error"
    )
    if np.isnan(first["coverage"]):
        return f"{sentence}."
    return f"{sentence}; its 90% intervals held {first['coverage']:.0%} of the values."


class _Plain:
    """The plain `Scale`, for the columns of a long table."""

    def __init__(self, data: pd.DataFrame) -> None:
        experiment = Experiment(data)
        self._readouts = pd.Index(experiment.readouts)
        self._scale = Scale.of(experiment.mean.swapaxes(1, 2), experiment.known_scale)

    def of(self, readouts: pd.Series) -> Scale:
        return self._scale.take(self._readouts.get_indexer(readouts))


def _respelt(data: pd.DataFrame) -> pd.DataFrame:
    """One spelling for each condition, so that none is hidden under one and seen under another."""
    table = data.astype({"time": float, "value": float, "readout": str})
    for column in ["stimuli", "inhibitors"]:
        text = table[column].astype(object).fillna("").astype(str)
        table[column] = text.map({name: join(split(name)) for name in text.unique()})
    return table.dropna(subset="value").reset_index(drop=True)


def _folds(pairs: pd.Index, background: Condition, folds: int) -> Iterator[list[tuple[str, str]]]:
    """Deal out the mixtures, but never hide a treatment's last remaining condition."""
    common = _treatments(*map(join, background))
    given = {pair: _treatments(*pair) - common for pair in sorted(pairs)}
    mixtures = [pair for pair, names in given.items() if len(names) > 1]
    order = np.random.default_rng(0).permutation(len(mixtures))
    for first in range(folds):
        uses = Counter(name for names in given.values() for name in names)
        fold = []
        for pair in (mixtures[index] for index in order[first::folds]):
            if all(uses[name] > 1 for name in given[pair]):
                uses.subtract(given[pair])
                fold.append(pair)
        if fold:
            yield fold


def _treatments(stimuli: str, inhibitors: str) -> set[tuple[int, str]]:
    return {(role, name) for role, text in enumerate([stimuli, inhibitors]) for name in split(text)}


def _regression(train: pd.DataFrame, asked: pd.DataFrame, plain: _Plain) -> pd.DataFrame:
    """One coefficient for each treatment and dose, for each readout and time."""
    train = train.assign(value=plain.of(train["readout"]).forward(train["value"]))
    levels = train.groupby(KEYS)["value"].mean().unstack()
    both = pd.concat([levels.index.to_frame(), asked], ignore_index=True)
    dummies = [both[column].str.get_dummies("+") for column in ["stimuli", "inhibitors"]]
    known, new = np.split(np.hstack([np.ones((len(both), 1)), *dummies]), [len(levels)])
    penalty = RIDGE * np.diag(np.r_[1e-9, np.ones(known.shape[1] - 1)])
    predicted = np.full((len(asked), levels.shape[1]), np.nan)
    for time in asked["time"].unique():
        now, wanted = levels.index.get_level_values("time") == time, asked["time"] == time
        x, y = known[now], levels.to_numpy()[now]
        patterns, pattern = np.unique(~np.isnan(y), axis=1, return_inverse=True)
        for number in np.flatnonzero(patterns.any(axis=0)):
            rows, columns = patterns[:, number], pattern == number
            weights = np.linalg.solve(
                x[rows].T @ x[rows] + penalty, x[rows].T @ y[rows][:, columns]
            )
            predicted[np.ix_(wanted, columns)] = new[wanted] @ weights
    table = pd.DataFrame(predicted, pd.MultiIndex.from_frame(asked), levels.columns)
    table = table.stack().rename("predicted").reset_index()
    return table.assign(predicted=plain.of(table["readout"]).back(table["predicted"]))
