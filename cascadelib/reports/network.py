"""The sentences and files of a network report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cascadelib.conditions import without_dose
from cascadelib.discovery.comparison import compare_networks
from cascadelib.discovery.graph import link_names
from cascadelib.discovery.model import SignedNetwork
from cascadelib.discovery.prior import edge_status, prior_status
from cascadelib.files.graphml import write_graphml
from cascadelib.files.results import output_folder
from cascadelib.files.sbml import write_sbml
from cascadelib.files.sif import write_sif
from cascadelib.files.text import listed
from cascadelib.reports.cell_lines import CellLines
from cascadelib.reports.showing import counted

MAX_REPEATED = 50_000  # values; refitting each replicate of more would double the wait
MAX_SCORED = 20  # cell lines; with more, a cell of the picture is too narrow for its number
PROBLEMS = {
    "plate shares no condition": ["plate that cannot be compared", "plates that cannot be compared"]
}
REFERENCES = [
    "Eduati et al. (2010). A Boolean approach to linear prediction for signaling network modeling. "
    "PLoS ONE 5(9):e12789. doi:10.1371/journal.pone.0012789"
]
"""The works that the methods paragraph cites."""


def named_links(network: SignedNetwork, prior: pd.DataFrame | None = None) -> pd.DataFrame:
    """The links of ``network``, each led by its name, and marked known or new by a ``prior``."""
    links = network.links_
    first = links[["effect", "lower", "upper", "q", "time", "confidence"]]
    links = first.join(links.drop(columns=first.columns))
    if prior is not None:
        links.insert(0, "prior", prior_status(links, prior, network.nodes_))
    links.insert(0, "link", link_names(links, network.nodes_))
    return links


def marked_edges(network: SignedNetwork, prior: pd.DataFrame | None = None) -> pd.DataFrame:
    """The edges of ``network``, marked known or new by a ``prior``."""
    edges = network.edges_
    return edges if prior is None else edges.assign(prior=edge_status(edges, prior))


def compared(networks: CellLines) -> pd.DataFrame:
    """`compare_networks` on all lines' ``networks``, with each link's name. Empty for one."""
    if len(networks) < 2:
        return pd.DataFrame()
    table = compare_networks(networks)
    table.insert(0, "link", link_names(table, next(iter(networks.values())).nodes_))
    return table


def widest(comparison: pd.DataFrame, most: int = 25) -> tuple[pd.DataFrame, str]:
    """The ``most`` links of a ``comparison`` that are shared or differ most, and what is cut."""
    present, absent = _tally(comparison)
    shared, differing = present.nlargest(most), np.minimum(present, absent).nlargest(most // 2)
    names = list(dict.fromkeys([*differing.index[differing > 0], *shared.index]))[:most]
    order = present[present.index.isin(names)].sort_values(ascending=False, kind="stable").index
    shown = comparison.set_index("link").loc[order].reset_index()
    if shown["cell_line"].nunique() > MAX_SCORED:
        shown["score"] = np.nan
    is_cut = len(present) > most
    extent = f"{most} of {len(present):,} links: most shared, and most different"
    return shown, extent if is_cut else ""


def export(edges: pd.DataFrame, name: str) -> None:
    """Write ``edges`` as SIF, GraphML and SBML-qual, in files called ``name``."""
    for suffix, write in [("sif", write_sif), ("graphml", write_graphml), ("sbml", write_sbml)]:
        write(edges, output_folder() / f"{name}.{suffix}")


def design(networks: CellLines, flags: pd.DataFrame) -> str:
    """What was measured, by all lines' ``networks``, and a count of quality control's ``flags``."""

    def count(kind: str, *noun: str) -> str:
        names = {x for each in networks.values() for x in getattr(each.experiment_, kind)}
        names = set(map(without_dose, names)) if kind in ("stimuli", "inhibitors") else names
        return counted(len(names), *noun)

    treated = {
        condition
        for each in networks.select("experiment_").values()
        for condition, wells in zip(each.conditions, each.count, strict=True)
        if wells[:, ~each.is_start].any()
    }
    lines = counted(len(networks), "cell line") if len(networks) > 1 else "".join(networks)
    given = [count("stimuli", "stimulus", "stimuli"), count("inhibitors", "inhibitor")]
    given = [text for text in given if not text.startswith("0")] or ["no treatment"]
    problems = flags["problem"].value_counts().items()
    found = [counted(n, *PROBLEMS.get(str(kind), [str(kind)])) for kind, n in problems]
    return (
        f"{lines or 'The data'}: {count('readouts', 'readout')} at {count('times', 'time')}, in "
        f"{counted(len(treated), 'condition')} of {' and '.join(given)}. "
        f"Quality control flagged {', '.join(found) or 'nothing'}."
    )


def assumptions(network: SignedNetwork) -> list[str]:
    """The scale and noise of a fitted ``network``, and what it assumed or could not tell."""
    experiment = network.experiment_
    scale = f"Values were taken on the scale '{experiment.scale.name}' (see --scale)"
    return [
        f"{scale}, and an effect is a {experiment.scale.unit}.",
        f"The noise was {experiment.noise_source}.",
        *network.notes_,
    ]


def repeated(network: SignedNetwork) -> list[str]:
    """How many links of a ``network`` hold between its plates or replicates, if it has any."""
    if len(network.data_) > MAX_REPEATED or (scores := network.validate()).empty:
        return []
    own, chance = scores["share"]
    return [
        f"Of {counted(scores['links'].iloc[0], 'link')} found in one plate or replicate alone, "
        f"{own:.0%} keep their signs in the others. By chance, {chance:.0%} would."
    ]


def link_findings(networks: CellLines, links: pd.DataFrame) -> Iterator[str]:
    """What the ``links`` of all lines' ``networks`` come to, in at most three sentences."""
    untested = [line for line, network in networks.items() if network.effects_.empty]
    if untested:
        where = f" in {listed(untested, 5)}" if len(untested) < len(networks) else ""
        yield (
            f"Nothing could be tested{where}, which is no evidence against any link. "
            "'Quality, and what cannot be told' gives the reason."
        )
    counts = {line: len(x.links_) for line, x in networks.items() if line not in untested}
    if not counts:
        return
    rule, total = _rule(next(iter(networks.values()))), sum(counts.values())
    if not total:
        tests = counted(sum(len(network.effects_) for network in networks.values()), "effect")
        yield f"No link passes {rule}, among {tests} tested. Noise may hide real ones."
    elif len(counts) == 1:
        where = f" in {''.join(counts)}" if untested else ""
        yield f"{counted(total, 'link passes', 'links pass')} {rule}{where}."
        yield f"The strongest: {'; '.join(links['link'].head(4))}."
    else:
        each = ", ".join(f"{count:,} in {line}" for line, count in counts.items())
        span = f"from {min(counts.values()):,} to {max(counts.values()):,} in each line"
        yield f"Links that pass {rule}: {each if len(counts) <= 4 else span}."


