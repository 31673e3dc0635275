"""What kind of numbers were measured, and the scale on which to compare them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cascadelib.errors import InputError

DOUBLING = {"intensity": 1.0, "fold": 1.0, "log2": 1.0, "log10": np.log10(2), "ln": np.log(2)}
LOGGED = ("log2", "log10", "ln")
SCALES = (*DOUBLING, "difference")
KNEE = 0.05  # below this share of a readout's median, a ratio says little
SIGNED = 0.08  # subtracting a background leaves negative levels smaller than this share of the top


def scale_name(values: ArrayLike, declared: str | None = None) -> str:
    """The ``declared`` scale, or else "difference" if ``values`` go far or often below zero.

    Otherwise it is "intensity". The lowest two values and the lowest 2% are passed over, so that
    no single cell decides. "difference" takes values as they are, and so suits logarithms too.
    """
    if declared:
        if declared not in SCALES:
            raise InputError(f"The scale is {declared!r}. Choose from: {', '.join(SCALES)}.")
        return declared
    numbers = np.ravel(np.asarray(values, dtype=float))
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return "intensity"
    skip = min(max(2, len(numbers) // 50), (len(numbers) - 1) // 3)
    low, high = np.partition(numbers, [skip, -1 - skip])[[skip, -1 - skip]]
    widespread = np.mean(numbers < 0) > 0.05 and -low > np.median(np.abs(numbers)) / 4
    return "difference" if widespread or -low > SIGNED * max(high, 0) else "intensity"


@dataclass(frozen=True)
class Scale:
    """arcsinh((level − origin) / knee) / ln 2: linear below the knee, and log2 well above it.

    Without a ``knee``, levels stay as they are. Arrays have the readout as their last axis.
    """

    name: str
    knee: np.ndarray | None = None
    origin: np.ndarray | float = 0.0

    @classmethod
    def of(cls, levels: np.ndarray, declared: str | None = None) -> "Scale":
        """The plain scale of ``levels``: log2 for intensities and folds, or else their own."""
        name = scale_name(levels, declared)
        if name not in ("intensity", "fold"):
            return cls(name)
        # Negative intensities show how far from zero a level of nothing may stray.
        stray = -quantile(levels, 0.05)
        return cls(name, np.fmax(KNEE * typical_size(levels), 2 * stray))

    @property
    def logged(self) -> bool:
        """Whether the levels were logarithms already."""
        return self.name in LOGGED

    @property
    def unit(self) -> str:
        """What a difference on the plain scale is."""
        if self.name == "difference":
            return "difference"
        return f"{self.name if self.logged else 'log2'} fold change"

    def forward(self, levels: np.ndarray) -> np.ndarray:
        if self.knee is None:
            return np.asarray(levels)
        return np.arcsinh((levels - self.origin) / self.knee) / np.log(2)

    def back(self, values: np.ndarray) -> np.ndarray:
        if self.knee is None:
            return np.asarray(values)
        return np.sinh(np.clip(values * np.log(2), -700, 700)) * self.knee + self.origin

    def take(self, readouts: np.ndarray | slice) -> "Scale":
        """The scale of some readouts, by position, as for a column of a long table."""
        if self.knee is None:
            return self
        origin = np.broadcast_to(self.origin, self.knee.shape)
        return Scale(self.name, self.knee[readouts], origin[readouts])


def quantile(values: np.ndarray, share: float, between: bool = True) -> np.ndarray:
    """Each column's quantile, passing over NaN. NumPy's own takes columns one by one.

    It may lie ``between`` two values, or else is the lower of them.
    """
    if not values.size:
        return np.full(values.shape[-1], np.nan)
    ordered = np.sort(values.reshape(-1, values.shape[-1]), axis=0)
    place = share * np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    columns = np.arange(ordered.shape[1])
    below, above = (ordered[end(place).astype(int), columns] for end in (np.floor, np.ceil))
    return below + (above - below) * (place % 1) * between


def typical_size(levels: np.ndarray) -> np.ndarray:
    """Each readout's median distance from zero, zeros aside, and 1 if there is no other."""
    sizes = quantile(np.where(levels == 0, np.nan, np.abs(levels)), 0.5)
    return np.where(np.isnan(sizes), 1.0, sizes)
