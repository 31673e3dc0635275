"""An experiment after quality control, as each of our own models takes it."""

from functools import cached_property

import numpy as np
import pandas as pd

from cascadelib.conditions import join
from cascadelib.experiment import scatter
from cascadelib.experiment.measurements import Experiment, ratio, require_room
from cascadelib.experiment.noise_estimation import (
    Evidence,
    KnownNoise,
    readout_noise,
    require_noise,
)
from cascadelib.experiment.pairs import condition_pairs
from cascadelib.experiment.scale import DOUBLING, Scale, quantile
from cascadelib.experiment.wells import (
    Wells,
    align_plates,
    failed_wells,
    from_relatives,
    from_replicates,
)

FLAGS = ["problem", "plate", "stimuli", "inhibitors", "time", "well", "readout", "value"]
FLAGS += ["size", "action"]
OUTLYING = 6.0  # standard deviations from the other replicates
FEW_PAIRS = 6  # with fewer, resting cells over time are needed to show the noise
TAIL_DOF = 4
MAX_READOUTS = 200  # more no longer change which wells fail


class Checked(Experiment):
    """One cell line's tidy table, with faults set aside and plates aligned.

    ``noise`` is the assay's `NoiseModel`, if it is known. ``flags`` lists each failed well,
    outlying replicate and plate, its ``size`` on the plain ``scale``, and the ``action`` taken.
    ``kept`` is the table that remains, and ``mean`` and ``count`` summarise it. ``level`` is
    the mean on the plain scale, where each readout's noise is about ``sd``.
    ``block`` numbers, by condition and time, the sets of plates that can be compared.
    ``discord`` is, by condition, time and readout, how many times too much replicates vary.
    """

    def __init__(self, data: pd.DataFrame, noise: KnownNoise | None = None) -> None:
        require_noise(noise)
        self._given = noise
        super().__init__(data)

    def _take(self, data: pd.DataFrame, *columns: np.ndarray) -> None:
        condition, readout, time, value = columns
        well, levels = self._arrange(data, *columns)
        self.scale = Scale.of(levels, self.known_scale)
        self._found: list[pd.DataFrame] = []
        self.notes: list[str] = []
        levels = self._without_outliers(self._aligned(self._without_failures(levels)))

        value = levels[well, readout]
        kept = ~np.isnan(value)
        super()._take(data, condition[kept], readout[kept], time[kept], value[kept])
        self._rows = data, value

    @cached_property
    def level(self) -> np.ndarray:
        return self.scale.forward(self.mean.swapaxes(1, 2)).swapaxes(1, 2)

    @cached_property
    def kept(self) -> pd.DataFrame:
        data, value = self._rows
        return data.assign(value=value).dropna(subset="value")

    @cached_property
    def flags(self) -> pd.DataFrame:
        table = pd.concat(self._found or [pd.DataFrame()], ignore_index=True).reindex(columns=FLAGS)
        texts = ["problem", "plate", "stimuli", "inhibitors", "well", "readout", "action"]
        return table.astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, ""))

    @cached_property
    def sd(self) -> np.ndarray:
        steady, variance, _ = self.scatter
        middle = steady.forward(quantile(self.mean.swapaxes(1, 2), 0.5))
        ends = self.scale.forward(steady.back(middle + np.sqrt(variance) * [[-0.5], [0.5]]))
        return ends[1] - ends[0]

    def _arrange(self, data: pd.DataFrame, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's well, and the levels by well and readout.

        The nth value of each readout of a condition is from its nth well, unless wells are named.
        """
        condition, readout, time, value = columns
        (plate, self.plates), (label, labels) = (
            pd.factorize(data[name].astype(str).fillna(""), sort=True)
            if name in data
            else (np.zeros(len(data), dtype=int), pd.Index([""]))
            for name in ("plate", "well")
        )
        keys = [condition, time, plate, label]
        place = pd.factorize(
            np.ravel_multi_index(keys, [key.max() + 1 for key in keys]), sort=True
        )[0]
        nth = pd.Series(place).groupby(place * len(self.readouts) + readout).cumcount().to_numpy()
        _, first, well = np.unique(
            place * (nth.max() + 1) + nth, return_index=True, return_inverse=True
        )
        require_room((len(first), len(self.readouts)), "wells and readouts")
        levels = np.full((len(first), len(self.readouts)), np.nan)
        levels[well, readout] = value
        if nth.any() and len(self.readouts) > 1:  # a well that was copied is still one well
            seen: dict[tuple[int, bytes], int] = {}
            same = [
                seen.setdefault((at, row.tobytes()), len(seen))
                for at, row in zip(place[first], levels, strict=True)
            ]
            own = np.unique(same, return_index=True)[1]
            first, levels, well = first[own], levels[own], np.array(same)[well]
        self._wells = Wells(condition[first], time[first], plate[first])
        self._labels = labels[label[first]] if "well" in data else (nth[first] + 1).astype(str)
        return well, levels

    def _without_failures(self, levels: np.ndarray) -> np.ndarray:
        some = np.argsort(self.readouts)[:: len(self.readouts) // MAX_READOUTS + 1]
        values = self.scale.take(some).forward(levels[:, some])
        least = DOUBLING.get(self.scale.name, 0)
        shift, mended = failed_wells(values, self._wells, self.conditions, least)
        failed = np.flatnonzero(shift)
        action = np.where(mended[failed], "rescaled to its relatives", "left out")
        self._flag("failed well", failed, size=shift[failed], action=action)
        return self._moved(levels, np.where(mended | (shift == 0), shift, np.nan)[:, None])

    def _aligned(self, levels: np.ndarray) -> np.ndarray:
        wells, shape = self._wells, (len(self.conditions), len(self.times))
        self.block = np.zeros(shape, dtype=int)
        self.plate_error = np.zeros((*shape, len(self.plates)))
        if len(self.plates) == 1:
            return levels
        plates = align_plates(self.scale.forward(levels), wells)
        self.block[wells.condition, wells.time] = plates.block[wells.plate]
        np.add.at(self.plate_error, wells, 1)
        total = self.plate_error.sum(axis=-1, keepdims=True)
        self.plate_error *= np.sqrt(plates.variance) / np.maximum(total, 1)
        joined = np.bincount(plates.block)[plates.block] > 1
        found = {
            "problem": np.where(joined, "plate shift", "plate shares no condition"),
            "plate": self.plates,
            "size": np.where(joined, np.median(plates.offset, axis=1), np.nan),
            "action": np.where(
                joined, "aligned on shared conditions", "compared only within itself"
            ),
        }
        self._found.append(pd.DataFrame(found))
        if plates.block.any():
            sets = pd.Series(self.plates).groupby(plates.block).agg(", ".join)
            more = " | …" * (len(sets) > 10)
            self.notes.append(
                f"These plates share no condition: {' | '.join(sets[:10])}{more}. A difference "
                "between them cannot be told from a treatment's effect, so none is claimed. Put an "
                "untreated control on every plate."
            )
        return self._moved(levels, plates.offset[wells.plate])

    def _without_outliers(self, levels: np.ndarray) -> np.ndarray:
        cell = self._wells.groups("condition", "time")
        evidence = self._evidence(levels, cell)
        self.scatter, self.noise_source = readout_noise(self.scale, evidence, self._given)
        if self.scatter.steady.knee is None and self.scale.knee is not None:
            self.scale = Scale("difference")  # where noise ignores the level, ratios say little
        self.discord = np.ones((len(self.conditions), len(self.times), len(self.readouts)))
        if cell.max() + 1 == len(cell):
            return levels
        values = self.scatter.steady.forward(levels)
        expected = from_relatives(values, self._wells, self.conditions)
        centre = from_replicates(values, cell, expected)
        misses = (values - centre) ** 2 / self.scatter.variance
        well, readout = np.nonzero(misses > OUTLYING**2)
        total, count = np.zeros((2, *self.discord.shape))
        np.add.at(total, self._wells[:2], np.nan_to_num(misses).clip(max=OUTLYING**2 / 2))
        np.add.at(count, self._wells[:2], ~np.isnan(misses))
        self.discord = np.maximum(
            (TAIL_DOF + total * (1 - 1 / count.clip(1))) / (TAIL_DOF + count - 1), 1
        )
        size = self.scale.forward(levels) - self.scale.forward(self.scatter.steady.back(centre))
        self._flag(
            "outlying replicate",
            well,
            readout=np.array(self.readouts)[readout],
            value=levels[well, readout],
            size=size[well, readout],
            action="left out",
        )
        levels[well, readout] = np.nan
        return levels

    def _evidence(self, levels: np.ndarray, cell: np.ndarray) -> Evidence:
        wells, seen = self._wells, ~np.isnan(levels)
        shape = len(self.conditions), len(self.times), len(self.readouts)
        count, total = np.zeros(shape), np.zeros(shape)
        np.add.at(count, wells[:2], seen)
        np.add.at(total, wells[:2], np.nan_to_num(levels))
        # Aligning a plate makes its replicates agree, so plates must share many to be evidence.
        if len(self.plates) - 1 > 0.15 * (len(cell) - cell.max() - 1):
            cell = wells.groups("condition", "time", "plate")
        rows = scatter.repeats(cell)
        worth = 0.85 * (len(cell) - cell.max() - 1) / max(len(rows), 1)
        replicates = scatter.Differences(levels, seen, rows, worth)
        mean, later = ratio(total, count), ~self.is_start
        pairs = condition_pairs(self.conditions, adjacent=True)
        apart, crossed = scatter.neighbours(mean[:, later], count[:, later], pairs)
        kinds = [apart, crossed]
        if len(pairs.low) < FEW_PAIRS:
            unstimulated = np.array([not stimuli for stimuli, _ in self.conditions])
            resting = (unstimulated[:, None] | self.is_start) & count.any(axis=2)
            kinds = [*scatter.at_rest(mean, count, resting, apart), crossed]
        return Evidence(replicates, kinds, mean[:, self.is_start], mean[:, later])

    def _moved(self, levels: np.ndarray, shift: np.ndarray) -> np.ndarray:
        return levels - shift if self.scale.knee is None else levels / 2**shift

    def _flag(self, problem: str, wells: np.ndarray, **found: object) -> None:
        if not len(wells):
            return
        condition, time, plate = (codes[wells] for codes in self._wells)
        stimuli, inhibitors = (
            [join(self.conditions[row][kind]) for row in condition] for kind in (0, 1)
        )
        where = {"plate": self.plates[plate], "stimuli": stimuli, "inhibitors": inhibitors}
        when = {"time": self.times[time], "well": self._labels[wells]}
        self._found.append(pd.DataFrame({"problem": problem, **where, **when, **found}))
