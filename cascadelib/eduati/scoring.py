"""Step 5: the DREAM4 challenge's score of a set of predictions, on its data or on any."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import gammainc

from cascadelib.conditions import CONDITION_COLUMNS, join, split
from cascadelib.errors import InputError
from cascadelib.experiment.noise import NoiseModel

COST_PER_EDGE = 0.0827
KEYS = [*CONDITION_COLUMNS, "readout"]
Null = Callable[[float], float]  # the chance that random predictions have at most this NSE


@dataclass(frozen=True)
class Score:
    """``errors`` has a row per scored value; ``readouts`` has each one's NSE (equation 1) and p."""

    errors: pd.DataFrame
    readouts: pd.DataFrame

    @property
    def mean_ne(self) -> float:
        """The mean error, in standard deviations of the measurement."""
        return float(self.errors["ne"].mean())

    @property
    def prediction_score(self) -> float:
        """−mean log10 p. It is infinite if an NSE lies below the whole null density."""
        with np.errstate(divide="ignore"):
            return float(-np.log10(self.readouts["p"]).mean())

    def overall_score(self, edges: int) -> float:
        """Equation 2: the Prediction Score, less a charge for each of the network's ``edges``."""
        return self.prediction_score - COST_PER_EDGE * edges


@dataclass(frozen=True)
class Challenge:
    """Single treatments to learn from, and combinations to predict.

    Attributes
    ----------
    train, test : Tidy tables. ``test`` is empty if no combination was measured.
    noise : The assay's noise, in which errors are counted.
    common : Values measured in both, if the test set comes from another experiment.
    name, unit, time_unit : Words for captions and axes.
    """

    train: pd.DataFrame
    test: pd.DataFrame
    noise: NoiseModel
    common: pd.DataFrame
    null: Mapping[str, Null]
    name: str = "the data"
    unit: str = "units of the file"
    time_unit: str = ""

    @classmethod
    def of(cls, data: pd.DataFrame, noise: NoiseModel | None = None) -> Self:
        """Hold out one cell line's combinations. ``noise`` is by default estimated without them.

        The paper's method can only predict those whose every treatment was also given singly.
        """
        stimuli, inhibitors = (data[kind].map(split) for kind in CONDITION_COLUMNS[:2])
        data = data.assign(stimuli=stimuli.map(join), inhibitors=inhibitors.map(join))
        mixed = ((stimuli.map(len) > 1) | (inhibitors.map(len) > 1)) & (data["time"] > 0)
        train = data[~mixed]
        alone = set(train.loc[(train["inhibitors"] == "") & (train["time"] > 0), "stimuli"])
        known = stimuli.map(alone.issuperset) & inhibitors.map(set(train["inhibitors"]).issuperset)
        seen = data["time"].isin(train["time"]) & data["readout"].isin(train["readout"])
        test = data[mixed & known & seen].groupby(KEYS, as_index=False)["value"].mean().dropna()
        noise = noise or NoiseModel.estimate(train)
        measured = data.dropna(subset="value").groupby("readout")["value"].apply(np.array)
        tested = test.groupby("readout")["value"].apply(np.array)
        null = {name: partial(random_null, x, measured[name], noise) for name, x in tested.items()}
        return cls(train, test, noise, pd.DataFrame(columns=[*KEYS, "train", "test"]), null)

    @property
    def conditions(self) -> pd.DataFrame:
        """The conditions to predict."""
        return self.test[CONDITION_COLUMNS].drop_duplicates(ignore_index=True)

    def calibrate(self, readouts: pd.Series, levels: pd.Series) -> np.ndarray:
        """Map levels to the test experiment's scale, by a line in log10(x + 1) per readout."""
        mapped = levels.to_numpy(dtype=float, copy=True)
        for readout, common in self.common.groupby("readout"):
            line = np.polyfit(np.log10(common["train"] + 1), np.log10(common["test"] + 1), 1)
            rows = (readouts == readout).to_numpy()
            mapped[rows] = 10 ** np.polyval(line, np.log10(mapped[rows].clip(min=0) + 1)) - 1
        return mapped

    def score(self, predictions: pd.DataFrame, *, calibrate: bool = True) -> Score:
        """Score a table of stimuli, inhibitors, time, readout and predicted."""
        spelt = {name: predictions[name].map(lambda text: join(split(text))) for name in KEYS[:2]}
        offered = predictions.assign(**spelt)[[*KEYS, "predicted"]].drop_duplicates(KEYS)
        errors = self.test[[*KEYS, "value"]].merge(offered, how="left", on=KEYS)
        if errors["predicted"].isna().any():
            first = errors.loc[errors["predicted"].isna(), KEYS].iloc[0].tolist()
            raise InputError(f"Every test value needs a prediction, and there is none for {first}.")
        if calibrate:
            errors["predicted"] = self.calibrate(errors["readout"], errors["predicted"])
        errors["ne"] = self.noise.normalised_error(errors["predicted"], errors["value"])
        nse = (errors["ne"] ** 2).groupby(errors["readout"], sort=False).sum()
        p = [self.null[readout](total) for readout, total in nse.items()]
        return Score(errors, pd.DataFrame({"nse": nse, "p": p}))


def tabulated_null(grid: np.ndarray, density: np.ndarray, nse: float) -> float:
    """The challenge's own null: its density, summed up to ``nse``."""
    return float(density[grid <= nse].sum() * (grid[1] - grid[0]))


def random_null(tested: np.ndarray, measured: np.ndarray, noise: NoiseModel, nse: float) -> float:
    """For predictions drawn from the measurements: a gamma with their NSE's mean and variance."""
    squares = noise.normalised_error(measured, tested[:, None]) ** 2
    mean, variance = squares.mean(axis=1).sum(), squares.var(axis=1).sum()
    return float(gammainc(mean**2 / variance, nse * mean / variance)) if variance > 0 else 1.0
