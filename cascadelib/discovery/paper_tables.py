"""Step 2: how many standard deviations each stimulus and inhibitor moves each readout."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.discovery.paper_responses import Responses
from cascadelib.experiment.measurements import ratio
from cascadelib.experiment.noise import NoiseModel


class Contrast(NamedTuple):
    """A difference of responses over time. The baselines' error is the same at every time."""

    difference: np.ndarray
    level_variance: np.ndarray
    baseline_variance: np.ndarray

    def z(self) -> np.ndarray:
        return ratio(self.difference, np.sqrt(self.level_variance + self.baseline_variance))


def contrast(treated: Responses, reference: Responses, noise: NoiseModel) -> Contrast:
    return Contrast(
        treated.change - reference.change,
        treated.level_share * noise.variance(treated.level)
        + reference.level_share * noise.variance(reference.level),
        treated.baseline_share * noise.variance(treated.baseline)
        + reference.baseline_share * noise.variance(reference.baseline),
    )


def resting(control: Responses) -> Responses:
    """The control, taken to stay at its baseline wherever it was not measured."""
    missing = np.isnan(control.level)
    baseline = np.nan_to_num(control.baseline)
    return replace(
        control,
        level=np.where(missing, baseline, control.level),
        level_share=np.where(missing, 0.0, control.level_share),
        baseline=baseline,
        baseline_share=np.where(missing, 0.0, control.baseline_share),
    )


@dataclass(frozen=True)
class Scores:
    """Signed scores: ``stimulus`` by stimulus and readout, ``inhibitor`` by all three.

    A positive score raises the readout. An effect that could not be tested is NaN.
    """

    stimuli: list[str]
    inhibitors: list[str]
    readouts: list[str]
    stimulus: np.ndarray
    inhibitor: np.ndarray

    def acting(self, k: float) -> tuple[np.ndarray, np.ndarray]:
        """The two Boolean tables. An inhibitor counts only where its stimulus acts."""
        stimulus = np.abs(self.stimulus) > k
        return stimulus, (np.abs(self.inhibitor) > k) & stimulus[:, None]

    def table(self, k: float) -> pd.DataFrame:
        """A row for each cell of the Boolean tables, with the scores behind it."""
        names = [self.stimuli, self.inhibitors, self.readouts]
        index = pd.MultiIndex.from_product(names, names=["stimulus", "inhibitor", "readout"])
        stimulus_acts, inhibitor_acts = self.acting(k)
        columns = {
            "stimulus_score": self.stimulus[:, None],
            "inhibitor_score": self.inhibitor,
            "stimulus_acts": stimulus_acts[:, None],
            "inhibitor_acts": inhibitor_acts,
        }
        shape = self.inhibitor.shape
        flat = {name: np.broadcast_to(cells, shape).ravel() for name, cells in columns.items()}
        return pd.DataFrame(flat, index=index).reset_index()


def paper_scores(responses: Responses, noise: NoiseModel) -> tuple[np.ndarray, np.ndarray]:
    """Equations 3 and 4: a stimulus's largest rise and an inhibitor's largest fall over time."""
    rise = contrast(responses[1:, 0], resting(responses[:1, 0]), noise).z()
    fall = contrast(responses[1:, 1:], responses[1:, :1], noise).z()
    return np.maximum(np.fmax.reduce(rise, axis=-1), 0), np.minimum(
        np.fmin.reduce(fall, axis=-1), 0
    )
