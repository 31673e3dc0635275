"""Simple predictors that a better one has to beat. Each handles a single time after the baseline.

A rival takes the training table and the conditions, and gives levels by condition and readout.
"""

import warnings
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from cascadelib.conditions import CONDITION_COLUMNS, split

Rival = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]


def levels(train: pd.DataFrame) -> pd.DataFrame:
    """Mean levels by condition and readout, with readouts in alphabetical order."""
    return train.pivot_table("value", CONDITION_COLUMNS, "readout").clip(lower=1)


def additive(train: pd.DataFrame, conditions: pd.DataFrame) -> np.ndarray:
    """The paper's sum with every treatment taken to act."""
    return _add_up(levels(train), conditions).clip(min=0)


def additive_in_logs(train: pd.DataFrame, conditions: pd.DataFrame) -> np.ndarray:
    return np.exp(_add_up(np.log(levels(train)), conditions))


def max_min(train: pd.DataFrame, conditions: pd.DataFrame) -> np.ndarray:
    """The strongest stimulus under its most effective inhibitor."""
    table = levels(train)
    grids = (_singles(table, *row) for row in conditions.itertuples(index=False))
    return np.array([grid.min(axis=1).max(axis=0) for grid in grids])


def gaussian_process(train: pd.DataFrame, conditions: pd.DataFrame) -> np.ndarray:
    """On log levels, one for each readout, with a length scale for each treatment."""
    table = np.log(levels(train))
    both = pd.concat([table.index.to_frame(index=False), conditions])
    present = np.hstack([both[name].str.get_dummies("+") for name in ["stimuli", "inhibitors"]])
    seen, asked = np.split(present, [len(table)])
    kernel = ConstantKernel() * RBF(np.ones(present.shape[1]), (0.3, 100)) + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, normalize_y=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.exp([process.fit(seen, table[name]).predict(asked) for name in table]).T


def _singles(table: pd.DataFrame, stimuli: str, inhibitors: str, time: float) -> np.ndarray:
    """Levels by stimulus, inhibitor and readout. Without a stimulus, the baseline stands in."""
    names = split(stimuli) or ("",), split(inhibitors) or ("",)
    keys = [(s, i, time if (s, i, time) in table.index else 0) for s, i in product(*names)]
    return table.loc[keys].to_numpy().reshape(*map(len, names), -1)


def _add_up(table: pd.DataFrame, conditions: pd.DataFrame) -> np.ndarray:
    """The condition's baseline plus the responses, less those counted more than once."""

    def response(stimuli: str, inhibitors: str, time: float) -> np.ndarray:
        change = _singles(table, stimuli, inhibitors, time) - _singles(table, "", inhibitors, 0)
        return change.sum(axis=(0, 1))

    def level(stimuli: str, inhibitors: str, time: float) -> np.ndarray:
        s, i = (max(len(split(names)) - 1, 0) for names in (stimuli, inhibitors))
        return (
            table.loc[("", inhibitors, 0)].to_numpy()
            + response(stimuli, inhibitors, time)
            - s * response("", inhibitors, time)
            - i * response(stimuli, "", time)
            + s * i * response("", "", time)
        )

    return np.array([level(*row) for row in conditions.itertuples(index=False)])


RIVALS: dict[str, Rival] = {
    "Additive": additive,
    "Additive in logs": additive_in_logs,
    "Max–min": max_min,
    "Gaussian process on logs": gaussian_process,
}
