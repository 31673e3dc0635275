"""Titrations, and the Hill curves that give their half-maximal doses.

    level = start + change × dose^slope / (dose^slope + half_dose^slope)

Each half dose and slope on a grid is weighted by how well the best start and change then fit.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, fdtrc

from cascadelib.combination.series import Series
from cascadelib.conditions import dose_of, without, without_dose
from cascadelib.experiment.measurements import Condition, ratio
from cascadelib.experiment.scale import DOUBLING, Scale

MIN_DOSES = 3
SLOPES = np.geomspace(0.4, 5, 12)
STEPS, BEYOND = 161, 3.0  # half doses tried, and how far past the doses given, in natural logs
CLEAR = 0.01  # the chance that noise alone passes for a curve
DRAWS = 32


class Titration(NamedTuple):
    """A ``drug`` of some ``role`` in the same ``company`` at ``doses``, which are in ``rows``."""

    role: int
    drug: str
    company: Condition
    doses: np.ndarray
    rows: np.ndarray

    def at(self, dose: float) -> Condition:
        parts = list(self.company)
        if dose:
            parts[self.role] = tuple(sorted([*parts[self.role], f"{self.drug}@{dose:.12g}"]))
        return parts[0], parts[1]


def titrations(conditions: list[Condition]) -> list[Titration]:
    """Those of three doses or more. A dose matrix counts by its edges, if it has them."""
    row_of = {condition: row for row, condition in enumerate(conditions)}
    found: dict[tuple[int, str, Condition], dict[float, int]] = {}
    for condition, row in row_of.items():
        for role, name in ((r, n) for r in (0, 1) for n in condition[r] if dose_of(n) > 0):
            parts = list(condition)
            parts[role] = without(parts[role], name)
            found.setdefault((role, without_dose(name), (parts[0], parts[1])), {})[
                dose_of(name)
            ] = row
    found = {key: rows for key, rows in found.items() if len(rows) >= MIN_DOSES}
    inner = {key for key in found if any(dose_of(name) > 0 for name in key[2][key[0]])}
    edged = {key[:2] for key in found if key not in inner}
    result = []
    for key in sorted(key for key in found if key not in inner or key[:2] not in edged):
        rows = found[key] | ({0.0: row_of[key[2]]} if key[2] in row_of else {})
        doses = sorted(rows)
        result.append(Titration(*key, np.array(doses), np.array([rows[dose] for dose in doses])))
    return result


def amounts(scale: Scale, values: np.ndarray) -> np.ndarray:
    """From the working scale to levels that are not logarithms. Series are the last axis."""
    return 2 ** (values / DOUBLING[scale.name]) if scale.logged else scale.back(values)


def as_given(scale: Scale, levels: np.ndarray) -> np.ndarray:
    """From `amounts` to the data's units."""
    return np.log2(levels.clip(min=1e-100)) * DOUBLING[scale.name] if scale.logged else levels


