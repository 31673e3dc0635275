"""The levels that tests compare, with a stand-in for each reference that was not measured."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cascadelib.conditions import join
from cascadelib.experiment.measurements import UNTREATED, Condition, ratio
from cascadelib.experiment.quality import Checked
from cascadelib.experiment.scale import quantile
from cascadelib.files.text import listed

MIN_RELATIVES = 3
ALIKE = 0.2  # replicates share a part of their error, such as a dilution's


class Levels(NamedTuple):
    """``value``, on the steady scale, and ``weight``, in wells, by condition, time and readout.

    ``shared`` holds, by condition and time, how much of each common error a value carries: a
    plate's offset, or a baseline that serves many values. ``block`` is as in `Checked`.
    """

    conditions: list[Condition]
    times: np.ndarray
    value: np.ndarray
    weight: np.ndarray
    shared: np.ndarray
    block: np.ndarray
    notes: list[str]


def reference_levels(experiment: Checked) -> Levels:
    """The experiment after time 0, with a row for each condition less its stimuli or inhibitors."""
    given = experiment.conditions
    bare = [part for stimuli, names in given for part in (((), names), (stimuli, ()))]
    conditions = list(dict.fromkeys([*given, UNTREATED, *bare]))

    def padded(array: np.ndarray, fill: float = 0) -> np.ndarray:
        more = np.full((len(conditions) - len(given), *array.shape[1:]), fill)
        return np.concatenate([array, more])

    value = padded(experiment.scatter.steady.forward(experiment.mean.swapaxes(1, 2)), np.nan)
    count = padded(experiment.count.swapaxes(1, 2))
    weight = count / (1 + ALIKE * (count - 1)) / padded(experiment.discord, 1)
    inhibitors = {names: None for _, names in conditions}
    shared = np.pad(padded(experiment.plate_error), [(0, 0), (0, 0), (0, len(inhibitors))])
    block, after = padded(experiment.block), ~experiment.is_start
    whole = Levels(conditions, experiment.times, value, weight, shared, block, [])
    arrays = value[:, after], weight[:, after], shared[:, after], block[:, after]
    later = Levels(conditions, experiment.times[after], *arrays, [])
    _rest_at_baseline(later, whole, experiment.is_start)
    _assume_ratios(later, experiment)
    _borrow_from_inhibitors(later, experiment.scatter.variance)
    return later


def _rest_at_baseline(later: Levels, whole: Levels, is_start: np.ndarray) -> None:
    """Unstimulated cells that were not measured again stay as they were at time 0."""
    if not is_start.any():
        return
    rows = defaultdict(list)
    for row, (_, inhibitors) in enumerate(whole.conditions):
        rows[inhibitors].append(row)
    start, count = whole.value[:, is_start], whole.weight[:, is_start]
    # Each baseline was subtracted if time 0 is constant, and the later controls are not.
    control = whole.value[[whole.conditions.index(UNTREATED)]]
    spread = [quantile(x, 1) - quantile(x, 0) for x in (start, np.vstack([*start, *control]))]
    subtracted = count.any(axis=(1, 2)).sum() > 1 and np.nansum(spread[0]) < 1e-9 * np.nansum(
        spread[1]
    )
    if subtracted:
        later.weight[:] = later.weight.clip(max=1)
    rested = False
    for column, (inhibitors, same) in enumerate(rows.items(), start=-len(rows)):
        if subtracted:  # the baseline's error is then in every later value
            later.shared[same, :, column] = 1
        row, wells = whole.conditions.index(((), inhibitors)), count[same].sum(axis=(0, 1))
        level = ratio(np.nansum(start[same] * count[same], axis=(0, 1)), wells)
        # Time 0 is often one well, copied under each stimulus.
        varied = quantile(start[same], 0) < quantile(start[same], 1)
        wells = np.where(varied, wells, count[same].max(axis=(0, 1)))
        needed = later.weight[same if inhibitors else slice(None)].any(axis=(0, 2))
        missing = needed & ~later.weight[row].any(axis=-1)
        if wells.any() and missing.any() and (not inhibitors or not subtracted):
            measured = count[same] > 0
            later.value[row, missing], later.weight[row, missing] = level, wells
            later.block[row, missing] = whole.block[same][:, is_start][measured.any(axis=-1)][0]
            if missing.sum() > 1:
                later.shared[row, missing, column] += 1 / np.sqrt(wells.max())
            rested = True
    if rested:
        later.notes.append(
            "Where unstimulated cells were not measured after time 0, they are taken to rest."
        )


def _assume_ratios(later: Levels, experiment: Checked) -> None:
    """Fold changes are 1, and log ratios 0, in untreated cells."""
    row, scale = later.conditions.index(UNTREATED), experiment.scale
    are_ratios = scale.name == "fold" or scale.logged and np.nanmin(experiment.mean) < 0
    if are_ratios and not later.weight[row].any():
        level = 0.0 if scale.logged else 1.0
        later.value[row] = experiment.scatter.steady.forward(np.full(later.value.shape[2], level))
        later.weight[row] = 1
        later.notes.append(f"The values are ratios, so untreated cells are taken to be {level:g}.")


def _borrow_from_inhibitors(later: Levels, variance: np.ndarray) -> None:
    """A stimulus that was not measured alone is taken to act as under most inhibitors."""
    number = {condition: row for row, condition in enumerate(later.conditions)}
    relatives, borrowed = defaultdict(list), []
    for (stimuli, inhibitors), row in number.items():
        if len(inhibitors) == 1:
            relatives[stimuli].append((row, number[(), inhibitors]))
    control = number[UNTREATED]
    for stimuli, found in relatives.items():
        row, (inhibited, resting) = number[stimuli, ()], np.transpose(found)
        missing = later.weight[row] == 0
        if not stimuli or not missing.any() or len(found) < MIN_RELATIVES:
            continue
        basal = np.nan_to_num(later.value[resting] - later.value[control])
        guesses = later.value[inhibited] - basal
        guesses[later.block[inhibited] != later.block[inhibited[0]]] = np.nan
        flat = guesses.reshape(len(found), -1)
        low, middle, high = (quantile(flat, q).reshape(missing.shape) for q in (0.16, 0.5, 0.84))
        missing &= (~np.isnan(guesses)).sum(axis=0) >= MIN_RELATIVES
        whole_well = missing.any(axis=1) & ~later.weight[row].any(axis=1)
        later.block[row, whole_well] = later.block[inhibited[0], whole_well]
        later.value[row][missing] = middle[missing]
        # The less the inhibitors agree, the less their median says.
        later.weight[row][missing] = np.minimum(ratio(4 * variance, (high - low) ** 2 + 1e-300), 1)[
            missing
        ]
        borrowed += [join(stimuli)] * bool(whole_well.any())
    if borrowed:
        later.notes.append(
            f"Not measured alone, and so taken to act as under most inhibitors: {listed(borrowed)}."
        )
