"""Setting inferred links beside a network from the literature."""

import re
from collections import defaultdict
from functools import cache
from unicodedata import normalize

import pandas as pd

from cascadelib.conditions import without_dose
from cascadelib.discovery.paper_network import Edge, Link, reachable

EDGE = ["source", "sign", "target"]


def prior_status(links: pd.DataFrame, prior: pd.DataFrame) -> pd.Series:
    """Call a link "known" if the prior has a path of the same sign for each step, else "new".

    Names match regardless of letter case and punctuation. Links without signs are the paper's:
    the stimulus raises the readout and the inhibitor lowers it.
    """
    signs = {"sign": 1, "inhibitor_sign": -1}
    signed = links.assign(**{name: sign for name, sign in signs.items() if name not in links})
    rows = map(Link._make, signed[list(Link._fields)].itertuples(index=False))
    paths = [link.edges({link.readout.casefold(): link.readout}) for link in rows]
    return pd.Series(_statuses(paths, prior), index=links.index, dtype=str)


def edge_status(edges: pd.DataFrame, prior: pd.DataFrame) -> pd.Series:
    """The same for each edge of a merged graph."""
    paths = [[edge] for edge in edges[EDGE].itertuples(index=False)]
    return pd.Series(_statuses(paths, prior), index=edges.index, dtype=str)


def missing_from_prior(links: pd.DataFrame, prior: pd.DataFrame) -> list[str]:
    """Names in the links that the prior lacks, perhaps because it spells them another way."""
    known = {_key(name) for name in [*prior["source"], *prior["target"]]}
    names = set(links[["stimulus", "inhibitor", "readout"]].to_numpy().ravel()) - {""}
    return sorted(name for name in names if _key(name) not in known)


def _statuses(paths: list[list[Edge]], prior: pd.DataFrame) -> list[str]:
    graph: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for source, sign, target in prior[EDGE].itertuples(index=False):
        graph[_key(source)].append((sign, _key(target)))
    downstream = cache(lambda node: reachable(graph, node))

    def known(source: str, sign: int, target: str) -> bool:
        return (sign, _key(target)) in downstream(_key(source))

    return ["known" if path and all(known(*edge) for edge in path) else "new" for path in paths]


def _key(name: str) -> str:
    return normalize("NFKC", re.sub(r"[\s_/.-]", "", without_dose(name))).casefold()  # ⁺ is +
