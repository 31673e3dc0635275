"""One cell line's tidy table, checked, with its replicates averaged and its baselines found."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cascadelib.conditions import CONDITION_COLUMNS, dose_of, split, without, without_dose
from cascadelib.errors import InputError

Condition = tuple[tuple[str, ...], tuple[str, ...]]  # stimuli, inhibitors
UNTREATED: Condition = ((), ())
MAX_CELLS = 30_000_000


class Experiment:
    """Arrays ``mean`` and ``count`` by condition, readout and time.

    ``start`` holds each condition's baseline, by condition and readout.
    ``baseline_sources`` counts where those came from. ``background`` holds the treatments that
    every condition shares, which are left out of ``conditions``.
    """

    def __init__(self, data: pd.DataFrame) -> None:
        _require_columns(data, [*CONDITION_COLUMNS, "readout", "value"], "data")
        _require_one_cell_line(data)
        values = _numbers(data, "value")
        if np.isnan(values).any():
            data, values = data[~np.isnan(values)], values[~np.isnan(values)]
        if not len(values):
            raise InputError("The data holds no measured value.")
        condition, given = _conditions(data)
        self.background = _background(given)
        self.conditions = [self._above_background(each) for each in given]
        readout, readouts = pd.factorize(data["readout"], use_na_sentinel=False)
        time, self.times = pd.factorize(_times(data), sort=True)
        self.readouts: list[str] = [str(name) for name in readouts]
        self.stimuli = sorted({name for stimuli, _ in self.conditions for name in stimuli})
        self.inhibitors = sorted({name for _, names in self.conditions for name in names})
        self.row = {condition: row for row, condition in enumerate(self.conditions)}

        shape = len(self.conditions), len(self.readouts), len(self.times)
        require_room(shape, "conditions, readouts and times")
        # With a single time, even one called 0, the values are outcomes and not baselines.
        self.is_start = (self.times <= 0) & (self.times < self.times[-1])
        self.nodes: dict[str, str] = dict(data.attrs.get("nodes") or {})
        self.known_scale: str | None = data.attrs.get("scale")
        control = values[condition == self.row.get(UNTREATED, -1)]
        if (
            not self.known_scale
            and len(control) > 2
            and not control.any()
            and (values < 0).sum() > 2
        ):
            self.known_scale = "difference"  # no intensity is 0 in every readout of the control
        self._take(data, condition, readout, time, values)

    def _take(self, data: pd.DataFrame, *columns: np.ndarray) -> None:
        """Summarise the numbers of each row's condition, readout and time, and its value."""
        *codes, values = columns
        shape = len(self.conditions), len(self.readouts), len(self.times)
        cell, size = np.ravel_multi_index(codes, shape), int(np.prod(shape))
        self.count = np.bincount(cell, minlength=size).reshape(shape)
        self.mean = ratio(np.bincount(cell, values, size).reshape(shape), self.count)
        residuals = values - self.mean.ravel()[cell]
        squares = np.bincount(cell, residuals**2, size).reshape(shape)
        # Replicates that agree exactly were copied, and add no evidence.
        self.count[(self.count > 1) & (squares <= (1e-12 * self.mean) ** 2)] = 1
        self._find_baselines()

    def parse(
        self, conditions: pd.DataFrame, any_dose: bool = False
    ) -> list[tuple[Condition, float]]:
        """Each row of a table of conditions, refusing unknown treatments and times.

        With ``any_dose``, a treatment that was given at stated doses may be asked for at others.
        """
        _require_columns(conditions, CONDITION_COLUMNS, "conditions")
        codes, given = _conditions(conditions)
        distinct = [self._above_background(each) for each in given]
        for code, (stimuli, inhibitors) in enumerate(distinct):
            row = int(np.argmax(codes == code)) + 1
            _require_known(stimuli, self.stimuli, "stimulus", row, any_dose)
            _require_known(inhibitors, self.inhibitors, "inhibitor", row, any_dose)
        times = _times(conditions)
        for time in np.setdiff1d(times, self.times):
            measured = ", ".join(f"{time:g}" for time in self.times)
            raise InputError(f"Time {time:g} was not measured. Choose from: {measured}.")
        return [(distinct[code], time) for code, time in zip(codes, times, strict=True)]

    def baseline(self, condition: Condition) -> np.ndarray:
        """Basal levels of any condition. Those of inhibitors never combined are added up."""
        inhibitors = condition[1]
        if condition in self.row:
            return self.start[self.row[condition]]
        if inhibitors in self._shared_start:
            return self._shared_start[inhibitors]
        untreated = self._shared_start[()]
        shifts = (self._shared_start.get((name,), untreated) - untreated for name in inhibitors)
        return untreated + sum(shifts)

    def _above_background(self, condition: Condition) -> Condition:
        stimuli, inhibitors = self.background
        return without(condition[0], *stimuli), without(condition[1], *inhibitors)

    def _find_baselines(self) -> None:
        """Take, value by value, the first source that has a measurement."""
        sums = np.stack([np.nan_to_num(self.mean) * self.count, self.count], axis=-1)
        own = sums[:, :, self.is_start].sum(axis=2)
        groups = {inhibitors: None for _, inhibitors in [UNTREATED, *self.conditions]}
        number = {inhibitors: index for index, inhibitors in enumerate(groups)}
        group = np.array([number[inhibitors] for _, inhibitors in self.conditions])
        pooled = np.zeros((len(groups), *own.shape[1:]))
        np.add.at(pooled, group, own)
        control = sums[self.row[UNTREATED]] if UNTREATED in self.row else np.zeros_like(sums[0])
        shared_sources = {
            "time 0 under the same inhibitors": pooled,
            "time 0 without inhibitors": pooled[:1],
            "the untreated control at its first time": control[
                None, np.arange(len(control)), np.argmax(control[..., 1] > 0, axis=1)
            ],
            "the mean of all time 0 values": pooled.sum(axis=0, keepdims=True),
        }
        needed = self.count[:, :, ~self.is_start].any(axis=2)
        shared, found = np.zeros_like(pooled), own.copy()
        used = {"time 0 of the same condition": int((needed & (own[..., 1] > 0)).sum())}
        for name, source in shared_sources.items():
            shared = np.where(shared[..., 1:] > 0, shared, source)
            filled = (found[..., 1] == 0) & (shared[group, :, 1] > 0)
            found[filled] = shared[group][filled]
            used[name] = int((needed & filled).sum())
        self.start = ratio(found[..., 0], found[..., 1])
        self._shared_start = dict(zip(groups, ratio(shared[..., 0], shared[..., 1]), strict=True))
        self.baseline_sources = {name: count for name, count in used.items() if count}


def ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    """``total / count``, and NaN where the count is zero."""
    shape = np.broadcast_shapes(np.shape(total), np.shape(count))
    return np.divide(total, count, out=np.full(shape, np.nan), where=count > 0)


def require_room(shape: tuple[int, ...], axes: str) -> None:
    if np.prod(shape, dtype=float) > MAX_CELLS:
        raise InputError(
            f"The {axes} ({' × '.join(map(str, shape))}) make more than {MAX_CELLS:,} "
            "combinations. Split the data by readout, or round times to shared values."
        )


def _background(conditions: list[Condition]) -> Condition:
    """What every condition was given, such as serum. A lone stimulus is the subject, not that."""
    stimuli, inhibitors = (
        set(part[0]).intersection(*part) for part in zip(*conditions, strict=True)
    )
    has_others = any(len(names) > len(stimuli) for names, _ in conditions)
    return tuple(sorted(stimuli)) if has_others else (), tuple(sorted(inhibitors))


def _require_columns(table: pd.DataFrame, names: list[str], what: str) -> None:
    if missing := [name for name in names if name not in table.columns]:
        raise InputError(
            f"The {what} table lacks {', '.join(missing)}. It needs columns {', '.join(names)}."
        )


def _require_one_cell_line(data: pd.DataFrame) -> None:
    lines = data["cell_line"].unique() if "cell_line" in data.columns else []
    if len(lines) > 1:
        raise InputError(
            f"The data holds several cell lines ({', '.join(map(str, lines))}), which are never "
            f"pooled. Fit each apart, as in data[data.cell_line == {lines[0]!r}]."
        )


def _require_known(
    names: Iterable[str], known: list[str], kind: str, row: int, any_dose: bool
) -> None:
    dosed = {without_dose(name) for name in known if any_dose and dose_of(name) >= 0}
    for name in names:
        if name not in known and not (without_dose(name) in dosed and 0 <= dose_of(name) < np.inf):
            raise InputError(
                f"Row {row} of the conditions has the {kind} {name!r}, which the data never "
                f"uses. Choose from: {', '.join(known) or 'none'}."
            )


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    try:
        numbers = table[column].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column {column!r} must hold numbers: {error}.") from None
    if np.isinf(numbers).any():
        row = np.argmax(np.isinf(numbers)) + 1
        raise InputError(f"Row {row} of column {column!r} is infinite. Correct it or blank it.")
    return numbers


def _times(table: pd.DataFrame) -> np.ndarray:
    times = _numbers(table, "time")
    if np.isnan(times).any():
        raise InputError(f"Row {np.argmax(np.isnan(times)) + 1} has no time. Give it one.")
    return times


def _conditions(table: pd.DataFrame) -> tuple[np.ndarray, list[Condition]]:
    """A number for each row's condition, the same for every spelling of it."""
    stimulus, stimuli = pd.factorize(table["stimuli"].fillna(""))
    inhibitor, inhibitors = pd.factorize(table["inhibitors"].fillna(""))
    spelling, pairs = pd.factorize(stimulus * len(inhibitors) + inhibitor)
    stimulus_sets = [split(str(text)) for text in stimuli]
    inhibitor_sets = [split(str(text)) for text in inhibitors]
    spelt = [
        (stimulus_sets[pair // len(inhibitors)], inhibitor_sets[pair % len(inhibitors)])
        for pair in pairs
    ]
    number = {condition: code for code, condition in enumerate(sorted(set(spelt)))}
    return np.array([number[each] for each in spelt], dtype=int)[spelling], list(number)
