"""Finding replicates that disagree with the rest (paper §2.1).

For one signal in one group, each replicate is a sample of its values over the doses. If a one-way
ANOVA rejects equal means, the Tukey-Kramer test says which pairs differ:

    |mean_i - mean_j| / sqrt(MSE / 2 x (1 / n_i + 1 / n_j)) > q(1 - α; replicates, df)

R1 flags the replicate that differs from two or more others. If several do, or only pairs differ,
R2 flags the one whose removal leaves the smallest SD of the means. Then the test is repeated.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtrc, ndtr

REMOVAL_COLUMNS = ["signal", "group", "replicate", "rule", "p_value"]


class Anova(NamedTuple):
    means: np.ndarray
    sizes: np.ndarray
    mse: float
    df: int
    p_value: float


def anova(lanes: np.ndarray) -> Anova:
    """One-way ANOVA across the rows of replicates x doses. NaN is missing."""
    sizes = np.isfinite(lanes).sum(axis=1)
    means = np.nansum(lanes, axis=1) / sizes
    df = int(sizes.sum() - len(sizes))
    mse = np.nansum((lanes - means[:, None]) ** 2) / max(df, 1)
    between = sizes @ (means - sizes @ means / sizes.sum()) ** 2 / (len(sizes) - 1)
    if df == 0 or between < 1e-20:
        return Anova(means, sizes, mse, df, 1.0)
    return Anova(means, sizes, mse, df, fdtrc(len(sizes) - 1, df, between / max(mse, 1e-30)))


def tukey_kramer(test: Anova, alpha: float) -> np.ndarray:
    """Whether each pair of replicates differs."""
    error = np.sqrt(test.mse / 2 * (1 / test.sizes[:, None] + 1 / test.sizes))
    gap = np.abs(test.means[:, None] - test.means)
    return gap > critical_range(alpha, len(test.means), test.df) * error


def outliers(lanes: np.ndarray, alpha: float = 0.05) -> Iterator[tuple[int, str, float]]:
    """Each flagged row of replicates x doses in turn, with its rule and the ANOVA's p-value."""
    kept = np.flatnonzero(np.isfinite(lanes).any(axis=1))
    while len(kept) > 2 and (test := anova(lanes[kept])).p_value < alpha:
        n_differences = tukey_kramer(test, alpha).sum(axis=1)
        if not n_differences.any():
            return
        suspects = np.flatnonzero(n_differences >= min(2, n_differences.max()))
        worst = min(suspects, key=lambda suspect: np.delete(test.means, suspect).std())
        yield int(kept[worst]), "R1" if len(suspects) == 1 else "R2", test.p_value
        kept = np.delete(kept, worst)


def control(within_band: pd.DataFrame, alpha: float = 0.05) -> pd.DataFrame:
    """A row per removal, from values normalised by ``normalisation.within_band``."""
    removals = []
    lanes = within_band.groupby(level=["group", "replicate", "dose"]).mean()
    for group, block in lanes.groupby(level="group"):
        row, replicates = pd.factorize(block.index.get_level_values("replicate"))
        column, doses = pd.factorize(block.index.get_level_values("dose"))
        cube = np.full((block.shape[1], len(replicates), len(doses)), np.nan)
        cube[:, row, column] = block.to_numpy().T
        for signal, matrix in zip(block.columns, cube, strict=True):
            for flagged, rule, p_value in outliers(matrix, alpha):
                removals.append((signal, group, replicates[flagged], rule, p_value))
    return pd.DataFrame(removals, columns=REMOVAL_COLUMNS)


def without(values: pd.DataFrame, removals: pd.DataFrame) -> pd.DataFrame:
    """``values`` with each removed replicate missing, for that signal and group only."""
    rows = values.groupby(level=["group", "replicate"]).indices
    cleaned = values.to_numpy(copy=True)
    for signal, group, replicate in removals[["signal", "group", "replicate"]].to_numpy():
        cleaned[rows[group, replicate], values.columns.get_loc(signal)] = np.nan
    return pd.DataFrame(cleaned, values.index, values.columns)


def replicate_counts(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 1: how many replicates each signal has in each group."""

    def count(values: pd.DataFrame) -> pd.Series:
        present = values.notna().groupby(level=["group", "replicate"]).any()
        return present.groupby(level="group").sum().rename_axis(columns="signal").unstack()

    return pd.DataFrame({"before": count(before), "after": count(after)})


@cache
def critical_range(alpha: float, n_means: int, df: int) -> float:
    """The studentized range exceeded with probability ``alpha``.

    P(Q ≤ q) = E_s[k ∫ φ(z) (Φ(z) - Φ(z - q s))^(k-1) dz] with s² ~ χ²(df) / df, by quadrature.
    SciPy's own takes a tenth of a second a call, which is longer than a whole fit.
    """
    z, log_s = np.linspace(-7, 7, 57), np.linspace(*np.log(chdtri(df, [1 - 1e-9, 1e-9]) / df) / 2)
    density = np.exp(df * (log_s - np.expm1(2 * log_s) / 2))
    weights = np.outer(density / density.sum(), np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum())
    low, high = 1e-2, 1e4
    while high / low > 1 + 1e-7:
        q = (low * high) ** 0.5
        inside = (ndtr(z) - ndtr(z - q * np.exp(log_s)[:, None])) ** (n_means - 1)
        low, high = (q, high) if n_means * (weights * inside).sum() < 1 - alpha else (low, q)
    return high
