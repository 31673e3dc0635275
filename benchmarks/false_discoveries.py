"""False links and power on faulty synthetic plates: ``python -m benchmarks.false_discoveries``."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tables import show
from cascadelib import NoiseModel, SignedNetwork
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.experiment.noise import DREAM4_NOISE

RUNS = 200
DESIGNS: dict[str, dict[str, Any]] = {
    "No replicates": {},
    "Duplicates": {"replicates": 2},
    "Three times, CV 20%": {"times": (10, 30, 180), "noise": NoiseModel(20, 0.2)},
    "No effects": {"effects": False},
}
Random = np.random.Generator


def failed_wells(data: pd.DataFrame, rng: Random, _: NoiseModel) -> pd.DataFrame:
    """One well in twenty keeps under a fifth of its level."""
    well = np.arange(len(data)) // data["readout"].nunique()
    later = np.unique(well[data["time"] > 0])
    factor = np.ones(well.max() + 1)
    failed = rng.choice(later, max(len(later) // 20, 1), replace=False)
    factor[failed] = rng.uniform(0, 0.2, len(failed))
    return data.assign(value=data["value"] * factor[well])


def outliers(data: pd.DataFrame, rng: Random, _: NoiseModel) -> pd.DataFrame:
    """One value in fifty is three to ten times too high or too low."""
    factor = rng.uniform(3, 10, len(data)) ** rng.choice([-1, 1], len(data))
    return data.assign(value=data["value"] * np.where(rng.random(len(data)) < 0.02, factor, 1))


def plate_shifts(data: pd.DataFrame, rng: Random, noise: NoiseModel) -> pd.DataFrame:
    """Each stimulus has a plate with its own controls, and each readout shifts on each plate."""
    plate, stimuli = pd.factorize(data["stimuli"], sort=True)
    controls = data[data["stimuli"] + data["inhibitors"] == ""]
    level = controls.groupby("readout")["value"].transform("mean")
    more = [
        controls.assign(plate=number, value=rng.normal(level, np.sqrt(noise.variance(level))))
        for number in range(1, len(stimuli))
    ]
    table = pd.concat([data.assign(plate=plate), *more], ignore_index=True)
    readout, readouts = pd.factorize(table["readout"])
    shift = rng.normal(rng.normal(0, 0.5, (len(stimuli), 1)), 0.2, (len(stimuli), len(readouts)))
    return table.assign(value=table["value"] * np.exp(shift[table["plate"], readout]))


def noisy_readout(data: pd.DataFrame, rng: Random, _: NoiseModel) -> pd.DataFrame:
    """One readout has a further 60% of noise."""
    errors = rng.normal(0, 0.6, len(data)) * (data["readout"] == "R1")
    return data.assign(value=data["value"] * np.exp(errors))


def baseline_subtracted(data: pd.DataFrame, *_: object) -> pd.DataFrame:
    start = data.assign(value=data["value"].where(data["time"] == 0))
    baseline = start.groupby(["stimuli", "inhibitors", "readout"])["value"].transform("mean")
    return data.assign(value=data["value"] - baseline)


def z_scores(data: pd.DataFrame, *_: object) -> pd.DataFrame:
    values = data.groupby("readout")["value"]
    return data.assign(value=(data["value"] - values.transform("mean")) / values.transform("std"))


FAULTS: dict[str, Callable[..., pd.DataFrame]] = {
    "None": lambda data, *_: data,
    "Failed wells": failed_wells,
    "Outliers": outliers,
    "Plate shifts": plate_shifts,
    "One noisy readout": noisy_readout,
    "Baseline subtracted": baseline_subtracted,
    "Z-scores": z_scores,
}


def discovery_rates(fault: str, runs: int, **design: Any) -> pd.Series:
    """The mean share of links that are ``false``, and of true effects that are found (``power``).

    A link is false unless each effect that it claims exists with that sign.
    """
    rows = []
    for seed in range(runs):
        data, truth = simulate_cascade(random_state=seed, **design)
        data = FAULTS[fault](
            data, np.random.default_rng([seed, 1]), design.get("noise", DREAM4_NOISE)
        )
        true = set(truth.itertuples(index=False, name=None))
        claims = []
        for link in SignedNetwork(fdr=0.05).fit(data).links_.itertuples(index=False):
            steps = [
                (link.stimulus, "", link.readout, link.sign),
                (*link[:3], -link.inhibitor_sign),
            ]
            claims.append({step for step in steps if step[-1]})
        false = sum(not steps <= true for steps in claims) / max(len(claims), 1)
        rows.append({"false": false, "power": len(true & set().union(*claims)) / max(len(true), 1)})
    return pd.DataFrame(rows).mean()


def main() -> None:
    cases = [(design, fault) for design in DESIGNS for fault in FAULTS]
    rates = Parallel(-1)(delayed(discovery_rates)(f, RUNS, **DESIGNS[d]) for d, f in cases)
    table = pd.DataFrame(rates, pd.MultiIndex.from_tuples(cases, names=["Design", "Fault"]))
    for measure in table:
        print(measure)
        show(table[measure].unstack("Design").loc[list(FAULTS), list(DESIGNS)])


if __name__ == "__main__":
    main()
