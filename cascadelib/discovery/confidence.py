"""How often a link would be found again if the same levels were measured with fresh noise."""

from dataclasses import replace

import numpy as np

from cascadelib.discovery.arms import Arms
from cascadelib.discovery.effects import EffectTest
from cascadelib.discovery.paper_responses import Responses
from cascadelib.experiment.noise import NoiseModel

VALUES_PER_BATCH = 500_000


def link_confidence(
    arms: Arms,
    signs: np.ndarray,
    test: EffectTest,
    k: float,
    n_resamples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The share of resamples in which each link's effects exceed ``k`` with the same signs.

    ``arms`` holds each link's control, stimulated and inhibited values, by background, link and
    time. ``signs`` has a column for the stimulus and one for the inhibitor, 0 where there is none.
    """
    found = np.zeros(len(signs))
    batch = max(VALUES_PER_BATCH // max(arms[-1].level.size, 1), 1)
    for done in range(0, n_resamples, batch):
        count = min(batch, n_resamples - done)
        control, stimulated, inhibited = _remeasured(arms, test.noise, count, rng)
        scores = [test.stimulus(stimulated[:1], control), test.inhibitor(inhibited, stimulated)]
        found += ((signs * np.stack(scores, axis=-1) > k) | (signs == 0)).all(axis=-1).sum(axis=0)
    return found / n_resamples


def _remeasured(
    arms: Arms, noise: NoiseModel, count: int, rng: np.random.Generator
) -> list[Responses]:
    def jitter(mean: np.ndarray, share: np.ndarray) -> np.ndarray:
        errors = np.sqrt(share[:, None]) * rng.standard_normal((len(mean), count, *mean.shape[1:]))
        return noise.restore(noise.stabilise(mean[:, None]) + errors)

    fresh: list[Responses] = []
    for index, arm in enumerate(arms):
        baseline = jitter(arm.baseline, arm.baseline_share)
        if index:  # one measurement that served as two baselines still does
            shared = (arm.baseline == arms[index - 1].baseline)[:, None]
            baseline = np.where(shared, fresh[-1].baseline, baseline)
        level = jitter(arm.level, arm.level_share)
        fresh.append(replace(arm[:, None], level=level, baseline=baseline))
    return fresh
