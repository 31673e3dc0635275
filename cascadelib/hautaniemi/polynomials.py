"""Step 4: polynomials in the dose, and their order (paper §2.2, eq. 1 to 6).

The order minimises Rissanen's (2000) normalised maximum likelihood criterion, eq. 6. For n points
and k < n coefficients, with τ = RSS / n and R = |fitted values|² / n, that is

    (n - k) ln τ + k ln(nR) + (n - k - 1) ln(n / (n - k)) - (k + 1) ln k
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyfit, polyval

from cascadelib.errors import InputError
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.estimates import Estimates, pooled_sd

MAX_ORDER = 2
SPACES = ("linear", "log", "loglog")


class Polynomial(NamedTuple):
    coefficients: np.ndarray  # constant first
    space: str
    axis: DoseAxis

    @property
    def order(self) -> int:
        return len(self.coefficients) - 1

    def __call__(self, doses: np.ndarray) -> np.ndarray:
        values = polyval(self.axis.position(doses), self.coefficients)
        return np.exp2(values) if self.space == "loglog" else values


Polynomials = dict[tuple[str, str], Polynomial]  # by variable and group


def nml(values: np.ndarray, fitted: np.ndarray, k: int) -> float:
    """Eq. 6. An exact fit scores -inf. A fit that is zero throughout explains nothing.

    Such a fit would score -inf too, so its nR is taken to be τ, the size of a fit to noise.
    """
    n, tau = len(values), np.mean((values - fitted) ** 2)
    if tau <= 1e-22 * np.mean(values**2):
        return -np.inf
    size = np.sum(fitted**2) if np.sum(fitted**2) > 1e-20 * tau else tau
    penalty = (n - k - 1) * np.log(n / (n - k)) - (k + 1) * np.log(k)
    return float((n - k) * np.log(tau) + k * np.log(size) + penalty)


def order_scores(x: np.ndarray, y: np.ndarray) -> list[float]:
    """Eq. 6 for ``y`` against ``x``, at each order from 0 that leaves a degree of freedom."""
    orders = range(min(MAX_ORDER + 1, len(x) - 1))
    return [nml(y, polyval(x, polyfit(x, y, order)), order + 1) for order in orders]


def fit_polynomial(doses: np.ndarray, values: np.ndarray, space: str = "linear") -> Polynomial:
    """Least squares at the best order, the lowest in a tie. Logarithms are to base 2."""
    doses, values = np.asarray(doses, dtype=float), np.asarray(values, dtype=float)
    if space == "loglog" and (values <= 0).any():
        raise InputError("A log-log polynomial needs positive values. Use the space 'log'.")
    axis = DoseAxis.of(doses, "linear" if space == "linear" else "log")
    x, y = axis.position(doses), np.log2(values) if space == "loglog" else values
    return Polynomial(polyfit(x, y, int(np.argmin(order_scores(x, y) or [0]))), space, axis)


def fit_all(medians: pd.DataFrame, spaces: dict[str, str]) -> Polynomials:
    """A polynomial for each (variable, group) that was measured; ``spaces`` is per variable."""
    models = {}
    medians = medians.mask(medians.abs() < 1e-12 * medians.abs().max(), 0)  # rounding has no shape
    for group, block in medians.groupby(level="group"):
        doses = block.index.get_level_values("dose").to_numpy()
        for name, values in zip(block.columns, block.to_numpy().T, strict=True):
            if (known := np.isfinite(values)).any():
                models[name, group] = fit_polynomial(doses[known], values[known], spaces[name])
    return models


def model_table(models: Polynomials, estimates: Estimates) -> pd.DataFrame:
    """The paper's Table 2: the ``models``' coefficients, and the ``estimates``' pooled SD."""
    sd = pooled_sd(estimates)
    rows = [
        (name, group, m.space, m.order, *np.pad(m.coefficients + 0.0, (0, MAX_ORDER - m.order)))
        + (sd.at[group, name],)
        for (name, group), m in sorted(models.items())
    ]
    columns = ["variable", "group", "space", "order", "constant", "x", "x²", "pooled_sd"]
    return pd.DataFrame(rows, columns=columns)


def n_coefficients(models: Polynomials) -> Counter[str]:
    """Over all groups of ``models``: how many levels each signal is cut into (§3.2)."""
    return Counter(name for (name, _), model in models.items() for _ in model.coefficients)
