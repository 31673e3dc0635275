"""The dose axis: linear, or logarithmic with room for a dose of zero."""

from typing import NamedTuple

import numpy as np

from cascadelib.errors import InputError

WIDE_RANGE = 20  # highest over lowest positive dose, from which the axis is logarithmic


class DoseAxis(NamedTuple):
    logarithmic: bool
    offset: float = 0.0

    @classmethod
    def of(cls, doses: np.ndarray, scale: str = "auto") -> "DoseAxis":
        """On a log axis, zero sits two doublings below the lowest dose."""
        positive = doses[doses > 0]
        if scale == "auto":
            wide = len(positive) and positive.max() >= WIDE_RANGE * positive.min()
            scale = "log" if wide and doses.min() >= 0 and not _evenly_spaced(doses) else "linear"
        if scale == "linear" or not doses.any():
            return cls(False)
        if doses.min() < 0:
            raise InputError("Negative doses have no logarithm. Use the 'linear' scale.")
        return cls(True, positive.min() / 3 if doses.min() == 0 else 0.0)

    def position(self, doses: np.ndarray) -> np.ndarray:
        return np.log2(doses + self.offset) if self.logarithmic else doses

    def grid(self, low: float, high: float, n_points: int) -> np.ndarray:
        """Doses evenly spaced along the axis, ends included."""
        if not self.logarithmic:
            return np.linspace(low, high, n_points)
        doses = np.geomspace(low + self.offset, high + self.offset, n_points) - self.offset
        return doses.clip(low, high)


def _evenly_spaced(doses: np.ndarray) -> bool:
    """Many doses in like steps span a wide range too, but were not meant as a dilution series."""
    distinct = np.unique(doses)
    return np.median(distinct) - distinct[0] > 0.3 * np.ptp(distinct)
