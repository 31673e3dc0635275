"""Cutting an experiment into the pieces that are solved apart: one time, and a few readouts."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cascadelib.combination.activity import Design, Row
from cascadelib.combination.assay import Assay, find_ceiling
from cascadelib.combination.posterior import Measurements, Posterior, fit_together
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition, Experiment, ratio
from cascadelib.experiment.noise import NoiseModel

MAX_TIMES, MAX_CONDITIONS, MAX_TREATMENTS, MAX_MIXED_PAIRS = 500, 10_000, 20, 600
BLOCK_LEVELS, MAX_WIDTH = 16_000, 64  # larger blocks take more memory and save no time


class Block(NamedTuple):
    time: float
    readouts: np.ndarray
    posterior: Posterior


def fit_blocks(experiment: Experiment, noise: NoiseModel) -> Iterator[Block]:
    """Each later time is fitted together with the baselines, for the readouts measured at it."""
    _check_size(experiment)
    bounds = 0 if np.nanmin(experiment.mean) >= 0 else -np.inf, find_ceiling(experiment.mean, noise)
    factors, baselines = noise.factor(experiment.readouts), _baselines(experiment)
    for time in np.flatnonzero(~experiment.is_start).tolist():
        later = _later(experiment, time)
        design = Design(baselines.rows + later.rows, {row.inhibitors for row in later.rows})
        arrays = [np.vstack(pair) for pair in zip(baselines[1:], later[1:], strict=True)]
        measured = np.flatnonzero(later.counts.any(axis=0))
        width = np.clip(BLOCK_LEVELS // len(design.rows), 1, MAX_WIDTH)
        blocks = []
        for readouts in np.split(measured, range(width, len(measured), width)):
            data = Measurements(design.rows, *(array[:, readouts] for array in arrays))
            assay = Assay(data.mean, noise, factors[readouts], bounds)
            blocks.append(Block(experiment.times[time], readouts, Posterior(design, data, assay)))
        fit_together([block.posterior for block in blocks])
        yield from blocks


def check_mixture(condition: Condition) -> None:
    if len(names := sum(condition, ())) > MAX_TREATMENTS:
        raise InputError(
            f"One condition mixes {len(names)} treatments ({names[0]}, {names[1]}...), and the "
            f"limit is {MAX_TREATMENTS}. Give those that always go together a single name."
        )


def _later(experiment: Experiment, time: int) -> Measurements:
    measured = np.flatnonzero(experiment.count[:, :, time].any(axis=1))
    order = sorted(measured, key=experiment.conditions.__getitem__)
    arrays = experiment.mean, experiment.count, experiment.squares
    rows = [Row(*experiment.conditions[index]) for index in order]
    return Measurements(rows, *(array[order, :, time] for array in arrays))


def _baselines(experiment: Experiment) -> Measurements:
    """Stimuli have yet to act at time 0, so its values are pooled by their inhibitors."""
    arrays = experiment.mean, experiment.count, experiment.squares
    mean, count, squares = (np.nan_to_num(array[:, :, experiment.is_start]) for array in arrays)
    groups: dict[tuple[str, ...], list[int]] = {}
    for index in np.flatnonzero(count.any(axis=(1, 2))).tolist():
        groups.setdefault(experiment.conditions[index][1], []).append(index)
    names = sorted(groups)

    def pool(array: np.ndarray) -> np.ndarray:
        sums = [array[groups[name]].sum(axis=(0, 2)) for name in names]
        return np.reshape(sums, (len(names), len(experiment.readouts)))

    rows = [Row((), name, start=True) for name in names]
    return Measurements(rows, ratio(pool(mean * count), pool(count)), pool(count), pool(squares))


def _check_size(experiment: Experiment) -> None:
    for condition in experiment.conditions:
        check_mixture(condition)
    mixtures = (names for pair in experiment.conditions if len(names := sum(pair, ())) > 3)
    pairs = {pair for names in mixtures for pair in combinations(names, 2)}
    for count, limit, what, remedy in [
        (len(experiment.times), MAX_TIMES, "times", "Round them to shared values"),
        (len(experiment.conditions), MAX_CONDITIONS, "conditions", "Split it by stimulus"),
        (len(pairs), MAX_MIXED_PAIRS, "pairs in mixtures of four or more", "Split it by stimulus"),
    ]:
        if count > limit:
            raise InputError(f"The data has {count:,} {what}; the limit is {limit:,}. {remedy}.")
