"""Step 1: each treatment's response and its variance."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Experiment, require_room
from cascadelib.experiment.noise import NoiseModel


class Responses(NamedTuple):
    """By stimulus, inhibitor, readout and time. Treatment 0 is none; what is unmeasured is NaN."""

    change: np.ndarray
    variance: np.ndarray


def responses(experiment: Experiment, noise: NoiseModel) -> Responses:
    """Methods: b(i,j,t) = x(i,j,t) − x(i,j,0), whose variance is the sum of the two levels'.

    Only conditions of at most one stimulus and one inhibitor are used. A mean of replicates counts
    as one measurement. Where the untreated control was not measured, it stays at its baseline.
    """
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
    level = experiment.mean[..., ~experiment.is_start][rows]
    level[rows < 0] = np.nan
    baseline = experiment.start[rows][..., None]
    factor = noise.factor(experiment.readouts)[:, None]
    return Responses(level - baseline, factor * (noise.variance(level) + noise.variance(baseline)))


def time_course(
    experiment: Experiment, measured: Responses, stimulus: str, inhibitor: str, readout: str
) -> pd.DataFrame:
    """One condition's ``response`` and its ``sd`` at each ``time``, from zero at the baseline."""
    cell = (
        ["", *experiment.stimuli].index(stimulus),
        ["", *experiment.inhibitors].index(inhibitor),
        experiment.readouts.index(readout),
    )
    start = np.zeros(experiment.is_start.sum())
    columns = {
        "stimuli": stimulus,
        "inhibitors": inhibitor,
        "time": experiment.times,
        "response": np.concatenate([start, measured.change[cell]]),
        "sd": np.concatenate([start, np.sqrt(measured.variance[cell])]),
    }
    return pd.DataFrame(columns).dropna()
