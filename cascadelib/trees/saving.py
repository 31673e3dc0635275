"""A fitted tree as versioned JSON, and back."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.masking import Surrogate
from cascadelib.hautaniemi.tree import LEAF, Tree
from cascadelib.trees.classes import Classes
from cascadelib.trees.columns import Columns
from cascadelib.trees.fitted import FittedTree
from cascadelib.trees.scaling import Scaling

FORMAT, VERSION = "cascadelib.SignalResponse", 2
STRAY = 10  # how many measured ranges away simulated noise could ever put a threshold
_MAY_BE_NULL = {"dose", "replicate", "loading_control", "response_sd", "response_count", "plate"}
_MAY_BE_NULL |= {"time", "basal_floor", "boundaries", "measured", "recurs", "values"}


@dataclass
class Evidence:
    """What refits have shown. Each part is None until it is needed, as refits take time."""

    recurs: np.ndarray | None = None  # per rule
    reach: dict[str, float] | None = field(default=None)  # half of a response's 90% interval


def write(model: FittedTree, evidence: Evidence, notes: list[str], path: str | Path) -> None:
    """Write strict JSON. Only an earlier model at ``path`` is replaced."""
    if Path(path).exists() and FORMAT.encode() not in Path(path).read_bytes()[:100]:
        raise InputError(f"{path} exists and is not a saved model. Choose another name.")
    reference = model.scaling.reference
    table = {
        "conditions": reference.index.tolist(),
        "variables": reference.columns.tolist(),
        "values": reference.astype(object).where(reference.notna(), None).to_numpy(),
    }
    content = {"format": FORMAT, "version": VERSION, "notes": notes, **vars(model)}
    content |= {
        "design": asdict(content.pop("columns")),
        "scaling": {**vars(model.scaling), "reference": table},
        "classes": {name: own._asdict() for name, own in model.classes.items()},
        "tree": model.tree._asdict(),
        "surrogates": [surrogate._asdict() for surrogate in model.surrogates],
        "recurs": evidence.recurs,
        "reach": evidence.reach or {},
    }
    text = json.dumps(content, indent=1, allow_nan=False, default=lambda array: array.tolist())
    Path(path).write_text(text + "\n", encoding="utf-8")


def read(path: str | Path) -> tuple[FittedTree, Evidence, list[str]]:
    """A model, its evidence and its notes."""
    try:
        content = json.loads(Path(path).read_bytes())
        if content["format"] != FORMAT or content["version"] not in (1, VERSION):
            raise ValueError(f"it is {content['format']} version {content['version']}")
        _check_filled(content, "")
        content = _from_version_1(content) if content["version"] == 1 else content
        recurs = None if content["recurs"] is None else _floats(content["recurs"])
        model, evidence = _model(content), Evidence(recurs, content["reach"])
        if damaged := [part for part, sound in _soundness(model, evidence).items() if not sound]:
            raise ValueError(f"an entry of {damaged[0]} is out of range")
        return model, evidence, list(content["notes"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{path} cannot be read as a model of version 1 or {VERSION} ({error}). "
            "Give a file written by SignalResponse.save."
        ) from None


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It has no groups and no measured evidence, and numbered the conditions that had no dose."""
    design = {**content["design"], "by_position": content["design"]["dose"] is None}
    return dict(content, design=design, groups={}, measured=None, levels={}, recurs=None, reach={})


def _check_filled(entry: Any, key: str) -> None:
    if isinstance(entry, dict | list):
        for name, own in entry.items() if isinstance(entry, dict) else enumerate(entry):
            if own is None and name not in _MAY_BE_NULL and key != "values":
                raise ValueError(f"an entry of {key or name} is null")
            _check_filled(own, name if isinstance(name, str) else key)
    elif isinstance(entry, float) and not np.isfinite(entry):
        raise ValueError(f"an entry of {key} is {entry}")


def _floats(entries: Any) -> np.ndarray:
    """Text and null are refused, which a plain conversion would read as numbers."""
    return np.array(entries).astype(float, casting="same_kind")


