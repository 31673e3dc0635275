"""False links on synthetic cascades: ``python -m benchmarks.false_discoveries``."""

from typing import Any

import pandas as pd

from cascadelib import NoiseModel, SignedNetwork
from cascadelib.discovery.calibration import discovery_rates
from cascadelib.experiment.noise import DREAM4_NOISE

RUNS = 400
THREE_TIMES = {"times": (10, 30, 180)}
CASES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "noise given": ({"noise": DREAM4_NOISE}, {}),
    "noise given, three times": ({"noise": DREAM4_NOISE}, THREE_TIMES),
    "noise given, three times, area": ({"noise": DREAM4_NOISE, "test": "area"}, THREE_TIMES),
    "noise from duplicates": ({}, {"replicates": 2}),
    "no replicates": ({}, {}),
    "no replicates, three times": ({}, THREE_TIMES),
    "no replicates, pairs of inhibitors": ({}, {"together": 2}),
    "no replicates, CV 20%": ({}, {"noise": NoiseModel(50, 0.2)}),
    "no replicates, 2 stimuli, 1 inhibitor, 3 readouts": (
        {},
        {"n_stimuli": 2, "n_inhibitors": 1, "n_readouts": 3},
    ),
}


def main() -> None:
    rows = {}
    for name, (settings, design) in CASES.items():
        network = SignedNetwork(fdr=0.05, n_resamples=1, **settings)
        rates = discovery_rates(network, RUNS, **design)
        empty = discovery_rates(network, RUNS, effects=False, **design)
        rows[name] = [rates["links"], rates["false_share"], empty["false_share"]]
    columns = ["links", "false share", "any link without effects"]
    print(pd.DataFrame(rows, index=columns).T.round(3).to_string())


if __name__ == "__main__":
    main()
