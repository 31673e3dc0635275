"""`CombinationModel`'s constants: ``python -m benchmarks.prediction_constants --data PATH``.

Errors are made linear in the constants by finite differences about their present values. A ridge
draws the constants toward values that know nothing of the studies, and is as firm as suits the
studies left out in turn. The real model then scores each study with the constants that the
others chose. Last come the constants that all the studies choose, to paste into ``constants.py``.
The workers are forked, so it does not run on Windows.
"""

import argparse
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.prediction_trials import Trial, headline, real_studies, synthetic_studies
from benchmarks.tables import show
from cascadelib.combination.constants import COUNTS, SHARES, STRAYS, WEIGHTS

STUDIES: dict[str, list[Trial]] = {}  # filled before the workers fork
GROUPS = SHARES, COUNTS, WEIGHTS, STRAYS
FIELDS = [(group, name) for group in GROUPS for name in vars(group)]
IS_WEIGHT, IS_STRAY = (np.array([g is group for g, _ in FIELDS]) for group in (WEIGHTS, STRAYS))
UNIT = 0.25  # of a weight; that of the others is a factor of e
# Shares of a tenth, counts of five, each rule half trusted, and strays as large as the noise.
NEUTRAL = np.repeat([np.log(0.1), np.log(5), 0.5 / UNIT, 0], [len(vars(g)) for g in GROUPS])
STEP = 0.3
RIDGES = [3e-4, 1e-3, 3e-3, 1e-2]
TIE = 0.005  # in log error: the firmest ridge that is so near the best is taken
BLUR = 0.05  # of an interval's edge, in log width, so that coverage has a gradient
TOLERANCE = 0.052  # a gap from 90% coverage costs its eighth power in these units
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # of a change, with its gradient


class Losses(NamedTuple):
    """A trial's log squared ``error``, the badness of its ``intervals``, and its ``weight``."""

    error: Loss
    intervals: Loss
    weight: float


def present() -> np.ndarray:
    values = np.array([getattr(*field) for field in FIELDS])
    return np.where(IS_WEIGHT, values / UNIT, np.log(abs(values) + 1e-100))


def adopt(point: np.ndarray) -> None:
    for field, value in zip(FIELDS, np.where(IS_WEIGHT, point * UNIT, np.exp(point)), strict=True):
        setattr(*field, float(value))


def misses(point: np.ndarray, study: str) -> list[np.ndarray]:
    adopt(point)
    return [trial.misses() for trial in STUDIES[study]]


def linearised(trial: Trial, found: np.ndarray) -> Losses:
    """From a trial's misses at the present constants, and then with each moved by a `STEP`."""
    error, lower, upper = found.swapaxes(0, 1)
    columns = np.vstack([(error[1:] - error[0]) / STEP, error[0]])
    gram = columns @ columns.T
    off, squares = abs(upper[0] + lower[0]) / 2, (upper - lower) ** 2 / 4 + 1e-18
    # Each stray adds its part to an interval's squared width.
    parts = (squares[1:] - squares[0])[IS_STRAY].clip(min=0) / np.expm1(STEP)
    rest = np.maximum(squares[0] - parts.sum(axis=0), 0.01 * squares[0])

    def squared(change: np.ndarray) -> tuple[float, np.ndarray]:
        pulled = gram @ np.r_[change, 1]
        total = np.r_[change, 1] @ pulled
        return np.log(total / gram[-1, -1]), 2 * pulled[:-1] / total * ~IS_STRAY

    def intervals(change: np.ndarray) -> tuple[float, np.ndarray]:
        """Gneiting and Raftery's (2007) interval score, and a first trial's gap from 90%."""
        scaled = np.exp(change[IS_STRAY, None]) * parts
        half = np.sqrt(rest + scaled.sum(axis=0))
        outside = expit(np.log(off / half + 1e-9) / BLUR)
        score = np.mean(half + 10 * (off - half).clip(min=0))
        gap = (outside.mean() - 0.1) * trial.first
        pulls = half * (1 - 10 * (off > half)) / score
        pulls -= 8 * gap**7 / TOLERANCE**8 * outside * (1 - outside) / BLUR
        gradient = np.zeros(len(change))
        gradient[IS_STRAY] = scaled @ (pulls / 2 / half**2) / len(off)
        return np.log(score) + (gap / TOLERANCE) ** 8, gradient

    return Losses(squared, intervals, 3 if trial.first else 1)


def averaged(studies: list[list[Losses]], kind: str) -> Loss:
    """Studies count alike."""

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        means = [
            np.average(
                [np.r_[getattr(trial, kind)(change)] for trial in trials],
                axis=0,
                weights=[trial.weight for trial in trials],
            )
            for trials in studies
        ]
        return np.mean(means, axis=0)[0], np.mean(means, axis=0)[1:]

    return loss


def chosen(studies: list[list[Losses]], start: np.ndarray, ridge: float) -> np.ndarray:
    """The strays are chosen for the intervals, and the rest for the error."""

    def total(change: np.ndarray, loss: Loss, free: np.ndarray) -> tuple[float, np.ndarray]:
        (value, gradient), away = loss(change * free), (start + change - NEUTRAL) * free
        return value + ridge * away @ away, gradient + 2 * ridge * away

    parts = [(averaged(studies, "error"), ~IS_STRAY), (averaged(studies, "intervals"), IS_STRAY)]
    return start + sum(minimize(total, 0 * start, x, "L-BFGS-B", jac=True).x for x in parts)


def all_losses(start: np.ndarray) -> dict[str, list[Losses]]:
    losses = {}
    for name in STUDIES:
        here = misses(start, name)  # which also prepares the splits for the workers
        with get_context("fork").Pool() as pool:
            moved = pool.starmap(misses, [(x, name) for x in start + STEP * np.eye(len(start))], 1)
        trials = zip(STUDIES[name], here, *moved, strict=True)
        losses[name] = [linearised(trial, np.array(found)) for trial, *found in trials]
    return losses


def without_each(
    losses: dict[str, list[Losses]], start: np.ndarray, ridge: float
) -> dict[str, np.ndarray]:
    return {n: chosen([x for m, x in losses.items() if m != n], start, ridge) for n in losses}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="PATH", required=True)
    real, start = real_studies(parser.parse_args().data), present()
    STUDIES.update(real | synthetic_studies())
    losses = all_losses(start)
    points = {ridge: without_each(losses, start, ridge) for ridge in RIDGES}
    left_out = {
        ridge: np.mean([averaged([losses[n]], "error")(x - start)[0] for n, x in each.items()])
        for ridge, each in points.items()
    }
    ridge, rows = max(x for x in RIDGES if left_out[x] < min(left_out.values()) + TIE), {}
    for name in real.keys() - {"titrations"}:
        adopt(points[ridge][name])
        rows[name] = headline(real[name])
    show(pd.DataFrame(rows).T.sort_index().rename_axis(f"Left out, with ridge {ridge:g}"))
    adopt(chosen(list(losses.values()), start, ridge))
    for group, name in FIELDS:
        print(f"    {name}: float = {float(f'{getattr(group, name):.2g}')}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
