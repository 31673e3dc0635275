"""Signed scores that are standard normal when a treatment does nothing."""

from dataclasses import dataclass

import numpy as np

from cascadelib.discovery.paper_responses import Responses
from cascadelib.discovery.paper_tables import Contrast, contrast
from cascadelib.experiment.measurements import ratio
from cascadelib.experiment.noise import NoiseModel


@dataclass(frozen=True)
class EffectTest:
    """Scores a time course by its peak or, given trapezoid ``weights``, by its area.

    Unless ``signed``, a stimulus may only raise a readout and an inhibitor only lower it. The
    responses' first axis is the background of other inhibitors, starting with none. An effect is
    scored alone, and pooled over all backgrounds as Σz / √n; the stronger score stands.
    """

    noise: NoiseModel
    weights: np.ndarray | None
    signed: bool

    def stimulus(self, stimulated: Responses, control: Responses) -> np.ndarray:
        return self._score(stimulated, control, usual_sign=1)

    def inhibitor(self, inhibited: Responses, reference: Responses) -> np.ndarray:
        return self._score(inhibited, reference, usual_sign=-1)

    def chances(self, responses: Responses) -> np.ndarray:
        """How many normal tails could carry each score past a threshold."""
        measured = ~np.isnan(responses.level)
        if self.weights is not None:
            measured = measured.any(axis=-1, keepdims=True)
        looks = measured[0].sum(axis=-1) + measured[1:].any(axis=0).sum(axis=-1)
        return looks * (2 if self.signed else 1)

    def _score(self, treated: Responses, reference: Responses, usual_sign: int) -> np.ndarray:
        """The smaller of the scores of the response and of the level, where their signs agree.

        So a treatment that only shifts the baseline does not pass for one that acts.
        """
        difference, _, baseline_variance = contrast(treated, reference, self.noise)
        unmeasured = reference.level_share == 0
        origin = np.where(unmeasured, treated.baseline, reference.level)
        unit = self._variance_between(treated.level, origin)
        own = unit * (treated.level_share + reference.level_share)
        # Without a control the baseline stands in, and its error is the same at every time.
        common = np.where(unmeasured, unit * treated.baseline_share, 0.0)
        # A baseline that both sides share cancels, and its error with it.
        shared = unmeasured | (treated.baseline == reference.baseline)
        response = Contrast(difference, own, np.where(shared, common, baseline_variance))
        level = Contrast(treated.level - origin, own, common)
        first, second = self._z(response), self._z(level)
        z = np.clip(first, np.minimum(second, 0), np.maximum(second, 0))
        pooled = ratio(np.nansum(z, axis=0), np.sqrt((~np.isnan(z)).sum(axis=0)))
        z = np.concatenate([z[0], pooled], axis=-1)
        highest, lowest = np.fmax.reduce(z, axis=-1), np.fmin.reduce(z, axis=-1)
        if self.signed:
            return np.asarray(np.where(highest >= -lowest, highest, lowest))
        return np.maximum(highest, 0) if usual_sign > 0 else np.minimum(lowest, 0)

    def _variance_between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The variance that makes a difference count as it does on the stabilised scale.

        Adding the two ends' variances instead would cap every score at 1 / cv, so that in a noisy
        assay even a hundredfold change would not count.
        """
        steps = np.abs(self.noise.stabilise(first) - self.noise.stabilise(second))
        secant = ratio(np.abs(first - second), steps)
        return np.where(steps > 1e-6, secant**2, self.noise.variance(first))

    def _z(self, effect: Contrast) -> np.ndarray:
        if self.weights is None:
            return effect.z()
        weights = np.where(np.isnan(effect.difference), np.nan, self.weights)
        area, own, baseline = (
            np.nansum(terms, axis=-1, keepdims=True)
            for terms in [
                weights * effect.difference,
                weights**2 * effect.level_variance,
                weights * np.sqrt(effect.baseline_variance),
            ]
        )
        return ratio(area, np.sqrt(own + baseline**2))


def trapezoid_weights(times: np.ndarray) -> np.ndarray:
    """Each time's share of the area under a response that is zero at time 0."""
    if len(times) == 1:
        return np.ones(1)
    gaps = np.diff(times, prepend=0)
    return (gaps + np.append(gaps[1:], 0)) / 2
