"""The sentences of a report on a prior network."""

from collections.abc import Iterator

import pandas as pd

from cascadelib.discovery.prior import prior_share
from cascadelib.errors import InputError
from cascadelib.files.text import listed
from cascadelib.pathway.model import PathwayModel
from cascadelib.reports.cell_lines import CellLines
from cascadelib.reports.showing import counted, say

REFERENCES = ["Klinger et al. (2013). Molecular Systems Biology 9:673. doi:10.1038/msb.2013.29"]


def fitted(model: PathwayModel, data: pd.DataFrame) -> PathwayModel | None:
    """The ``model`` fitted to ``data``. If it cannot be, this says why and the report goes on."""
    try:
        return model.fit(data)
    except InputError as error:
        say([f"The prior could not be fitted. {error}"])
        return None


def known_links(networks: CellLines, links: pd.DataFrame, prior: pd.DataFrame) -> list[str]:
    """How many ``links`` of the ``networks`` the ``prior`` knows, beside what chance would give."""
    if links.empty:
        return []
    network = max(networks.values(), key=lambda each: len(each.effects_))
    share, known = prior_share(network.effects_, prior, network.nodes_), links["prior"] == "known"
    return [
        f"The prior predicts {known.sum():,} of {counted(len(links), 'link')} ({known.mean():.0%}), "
        f"and would pass {share:.0%} of all possible ones."
    ]


def summary(model: PathwayModel | None, missing: pd.DataFrame | None) -> str:
    """What a fitted ``model`` and its ``missing`` edges come to."""
    if model is None or missing is None:
        return "The prior could not be fitted: 'The prior, fitted' gives the reason."
    edges, verdict = model.edges_, model.edges_["verdict"]
    refuted = edges[verdict == "not supported"]
    parts = [
        f"Of the prior's {counted(len(edges), 'edge')}, the data supports "
        f"{verdict.str.startswith('supported').sum()}, cannot tell "
        f"{(verdict == 'cannot be told').sum()}, and does not support {len(refuted)}"
        + (f" ({listed(_names(refuted), 4)})." if len(refuted) else ".")
    ]
    if len(missing) and missing["gain"].iloc[0] > 0:
        parts.append(f"The edge that it lacks most is {_names(missing)[0]}.")
    if len(model.rewired_):
        parts.append(f"Rewired: {listed(_names(model.rewired_) + ' in ' + model.rewired_['cell_line'], 3)}.")
    if len(model.unmatched_):
        parts.append(f"{counted(len(model.unmatched_), 'name')} matched no node.")
    return " ".join(parts)


def rivals(scores: pd.DataFrame) -> list[str]:
    """One sentence on ``scores``, a pathway's `validate`, so that no good fit passes for more."""
    if scores.empty:
        return ["Too few mixtures were measured to check the pathway's predictions."]
    share = scores["share"]
    return [
        f"On hidden mixtures the pathway's squared error is {share['PathwayModel']:.2f} times "
        f"linear regression's. That of the model without a network is {share['CombinationModel']:.2f}."
    ]


def methods(model: PathwayModel | None) -> Iterator[str]:
    """The sentences of a methods paragraph on a fitted ``model``, if there is one."""
    if model is not None:
        yield (
            f"The strengths of a prior network of {counted(len(model.edges_), 'edge')} were fitted "
            f"by modular response analysis (Klinger et al. 2013) at time {model.time_:g}, with 90% intervals. Missing "
            "edges were ranked by the share of the error on hidden conditions that each removed."
        )


def _names(edges: pd.DataFrame) -> pd.Series:
    arrows = edges["sign"].lt(0).map({True: " ⊣ ", False: " → "})
    return (edges["source"] + arrows + edges["target"]).reset_index(drop=True)
