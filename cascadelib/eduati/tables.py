"""Step 2: how many standard deviations each stimulus and inhibitor moves each readout."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.eduati.responses import Responses
from cascadelib.experiment.measurements import ratio


class Scores(NamedTuple):
    """``rise`` by stimulus and readout, ``fall`` by all three names. NaN could not be tested."""

    stimuli: list[str]
    inhibitors: list[str]
    readouts: list[str]
    rise: np.ndarray
    fall: np.ndarray


def stimulus_scores(measured: Responses) -> np.ndarray:
    """Equation 3: the largest, over time, of (b(i,0,t) − b(0,0,t)) / SD."""
    change, variance = (part[1:, 0] for part in measured)
    control, control_variance = (np.nan_to_num(part[0, 0]) for part in measured)
    return _largest(change - control, variance + control_variance)


def inhibitor_scores(measured: Responses) -> np.ndarray:
    """Equation 4: the largest, over time, of (b(i,0,t) − b(i,j,t)) / SD."""
    change, variance = measured
    return _largest(change[1:, :1] - change[1:, 1:], variance[1:, :1] + variance[1:, 1:])


def acting(scores: Scores, k: float) -> tuple[np.ndarray, np.ndarray]:
    """The two Boolean tables (Figure 2). An inhibitor counts only where its stimulus acts."""
    stimulus_acts = scores.rise > k
    return stimulus_acts, (scores.fall > k) & stimulus_acts[:, None]


def boolean_tables(scores: Scores, k: float) -> pd.DataFrame:
    """A row for each cell of the tables. An inhibitor's score has a minus sign, as it lowers."""
    index = pd.MultiIndex.from_product(scores[:3], names=["stimulus", "inhibitor", "readout"])
    stimulus_acts, inhibitor_acts = acting(scores, k)
    columns = {
        "stimulus_score": scores.rise[:, None],
        "inhibitor_score": 0 - scores.fall,
        "stimulus_acts": stimulus_acts[:, None],
        "inhibitor_acts": inhibitor_acts,
    }
    flat = {name: np.broadcast_to(x, scores.fall.shape).ravel() for name, x in columns.items()}
    return pd.DataFrame(flat, index=index).reset_index()


def _largest(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return np.maximum(np.fmax.reduce(ratio(difference, np.sqrt(variance)), axis=-1), 0)
