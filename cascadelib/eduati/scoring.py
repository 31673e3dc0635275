"""Step 5: the DREAM4 challenge's score of a set of predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cascadelib.conditions import CONDITION_COLUMNS, join, split
from cascadelib.errors import InputError
from cascadelib.experiment.noise import DREAM4_NOISE

COST_PER_EDGE = 0.0827


@dataclass(frozen=True)
class Score:
    """``errors`` has a row per scored value, and ``readouts`` the NSE and p-value of each."""

    errors: pd.DataFrame
    readouts: pd.DataFrame

    @property
    def mean_ne(self) -> float:
        return float(self.errors["ne"].mean())

    @property
    def prediction_score(self) -> float:
        """−mean log10 p. It is infinite if an NSE lies below the whole null density."""
        with np.errstate(divide="ignore"):
            return float(-np.log10(self.readouts["p"].to_numpy()).mean())

    def overall_score(self, edges: int) -> float:
        return self.prediction_score - COST_PER_EDGE * edges


@dataclass(frozen=True)
class Challenge:
    """Training and test data, values measured in both experiments, and the null densities."""

    train: pd.DataFrame
    test: pd.DataFrame
    common: pd.DataFrame
    null: pd.DataFrame

    @property
    def conditions(self) -> pd.DataFrame:
        """The conditions to predict."""
        return self.test[CONDITION_COLUMNS].drop_duplicates(ignore_index=True)

    def calibrate(self, readouts: pd.Series, levels: pd.Series) -> np.ndarray:
        """Map levels to the test experiment's scale, by a line in log10(x + 1) per readout."""
        logs = np.log10(levels.to_numpy(dtype=float).clip(min=0) + 1)
        for readout, common in self.common.groupby("readout"):
            line = np.polyfit(np.log10(common["train"] + 1), np.log10(common["test"] + 1), 1)
            rows = (readouts == readout).to_numpy()
            logs[rows] = np.polyval(line, logs[rows])
        return 10**logs - 1

    def score(self, predictions: pd.DataFrame, *, calibrate: bool = True) -> Score:
        """Score a table of stimuli, inhibitors, time, readout and predicted."""
        keys = [*CONDITION_COLUMNS, "readout"]
        spelt = {name: predictions[name].map(lambda text: join(split(text))) for name in keys[:2]}
        offered = predictions.assign(**spelt)[[*keys, "predicted"]].drop_duplicates(keys)
        errors = self.test[[*keys, "value"]].merge(offered, how="left", on=keys)
        if errors["predicted"].isna().any():
            first = errors.loc[errors["predicted"].isna(), keys].iloc[0].tolist()
            raise InputError(f"Every test value needs a prediction, and there is none for {first}.")
        if calibrate:
            errors["predicted"] = self.calibrate(errors["readout"], errors["predicted"])
        errors["ne"] = DREAM4_NOISE.normalised_error(errors["predicted"], errors["value"])
        nse = (errors["ne"] ** 2).groupby(errors["readout"], sort=False).sum()
        p = [self._p_value(readout, total) for readout, total in nse.items()]
        return Score(errors, pd.DataFrame({"nse": nse, "p": p}))

    def _p_value(self, readout: str, nse: float) -> float:
        grid, density = self.null.loc[
            self.null["readout"] == readout, ["nse", "density"]
        ].T.to_numpy()
        return float(density[grid <= nse].sum() * (grid[1] - grid[0]))
