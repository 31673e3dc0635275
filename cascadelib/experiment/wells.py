"""Faults that move a whole well or plate. Values are by well and readout, on the plain scale."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cascadelib.conditions import without, without_dose
from cascadelib.experiment.measurements import UNTREATED, Condition
from cascadelib.experiment.scale import quantile

MIN_READOUTS = 4  # fewer may well all belong to one pathway
MIN_RELATIVES = 6
MAX_ROUNDS = 30
DEAD = 4.2  # doublings; below a twentieth of its level, a well holds little but background
FAR = 4.5  # robust standard deviations of the other wells' shifts
RIDGE = 0.05
MAD_TO_SD = 1.4826


class Wells(NamedTuple):
    """Each well's condition, time and plate, as numbers."""

    condition: np.ndarray
    time: np.ndarray
    plate: np.ndarray

    def groups(self, *names: str) -> np.ndarray:
        """A number for each well, shared by those alike in ``names``."""
        codes = [getattr(self, name) for name in names]
        flat = np.ravel_multi_index(codes, [code.max() + 1 for code in codes])
        return np.unique(flat, return_inverse=True)[1]


def group_medians(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    if group.max() + 1 == len(group):
        return values[np.argsort(group)]
    return pd.DataFrame(values).groupby(group).median().to_numpy()


def from_relatives(values: np.ndarray, wells: Wells, conditions: list[Condition]) -> np.ndarray:
    """What each well should hold, from the other conditions and plates at its time.

    Treatments, plates and repeated conditions add up. Each is predicted without its own values.
    """
    unit = wells.groups("condition", "time", "plate")
    first = np.unique(unit, return_index=True)[1]
    medians = group_medians(values, unit)
    predicted = np.full(medians.shape, np.nan)
    for time in np.unique(wells.time):
        units = np.flatnonzero(wells.time[first] == time)
        if len(units) < MIN_RELATIVES:
            continue
        x = _design(wells.condition[first[units]], wells.plate[first[units]], conditions)
        y = medians[units] - (centre := quantile(medians[units], 0.5))
        solver = np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T)
        filled = np.nan_to_num(y)
        for _ in range(3 if np.isnan(y).any() else 0):
            filled = np.where(np.isnan(y), x @ (solver @ filled), y)
        filled = np.nan_to_num(filled)
        leverage = np.einsum("ij,ji->i", x, solver)[:, None]
        predicted[units] = centre + filled - (filled - x @ (solver @ filled)) / (1 - leverage)
    return predicted[unit]


def from_replicates(
    values: np.ndarray, group: np.ndarray, expected: np.ndarray, most_may_fail: bool = False
) -> np.ndarray:
    """The median of each well's ``group``; of two, the one nearer ``expected``; of one, NaN.

    If ``most_may_fail``, the highest of any number stands where it is nearer than the median.
    """
    grouped = pd.DataFrame(values).groupby(group)
    count, low, high = (grouped.agg(how).to_numpy()[group] for how in ("count", "min", "max"))
    middle = np.where(count > 2, group_medians(values, group)[group], low)
    # Faults more often lose signal than add it, so without relatives the higher of two stands.
    lead = np.abs(middle - expected) - np.abs(high - expected)
    higher = np.where(count > 2, most_may_fail & (lead > 0), ~(lead < 0))
    return np.where(count > 1, np.where(higher, high, middle), np.nan)


