"""Which links differ between cell lines."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cascadelib.discovery.model import SignedNetwork

LINK = ["stimulus", "inhibitor", "readout", "sign", "inhibitor_sign"]


def compare_networks(networks: Mapping[str, SignedNetwork]) -> pd.DataFrame:
    """A row per link and cell line, with the link's ``score`` there and its ``status``.

    A link that is found in one line and just misses in another is no difference. So the status is
    "present" above the line's threshold, "untested" without data, and "absent" only if the score is
    significantly (5%, one-sided) below what the best line's effect would score in this line's
    noise. All else is "unclear".
    """
    links = pd.concat([network.links_[LINK] for network in networks.values()]).drop_duplicates()
    levels = pd.concat(map(_typical_levels, networks.values())).groupby(level=0).mean()
    parts = [
        links.assign(
            cell_line=line,
            score=_support(network, links),
            k=network.k_,
            precision=links["readout"].map(_precision(network, levels)),
        )
        for line, network in networks.items()
    ]
    table = pd.concat(parts, ignore_index=True)
    best = table.loc[table.groupby(LINK)["score"].transform("idxmax")].set_axis(table.index)
    expected = best["score"] * np.minimum(table["precision"] / best["precision"], 1)
    lower = expected - table["score"] > ndtri(0.95) * np.sqrt(2)
    rules = [table["score"].isna(), table["score"] > table["k"], lower]
    table["status"] = np.select(rules, ["untested", "present", "absent"], "unclear")
    order = table.assign(rank=-best["score"].round(9)).sort_values(["rank", *LINK], kind="stable")
    return order[[*LINK, "cell_line", "score", "status"]].reset_index(drop=True)


def _typical_levels(network: SignedNetwork) -> pd.Series:
    experiment = network.experiment_
    return pd.Series(np.nanmean(np.abs(experiment.mean), axis=(0, 2)), index=experiment.readouts)


def _precision(network: SignedNetwork, levels: pd.Series) -> pd.Series:
    """One over the standard error of each readout's mean, at levels common to all lines."""
    experiment, noise = network.experiment_, network.noise_
    replicates = experiment.count.mean(axis=(0, 2), where=experiment.count > 0)
    variance = noise.factor(experiment.readouts) * noise.variance(levels[experiment.readouts])
    return pd.Series(np.sqrt(replicates / variance), index=experiment.readouts)


def _support(network: SignedNetwork, links: pd.DataFrame) -> np.ndarray:
    """The weaker of each link's effects in one line, counted in the link's own direction."""
    scores = network.scores_
    i = pd.Index(scores.stimuli).get_indexer(links["stimulus"])
    j = pd.Index(scores.inhibitors).get_indexer(links["inhibitor"])
    r = pd.Index(scores.readouts).get_indexer(links["readout"])
    # A name that this line lacks has index -1, which lands on the padding.
    stimulus = np.pad(scores.stimulus, (0, 1), constant_values=np.nan)[i, r]
    inhibitor = np.pad(scores.inhibitor, (0, 1), constant_values=np.nan)[i, j, r]
    signs = links[["sign", "inhibitor_sign"]].to_numpy().T
    return (signs * np.where(signs == 0, 0, [stimulus, inhibitor])).min(
        axis=0, where=signs != 0, initial=np.inf
    )
