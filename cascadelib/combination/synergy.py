"""Measured mixtures against what their parts alone lead one to expect.

Bliss (1939): each treatment takes its share of what the others leave. Loewe (1926): the treatments
stand in for each other as doses of one drug would.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cascadelib.combination.doses import Hill, amounts, as_given, titrations
from cascadelib.combination.series import Series
from cascadelib.conditions import dose_of, without_dose
from cascadelib.experiment.scale import quantile

FDR = 0.05
COLUMNS = ["row", "series", "reference", "value", "expected", "excess", "lower", "upper", "p"]
Expectation = tuple[int, str, np.ndarray, np.ndarray, np.ndarray]  # row, name, base, level, SD


def synergy(series: Series, dof: np.ndarray) -> pd.DataFrame:
    """By ``row`` of the conditions, ``series`` and reference. ``dof`` is the noise's."""
    from statsmodels.stats.multitest import fdrcorrection

    scale, values = series.scale, series.values.T
    sd = np.sqrt(series.scatter / series.wells.clip(min=1)).T
    level, low, high = (amounts(scale, values + z * sd) for z in (0, -1, 1))
    shown, error = as_given(scale, level), (as_given(scale, high) - as_given(scale, low)) / 2
    dof, parts = np.clip(dof, 3, 1e6), []
    for row, reference, base, expected, doubt in _expectations(series, level, (high - low) / 2):
        margin = np.hypot(error[row], doubt) + 1e-300
        # Where the parts do nothing, any effect of the mixture is more than expected.
        sign = np.sign(np.where(abs(expected - base) > 2 * doubt, expected, shown[row]) - base)
        excess, reach = sign * (shown[row] - expected), stdtrit(dof, 0.95) * margin
        numbers = [shown[row], expected, excess, excess - reach, excess + reach]
        p = np.where(error[row] > 0, 2 * stdtr(dof, -abs(excess) / margin), 1)
        kept = np.flatnonzero(~np.isnan(excess + reach))
        keys = [np.full(len(kept), row), kept, np.full(len(kept), reference)]
        parts.append([*keys, *(column[kept] for column in [*numbers, p])])
    columns = map(np.concatenate, zip(*parts, strict=True)) if parts else np.empty((9, 0), int)
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    table["q"] = table.pop("p").groupby(table["reference"]).transform(lambda p: fdrcorrection(p)[1])
    call = np.where(table["excess"] > 0, "synergy", "antagonism")
    return table.assign(call=np.where(table["q"] < FDR, call, ""))


def _expectations(series: Series, level: np.ndarray, sd: np.ndarray) -> Iterator[Expectation]:
    """Inhibitors are mixed under their stimuli. Stimuli are mixed under at most one inhibitor."""
    scale, rng = series.scale, np.random.default_rng(0)
    row_of = {condition: row for row, condition in enumerate(series.conditions)}
    curves = {each[:3]: Hill(each, series).draws(rng) for each in titrations(series.conditions)}
    bounds = _bounds(level, has_zero=scale.name != "difference")
    for (stimuli, inhibitors), row in row_of.items():
        role = int(len(inhibitors) > 1)
        names = inhibitors if role else stimuli
        if len(names) < 2:
            continue
        base, *alone = (
            (stimuli, part) if role else (part, inhibitors) for part in [(), *zip(names)]
        )
        if all(each in row_of for each in [base, *alone]):
            rows = [row_of[each] for each in [base, *alone]]
            # Each input moves by its SD in turn, and so do the bounds.
            steps = np.eye(len(rows))[:, :, None] * sd[rows]
            ups, downs = (
                [
                    *(bliss(level[rows] + z * s, bounds[1]) for s in steps),
                    bliss(level[rows], bounds[1 + z]),
                ]
                for z in (1, -1)
            )
            moves = (as_given(scale, np.array(ups)) - as_given(scale, np.array(downs))) / 2
            expected = as_given(scale, bliss(level[rows], bounds[1]))
            yield (
                row,
                "Bliss",
                as_given(scale, level[rows[0]]),
                expected,
                np.sqrt((moves**2).sum(axis=0)),
            )
        keys = [(role, without_dose(name), base) for name in names]
        if all(key in curves and dose_of(n) > 0 for key, n in zip(keys, names, strict=True)):
            start, *curve = np.swapaxes([curves[key] for key in keys], 0, 1)
            effect = loewe(np.array([dose_of(name) for name in names]), *curve)
            draws = as_given(scale, start.mean(axis=0) + effect)
            yield (
                row,
                "Loewe",
                as_given(scale, start.mean(axis=(0, 1))),
                draws.mean(axis=0),
                draws.std(axis=0, ddof=1),
            )


def bliss(levels: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """From the level without the treatments and then with each, and the floor and ceiling."""
    base, changes = levels[0], levels[1:] - levels[0]
    sign = np.where(changes.sum(axis=0) > 0, 1, -1)
    room = sign * (np.where(sign > 0, bounds[1], bounds[0]) - base)
    room = np.maximum(room, (sign * changes).max(axis=0)).clip(min=1e-100)
    return base + sign * room * (1 - (1 - sign * changes / room).prod(axis=0))


def loewe(doses: np.ndarray, change: np.ndarray, half: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The effect at which the doses, each as a share of what would give it alone, add up to 1.

    Hill curves are by drug, draw and series. A drug adds nothing to an effect beyond its reach.
    """
    doses = doses[:, None, None]
    sign = np.sign((change / (1 + (half / doses) ** slope)).sum(axis=0))
    reach = (sign * change).clip(min=0)
    low, high = np.zeros_like(sign), reach.max(axis=0) + 1e-300
    for _ in range(20):
        effect = (low + high) / 2
        shares = doses / half * (reach / effect - 1).clip(min=0) ** (1 / slope)
        is_more = shares.sum(axis=0) > 1
        low, high = np.where(is_more, effect, low), np.where(is_more, high, effect)
    return sign * (low + high) / 2


def _bounds(level: np.ndarray, has_zero: bool) -> np.ndarray:
    """Near, middling and far guesses at the floor and the ceiling of each series.

    Levels crowd against a bound that they have reached. A few levels say little about it.
    """
    low, lower, upper, high = (quantile(level, share) for share in (0, 0.25, 0.75, 1))
    slack = (high - low) * (12 / (~np.isnan(level)).sum(axis=0)) ** 2
    far = np.array([0, 1, 4])[:, None]
    floor = (low - far * (lower - low + slack)) * (not has_zero)
    return np.stack([floor, high + far * (high - upper + slack)], axis=1)
