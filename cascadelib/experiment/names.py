"""Which names in an experiment stand for which node of a network."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from unicodedata import normalize

from cascadelib.conditions import without_dose


def key(name: str) -> str:
    """A name without its dose, letter case or punctuation."""
    return normalize("NFKC", re.sub(r"[\s_/.-]", "", without_dose(name))).casefold()  # ⁺ is +


def match_names(
    names: Iterable[str], nodes: Iterable[str], declared: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Each name's node, where it has one. ``declared`` gives drugs' targets and sites' proteins."""
    nodes = list(nodes)
    by_key = {key(node): node for node in reversed(nodes)}
    found = {}
    for name in names:
        meant = (declared or {}).get(without_dose(name), without_dose(name))
        node = meant if meant in nodes else by_key.get(key(meant), by_key.get(key(name)))
        if node is not None:
            found[name] = node
    return found


def nearest(name: str, nodes: Iterable[str]) -> str:
    """The node spelt most like ``name``, to suggest and never to assume; "" if there is none."""
    by_key = {key(node): node for node in nodes}
    return "".join(by_key[close] for close in get_close_matches(key(name), by_key, 1, 0))
