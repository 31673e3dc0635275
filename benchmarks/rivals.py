"""Simple predictors that a better one has to beat.

Those in `RIVALS` handle a single time after the baseline. They take the training table and the
conditions, and give levels by condition and readout.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from cascadelib.conditions import CONDITION_COLUMNS, dose_of, split, without_dose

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


def regression(train: pd.DataFrame, test: pd.DataFrame, penalty: float) -> pd.Series:
    """For each ``test`` row, from a coefficient for each treatment at its readout and time."""
    table = train.pivot_table("value", ["time", "stimuli", "inhibitors"], "readout")
    result = pd.Series(np.nan, test.index)
    for time, rows in test.groupby("time"):
        now = table.loc[time]
        if ("", "") not in now.index and (0, "", "") in table.index:
            now = pd.concat([now, table.loc[0].loc[[("", "")]]])
        both = pd.concat([now.index.to_frame(), rows[now.index.names]])
        present = np.hstack([both[name].str.get_dummies("+") for name in both]).astype(float)
        known, new = np.split(present, [len(now)])
        for readout, values in now.dropna(axis=1, how="all").items():
            if (own := (rows["readout"] == readout).to_numpy()).any():
                ridge = Ridge(penalty).fit(known[values.notna()], values.dropna())
                result[rows.index[own]] = ridge.predict(new[own])
    return result


def between_neighbours(train: pd.DataFrame, test: pd.DataFrame) -> pd.Series:
    """For each ``test`` row, a straight line in log dose and log level between measured doses."""

    def keyed(table: pd.DataFrame) -> pd.DataFrame:
        name = table["stimuli"] + table["inhibitors"]
        return table.assign(drug=name.map(without_dose), dose=np.log(name.map(dose_of)))

    means = keyed(train).groupby(["drug", "time", "readout", "dose"])["value"].mean()
    logs = np.log(means.clip(lower=1e-9))
    curves = ((row.dose, logs[row.drug, row.time, row.readout]) for row in keyed(test).itertuples())
    return np.exp(pd.Series([np.interp(dose, curve.index, curve) for dose, curve in curves]))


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
}
