"""From activity to what the instrument reads: its zero, its ceiling and its noise."""

import numpy as np

from cascadelib.experiment.noise import NoiseModel

CROWD = 10  # how many of the highest levels tell where the ceiling is
QUIET = 0.2  # the most technical noise that a fit assumes, as a share of a positive readout's level


def find_ceiling(levels: np.ndarray, noise: NoiseModel) -> float:
    """As far above the highest level as the tenth highest lies below it.

    Levels crowd under the ceiling of an assay that saturates. A lone high one leaves room above.
    """
    highest = np.sort(levels[~np.isnan(levels)])[-CROWD:]
    return highest[-1] + max(np.ptp(highest), np.sqrt(noise.variance(highest[-1])))


class Assay:
    """level = zero + span × a / (1 + a), for activity a. Arrays hold readouts on the last axis.

    The zero is 0 for ordinary intensities. It drops to make room for levels near or under 0, and
    rises for levels that vary little about a large offset, as logarithms do.

    A readout that stays above zero at levels near the stated SD cannot be that noisy, and its small
    changes are real. So fits use `working_sd`, whose technical part is at most a fifth of the
    readout's lower quartile.
    """

    def __init__(
        self,
        levels: np.ndarray,
        noise: NoiseModel,
        factors: np.ndarray,
        bounds: tuple[float, float],
    ) -> None:
        self.bounds = bounds
        low, high = np.nanmin(levels, axis=0), np.nanmax(levels, axis=0)
        size = np.maximum(np.abs(low), np.abs(high))
        # Both kinds of noise must be above zero for `standardise`; these floors are negligible.
        self._cv = max(noise.cv, 1e-6) * np.sqrt(factors)
        self._sd = np.maximum(noise.sd * np.sqrt(factors), 1e-3 * self._cv * size)
        self._sd[self._sd == 0] = 1e-9 * (abs(bounds[1]) or 1)
        most = np.where(low > 0, QUIET * np.nanquantile(levels, 0.25, axis=0), np.inf)
        self._working_sd = np.minimum(self._sd, most)
        natural = np.minimum(0, np.minimum(low - self.working_sd(low), 3 * low))
        self.zero = np.maximum(natural, low - 2 * (high - low) - 10 * self.sd(low))
        self.span = np.maximum(bounds[1], high + self.sd(high) / 10) - self.zero

    def sd(self, level: np.ndarray) -> np.ndarray:
        return np.hypot(self._sd, self._cv * level)

    def working_sd(self, level: np.ndarray) -> np.ndarray:
        return np.hypot(self._working_sd, self._cv * level)

    def standardise(self, level: np.ndarray) -> np.ndarray:
        """∫ dx / working_sd(x): a scale on which the noise has SD 1 at every level."""
        return np.arcsinh(self._cv * level / self._working_sd) / self._cv

    def read(self, log_activity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level, and its derivative by log activity."""
        damping = np.logaddexp(0, log_activity)
        height = self.span * np.exp(log_activity - damping)
        return self.zero + height, height * np.exp(-damping)

    def quantile(self, level: np.ndarray, sd: np.ndarray, z: np.ndarray | float) -> np.ndarray:
        """The level ``z`` SDs away, taking its height over the zero as log-normal."""
        height = level - self.zero
        return np.clip(self.zero + height * np.exp(np.minimum(z * sd / height, 50)), *self.bounds)
