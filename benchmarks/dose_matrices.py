"""Synthetic dose matrices of two treatments in several cell lines, from no equation of the model's.

Each readout combines the two as independent actions, as MuSyC's four states (Meyer et al. 2019) or
as doses of one drug, and each treatment may shift the other's potency. The lines share that, and
differ in their half doses and plateaus.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from cascadelib.conditions import join

KINDS = ["viability", "signals", "ligands", "ligand and inhibitor"]


def dose_matrix(kind: str, lines: int, random_state: int) -> pd.DataFrame:
    """A tidy table. "viability" has one readout, and the other `KINDS` four."""
    rng, readouts = np.random.default_rng(random_state), 1 if kind == "viability" else 4
    steps = np.r_[0, float(rng.choice([2, 3, 4])) ** np.arange(rng.integers(5, 9))]
    doses = np.reshape(np.meshgrid(steps, steps), (2, -1))
    halves, slopes = steps[-1] ** rng.uniform(0.1, 1.05, (2, 1)), rng.lognormal(0.15, 0.35, (2, 1))
    plateaus, floors = rng.normal(-1.2, 1.3, (readouts, 2, 1)), rng.uniform(0, 0.15, readouts)
    rules, synergies = rng.integers(3, size=readouts), rng.lognormal(0.15, 0.5, readouts)
    rises = (rng.random((readouts, 2, 1)) < 0.2) & (kind == "signals")
    cv, replicates = rng.uniform(0.04, 0.14), rng.choice([1, 1, 2, 3])
    names = [[f"{n}@{d:g}" for n, d in zip("AB", pair, strict=True) if d] for pair in doses.T]
    ligands = {"ligands": "AB", "ligand and inhibitor": "A"}.get(kind, "")
    keys = {
        column: [join(n for n in each if (n[0] in ligands) == wanted) for each in names]
        for column, wanted in [("stimuli", True), ("inhibitors", False)]
    }
    tables = []
    for line in range(lines):
        potent = doses / halves / rng.lognormal(0, 0.8, (2, 1))
        for readout in range(readouts):
            left = expit(plateaus[readout] + rng.normal(0, 0.7, (2, 1)))
            left = np.where(rises[readout], 1 / (0.3 + 0.7 * left), left)
            synergy = synergies[readout] * rng.lognormal(0, 0.25)
            shifted = potent * synergy ** (2 - 2 / (1 + potent[::-1] ** slopes[::-1]))
            rule = 0 if rises[readout].any() else rules[readout]
            level = _remaining(shifted, slopes, left, rule)
            if kind == "ligands":
                level = 1.1 - level
            elif kind == "ligand and inhibitor":
                each = (1 + left * shifted**slopes) / (1 + shifted**slopes)
                level = (1.1 - each[0]) * each[1]
            level = np.tile(floors[readout] + (1 - floors[readout]) * level, replicates)
            value = level * rng.lognormal(0, cv, len(level)) + rng.normal(0, cv / 6, len(level))
            table = pd.concat([pd.DataFrame(keys)] * replicates).assign(value=100 * abs(value))
            tables.append(table.assign(cell_line=f"synthetic {line}", readout=f"R{readout}"))
    return pd.concat(tables, ignore_index=True).assign(time=72.0)


def _remaining(doses: np.ndarray, slopes: np.ndarray, left: np.ndarray, rule: int) -> np.ndarray:
    """The share of a level that remains. ``doses`` are in half doses, by treatment and well."""
    bound = doses**slopes
    if rule == 2:
        shares = doses / (doses.sum(axis=0) + 1e-12)
        joint = doses.sum(axis=0) ** (slopes[1] + shares[0] * (slopes[0] - slopes[1]))
        plateau = (shares * left).sum(axis=0) - np.ptp(left) * shares.prod(axis=0)
        return (1 + plateau * joint) / (1 + joint)
    both = left.min() if rule else left.prod()
    return (1 + (left * bound).sum(axis=0) + both * bound.prod(axis=0)) / (1 + bound).prod(axis=0)