def shared_findings(comparison: pd.DataFrame) -> list[str]:
    """One sentence on what the lines of a ``comparison`` share, counted as its picture shows."""
    if comparison.empty:
        return []
    present, absent = _tally(comparison)
    lines = comparison["cell_line"].nunique()
    names = [f"{link} in {n} of {lines}" for link, n in present.nlargest(3).items() if n > 1]
    lead = f"Most widely found: {'; '.join(names)}." if names else "No link is found in two lines."
    differing = counted(int((absent > 0).sum()), "link is", "links are")
    return [f"{lead} {differing} present in one line and clearly absent from another."]


def methods(networks: CellLines) -> Iterator[str]:
    """The sentences of a methods paragraph on all lines' fitted ``networks``."""
    network = next(iter(networks.values()))
    if len(networks) > 1:
        yield f"Links were sought in each of {len(networks)} cell lines apart."
    yield (
        "Failed wells and outlying replicates were found by comparison with replicates and related "
        "treatments, and plates, if several, were aligned on the conditions that they shared."
    )
    noise = "Each readout's noise was estimated from the data, and shrunk toward the others'."
    if network.noise:
        noise = f"The noise was set to SD {network.noise.sd:g} and CV {100 * network.noise.cv:g}%."
    yield noise
    course = {"peak": "at its clearest time", "area": "by the area under its time course"}
    yield (
        "Extending Eduati et al. (2010), each stimulus's effect on each readout, and each "
        "inhibitor's, was estimated from all pairs of conditions that differed by that treatment "
        f"({network.experiment_.scale.unit}), and scored {course[network.test]}. Links were called "
        f"{_rule(network)}."
    )
    if not network.signed:
        yield "Only stimuli that raise and inhibitors that lower a readout were sought."


def _tally(comparison: pd.DataFrame) -> list[pd.Series]:
    """In how many lines each link is present, and absent, with the strongest first."""
    is_so = (comparison["status"] == status for status in ("present", "absent"))
    return [each.groupby(comparison["link"], sort=False).sum() for each in is_so]


def _rule(network: SignedNetwork) -> str:
    if network.k is not None:
        return f"at {network.k:g} standard errors"
    return f"at a false discovery rate of {100 * network.fdr:g}%"
