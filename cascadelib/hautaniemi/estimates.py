"""Step 3: one value per condition, and its error (paper §2.2)."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.hautaniemi import CONDITION

N_BOOTSTRAP = 5000


class Estimates(NamedTuple):
    """Three tables of conditions x variables."""

    median: pd.DataFrame
    sd: pd.DataFrame
    n: pd.DataFrame

    def tidy(self) -> pd.DataFrame:
        """A row per variable and measured condition."""
        parts = {
            name: t.rename_axis(columns="variable").stack() for name, t in self._asdict().items()
        }
        return pd.DataFrame(parts).dropna(subset="median").reset_index()


def point_estimates(values: pd.DataFrame) -> Estimates:
    """The medians of ``values`` over replicates, each with its bootstrap SD and its count."""
    replicates = values.groupby(level=CONDITION)
    return Estimates(replicates.median(), replicates.agg(bootstrap_sd), replicates.count())


def with_response(
    estimates: Estimates, response: pd.Series, summary: pd.DataFrame | None = None
) -> Estimates:
    """``estimates`` with the ``response`` last. A published mean brings its SD and count (§3.1)."""
    own = point_estimates(response.to_frame())
    if summary is not None:
        own.sd[response.name], own.n[response.name] = (
            summary.groupby(level=CONDITION).median().to_numpy().T
        )
    known = own.median[response.name].notna()
    return Estimates(*(a.join(b)[known] for a, b in zip(estimates, own, strict=True)))


def bootstrap_sd(replicates: np.ndarray | pd.Series) -> float:
    """The SD of the medians of 5,000 resamples. NaN for fewer than two replicates."""
    values = np.sort(np.asarray(replicates, dtype=float))
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return np.nan
    lower, upper = _middle_ranks(len(values))
    return float(np.std((values[lower] + values[upper]) / 2, ddof=1))


def pooled_sd(estimates: Estimates) -> pd.DataFrame:
    """Eq. 7, as groups x variables: s² = Σ (r_j - 1) s_j² / Σ (r_j - 1) over the doses j.

    Where a group has no replicates, the sums run over all groups.
    """
    sd, n = estimates.sd.to_numpy(), estimates.n.to_numpy()
    freedom = np.where(np.isfinite(sd) & (n > 1), n - 1, 0)
    both = pd.DataFrame(np.hstack([freedom * np.nan_to_num(sd) ** 2, freedom]), estimates.sd.index)
    sums = both.groupby(level="group").sum()
    squares, freedom = np.hsplit(sums.to_numpy(), 2)
    with np.errstate(invalid="ignore"):
        own, overall = squares / freedom, squares.sum(axis=0) / freedom.sum(axis=0)
    variance = np.where(np.isfinite(own), own, overall)
    return pd.DataFrame(np.sqrt(variance), sums.index, estimates.sd.columns)


@cache
def _middle_ranks(n: int) -> tuple[np.ndarray, np.ndarray]:
    """A resample's median depends only on its middle ranks, so one set serves all n-tuples."""
    ranks = np.sort(np.random.default_rng(n).integers(n, size=(N_BOOTSTRAP, n)), axis=1)
    return ranks[:, (n - 1) // 2].copy(), ranks[:, n // 2].copy()
