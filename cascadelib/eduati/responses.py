"""The measurements under at most one stimulus and one inhibitor, which the tables compare."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cascadelib.eduati.experiment import Experiment, ratio, require_room
from cascadelib.eduati.noise import NoiseModel
from cascadelib.errors import InputError


@dataclass(frozen=True)
class Responses:
    """Arrays by stimulus, inhibitor, readout and time. Index 0 is no stimulus, or no inhibitor.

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


def single_responses(experiment: Experiment, noise: NoiseModel) -> Responses:
    """Lay the single perturbations out on the full grid of stimuli and inhibitors."""
    if not experiment.baseline_sources:
        raise InputError(
            "No treated value has anything to be compared with. The data needs values after "
            "time 0, and either values at time 0 or an untreated control."
        )
    stimuli = [(), *((name,) for name in experiment.stimuli)]
    inhibitors = [(), *((name,) for name in experiment.inhibitors)]
    shape = len(stimuli), len(inhibitors), *experiment.mean.shape[1:]
    require_room(shape, "stimuli, inhibitors, readouts and times")
    rows = np.array([[experiment.row.get((i, j), -1) for j in inhibitors] for i in stimuli])
    measured = (rows >= 0)[..., None, None]
    factor = noise.factor(experiment.readouts)[:, None]

    def with_share(mean: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.where(measured, mean[rows], np.nan)
        return mean, ratio(factor, np.where(measured, count[rows], 0))

    later = ~experiment.is_start
    return Responses(
        *with_share(experiment.mean[..., later], experiment.count[..., later]),
        *with_share(experiment.start[..., None], experiment.start_count[..., None]),
    )
