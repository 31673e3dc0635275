"""All that is needed to classify new measurements, and its JSON form."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION, masking
from cascadelib.hautaniemi.masking import Surrogate
from cascadelib.hautaniemi.normalisation import Scaling
from cascadelib.hautaniemi.simulation import joint_class
from cascadelib.hautaniemi.tree import LEAF, Tree
from cascadelib.trees.classes import Classes, joint_names
from cascadelib.trees.columns import Design

FORMAT, VERSION = "cascadelib.SignalResponse", 1


@dataclass(frozen=True)
class Model:
    """Thresholds, cuts and ranges are on the scale that ``scaling`` gives."""

    design: Design
    scaling: Scaling
    classes: dict[str, Classes]
    cuts: list[np.ndarray]  # per response
    tree: Tree
    surrogates: list[Surrogate]
    measured_range: np.ndarray  # signals x (lowest, highest)

    @property
    def class_names(self) -> list[str]:
        return joint_names(self.classes)

    @property
    def used(self) -> list[str]:
        """The signals that the tree splits on."""
        return [self.design.signals[f] for f in np.unique(self.tree.feature[self.tree.splits])]

    def named(self, classes: np.ndarray) -> pd.Categorical:
        """Class numbers as names that keep their order. -1 is missing."""
        return pd.Categorical.from_codes(classes, self.class_names, ordered=True)

    def leaves(self, scaled: pd.DataFrame) -> np.ndarray:
        """The leaf of each row of scaled values."""
        signals = scaled[self.design.signals].to_numpy().T
        return masking.descend(self.tree, self.surrogates, signals)

    def true_classes(self, scaled: pd.DataFrame) -> np.ndarray:
        """The class that each row's own responses put it in."""
        shape = tuple(len(own.names) for own in self.classes.values())
        return joint_class(scaled[self.design.responses].to_numpy().T, self.cuts, shape)

    def outside(self, scaled: pd.DataFrame) -> np.ndarray:
        """Rows x signals: is the value beyond all that were measured?"""
        signals = scaled[self.design.signals].to_numpy()
        low, high = self.measured_range.T
        return (signals < low - 1e-9) | (signals > high + 1e-9)

    def tree_in_units(self) -> Tree:
        """The tree with thresholds as the user would measure them, not as logarithms."""
        threshold = self.tree.threshold.copy()
        for node in self.tree.splits:
            signal = self.design.signals[self.tree.feature[node]]
            threshold[node] = self.scaling.in_units(signal, threshold[node])
        return self.tree._replace(threshold=threshold)


def write(model: Model, notes: list[str], path: str | Path) -> None:
    """Write strict JSON. Only an earlier model at ``path`` is replaced."""
    if Path(path).exists() and FORMAT.encode() not in Path(path).read_bytes()[:100]:
        raise InputError(f"{path} exists and is not a saved model. Choose another name.")
    reference = model.scaling.reference
    table = {
        "conditions": reference.index.tolist(),
        "variables": reference.columns.tolist(),
        "values": reference.astype(object).where(reference.notna(), None).to_numpy(),
    }
    content = {
        "format": FORMAT,
        "version": VERSION,
        "notes": notes,
        "design": asdict(model.design),
        "scaling": {**vars(model.scaling), "reference": table},
        "classes": {name: own._asdict() for name, own in model.classes.items()},
        "cuts": model.cuts,
        "tree": model.tree._asdict(),
        "surrogates": [surrogate._asdict() for surrogate in model.surrogates],
        "measured_range": model.measured_range,
    }
    text = json.dumps(content, indent=1, allow_nan=False, default=lambda array: array.tolist())
    Path(path).write_text(text + "\n", encoding="utf-8")


def read(path: str | Path) -> tuple[Model, list[str]]:
    """A model and its notes."""
    try:
        content = json.loads(Path(path).read_bytes())
        if (content["format"], content["version"]) != (FORMAT, VERSION):
            raise ValueError(f"it is {content['format']} version {content['version']}")
        return _model(content), list(content["notes"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} cannot be read as a model of version {VERSION} ({error}). "
            "Give a file written by SignalResponse.save."
        ) from None


def _model(content: dict[str, Any]) -> Model:
    table = content["scaling"]["reference"]
    conditions = pd.MultiIndex.from_tuples(table["conditions"], names=CONDITION)
    reference = pd.DataFrame(table["values"], conditions, table["variables"], dtype=float)
    model = Model(
        design=Design(**content["design"]),
        scaling=Scaling(**{**content["scaling"], "reference": reference}),
        classes={name: Classes(**own) for name, own in content["classes"].items()},
        cuts=[np.array(cuts, dtype=float) for cuts in content["cuts"]],
        tree=Tree(**{name: np.array(array) for name, array in content["tree"].items()}),
        surrogates=[Surrogate(**surrogate) for surrogate in content["surrogates"]],
        measured_range=np.array(content["measured_range"], dtype=float),
    )
    if not _is_sound(model.tree, len(model.design.signals), len(model.class_names)):
        raise ValueError("its tree is damaged")
    return model


def _is_sound(tree: Tree, n_signals: int, n_classes: int) -> bool:
    n_nodes, splits = len(tree.feature), tree.splits
    children = sorted([*(splits + 1), *tree.right[splits]])
    return (
        {len(array) for array in tree} == {n_nodes}
        and children == list(range(1, n_nodes))
        and bool((tree.right[splits] > splits).all())
        and set(tree.feature) <= set(range(LEAF, n_signals))
        and set(tree.label) <= set(range(n_classes))
    )
