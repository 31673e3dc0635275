"""Step 1: how far a measurement may stray from the true level."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cascadelib.errors import InputError

_TINY = 1e-100  # stands in for an sd or cv of zero


@dataclass(frozen=True)
class NoiseModel:
    """Technical noise ``sd`` and biological noise ``cv``: var(x) = sd² + (cv x)².

    An estimated model also has degrees of freedom, and a factor on each readout's variance.
    """

    sd: float
    cv: float
    dof: float = field(default=math.inf, repr=False)
    factors: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)
    source: str = field(default="given", repr=False)

    def __post_init__(self) -> None:
        if not (0 <= self.sd < math.inf and 0 <= self.cv < math.inf and self.sd + self.cv > 0):
            raise InputError(
                f"The noise model has sd={self.sd} and cv={self.cv}. Neither may be negative, "
                "and one must be above zero; 8% is cv=0.08."
            )

    def variance(self, level: ArrayLike) -> np.ndarray:
        return self.sd**2 + (self.cv * np.asarray(level, dtype=float)) ** 2

    def stabilise(self, level: np.ndarray) -> np.ndarray:
        """The scale on which noise has SD 1 at every level: linear below sd / cv, log above."""
        sd, cv = max(self.sd, _TINY), max(self.cv, _TINY)
        return np.arcsinh(level * cv / sd) / cv

    def restore(self, stabilised: np.ndarray) -> np.ndarray:
        """The inverse of ``stabilise``."""
        sd, cv = max(self.sd, _TINY), max(self.cv, _TINY)
        return np.sinh(stabilised * cv) * sd / cv

    def factor(self, readouts: Sequence[str]) -> np.ndarray:
        """How many times noisier, in variance, each readout is than the shared formula says."""
        return np.array([self.factors.get(name, 1.0) for name in readouts])

    def normalised_error(self, predicted: ArrayLike, measured: ArrayLike) -> np.ndarray:
        """NE: the error of a prediction in standard deviations of the measurement."""
        return np.abs(np.subtract(predicted, measured)) / np.sqrt(self.variance(measured))

    @staticmethod
    def estimate(data: pd.DataFrame) -> "NoiseModel":
        """Estimate from one cell line's replicates or, without them, from its quiet contrasts."""
        from cascadelib.experiment.measurements import Experiment
        from cascadelib.experiment.noise_estimation import estimate_noise

        return estimate_noise(Experiment(data))


DREAM4_NOISE = NoiseModel(sd=300, cv=0.08)
