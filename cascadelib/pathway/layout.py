"""How an experiment sits on a prior network: its names, its doses, and the terms to fit."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cascadelib.conditions import dose_of, without_dose
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition, Experiment
from cascadelib.experiment.names import match_names, nearest
from cascadelib.pathway.system import BASAL, BLOCK, EDGE, INPUT, Term, edge

MAX_NODES, MAX_EDGES = 300, 1_000
EDGE_COLUMNS = ["source", "sign", "target"]
STIMULUS, INHIBITOR, READOUT = ROLES = "stimulus", "inhibitor", "readout"


class Layout:
    """``treatments`` holds (role, name) pairs, and ``node`` each matched name's node number."""

    def __init__(self, prior: pd.DataFrame, lines: Mapping[str, Experiment]) -> None:
        self.edges = checked_edges(prior)
        if self.edges.empty:
            raise InputError("The prior has no edges.")
        self.nodes = list(dict.fromkeys(self.edges[["source", "target"]].to_numpy().ravel()))
        if len(self.nodes) > MAX_NODES or len(self.edges) > MAX_EDGES:
            raise InputError(
                f"The prior has {len(self.nodes):,} nodes and {len(self.edges):,} edges. Cut it to "
                f"the pathways that were probed, within {MAX_NODES} and {MAX_EDGES:,}."
            )
        names = {
            (role, name): None
            for role, kind in zip(ROLES, ["stimuli", "inhibitors", "readouts"], strict=True)
            for experiment in lines.values()
            for name in getattr(experiment, kind)
        }
        declared = next(iter(lines.values())).nodes
        matched = match_names([name for _, name in names], self.nodes, declared)
        lost = dict.fromkeys((role, without_dose(n)) for role, n in names if n not in matched)
        self.unmatched = pd.DataFrame(
            [(name, role, nearest(name, self.nodes)) for role, name in lost],
            columns=["name", "role", "nearest"],
        )
        self.treatments = [(role, name) for role, name in names if role != READOUT]
        stimuli = [name for role, name in names if role == STIMULUS]
        # A stimulus that the prior lacks is a node with no edge, so that one can be proposed.
        matched = {name: without_dose(name) for name in stimuli} | matched
        self.stimulated = {matched[name] for name in stimuli}
        self.nodes += sorted(self.stimulated - set(self.nodes))
        self.node = {name: self.nodes.index(node) for name, node in matched.items()}
        self.measured = {matched[n] for role, n in names if role == READOUT and n in matched}
        self.roles = pd.DataFrame(
            {
                "stimulus": np.isin(self.nodes, [*self.stimulated]),
                "measured": np.isin(self.nodes, [*self.measured]),
                "inhibited": np.isin(
                    self.nodes, [matched.get(n, "") for role, n in names if role == INHIBITOR]
                ),
            },
            pd.Index(self.nodes, name="node"),
        )
        self.observed = (self.roles["stimulus"] | self.roles["measured"]).to_numpy()
        self.notes = [
            f"The {role} {name} is not in the prior. The nearest name there is {near}."
            for name, role, near in self.unmatched.itertuples(index=False)
        ]
        if not self.measured:
            raise InputError(
                f"No readout is in the prior. {' '.join(self.notes[-3:])} Rename them, or give "
                "each one's node under nodes in the declaration."
            )
        if "gate" in prior and prior["gate"].fillna("").astype(bool).any():
            self.notes.append("The inputs of an AND gate are fitted as separate edges, which add.")

    def terms(self, cell_lines: list[str], unit: float) -> list[Term]:
        """Edges first. Their priors expect a node to follow its activators, if more weakly."""
        terms, activators = [], Counter(self.edges.query("sign > 0")["target"])
        for source, sign, target in self.edges.itertuples(index=False):
            # Nothing fixes the unit of a hidden node, so it is held near that of its inputs.
            mean, sd = (0.5, 1.0) if target in self.measured else (1.0, 0.5)
            mean = mean / activators[target] if sign > 0 else 0.0
            if source in self.stimulated:
                mean, sd = sign * unit, 2 * unit
            terms.append(edge(self.nodes.index(source), sign, self.nodes.index(target), mean, sd))
        for column, (role, name) in enumerate(self.treatments):
            if name not in self.node:
                continue
            place = column, self.node[name]
            if role == INHIBITOR:
                terms.append(Term(BLOCK, *place, 0, 0.999, 0.6, 0.5))
                basal = Term(BASAL, *place, -np.inf, 0, 0, 1.5 * unit)
                terms += [basal._replace(cell_line=line) for line in cell_lines]
            elif dose_of(name) < max(self._doses(role, name), default=0):
                terms.append(Term(INPUT, *place, 0, np.inf, 0.5, 0.5))
            else:
                terms.append(Term(INPUT, *place, 1, 1, 1, 1e-6))
        return terms

    def exposure(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Conditions by treatments. A dose between two measured ones is shared between them."""
        matrix = np.zeros((len(conditions), len(self.treatments)))
        for row, condition in zip(matrix, conditions, strict=True):
            for role, names in zip(ROLES, condition, strict=False):
                for name in names:
                    row += self._shares(role, name)
        return matrix

    def label(self, term: Term) -> str:
        if term.kind == EDGE:
            arrow = "⊣" if term.low < 0 else "→"
            return f"{self.nodes[term.source]} {arrow} {self.nodes[term.target]}"
        return f"{self.treatments[term.source][1]}'s {term.kind}"

    def _doses(self, role: str, name: str) -> dict[float, int]:
        """The column of each dose at which a treatment was given, from the lowest."""
        same = (
            (dose_of(other), column)
            for column, (its_role, other) in enumerate(self.treatments)
            if (its_role, without_dose(other)) == (role, without_dose(name))
        )
        return dict(sorted((dose, column) for dose, column in same if dose > 0))

    def _shares(self, role: str, name: str) -> np.ndarray:
        columns = np.arange(len(self.treatments))
        if (role, name) in self.treatments:
            return columns == self.treatments.index((role, name))
        doses, dose = self._doses(role, name), dose_of(name)
        if not 0 <= dose <= max(doses, default=-1):
            raise InputError(f"{name} is above every dose that was measured. Ask for a lower one.")
        lowest, given = min(doses), np.array(list(doses.values()))
        place, steps = np.log(max(dose, lowest)), np.log(list(doses))
        return min(dose / lowest, 1) * np.array(
            [np.interp(place, steps, given == c) for c in columns]
        )


def checked_edges(prior: pd.DataFrame) -> pd.DataFrame:
    columns = EDGE_COLUMNS
    if not isinstance(prior, pd.DataFrame) or not set(columns) <= set(prior):
        raise InputError("The prior must be a table of source, sign and target: see read_sif.")
    if prior[columns].isna().any(axis=None) or not prior["sign"].isin([1, -1]).all():
        raise InputError("Each edge of the prior needs a source, a target and a sign of 1 or -1.")
    edges = pd.DataFrame({name: prior[name] for name in columns})
    types = {"source": str, "sign": int, "target": str}
    return edges.astype(types).drop_duplicates(ignore_index=True)
