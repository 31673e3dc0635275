"""The noise model of an assay whose constants nobody has published.

The variance is written s² (knee² + x²), so that sd = s × knee and cv = s. For each knee on a grid
the best s has a closed form. Nothing here has a unit, so rescaling the data rescales ``sd`` alone.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cascadelib.conditions import without
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import UNTREATED, Experiment, ratio
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.scale import Scale
from cascadelib.experiment.scatter import (
    Differences,
    Scatter,
    clipped_variance,
    shrunk,
    steady_scale,
)

MIN_REPLICATE_DOF = 4
MIN_FAMILY = 100  # fewer pairs of one kind could look quiet by chance
SIGNED = 0.08  # subtracting a background leaves negative levels smaller than this share of the top
MAX_SAMPLE = 50_000  # more spreads than this no longer move the two constants
CLIP = 9.0  # a squared difference beyond three SDs is an effect, not noise
CHI2_QUARTILE, CLIPPED_CHI2_MEDIAN = 0.10153, 0.45207  # of one degree of freedom
Statistic = Callable[[np.ndarray, np.ndarray], float]  # of variances and their degrees of freedom


class Spreads(NamedTuple):
    """Groups of values that should agree: their mean, variance, degrees of freedom and readout."""

    level: np.ndarray
    variance: np.ndarray
    dof: np.ndarray
    readout: np.ndarray

    def take(self, index: np.ndarray | slice) -> "Spreads":
        return Spreads(*(column[index] for column in self))


def estimate_noise(experiment: Experiment) -> NoiseModel:
    spreads = _informative(_replicates(experiment))
    if spreads.dof.sum() >= MIN_REPLICATE_DOF:
        return _from_replicates(spreads, experiment.readouts)
    measured = experiment.count > 0
    start, later = (
        experiment.mean[measured & at] for at in (experiment.is_start, ~experiment.is_start)
    )
    if _is_idealised(start, later):
        source = "set to a tenth of the range, as the values look Boolean or rescaled to 0–1"
        return NoiseModel(float(np.ptp(later)) / 10, 0, source=source)
    families = [_informative(family) for family in _neighbours(experiment)]
    spreads = Spreads(*map(np.concatenate, zip(spreads, *families, strict=True)))
    if not len(spreads.dof):
        raise InputError(
            "The noise cannot be estimated: there are no replicates, and no two comparable values "
            "differ. Add replicates or controls, or give the noise's SD and CV."
        )
    # Effects only widen differences, so the quietest kind of pair is nearest to the noise.
    candidates = [spreads, *(family for family in families if len(family.dof) >= MIN_FAMILY)]
    models = [_from_neighbours(candidate) for candidate in candidates]
    return min(models, key=lambda noise: np.log(noise.variance(spreads.level)).mean())


def _is_idealised(start: np.ndarray, later: np.ndarray) -> bool:
    """Whether the noise was squeezed out, so that small differences no longer measure it.

    Either a few exact values make up most of the data, or it starts at 0 and piles up at both ends.
    """
    counts = np.unique(later, return_counts=True)[1]
    if len(counts) < 2:
        return False
    is_discrete = 2 * counts[counts > max(1, len(later) / 10)].sum() > len(later)
    piles_up = np.mean(later == 0) > 0.1 and np.mean(later > 0.8 * later.max()) > 0.08
    return bool(is_discrete or len(start) and not start.any() and piles_up)


def _from_neighbours(spreads: Spreads) -> NoiseModel:
    """Fit, set aside the plain effects, which would tilt the fit, and fit again."""
    rough = NoiseModel(*_fit(spreads, _median_misfit, _robust_scale))
    quiet = spreads.take(spreads.variance < CLIP * rough.variance(spreads.level))
    count = len(quiet.dof)
    source = f"estimated without replicates, from the differences that look like noise ({count:,})"
    # Differences share values, and a median wastes some, so each is worth less than one degree.
    dof = max(min(count, 3), count / 4)
    return NoiseModel(*_fit(quiet, _median_misfit, _robust_scale), dof=dof, source=source)


def _replicates(experiment: Experiment) -> Spreads:
    where = np.nonzero(experiment.count > 1)
    dof = experiment.count[where] - 1
    return Spreads(experiment.mean[where], experiment.squares[where] / dof, dof, where[1])


def _neighbours(experiment: Experiment) -> Iterator[Spreads]:
    """Pairs of values a stimulus apart, an inhibitor apart, or untreated and one time apart."""
    row, mean = experiment.row, experiment.mean
    by_stimulus = [(row[s, i], (without(s, name), i)) for s, i in row for name in s]
    by_inhibitor = [(row[s, i], (s, without(i, name))) for s, i in row for name in i]
    for pairs in (by_stimulus, by_inhibitor):
        rows = np.array([(first, row[other]) for first, other in pairs if other in row], dtype=int)
        yield _differences(*mean[rows.reshape(-1, 2).T])
    control = mean[[row[UNTREATED]] if UNTREATED in row else []]
    yield _differences(control[..., 1:], control[..., :-1])


def _differences(first: np.ndarray, second: np.ndarray) -> Spreads:
    where = np.nonzero(~np.isnan(first + second))
    first, second = first[where], second[where]
    return Spreads((first + second) / 2, (first - second) ** 2 / 2, np.ones(len(first)), where[1])


def _informative(spreads: Spreads) -> Spreads:
    """Values that agree exactly were copied or cut off, and say nothing about the noise."""
    return spreads.take(spreads.variance > (1e-9 * spreads.level) ** 2)


def _fit(spreads: Spreads, misfit: Statistic, scale: Statistic) -> tuple[float, float]:
    """The sd and cv at the knee with the least ``misfit``, a deviance."""
    level, variance, dof, _ = spreads.take(slice(None, None, len(spreads.dof) // MAX_SAMPLE + 1))
    size = np.abs(level) + np.sqrt(variance)
    if -level.min() > SIGNED * level.max():  # logarithms, whose noise does not grow with the level
        return float(np.sqrt(scale(variance, dof))), 0.0
    knees = np.geomspace(np.quantile(size, 0.02) / 3, size.max() * 30, 50)
    deviances = np.array([misfit(variance / (knee**2 + level**2), dof) for knee in knees])
    # Where the data cannot tell, let noise grow with the level: that errs toward fewer links.
    knee = float(knees[np.argmax(deviances <= deviances.min() + 1)])
    cv = float(np.sqrt(scale(variance / (knee**2 + level**2), dof)))
    return cv * knee, cv


def _pooled_scale(variances: np.ndarray, dof: np.ndarray) -> float:
    return float(np.average(variances, weights=dof))


def _normal_misfit(variances: np.ndarray, dof: np.ndarray) -> float:
    return float(dof @ np.log(_pooled_scale(variances, dof) / variances))


def _median_misfit(variances: np.ndarray, _dof: np.ndarray) -> float:
    """Median regression of log variance. Effects sway it little, yet no level can be ignored."""
    logs = np.log(variances)
    return float(np.abs(logs - np.median(logs)).sum())


def _robust_scale(variances: np.ndarray, _dof: np.ndarray) -> float:
    """Start from the lower quartile, then take the median of whatever looks like noise."""
    ordered = np.sort(variances)
    scale = ordered[len(ordered) // 4] / CHI2_QUARTILE
    for _ in range(20):
        quiet = np.searchsorted(ordered, CLIP * scale)
        scale = (ordered[(quiet - 1) // 2] + ordered[quiet // 2]) / 2 / CLIPPED_CHI2_MEDIAN
    return float(scale)


def _from_replicates(spreads: Spreads, readouts: list[str]) -> NoiseModel:
    """Fit all readouts together, then shrink each one's own variance toward that (Smyth 2004)."""
    from scipy.special import polygamma

    sd, cv = _fit(spreads, _normal_misfit, _pooled_scale)
    relative = spreads.dof * spreads.variance / NoiseModel(sd, cv).variance(spreads.level)
    squares = np.bincount(spreads.readout, relative, len(readouts))
    dof = np.bincount(spreads.readout, spreads.dof, len(readouts))
    seen = dof > 0
    scatter = np.log(ratio(squares, dof)[seen]).var(ddof=1) if seen.sum() > 1 else 0.0
    excess = scatter - polygamma(1, dof[seen] / 2).mean()
    others = dof.sum() - np.median(dof)
    prior_dof = max(min(2 / excess + 1, others) if excess > 0 else others, 1e-9)
    factors = dict(zip(readouts, ((prior_dof + squares) / (prior_dof + dof)).tolist(), strict=True))
    source = f"estimated from {len(spreads.dof)} groups of replicates"
    return NoiseModel(sd, cv, float(prior_dof + np.median(dof)), factors, source)