def failed_wells(
    values: np.ndarray, wells: Wells, conditions: list[Condition], least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each well's shift, which is 0 unless it failed, and whether undoing the shift mends it.

    A well fails if most of its readouts miss by ``least``, which is twofold or 0, and by far more
    than other wells do. It is judged by its replicates or, without any, by its relatives. The
    worst is set aside first, since it makes its relatives look wrong too.
    """
    shifts, mended = np.zeros(len(values)), np.zeros(len(values), dtype=bool)
    unit = wells.groups("condition", "time", "plate")
    alone = np.bincount(unit)[unit] == 1
    company = np.where(alone, -1 - wells.time, unit)  # wells that are judged by each other
    cleared = np.zeros(len(values), dtype=bool)

    def misses(values: np.ndarray) -> list[np.ndarray]:
        """Each well's quartiles over its readouts."""
        expected = from_relatives(values, wells, conditions)
        if not alone.all():
            others = from_replicates(values, unit, expected, most_may_fail=True)
            expected = np.where(alone[:, None], expected, others)
        miss = (values - expected).T
        miss[:, (~np.isnan(miss)).sum(axis=0) < MIN_READOUTS] = np.nan
        return [quantile(miss, share) for share in (0.25, 0.5, 0.75)]

    low, shift, high = misses(values)
    for _ in range(MAX_ROUNDS):
        size = np.abs(shift)
        nearest = np.where(shift < 0, -high, low)  # three readouts in four miss by this or more
        suspects = np.flatnonzero((size > least) & (nearest > size / 2) & ~cleared & (shifts == 0))
        worst: dict[int, int] = {}
        for well in suspects[np.argsort(-size[suspects] * np.where(shift < 0, 1.5, 1)[suspects])]:
            if company[well] not in worst and not (
                alone[well]
                and _plausible(well, shift[well], (high - low)[well], values, wells, conditions)
            ):
                worst[company[well]] = well
        if not worst:
            break
        found = np.array(list(worst.values()))
        uniform = alone & (high - low < size / 2) & (size < (DEAD * least or np.inf))
        trial = values.copy()
        trial[found] = np.where(uniform[found, None], values[found] - shift[found, None], np.nan)
        after = misses(trial)
        after[1][found] = np.nan
        bar = np.where(alone, _bar(*(q[alone] for q in after)), _bar(*(q[~alone] for q in after)))
        failed = found[size[found] > bar[found]]
        cleared |= np.isin(company, company[np.setdiff1d(found, failed)])
        if not len(failed):
            break
        shifts[failed], mended[failed] = shift[failed], uniform[failed]
        values = np.where((shifts != 0)[:, None], trial, values)
        low, shift, high = misses(values)
    return shifts, mended


def _bar(low: np.ndarray, shift: np.ndarray, high: np.ndarray) -> float:
    """A shift far beyond both these wells' shifts and the scatter of their readouts."""
    judged = np.abs(shift) > 0
    if not judged.any():
        return 0
    return max(
        FAR * MAD_TO_SD * np.median(np.abs(shift[judged])), 2 * np.median((high - low)[judged])
    )


def _plausible(
    well: int,
    shift: float,
    scatter: float,
    values: np.ndarray,
    wells: Wells,
    conditions: list[Condition],
) -> bool:
    """Whether biology explains a shift: a stimulus raises all, or an inhibitor blocks it all.

    The well then matches a neighbour about as closely as its readouts ``scatter`` about the shift.
    """
    stimuli, inhibitors = conditions[wells.condition[well]]
    if stimuli and not inhibitors:
        return shift > 0
    names = {*map(without_dose, stimuli + inhibitors)}
    near = [
        (stimuli, inhibitors) == UNTREATED
        and not other[0]
        or other in [((), inhibitors), *((stimuli, without(inhibitors, n)) for n in inhibitors)]
        or names == {*map(without_dose, other[0] + other[1])}
        for other in conditions
    ]
    twins = np.array(near)[wells.condition] & (wells.time == wells.time[well])
    twins &= (wells.plate == wells.plate[well]) & (np.arange(len(values)) != well)
    gaps = quantile(np.abs(values[twins] - values[well]).T, 0.5) if twins.any() else np.inf
    return bool(np.any(gaps < min(abs(shift) / 3, scatter)))


def _design(condition: np.ndarray, plate: np.ndarray, conditions: list[Condition]) -> np.ndarray:
    repeated = np.bincount(condition) > 1
    columns: dict[object, int] = {"mean": 0}
    cells = []
    for row, (own, on) in enumerate(zip(condition.tolist(), plate.tolist(), strict=True)):
        terms: list[object] = ["mean", ("plate", on), *[("condition", own)] * int(repeated[own])]
        for kind, names in enumerate(conditions[own]):
            terms += [(kind, spelling) for name in names for spelling in {name, without_dose(name)}]
        cells += [(row, columns.setdefault(term, len(columns))) for term in terms]
    x = np.zeros((len(condition), len(columns)))
    x[tuple(np.transpose(cells))] = 1
    return x


class Plates(NamedTuple):
    """By plate: each readout's ``offset``, its ``variance`` in wells, and the plate's ``block``.

    Plates are in one block if shared conditions connect them.
    """

    offset: np.ndarray
    variance: np.ndarray
    block: np.ndarray


def align_plates(values: np.ndarray, wells: Wells) -> Plates:
    """Least squares on the conditions that plates share, with large residuals cut back."""
    unit, cell = wells.groups("condition", "time", "plate"), wells.groups("condition", "time")
    first, size = np.unique(unit, return_index=True, return_counts=True)[1:]
    plate, cell, y = wells.plate[first], cell[first], group_medians(values, unit)
    counts = sparse.csr_array((size.astype(float), (cell, plate)))
    together = (counts.T @ (counts / counts.sum(axis=1)[:, None])).toarray()
    covariance = np.linalg.pinv(np.diag(counts.sum(axis=0)) - together, 1e-9, hermitian=True)
    by_plate = sparse.csr_array((size.astype(float), (plate, np.arange(len(plate)))))
    shared = np.bincount(cell)[cell] > 1
    offset = np.zeros((len(covariance), y.shape[1]))
    for step in range(8 if shared.any() else 0):
        aligned = y - offset[plate]
        means = pd.DataFrame(aligned).groupby(cell).mean().to_numpy()
        residual = aligned - means[cell]
        limit = 3 * quantile(np.abs(residual[shared]), 0.5) if step else np.inf
        offset += covariance @ (by_plate @ np.nan_to_num(np.clip(residual, -limit, limit)))
    return Plates(offset, np.diag(covariance).clip(0), connected_components(together)[1])
