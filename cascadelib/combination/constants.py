"""What the model expects before it sees data.

``python -m benchmarks.prediction_constants`` chooses these, with whole studies left out.
"""

from dataclasses import dataclass


@dataclass
class Shares:
    """Of a series' variance over its conditions, unless a comment names something else."""

    treatment: float = 0.27
    dilution: float = 0.043
    term: float = 0.075  # each other term of the simple conditions
    noise: float = 0.054
    pattern: float = 0.09  # each term of the mixtures
    weight: float = 0.092  # the variance of a trend's weight
    shared: float = 0.12  # of the strays: what a series' mixtures have in common
    unreplicated: float = 0.12  # of a scatter that no replicates bear out
    quiet: float = 0.13  # of a readout's lower quartile: the most that noise can be at zero
    faint: float = 0.32  # of the noise: an effect this small counts half in a mixture
    peers: float = 0.21  # of the largest pattern across series: one this small counts half
    minor: float = 0.22  # likewise in a mixture, of the largest that noise could make
    room: float = 0.089  # of the range measured: how far beyond it the trough and ceiling lie


@dataclass
class Counts:
    """How much evidence it takes to half trust something."""

    prior: float = 4.6  # degrees of freedom: the variances that series share, against `Shares`
    series: float = 4.0  # likewise: a series' own variances, against the shared ones
    mixtures: float = 5.3  # patterns among the mixtures
    treatments: float = 5.2  # the range measured, as all that the cells can do
    levels: float = 4.7  # the highest level, as near the ceiling


@dataclass
class Weights:
    """How far a prediction moves toward each rule, and toward what other series and lines show."""

    bliss: float = 0.45
    summed_rises: float = 0.39
    inhibitors_fall: float = 0.41
    stimuli_rise: float = 0.68
    cut_further: float = 0.2
    major_axes: float = 0.68
    within_range: float = 0.49
    pooled_spread: float = 0.6
    related: float = 0.48


@dataclass
class Strays:
    """A mixture's variance about the blend, as multiples of what its parts show."""

    own: float = 0.51
    usual: float = 0.11
    inhibitors: float = 0.073
    common: float = 33.0


SHARES, COUNTS, WEIGHTS, STRAYS = Shares(), Counts(), Weights(), Strays()
