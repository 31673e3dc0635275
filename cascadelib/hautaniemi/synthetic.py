"""SYNTHETIC data: a stand-in for the paper's blots, which are not public, and a made-up screen.

The stand-in follows what the paper's prose says of each signal. Only the curves of migration
speed and their SDs are published numbers. None of it is evidence about cells.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval, polyvander
from scipy.linalg import null_space

FIBRONECTIN = np.array([0.1, 0.3, 1.0, 3.0])  # µg/ml
SPEED = {0: ([4.1], 3.4), 1: ([5.8, 0.07, -0.49], 3.0)}  # by EGF: log2-log2 polynomial, and SD
N_CELLS = 70
_ZIGZAG = null_space(polyvander(FIBRONECTIN, 2).T).ravel()  # what no parabola can follow
GROUP_NAMES = {"0": "without EGF", "1": "with EGF"}


class Signal(NamedTuple):
    """Log2 activity is 0 without EGF, and with it a polynomial in fibronectin, constant first."""

    n_blots: int  # sound ones
    with_egf: list[float]
    band_sd: tuple[float, float]  # without and with EGF: a faint band is the noisier


SIGNALS = {
    "EGFR": Signal(5, [0.8, 0.15], (0.8, 0.8)),
    "ERK": Signal(6, [3.6], (0.3, 0.3)),
    "MLC": Signal(6, [2.2, 0.6], (0.5, 0.2)),
    "PKCδ": Signal(5, [0.6], (0.6, 0.6)),
    "PLCγ": Signal(6, [0.7, -0.3, 0.2], (0.9, 0.9)),
}
SPOILT = {2: -4.0, 8: 5.0}  # two more MLC blots: the log2 error of the lanes after a group's first

COLUMNS: dict[str, Any] = {
    "response": "speed",
    "dose": "fibronectin",
    "group": "EGF",
    "replicate": "blot",
}
PUBLISHED: dict[str, Any] = {  # what ``Blots.of`` needs to know of ``migration``
    **COLUMNS,
    "response_sd": "speed_sd",
    "response_count": "speed_n",
    "floor": 250,
    "grid": "linear",
}
"""The stand-in's columns, with the paper's floor, grid and SDs of speed, for ``analyse``."""
CLASSES = ["slow", "medium", "fast"]
"""The paper's classes of speed, from low to high."""
PAPER: dict[str, Any] = {  # the paper's settings for ``SignalResponse``
    **PUBLISHED,
    "classes": CLASSES,
    "normalise": "first_lane",
    "qc_alpha": 0.05,
    "curves": "polynomial",
    "space": {"speed": "loglog"},
    "noise": "bootstrap",
    "max_depth": None,
    "min_gain": 0,
    "n_trees": 10_000,
    "n_points": 29_001,
}


def migration(seed: int = 0, balanced: bool = True) -> pd.DataFrame:
    """Band densities of five signals, a row per lane, beside the published speed curves.

    Parameters
    ----------
    seed : Redraws every band.
    balanced : Centre the noise, so that the paper's polynomial orders and its two discarded blots
        come out on every draw. False leaves it independent, as in a repeat of the experiment.
    """
    lanes = pd.MultiIndex.from_product([range(1, 9), SPEED, FIBRONECTIN])
    table = lanes.to_frame(index=False, name=["blot", "EGF", "fibronectin"])
    for signal in SIGNALS:
        table[signal] = _bands(signal, seed, balanced).ravel()
    speed = [np.exp2(polyval(np.log2(dose), SPEED[egf][0])) for _, egf, dose in lanes]
    sd = [SPEED[egf][1] for egf in table["EGF"]]
    return table.assign(speed=speed, speed_sd=sd, speed_n=N_CELLS)


def drug_screen(seed: int = 0, n_drugs: int = 5, n_replicates: int = 4) -> pd.DataFrame:
    """Drugs at seven doses that block ERK and AKT, each with potencies of its own.

    Mitosis follows ERK, and apoptosis needs both ERK and AKT to be low. RSK is a weaker copy
    of ERK, and so is masked by it. JNK and p38 play no part.
    """
    rng = np.random.default_rng(seed)
    drugs = [f"drug {number + 1}" for number in range(n_drugs)]
    wells = pd.MultiIndex.from_product([drugs, np.logspace(-2, 1, 7).round(3), range(n_replicates)])
    table = wells.to_frame(index=False, name=["drug", "dose", "replicate"])
    potency = np.geomspace(0.04, 2.5, n_drugs)[[np.arange(n_drugs), rng.permutation(n_drugs)]]
    erk, akt = -4 / (1 + (potency[:, wells.codes[0]] / table["dose"].to_numpy()) ** 1.3)
    levels = {"ERK": erk, "RSK": 0.4 * erk, "AKT": akt, "JNK": 0 * erk, "p38": 0 * erk}
    levels |= {"mitosis": 0.8 * erk, "apoptosis": -0.8 * np.maximum(erk, akt)}
    for name, level in levels.items():
        table[name] = np.exp2(level + rng.normal(0, 0.25, len(table))).round(4)
    return table.assign(replicate=table["replicate"] + 1)


def _bands(signal: str, seed: int, balanced: bool) -> np.ndarray:
    """Blots x EGF x fibronectin. Each blot has an exposure of its own."""
    own, rng = SIGNALS[signal], np.random.default_rng([seed, *signal.encode()])
    spoilt = SPOILT if signal == "MLC" else {}
    sound = [blot for blot in range(8) if blot + 1 not in spoilt][: own.n_blots]
    noise = rng.normal(0, np.array(own.band_sd)[:, None], (8, 2, 4))
    if balanced:
        noise[..., 0] = noise[..., 1:].mean(axis=2)  # so sound blots have equal within-band means
        noise[:, 0] -= noise[:, 0, :1]  # so the first lane passes no noise on
        noise -= np.median(noise[sound], axis=0)  # so their medians lie on the curves,
        noise[:, 1] += rng.uniform(-0.1, 0.1) * own.band_sd[1] * _ZIGZAG  # or nearly
    logs = np.full((8, 2, 4), np.nan)
    logs[sound] = noise[sound]
    for blot, error in spoilt.items():
        logs[blot - 1] = noise[blot - 1] + [0, error, error, error]
    logs[:, 1] += polyval(FIBRONECTIN, own.with_egf)
    return np.exp2(logs + rng.uniform(10, 13, (8, 1, 1)))  # every first lane clears the floor