class Evidence(NamedTuple):
    """The differences that show an experiment's noise, and its levels at time 0."""

    replicates: Differences
    apart: Differences
    crossed: Differences
    start: np.ndarray


def readout_noise(
    plain: Scale, evidence: Evidence, given: NoiseModel | None
) -> tuple[Scatter, str]:
    """Each readout's noise, and in words where it came from. NaN if nothing shows it."""
    replicates, apart, crossed, start = evidence
    ones = np.ones(apart.levels.shape[1])
    later = apart.levels[~np.isnan(apart.levels)]
    repeated = np.count_nonzero(~np.isnan(replicates.on(plain))) * replicates.worth
    enough = repeated >= max(MIN_REPLICATE_DOF, len(ones))
    if not given and not enough and _is_idealised(start[~np.isnan(start)], later):
        source = "set to a tenth of the range, as the values look Boolean or rescaled to 0–1"
        given = NoiseModel(float(np.ptp(later)) / 10, 0, source=source)
    if given:
        sd, cv = max(given.sd, 1e-9 * given.cv * np.abs(later).max(initial=1)), given.cv
        steady = Scale(plain.name, ones * sd / cv if cv else None)
        variance = ones * (cv / np.log(2) if cv else sd) ** 2
        return Scatter(steady, variance, ones * given.dof), given.source

    steady = steady_scale(plain, replicates if enough else apart)
    own, quietest = (_estimate(steady, kinds) for kinds in ([replicates], [apart, crossed]))
    if not enough:
        source = "estimated without replicates, from the differences that look like noise"
        return Scatter(steady, *shrunk(*quietest)), source
    variance, dof = shrunk(*own)
    return Scatter(steady, variance, dof), "estimated from replicates"


def _estimate(steady: Scale, kinds: list[Differences]) -> tuple[np.ndarray, np.ndarray]:
    """Each readout's variance and degrees of freedom, from the kind that is surely the quietest."""
    variance, count = np.swapaxes([clipped_variance(kind.on(steady)) for kind in kinds], 0, 1)
    dof = count * np.array([[kind.worth] for kind in kinds])
    bound = variance * np.exp(np.minimum(2 * np.sqrt(2 / np.maximum(dof, 1e-9)), 50))
    best = np.argmin(np.nan_to_num(bound, nan=np.inf), axis=0), np.arange(dof.shape[1])
    return variance[best], dof[best]