def _model(content: dict[str, Any]) -> FittedTree:
    table = content["scaling"]["reference"]
    conditions = pd.MultiIndex.from_tuples(table["conditions"], names=CONDITION)
    values = [[np.nan if cell is None else cell for cell in row] for row in table["values"]]
    reference = pd.DataFrame(list(_floats(values)), conditions, table["variables"], dtype=float)
    _floats([dose for _, dose in conditions])
    tree = Tree(**{name: np.array(array) for name, array in content["tree"].items()})
    _floats([*content["design"].get("times", []), content["design"]["by_position"]])
    return FittedTree(
        columns=Columns(**content["design"]),
        scaling=Scaling(**{**content["scaling"], "reference": reference}),
        classes={name: Classes(**own) for name, own in content["classes"].items()},
        cuts=list(map(_floats, content["cuts"])),
        tree=tree._replace(threshold=_floats(tree.threshold), counts=_floats(tree.counts)),
        surrogates=[Surrogate(**surrogate) for surrogate in content["surrogates"]],
        measured_range=_floats(content["measured_range"]),
        groups=content["groups"],
        measured=None if content["measured"] is None else _floats(content["measured"]),
        levels={name: _floats(own) for name, own in content["levels"].items()},
    )


def _soundness(model: FittedTree, evidence: Evidence) -> dict[str, Any]:
    tree, scaling, columns = model.tree, model.scaling, model.columns
    n_nodes, splits, n_classes = len(tree.feature), tree.splits, len(model.class_names)
    counts = [tree.counts] if model.measured is None else [tree.counts, model.measured]
    recurs = np.zeros(len(tree.leaves)) if evidence.recurs is None else evidence.recurs
    scaled = {*scaling.minimum, *scaling.loaded, *scaling.reference.columns}
    positive = [*scaling.minimum.values(), scaling.basal_floor or 1]
    reach, (low, high) = evidence.reach or {}, model.measured_range.T
    return {
        "tree": {len(array) for array in tree} == {n_nodes}
        and {array.dtype.kind for array in (tree.feature, tree.right, tree.label)} == {"i"}
        and sorted([*(splits + 1), *tree.right[splits]]) == list(range(1, n_nodes))
        and (tree.right[splits] > splits).all()
        and (tree.right[tree.leaves] == LEAF).all()
        and set(tree.feature) <= set(range(LEAF, len(model.names)))
        and set(tree.label) <= set(range(n_classes))
        and all(
            abs(tree.threshold[node] - low[f]) <= STRAY * (high[f] - low[f]) + 1e-6
            for node, f in zip(splits, tree.feature[splits], strict=True)
        ),
        "counts": all(own.shape == (n_nodes, n_classes) and own.min() >= 0 for own in counts),
        "cuts": list(model.classes) == columns.responses
        and [len(cuts) + 1 for cuts in model.cuts] == [len(c.names) for c in model.classes.values()]
        and all(type(own.given) is type(own.ordered) is bool for own in model.classes.values())
        and all((np.diff(cuts) >= 0).all() for cuts in model.cuts),
        "surrogates": all(
            s.node in splits
            and type(s.feature) is int
            and 0 <= s.feature < len(model.names)
            and np.isfinite(s.threshold)
            and type(s.same_way) is bool
            and 0 <= s.agreement <= 1
            and 0 <= s.association <= 1 + 1e-9
            for s in model.surrogates
        ),
        "measured_range": len(low) == len(model.names) and (low <= high).all(),
        "scaling": scaled <= set(columns.measured)
        and min(positive) > 0
        and (not scaling.loaded or scaling.loading_control in columns.measured),
        "groups": all(own and set(own) <= set(columns.signals) for own in model.groups.values()),
        "levels": all(own.shape == (n_nodes,) for own in model.levels.values())
        and set(reach) == set(model.levels) <= set(columns.responses)
        and min(reach.values(), default=0) >= 0,
        "recurs": recurs.shape == tree.leaves.shape and ((recurs >= 0) & (recurs <= 1)).all(),
    }
