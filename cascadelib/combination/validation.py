"""The model's held-out error in SDs of the noise, straight from a table."""

import numpy as np
import pandas as pd

from cascadelib.combination.model import CombinationModel
from cascadelib.experiment import validation
from cascadelib.experiment.noise import NoiseModel

COLUMNS = ["method", "conditions", "values", "mean_ne", "mean_squared_ne", "rmse", "coverage"]


def cross_validate(data: pd.DataFrame, noise: NoiseModel | None = None) -> pd.DataFrame:
    """Held-out error of `CombinationModel` and of linear regression, on one line's ``data``.

    The mixtures are hidden as in `CombinationModel.validate`. Here ``rmse`` is in the data's units,
    and NE is an error in SDs of the ``noise``, which is estimated if not given.
    """
    model = CombinationModel(noise).fit(data)
    held = model.held_out()
    if held.empty:
        return pd.DataFrame(columns=COLUMNS)
    with np.errstate(divide="ignore", invalid="ignore"):  # a zero has no SD if noise is all CV
        ne = model.noise_.normalised_error(held["predicted"], held["value"])
    ne = pd.Series(ne, held.index).where(np.isfinite(ne))
    scores = validation.summarise(held.assign(error=held["predicted"] - held["value"]))
    scores["mean_ne"] = ne.groupby(held["method"]).mean()
    scores["mean_squared_ne"] = (ne**2).groupby(held["method"]).mean()
    return scores.reset_index()[COLUMNS]
