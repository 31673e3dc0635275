"""The sentences of a report on a prior network."""

from collections.abc import Iterator

import pandas as pd

from cascadelib.discovery.prior import prior_share
from cascadelib.errors import InputError
from cascadelib.files.graphml import write_graphml
from cascadelib.files.results import output_folder
from cascadelib.files.text import listed
from cascadelib.pathway.model import PathwayModel
from cascadelib.reports import network
from cascadelib.reports.cell_lines import CellLines
from cascadelib.reports.showing import counted, say

REFERENCES = [
    "Kholodenko et al. (2002). Proceedings of the National Academy of Sciences.",
    "Klinger et al. (2013). Molecular Systems Biology.",
]
"""The works that the methods paragraph cites."""


def fitted(model: PathwayModel, data: pd.DataFrame) -> PathwayModel | None:
    """The ``model`` fitted to ``data``. If it cannot be, this says why and the report goes on."""
    try:
        return model.fit(data)
    except InputError as error:
        say([f"The prior could not be fitted. {error}"])
        return None


def export(model: PathwayModel) -> None:
    """Write a fitted ``model``: all edges as GraphML, and those not refuted as SIF and SBML."""
    edges = model.edges_
    network.export(edges[edges["verdict"] != "not supported"], "pathway")
    write_graphml(edges, output_folder() / "pathway.graphml")


def known_links(networks: CellLines, links: pd.DataFrame, prior: pd.DataFrame) -> list[str]:
    """How many ``links`` of the ``networks`` the ``prior`` knows, beside what chance would give."""
    if links.empty:
        return []
    network = max(networks.values(), key=lambda each: len(each.effects_))
    share, known = prior_share(network.effects_, prior, network.nodes_), links["prior"] == "known"
    return [
        f"The prior predicts {known.sum():,} of {counted(len(links), 'link')} "
        f"({known.mean():.0%}), and would pass {share:.0%} of all possible ones."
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
    if len(loops := edges[edges["feedback"] & verdict.str.startswith("supported")]):
        parts.append(f"Feedback: {listed(_names(loops), 4)}.")
    if len(helpful := missing.query("gain > 0 and lower * upper > 0")):
        parts.append(f"One edge that it may lack is {_names(helpful)[0]}.")
    if len(model.rewired_):
        parts.append(
            f"Rewired: {listed(_names(model.rewired_) + ' in ' + model.rewired_['cell_line'], 3)}."
        )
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
        f"linear regression's. For CombinationModel, which has no network, it is "
        f"{share['CombinationModel']:.2f} times."
    ]


def methods(model: PathwayModel | None) -> Iterator[str]:
    """The sentences of a methods paragraph on a fitted ``model``, if there is one."""
    if model is not None:
        yield (
            f"The strengths of a prior network of {counted(len(model.edges_), 'edge')} were fitted "
            f"at time {model.time_:g} by modular response analysis (Kholodenko et al. 2002; "
            "Klinger et al. 2013), with the prior's signs, weak normal priors, and random effects "
            "for wells and for treatments' side effects. Missing edges were shortlisted by a score "
            "test, ranked by marginal likelihood, and checked on hidden conditions."
        )


def _names(edges: pd.DataFrame) -> pd.Series:
    arrows = edges["sign"].lt(0).map({True: " ⊣ ", False: " → "})
    return (edges["source"] + arrows + edges["target"]).reset_index(drop=True)
