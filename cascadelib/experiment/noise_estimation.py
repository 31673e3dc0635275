"""An experiment's noise, from the best evidence that it has."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy.special import gammaincinv

from cascadelib.errors import InputError
from cascadelib.experiment.measurements import ratio
from cascadelib.experiment.scale import Scale, quantile
from cascadelib.experiment.scatter import (
    Differences,
    Scatter,
    clipped_variance,
    shrunk,
    steady_scale,
)

MIN_REPLICATE_DOF = 3
FEW_DOF, LEAST_CV = 15, 0.05
IDEALISED = "set to a tenth of the range, as the values look Boolean or rescaled to 0–1"


@runtime_checkable
class KnownNoise(Protocol):
    """A variance of sd² + (cv × level)²."""

    @property
    def sd(self) -> float: ...
    @property
    def cv(self) -> float: ...


def require_noise(noise: object) -> None:
    if not isinstance(noise, KnownNoise | None):
        raise InputError(f"noise is {noise!r}. Give NoiseModel(sd, cv), or None to estimate it.")


class Evidence(NamedTuple):
    """The differences that show an experiment's noise, and its levels at time 0 and later."""

    replicates: Differences
    neighbours: list[Differences]
    start: np.ndarray
    later: np.ndarray


def readout_noise(
    plain: Scale, evidence: Evidence, given: KnownNoise | None
) -> tuple[Scatter, str]:
    """Each readout's noise, and in words where it came from. NaN if nothing shows it."""
    replicates, neighbours, *levels = evidence
    start, later = (part[~np.isnan(part)] for part in levels)
    ones = np.ones(replicates.levels.shape[1])
    repeated = np.count_nonzero(~np.isnan(replicates.on(plain))) * replicates.worth
    enough = bool(repeated >= max(MIN_REPLICATE_DOF, len(ones)))
    if given:
        sd, cv = max(given.sd, 1e-9 * given.cv * np.abs(later).max(initial=1)), given.cv
        steady = Scale(plain.name, ones * sd / cv if cv else None)
        return Scatter(steady, ones * (cv / np.log(2) if cv else sd) ** 2, ones * np.inf), "given"
    if not enough and _is_idealised(start, later):
        return Scatter(
            Scale(plain.name), ones * (np.ptp(later) / 10) ** 2, ones * np.inf
        ), IDEALISED

    steady = steady_scale(plain, replicates if enough else neighbours[0], enough)
    if not enough:
        source = "estimated without replicates, from the differences that look like noise"
        variance, dof = shrunk(*_estimate(steady, [replicates, *neighbours]))
        if plain.knee is not None and dof.max() < FEW_DOF:  # a few values may agree by luck
            level = quantile(evidence.later, 0.5)
            least = steady.forward(level * (1 + LEAST_CV)) - steady.forward(level)
            variance = np.maximum(variance, least**2)
        return Scatter(steady, variance, dof), source
    own, quietest = (_estimate(steady, kinds) for kinds in ([replicates], neighbours))
    # Neighbours add evidence to a few replicates, but effects must not be taken for noise.
    limit = shrunk(*own)[0]
    others = np.clip(quietest[0], limit / 2, limit * 2), quietest[1]
    dof = own[1] + others[1]
    variance = ratio(
        np.nan_to_num(np.prod(own, axis=0)) + np.nan_to_num(np.prod(others, axis=0)), dof
    )
    return Scatter(steady, *shrunk(variance, dof)), "estimated from replicates"


def _estimate(steady: Scale, kinds: list[Differences]) -> tuple[np.ndarray, np.ndarray]:
    """Each readout's variance and degrees of freedom, from the kind that is surely the quietest."""
    variance, count = np.swapaxes([clipped_variance(kind.on(steady)) for kind in kinds], 0, 1)
    dof = count * np.array([[kind.worth] for kind in kinds])
    half = np.maximum(dof, 0.1) / 2
    bound = np.log(variance * half / gammaincinv(half, 0.025))
    # Kinds that are nearly as quiet count too, or one well could swap the estimate for another.
    weight = np.nan_to_num(np.exp(4 * (np.fmin.reduce(bound) - bound)))
    mean = [ratio(np.nansum(weight * part, axis=0), weight.sum(axis=0)) for part in (variance, dof)]
    return mean[0], np.nan_to_num(mean[1])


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