class Hill:
    """The Hill curves of a ``titration`` in every one of the ``series``."""

    def __init__(self, titration: Titration, series: Series) -> None:
        given = np.log(titration.doses[titration.doses > 0])
        halves = np.linspace(given[0] - BEYOND, given[-1] + BEYOND, STEPS)
        self._given, self._halves, self._scale = given, halves, series.scale
        self._half, self._slope = np.repeat(halves, len(SLOPES)), np.tile(SLOPES, STEPS)
        shapes = np.zeros((len(self._half), len(titration.doses)))
        shapes[:, -len(given) :] = expit(self._slope[:, None] * (given - self._half[:, None]))

        values, count = series.values[:, titration.rows].T, series.wells[:, titration.rows].T
        y = amounts(series.scale, values)
        steepness = (amounts(series.scale, values + 1e-4) - y) / 1e-4
        w, y = np.nan_to_num(count / steepness**2), np.nan_to_num(y)
        total = w.sum(axis=0).clip(min=1e-300)
        middle, shape = (w * y).sum(axis=0) / total, shapes @ w / total
        spread = np.maximum(shapes**2 @ w - total * shape**2, 1e-12 * total)
        self._change = shapes @ (w * (y - middle)) / spread
        self._start = middle - self._change * shape
        flat = (w * (y - middle) ** 2).sum(axis=0)
        misfit = np.maximum(flat - self._change**2 * spread, 1e-6 * flat + 1e-300)

        self._points = (count > 0).sum(axis=0)
        spare = series.known * (count.sum(axis=0) - self._points)
        within = spare * series.scatter[:, titration.rows].sum(axis=1) / self._points.clip(min=1)
        # Wells differ by more than replicates do, so those count for no more than the doses.
        worth = np.minimum(1, self._points / spare.clip(min=1))
        spare, within = spare * worth, within * worth
        dof = (self._points + spare - 4).clip(min=1)
        least = misfit.min(axis=0)
        weight = ((misfit + within) / (least + within)) ** (-(dof + 2) / 2)
        weight *= np.exp(-(np.log(self._slope / 1.2) ** 2) / 2 / 0.7**2)[:, None]
        self._weight, self._noise = weight / weight.sum(axis=0), (least + within) / dof
        self._errors = np.sqrt(self._noise / spread), np.sqrt(self._noise / total), shape
        self.clear = fdtrc(2, dof, (flat - least).clip(min=0) / 2 / self._noise) < CLEAR
        self._turns = _turns(values, count, series.scatter[:, titration.rows].T)

    def summary(self) -> dict[str, np.ndarray]:
        """Each series' half dose with 90% bounds, and a ``note`` where it cannot be told."""
        shares = self._weight.reshape(STEPS, len(SLOPES), -1).sum(axis=1).cumsum(axis=0)
        lower, half, upper = (self._halves[(shares < q).sum(axis=0)] for q in (0.05, 0.5, 0.95))
        step = (self._halves[1] - self._halves[0]) / 2
        reasons = {
            "too few doses": self._points <= MIN_DOSES,
            "rises and falls": self._turns,
            "no clear effect": ~self.clear,
            "no plateau within the doses given": upper > self._given[-1],
            "below the lowest dose given": half < self._given[0],
        }
        note = np.select(list(reasons.values()), list(reasons), "")
        best = self._weight.argmax(axis=0), np.arange(len(note))
        start, change = self._start[best], self._change[best]
        numbers = {
            "half_dose": np.exp(half),
            "lower": np.exp(lower - step),
            "upper": np.exp(upper + step),
            "slope": self._slope @ self._weight,
            "change": as_given(self._scale, start + change) - as_given(self._scale, start),
        }
        return {name: np.where(note == "", x, np.nan) for name, x in numbers.items()} | {
            "note": note
        }

    def draws(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Plausible starts, changes, half doses and slopes, each by draw and series."""
        shares, series = self._weight.cumsum(axis=0), np.arange(self._weight.shape[1])
        marks = (rng.permutation(DRAWS) + 0.5) / DRAWS
        picks = np.array([(shares < mark).sum(axis=0) for mark in marks])
        change_sd, level_sd, shape = self._errors
        z = rng.standard_normal((2, DRAWS // 2, 1))
        z = np.concatenate([z, -z], axis=1) / np.sqrt((z**2).mean(axis=1, keepdims=True))
        shift = z[0] * change_sd[picks, series]
        start = self._start[picks, series] + z[1] * level_sd - shift * shape[picks, series]
        start = np.where(self._points > MIN_DOSES, start, np.nan)
        change = self._change[picks, series] + shift
        return start, change, np.exp(self._half[picks]), self._slope[picks]


def _turns(values: np.ndarray, count: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """Whether inner doses go far beyond both ends, as on a bell-shaped curve."""
    noise = np.sqrt(2 * np.nan_to_num(ratio(scatter, count)).max(axis=0))
    turned = []
    for signed in (values, -values):
        peak, ends = np.fmax.reduce(signed, axis=0), np.fmax(signed[0], signed[-1])
        turned.append(
            peak - ends > np.maximum(4 * noise, (peak - np.fmin.reduce(signed, axis=0)) / 3)
        )
    return turned[0] | turned[1]
