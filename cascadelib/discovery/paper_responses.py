"""The measurements that the tables compare, laid out by stimulus and inhibitor."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.conditions import join
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Experiment, ratio, require_room
from cascadelib.experiment.noise import NoiseModel


@dataclass(frozen=True)
class Responses:
    """Arrays whose last two axes are readout and time.

    A share is a mean's variance as a fraction of the noise model's: 1/n for n replicates. The
    baseline's time axis has length one. Unmeasured values are NaN.
    """

    level: np.ndarray
    level_share: np.ndarray
    baseline: np.ndarray
    baseline_share: np.ndarray

    def __getitem__(self, index: Any) -> "Responses":
        return Responses(*(array[index] for array in vars(self).values()))

    @property
    def change(self) -> np.ndarray:
        """The response b(i,j,t) = x(i,j,t) − x(i,j,0)."""
        return self.level - self.baseline


def single_rows(experiment: Experiment) -> np.ndarray:
    """The experiment's row for each stimulus and inhibitor, or −1. Index 0 stands for none."""
    stimuli = [(), *((name,) for name in experiment.stimuli)]
    inhibitors = [(), *((name,) for name in experiment.inhibitors)]
    shape = len(stimuli), len(inhibitors), *experiment.mean.shape[1:]
    require_room(shape, "stimuli, inhibitors, readouts and times")
    return np.array([[experiment.row.get((i, j), -1) for j in inhibitors] for i in stimuli])


def gather(
    experiment: Experiment, noise: NoiseModel, rows: np.ndarray, most_replicates: float = np.inf
) -> Responses:
    """The responses in an array of rows. A mean counts as at most ``most_replicates`` values."""
    if not experiment.baseline_sources:
        raise InputError(
            "No treated value has anything to be compared with. The data needs values after "
            "time 0, and either values at time 0 or an untreated control."
        )
    measured = (rows >= 0)[..., None, None]
    factor = noise.factor(experiment.readouts)[:, None]

    def with_share(mean: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        replicates = np.where(measured, np.minimum(count[rows], most_replicates), 0)
        return np.where(measured, mean[rows], np.nan), ratio(factor, replicates)

    later = ~experiment.is_start
    return Responses(
        *with_share(experiment.mean[..., later], experiment.count[..., later]),
        *with_share(experiment.start[..., None], experiment.start_count[..., None]),
    )


def response_table(data: pd.DataFrame, noise: NoiseModel) -> pd.DataFrame:
    """Each measured response b with its SD, indexed by readout, stimuli and inhibitors."""
    experiment = Experiment(data)
    row, readout, time = np.nonzero(~np.isnan(experiment.mean) | experiment.is_start)
    baseline, is_start = experiment.start[row, readout], experiment.is_start[time]
    level = np.where(is_start, baseline, experiment.mean[row, readout, time])
    names = np.array([[join(part) for part in condition] for condition in experiment.conditions])
    columns = {
        "readout": np.array(experiment.readouts)[readout],
        "stimuli": names[row, 0],
        "inhibitors": names[row, 1],
        "time": experiment.times[time],
        "response": level - baseline,
        "sd": np.where(is_start, 0, np.sqrt(noise.variance(level) + noise.variance(baseline))),
    }
    return pd.DataFrame(columns).set_index(["readout", "stimuli", "inhibitors"]).sort_index()
