"""Synthetic pathways with loops and hidden nodes, solved without the library's equations."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

STIMULI = ["S0", "S1", "S2"]


@dataclass(frozen=True)
class Truth:
    strengths: dict[tuple[str, str], float]
    measured: list[str]
    drugs: dict[str, tuple[float, float]]  # the share blocked, and the basal change

    @property
    def prior(self) -> pd.DataFrame:
        rows = [(a, 1 if value >= 0 else -1, b) for (a, b), value in self.strengths.items()]
        return pd.DataFrame(rows, columns=["source", "sign", "target"])

    @property
    def visible(self) -> list[tuple[str, str]]:
        """The edges into a measured node from another, or from a stimulus."""
        ends = [*STIMULI, *self.measured]
        return [(a, b) for a, b in self.strengths if a in ends and b in ends]

    def changed(self, edge: tuple[str, str], factor: float) -> "Truth":
        return replace(self, strengths=self.strengths | {edge: factor * self.strengths[edge]})

    def levels(self, stimuli: list[str], inhibitors: list[str]) -> dict[str, float]:
        """The steady state, found by letting the nodes relax."""
        nodes = sorted({node for edge in self.strengths for node in edge})
        matrix = np.array([[self.strengths.get((a, b), 0) for a in nodes] for b in nodes])
        blocked, basal = np.array([self.drugs[n] if n in inhibitors else (0, 0) for n in nodes]).T
        given, level = np.isin(nodes, stimuli), np.zeros(len(nodes))
        for _ in range(300):
            level += 0.3 * (given + matrix @ ((1 - blocked) * level + basal) - level)
        return dict(zip(nodes, level, strict=True))

    def path(self, source: str, target: str) -> float:
        """The products along every route through hidden nodes, and any direct edge, summed."""
        return sum(
            value * (1 if b == target else 0 if b in self.measured else self.path(b, target))
            for (a, b), value in self.strengths.items()
            if a == source
        )

    def plate(self, rng: np.random.Generator, noise: float = 0.15, line: str = "A") -> pd.DataFrame:
        """Each stimulus or none, with each inhibitor or none, in two wells."""
        rows = [
            (line, stimulus, drug, 30.0, node, 1000 * np.exp(levels[node] + rng.normal(0, noise)))
            for stimulus, drug in product(["", *STIMULI], ["", *self.drugs])
            for levels in [self.levels([stimulus], [drug])] * 2
            for node in self.measured
        ]
        columns = ["cell_line", "stimuli", "inhibitors", "time", "readout", "value"]
        return pd.DataFrame(rows, columns=columns)


def random_pathway(
    rng: np.random.Generator, size: int = 12, hidden: int = 3, drugged: int = 4
) -> Truth:
    """Three stimuli, a cascade with cross-talk, two negative loops, and ``drugged`` targets."""
    nodes = [f"N{number}" for number in range(size)]
    strengths = {(s, node): rng.uniform(1, 2.5) for s, node in zip(STIMULI, nodes, strict=False)}
    parent = {}
    for number in range(len(STIMULI), size):
        first, second = rng.choice(np.arange(max(number - 4, 0), number), 2, replace=False)
        parent[nodes[number]] = nodes[first]
        strengths[nodes[first], nodes[number]] = rng.uniform(0.5, 1.3)
        if rng.random() < 0.4:
            strengths[nodes[second], nodes[number]] = rng.choice([1, 1, -1]) * rng.uniform(0.3, 0.7)
    unseen = rng.choice(size - 3, hidden, replace=False)
    measured = [node for number, node in enumerate(nodes) if number not in unseen]
    for node in map(str, rng.choice([n for n in measured if n in parent], 2, replace=False)):
        strengths[node, parent.get(parent[node], parent[node])] = -rng.uniform(0.2, 0.6)
    targets = rng.permutation(sorted({a for a, _ in strengths} - {*STIMULI}))[:drugged]
    drugs = {str(node): (rng.uniform(0.5, 0.95), -rng.uniform(0, 1)) for node in targets}
    return Truth(strengths, measured, drugs)
