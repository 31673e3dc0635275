"""Step 6: a simulated row is a point on the curves plus Gaussian noise (paper §3.2)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cascadelib.hautaniemi.lloyd import levels
from cascadelib.hautaniemi.tree import Sample

THINNING = 10  # the paper's pruning and validation sets take every tenth point of the grid
POOLED_VALUES = 3_000_000  # bounds the memory of row-by-row validation sets


@dataclass(frozen=True)
class Population:
    """What rows are drawn from. Variables are the signals and then the responses."""

    mean: np.ndarray  # variables x points
    sd: np.ndarray  # variables x points
    curve: np.ndarray  # which curve each point is on
    signal_cuts: list[np.ndarray] | None  # None leaves the signals continuous
    response_cuts: list[np.ndarray]
    class_shape: tuple[int, ...]  # classes per response

    @classmethod
    def around(
        cls, curves: pd.DataFrame, sd: pd.DataFrame, levels: list[np.ndarray], classes: np.ndarray
    ) -> "Population":
        """From noiseless ``curves``, each group's ``sd``, and the cuts of signals and response."""
        curve = curves.index.codes[0].astype(int)
        noise = sd.reindex(curves.index.levels[0]).fillna(0).to_numpy().T.take(curve, axis=1)
        mean = np.array(curves.to_numpy().T, order="C")
        return cls(mean, noise, curve, levels, [classes], (len(classes) + 1,))

    @property
    def n_signals(self) -> int:
        return len(self.mean) - len(self.response_cuts)

    def thinned(self, step: int = THINNING) -> "Population":
        """Every ``step``-th point of each curve."""
        place = np.arange(len(self.curve)) - np.searchsorted(self.curve, self.curve)
        kept = place % step == 0
        mean, sd = self.mean.compress(kept, axis=1), self.sd.compress(kept, axis=1)
        return replace(self, mean=mean, sd=sd, curve=self.curve[kept])

    def continuous(self) -> "Population":
        """With the signals not cut into levels."""
        return replace(self, signal_cuts=None)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """One noisy value of each variable at each point."""
        return self.mean + self.sd * rng.standard_normal(self.mean.shape)

    def sample(self, values: np.ndarray) -> Sample:
        """Drawn ``values`` as the tree sees them: levels of the signals, and a class."""
        signals = values[: self.n_signals]
        if self.signal_cuts is not None:
            signals = np.array(list(map(levels, signals, self.signal_cuts)))
        classes = joint_class(values[self.n_signals :], self.response_cuts, self.class_shape)
        return Sample.of(signals.T, classes, int(np.prod(self.class_shape)))


def joint_class(
    responses: np.ndarray, cuts: list[np.ndarray], shape: tuple[int, ...]
) -> np.ndarray:
    """One class number for each combination of the responses' own classes."""
    return np.ravel_multi_index(tuple(map(levels, responses, cuts)), shape)


class RowSampler:
    """Draws every row. Its cost does not depend on how many cells the levels could form."""

    order = None  # the rows differ from set to set, so each set is sorted anew

    def __init__(self, population: Population) -> None:
        self.population = population
        self.n_validation = int(np.clip(POOLED_VALUES // population.mean.size, 1, 100))

    def sets(self, n_sets: int, rng: np.random.Generator) -> Iterator[Sample]:
        for _ in range(n_sets):
            yield self.population.sample(self.population.draw(rng))

    def pooled(self, n_sets: int, rng: np.random.Generator) -> Sample:
        """``n_sets`` sets as one."""
        return self.population.sample(np.hstack([self.population.draw(rng) for _ in range(n_sets)]))
