"""What the tree predicts if one signal is scaled, as by a partial inhibitor.

The other signals stay as measured, so this reads the tree; it does not model the pathway. A leaf
is a box, and the noise is Gaussian, so its probability is Π (Φ(high) - Φ(low)) over its signals.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cascadelib.errors import InputError
from cascadelib.trees import simulated
from cascadelib.trees.dataset import Dataset
from cascadelib.trees.pipeline import Fit
from cascadelib.trees.settings import Settings

N_DOSES = 60
_LOGARITHMS = {"log10": np.log10, "ln": np.log}


def what_if(
    dataset: Dataset, settings: Settings, fit: Fit, signal: str, factor: float
) -> pd.DataFrame:
    """A row per group, dose and class: its probability ``before`` and ``after``.

    ``outside_range`` marks where the scaled signal is beyond all its measured values. A signal
    that came as logarithms is taken to be log2, unless another base was declared.
    """
    if not 0 < factor < np.inf:
        raise InputError(f"factor is {factor}. Give a positive number: 0.5 halves the signal.")
    model, names = fit.model, list(dict.fromkeys([signal, *fit.model.used]))
    rows = pd.DataFrame(model.features(fit.scaled), fit.scaled.index, model.names)[names]
    rows = rows[rows.index.droplevel("replicate").isin(fit.medians.index)]
    before, sd = simulated.noisy_curves(rows, dataset, replace(settings, n_points=N_DOSES))
    shift = _LOGARITHMS.get(dataset.scale or "", np.log2)(factor)
    after = before + shift * np.array(
        [np.isin(model.members(n), model.members(signal)).mean() for n in names]
    )
    low, high = model.measured_range[model.names.index(signal)]
    table = before.index.to_frame(index=False)
    table["outside_range"] = ~after[signal].between(low - 1e-9, high + 1e-9).to_numpy()
    classes = model.named(np.arange(len(model.class_names)))
    table = table.merge(pd.DataFrame({"predicted": classes}), how="cross")
    for when, mean in {"before": before, "after": after}.items():
        shares = np.zeros((len(mean), len(classes)))
        for leaf in model.tree.leaves:
            inside = np.ones(len(mean))
            for feature, ends in model.tree.bounds(leaf).items():
                centre, width = mean[model.names[feature]], sd[model.names[feature]].clip(1e-12)
                inside *= np.diff([ndtr((end - centre) / width) for end in ends], axis=0)[0]
            shares[:, model.tree.label[leaf]] += inside
        table[when] = shares.ravel()
    table.attrs["boundaries"] = model.boundaries().to_dict()
    return table[["group", "dose", "predicted", "before", "after", "outside_range"]]
