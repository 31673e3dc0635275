"""SYNTHETIC data: a stand-in for the paper's blots, which are not public, and a made-up screen.

The stand-in follows what the paper's prose says of each signal. Only the curves of migration
speed and their SDs are published numbers. None of it is evidence about cells.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval

FIBRONECTIN = np.array([0.1, 0.3, 1.0, 3.0])  # µg/ml
SPEED = {0: ([4.1], 3.4), 1: ([5.8, 0.07, -0.49], 3.0)}  # by EGF: log2-log2 polynomial, and SD
N_CELLS = 70
GROUP_NAMES = {"0": "without EGF", "1": "with EGF"}


class Blots(NamedTuple):
    """Log2 activity, as polynomials in fibronectin with the constant first."""

    n_blots: int
    without_egf: list[float]
    with_egf: list[float]
    band_sd: float
    seed: int  # the first that gives the paper's orders and removals; four noisy points often miss


BLOTS = {
    "EGFR": Blots(5, [0.0], [0.8, 0.3], 0.5, 25),
    "ERK": Blots(6, [0.0], [3.6], 0.3, 102),
    "MLC": Blots(8, [0.0], [2.2, 0.8], 0.35, 65),
    "PKCδ": Blots(5, [0.0], [0.6], 0.4, 4),
    "PLCγ": Blots(6, [0.0], [0.2, 1.5, -0.5], 0.45, 98),
}
ABERRANT = {("MLC", 8): 3.4, ("MLC", 2): -2.4}  # log2 error of the lanes after a group's first

COLUMNS: dict[str, Any] = {
    "response": "speed",
    "dose": "fibronectin",
    "group": "EGF",
    "replicate": "blot",
}
PAPER: dict[str, Any] = {
    **COLUMNS,
    "response_sd": "speed_sd",
    "response_count": "speed_n",
    "classes": ["slow", "medium", "fast"],
    "normalise": "first_lane",
    "floor": 250,
    "qc_alpha": 0.05,
    "curves": "polynomial",
    "space": {"speed": "loglog"},
    "grid": "linear",
    "noise": "bootstrap",
    "max_depth": None,
    "min_gain": 0.001,  # not the paper's: drops splits that mend under one row in 1,000
    "n_trees": 10_000,
    "n_points": 29_001,
}


def migration(seed: int = 0) -> pd.DataFrame:
    """Band densities of five signals, a row per lane, beside the published speed curves."""
    lanes = pd.MultiIndex.from_product([range(1, 9), SPEED, FIBRONECTIN])
    table = lanes.to_frame(index=False, name=["blot", "EGF", "fibronectin"])
    for signal in BLOTS:
        table[signal] = _bands(signal, seed).ravel()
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


def _bands(signal: str, seed: int) -> np.ndarray:
    """Blots x EGF x fibronectin. Each blot has an exposure of its own."""
    own = BLOTS[signal]
    rng = np.random.default_rng([seed, own.seed, *signal.encode()])
    activity = np.array([polyval(FIBRONECTIN, curve) for curve in (own.without_egf, own.with_egf)])
    logs = activity + rng.normal(10, 0.8, (8, 1, 1)) + rng.normal(0, own.band_sd, (8, 2, 4))
    for blot in range(own.n_blots):
        logs[blot, :, 1:] += ABERRANT.get((signal, blot + 1), 0)
    logs[own.n_blots :] = np.nan
    return np.exp2(logs).round()
