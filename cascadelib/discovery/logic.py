"""Boolean rules that reproduce the called effects.

A node rests at level 0, and each called effect moves it by one. Its own species tells whether it
is stimulated or, if nothing raises it, whether it is at rest. Each other threshold between its
levels is a species too (Van Ham's encoding), which is how a brake can raise what is already on.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from operator import and_

import networkx as nx

from cascadelib.files.edges import Literal, Rules

Context = tuple[str, ...]  # stimuli
Condition = tuple[Context, str]  # with an inhibited node, or ""
Calls = dict[str, dict[Condition, int]]  # each node's called signs


def fit_rules(
    calls: Calls, contexts: list[Context], routes: set[Condition], backbone: nx.MultiDiGraph
) -> Rules:
    """A rule for each species. ``routes`` pairs stimuli with the inhibited nodes they act by."""
    order = list(nx.topological_sort(backbone))
    singles = sorted({(name,) for context in contexts for name in context})
    table = _TruthTable(list(dict.fromkeys([(), *singles, *contexts])), backbone)
    acting = {row for node, signs in calls.items() for row in signs if row[1] != node}
    rules: Rules = {}
    for node in order:
        if node in calls or any(drug == node for _, drug in acting):
            signs = calls.get(node, {})
            responds = any(not drug for _, drug in signs)
            # A protein whose inhibition matters at rest is on at rest.
            if responds or ((), node) not in acting:
                signs = {(context, ""): 1 for context, drug in routes if drug == node} | signs
            rules |= {node + ending: rule for ending, rule in table.rules(signs, node)}
    shared: dict[frozenset[tuple[Condition, int]], list[tuple[str, list[list[Literal]]]]] = {}
    for node, signs in calls.items():
        if node not in backbone:
            if (pattern := frozenset(signs.items())) not in shared:
                shared[pattern] = list(table.rules(signs))
            rules |= {node + ending: rule for ending, rule in shared[pattern]}
    used = {name for rule in rules.values() for term in rule for name, _ in term}
    return rules | {_drug(node): [] for node in order if _drug(node) in used}


def _drug(node: str) -> str:
    return f"{node} inhibitor"


class _TruthTable:
    """Each species' state in every condition, as the bits of one integer."""

    def __init__(self, contexts: list[Context], backbone: nx.MultiDiGraph) -> None:
        self.contexts, self.order = contexts, list(nx.topological_sort(backbone))
        self.below = {node: nx.descendants(backbone, node) for node in backbone}
        rows = [(context, drug) for drug in ["", *self.order] for context in contexts]
        self.bit = {row: 1 << index for index, row in enumerate(rows)}
        self.stimuli = [context[0] for context in contexts if len(context) == 1]
        self.state: dict[str, int] = defaultdict(int)
        for (context, drug), bit in self.bit.items():
            for name in [*context, _drug(drug)]:
                self.state[name] |= bit

    def rules(
        self, signs: dict[Condition, int], node: str = ""
    ) -> Iterator[tuple[str, list[list[Literal]]]]:
        """The ending of each species' name, and its rule. Give ``node`` if it is inhibited."""
        levels = self._levels(signs)
        raised = any(level > 0 for (_, drug), level in levels.items() if not drug)
        main = int(raised or not (node or min(levels.values()) < 0))
        for row, sign in signs.items():
            if node and row[1] == node and sign > 0:  # the main species is held off there
                levels[row] = max(levels[row], main + 1)
        for cut in [main, *(cut for cut in sorted(set(levels.values()))[1:] if cut != main)]:
            held = node if cut == main and node else None
            free = {row: level >= cut for row, level in levels.items() if row[1] != held}
            rule, state = self._cover(free, signs)
            if held:
                self.state[node] = state & ~self.state[_drug(node)]
            yield "" if cut == main else f" (level {cut})", rule

    def _levels(self, signs: dict[Condition, int]) -> dict[Condition, int]:
        """The node's level wherever the calls say what it is."""
        drugs = {drug for _, drug in signs if drug}
        levels: dict[Condition, int] = {}
        for context in self.contexts:
            called = {drug for drug in drugs if (context, drug) in signs}
            sign = signs.get((context, ""), 0)
            if len(context) > 1 and not (sign or called):
                continue
            parts = [levels[(name,), ""] for name in context] if len(context) > 1 else [0]
            level = levels[context, ""] = (max(parts) if max(parts) > 0 else min(parts)) + sign
            # An inhibitor leaves a response alone unless it was called, or is above one that was.
            for drug in drugs:
                if drug in called or (sign and not self.below[drug] & called):
                    levels[context, drug] = level + signs.get((context, drug), 0)
        return levels

    def _cover(
        self, is_on: dict[Condition, bool], signs: dict[Condition, int]
    ) -> tuple[list[list[Literal]], int]:
        """An OR of ANDs that is on and off where it must be, and its state in every condition.

        A term starts as all that holds in one condition, and drops what it can do without, the
        least telling first (the "expand" step of Espresso).
        """
        off = sum(self.bit[row] for row, on in is_on.items() if not on)
        drugs = [name for name in self.order if any(drug == name for _, drug in is_on)]
        rule, covered = [], 0
        for (context, drug), on in sorted(is_on.items(), key=lambda item: self.bit[item[0]]):
            bit = self.bit[context, drug]
            if not on or covered & bit:
                continue
            literals = [(_drug(name), name == drug) for name in drugs]
            literals += [(name, False) for name in self.stimuli if name not in context]
            literals += [(name, True) for name in context]
            for name in drugs:
                if name in self.state and (sign := signs.get((context, name))):
                    literals += [(name, sign < 0)] * (bool(self.state[name] & bit) == (sign < 0))
            states = [self.state[name] if value else ~self.state[name] for name, value in literals]
            later = list(accumulate(reversed(states), and_, initial=-1))[-2::-1]
            term, kept = [], -1
            for literal, state, rest in zip(literals, states, later, strict=True):
                if kept & rest & off:
                    term.append(literal)
                    kept &= state
            rule.append(term)
            covered |= kept
        return rule, covered
