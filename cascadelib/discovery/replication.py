"""Whether the links from one repeat of an experiment hold in the others."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cascadelib.conditions import CONDITION_COLUMNS
from cascadelib.errors import InputError

KEYS = ["stimulus", "inhibitor", "readout"]
MAX_REPEATS = 8


def replication(network: Any, data: pd.DataFrame) -> pd.DataFrame:
    """Fit ``network`` to each repeat, and take the sign of each effect from all the others.

    The repeats are the plates if most conditions are on several, and otherwise the replicates.
    """
    cells = data.groupby([*CONDITION_COLUMNS, "readout"], dropna=False)
    on_plates = "plate" in data and cells["plate"].nunique().median() > 1
    repeat = data["plate"] if on_plates else cells.cumcount()
    repeats = repeat.unique()[:MAX_REPEATS] if cells.size().median() > 1 else []
    parts = []
    for one in repeats:
        try:
            own, others = (
                clone(network).fit(data[rows]) for rows in (repeat == one, repeat != one)
            )
        except InputError:  # too little of the experiment was repeated so often
            continue
        parts.append(signs_kept(own.links_, others.effects_))
    found = pd.concat(parts) if parts else pd.DataFrame(columns=["kept", "chance"])
    shares = {type(network).__name__: found["kept"].mean(), "chance": found["chance"].mean()}
    table = pd.DataFrame({"links": len(found), "share": shares}).rename_axis("method")
    return table if len(found) else table[:0]


def signs_kept(links: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """For each link that ``effects`` can check: if its signs are ``kept``, and the ``chance``."""
    signs = effects[KEYS].assign(found=np.sign(effects["effect"]))
    steps = [links[KEYS].assign(inhibitor=""), links[KEYS]]
    found = np.column_stack([step.merge(signs, how="left")["found"] for step in steps])
    claimed = links[["sign", "inhibitor_sign"]].to_numpy()
    table = pd.DataFrame(
        {
            "kept": ((found == claimed) | (claimed == 0)).all(axis=1),
            "chance": 0.5 ** (claimed != 0).sum(axis=1),
        }
    )
    return table[~(np.isnan(found) & (claimed != 0)).any(axis=1)]
