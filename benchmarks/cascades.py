"""Synthetic cascades whose signed links are known, for testing methods against the truth.

Stimuli switch on a few hidden pathways, which saturate. The first pathways each have an inhibitor,
which leaves only part of their activity. A readout rises with the pathways that drive it and falls
with those that oppose it, and the assay saturates.
"""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.conditions import TIDY_COLUMNS, join
from cascadelib.experiment.noise import DREAM4_NOISE, NoiseModel

CEILING = 25_000
FREE_PATHWAYS = 2  # with no inhibitor; they give the direct links
Names = tuple[int, ...]


class Cascade(NamedTuple):
    """Tidy synthetic ``data``, and the true ``links``: stimulus, inhibitor, readout, sign.

    A link without an inhibitor says that the stimulus raises (1) or lowers (-1) the readout, by
    any route. One with an inhibitor says that the target passes on a rise (1: the inhibitor lowers
    the stimulated level) or a fall (-1). Every effect that is not listed is exactly zero.
    """

    data: pd.DataFrame
    links: pd.DataFrame


def simulate_cascade(
    n_stimuli: int = 4,
    n_inhibitors: int = 3,
    n_readouts: int = 8,
    *,
    times: tuple[float, ...] = (30,),
    replicates: int = 1,
    together: int = 1,
    effects: bool = True,
    noise: NoiseModel = DREAM4_NOISE,
    random_state: int = 0,
) -> Cascade:
    """Measure every mix of up to ``together`` stimuli and as many inhibitors, at 0 and ``times``.

    With ``effects=False`` no treatment does anything. The noise is normal, and is not cut at zero.
    """
    rng = np.random.default_rng(random_state)
    wiring = _Wiring(n_stimuli, n_inhibitors, n_readouts, effects, rng)
    mixes = product(_subsets(n_stimuli, together), _subsets(n_inhibitors, together))
    wells = [(*mix, time) for mix in mixes for time in (0, *times) for _ in range(replicates)]
    levels = np.array([wiring.levels(*well) for well in wells]).ravel()
    labels = [
        (_spell("S", stimuli), _spell("K", kinases), float(t)) for stimuli, kinases, t in wells
    ]
    table = pd.DataFrame(labels, columns=["stimuli", "inhibitors", "time"])
    data = table.take(np.repeat(table.index, n_readouts)).assign(
        cell_line="synthetic",
        readout=[_spell("R", (readout,)) for readout in range(n_readouts)] * len(wells),
        value=rng.normal(levels, np.sqrt(noise.variance(levels))),
    )
    return Cascade(data[TIDY_COLUMNS].reset_index(drop=True), wiring.links(times[0]))


class _Wiring:
    def __init__(
        self, stimuli: int, inhibitors: int, readouts: int, effects: bool, rng: np.random.Generator
    ) -> None:
        pathways = inhibitors + FREE_PATHWAYS
        self.inputs = effects * _sparse_weights(stimuli, pathways, rng) * 3
        self.outputs = _sparse_weights(readouts, pathways, rng).T
        self.outputs *= np.where(rng.random(self.outputs.shape) < 0.2, -1, 1)
        self.left = rng.uniform(0.05, 0.3, inhibitors)
        # A readout must start high for a fall to show.
        self.basal = rng.uniform(1000, 2500, readouts) * (1 + 3 * (self.outputs < 0).any(axis=0))
        self.gain = rng.uniform(8_000, 30_000, readouts)
        self.decay = rng.uniform(100, 400, pathways)

    def levels(self, stimuli: Names, inhibitors: Names, time: float) -> np.ndarray:
        pulse = (1 - np.exp(-time / 5)) * np.exp(-time / self.decay)
        drive = self.inputs[list(stimuli)].sum(axis=0) * pulse
        activity = drive / (1 + drive)
        activity[list(inhibitors)] *= self.left[list(inhibitors)]
        rise, fall = activity @ self.outputs.clip(min=0), activity @ -self.outputs.clip(max=0)
        return CEILING * np.tanh((self.basal + self.gain * rise) / (1 + 4 * fall) / CEILING)

    def links(self, time: float) -> pd.DataFrame:
        rows = []
        for stimulus, inhibitors in product(range(len(self.inputs)), _subsets(len(self.left), 1)):
            without = self.levels((stimulus,) if inhibitors else (), inhibitors, time)
            signs = np.sign(np.round(self.levels((stimulus,), (), time) - without, 6)).astype(int)
            names = _spell("S", (stimulus,)), _spell("K", inhibitors)
            rows += [(*names, _spell("R", (r,)), signs[r]) for r in np.flatnonzero(signs).tolist()]
        return pd.DataFrame(rows, columns=["stimulus", "inhibitor", "readout", "sign"])


def _sparse_weights(rows: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    """Each row has one connection for sure, and about one more."""
    connected = rng.random((rows, columns)) < 1 / columns
    connected[np.arange(rows), rng.integers(columns, size=rows)] = True
    return connected * rng.uniform(0.4, 1, (rows, columns))


def _subsets(count: int, most: int) -> list[Names]:
    return [names for size in range(most + 1) for names in combinations(range(count), size)]


def _spell(prefix: str, numbers: Names) -> str:
    return join(f"{prefix}{number + 1}" for number in numbers)


def spoil(data: pd.DataFrame, fault: str, random_state: int = 0) -> pd.DataFrame:
    """Synthetic ``data`` with one of `FAULTS`."""
    rng = np.random.default_rng(random_state)
    value, readout = data["value"], data["readout"]
    well = np.arange(len(data)) // readout.nunique()
    later = np.unique(well[data["time"] > 0])
    if fault == "failed wells":
        failed = np.isin(well, rng.choice(later, max(len(later) // 20, 1), replace=False))
        return data.assign(value=value.mask(failed, value * rng.uniform(0, 0.2, len(data))[well]))
    if fault == "outliers":
        factor = rng.uniform(3, 10, len(data)) ** rng.choice([-1, 1], len(data))
        return data.assign(value=value.mask(rng.random(len(data)) < 0.02, value * factor))
    if fault == "plate shifts":  # a plate for each stimulus, each with its own controls
        plate = data["stimuli"].rank(method="dense")
        controls = data[(data["stimuli"] == "") & (data["inhibitors"] == "")]
        level = controls.groupby("readout")["value"].transform("mean")
        extra = [
            controls.assign(
                plate=number, value=rng.normal(level, DREAM4_NOISE.variance(level) ** 0.5)
            )
            for number in plate.unique()[1:]
        ]
        table = pd.concat([data.assign(plate=plate), *extra], ignore_index=True)
        shift = rng.normal(0, 0.5, (int(plate.max()) + 1, 1)) + rng.normal(
            0, 0.2, (int(plate.max()) + 1, readout.nunique())
        )
        return table.assign(
            value=table["value"]
            * np.exp(shift[table["plate"].astype(int), pd.factorize(table["readout"])[0]])
        )
    if fault == "a noisy readout":
        return data.assign(value=value * np.exp(rng.normal(0, 0.6, len(data)) * (readout == "R1")))
    if fault == "baseline subtracted":
        start = value.where(data["time"] == 0)
        keys = [data["stimuli"], data["inhibitors"], readout]
        return data.assign(value=value - start.groupby(keys).transform("mean"))
    if fault == "z-scores":
        by_readout = value.groupby(readout)
        return data.assign(
            value=(value - by_readout.transform("mean")) / by_readout.transform("std")
        )
    return data


FAULTS = ["none", "failed wells", "outliers", "plate shifts", "a noisy readout"]
FAULTS += ["baseline subtracted", "z-scores"]
