"""Step 2: finding replicates that disagree with the rest (paper §2.1).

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

from cascadelib.errors import InputError

REMOVAL_COLUMNS = ["signal", "group", "replicate", "rule", "p_value"]


class Anova(NamedTuple):
    means: np.ndarray
    sizes: np.ndarray
    mse: float
    df: int
    p_value: float


def anova(lanes: np.ndarray) -> Anova:
    """One-way ANOVA across the rows of ``lanes``, replicates x doses. NaN is missing."""
    from statsmodels.stats.oneway import anova_generic

    sizes = np.isfinite(lanes).sum(axis=1)
    means = np.nansum(lanes, axis=1) / sizes
    squares = np.nansum((lanes - means[:, None]) ** 2, axis=1) + 1e-30
    df = int(sizes.sum() - len(sizes))
    if df == 0 or np.ptp(means) < 1e-10:
        return Anova(means, sizes, squares.sum() / max(df, 1), df, 1.0)
    test = anova_generic(means, squares / np.maximum(sizes - 1, 1), sizes, use_var="equal")
    return Anova(means, sizes, squares.sum() / df, df, float(test.pvalue))


def tukey_kramer(test: Anova, alpha: float) -> np.ndarray:
    """Whether each pair of replicates differs."""
    error = np.sqrt(test.mse / 2 * (1 / test.sizes[:, None] + 1 / test.sizes))
    gap = np.abs(test.means[:, None] - test.means)
    return gap > critical_range(alpha, len(test.means), test.df) * error


def outliers(lanes: np.ndarray, alpha: float = 0.05) -> Iterator[tuple[int, str, float]]:
    """Each flagged row of ``lanes`` in turn at level ``alpha``, with its rule and p-value."""
    kept = np.flatnonzero(np.isfinite(lanes).any(axis=1))
    while len(kept) > 2 and (test := anova(lanes[kept])).p_value < alpha:
        n_differences = tukey_kramer(test, alpha).sum(axis=1)
        if not n_differences.any():
            return
        suspects = np.flatnonzero(n_differences >= min(2, n_differences.max()))
        worst = min(suspects, key=lambda suspect: np.delete(test.means, suspect).std())
        yield int(kept[worst]), "R1" if len(suspects) == 1 else "R2", test.p_value
        kept = np.delete(kept, worst)


def control(within_band: pd.DataFrame, alpha: float | None = 0.05) -> pd.DataFrame:
    """A row per removal from ``within_band`` values, at the level ``alpha``. None removes none."""
    if alpha is None:
        return pd.DataFrame(columns=REMOVAL_COLUMNS)
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha!r}. Give a significance level, such as 0.05.")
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
    """``values`` with each of the ``removals`` missing, for that signal and group only."""
    rows = values.groupby(level=["group", "replicate"]).indices
    cleaned = values.to_numpy(copy=True)
    for signal, group, replicate in removals[["signal", "group", "replicate"]].to_numpy():
        cleaned[rows[group, replicate], values.columns.get_loc(signal)] = np.nan
    return pd.DataFrame(cleaned, values.index, values.columns)


def replicate_counts(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 1: replicates per signal and group, ``before`` and ``after`` removals."""

    def count(values: pd.DataFrame) -> pd.Series:
        present = values.notna().groupby(level=["group", "replicate"]).any()
        return present.groupby(level="group").sum().rename_axis(columns="signal").unstack()

    return pd.DataFrame({"before": count(before), "after": count(after)})


@cache
def critical_range(alpha: float, n_means: int, df: int) -> float:
    """The studentized range that is exceeded with probability ``alpha``."""
    from scipy.stats import studentized_range
    from statsmodels.stats.libqsturng import qsturng

    # statsmodels' own Tukey test integrates anew for each pair: minutes for one screen.
    tabulated = 0.001 <= alpha <= 0.5 and df > 1
    return float((qsturng if tabulated else studentized_range.ppf)(1 - alpha, n_means, df))
