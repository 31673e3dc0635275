"""Checking the stated false discovery rate on synthetic cascades, whose links are known."""

from typing import Any

import pandas as pd

from cascadelib.combination.simulation import simulate_cascade
from cascadelib.discovery.model import SignedNetwork


def discovery_rates(network: SignedNetwork, runs: int, **design: Any) -> pd.Series:
    """Means over ``runs`` cascades. ``design`` goes to ``simulate_cascade``.

    A link is false unless each effect that it claims exists with that sign. Without any effects,
    ``false_share`` is the share of runs whose network is not empty.
    """
    rows = []
    for seed in range(runs):
        data, truth = simulate_cascade(random_state=seed, **design)
        links = network.fit(data).links_
        true = set(truth.itertuples(index=False, name=None))
        correct = [
            (link.stimulus, "", link.readout, link.sign) in true
            and (not link.inhibitor or (*link[:3], -link.inhibitor_sign) in true)
            for link in links.itertuples(index=False)
        ]
        rows.append({"links": len(links), "false_share": correct.count(False) / max(len(links), 1)})
    return pd.DataFrame(rows).mean()
