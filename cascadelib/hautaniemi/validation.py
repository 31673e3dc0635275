"""Step 5: could the point estimates have come from their polynomials? (paper §2.3)"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cascadelib.hautaniemi.estimates import Estimates, pooled_sd
from cascadelib.hautaniemi.polynomials import SPACES, Polynomials, fit_all

__all__ = ["choose_spaces", "tests_by_space", "z_tests"]

TAIL = 0.025


def z_tests(models: Polynomials, estimates: Estimates) -> pd.DataFrame:
    """The ``estimates`` against their ``models``: z = (median - model) / pooled SD, 2.5% a tail.

    Without replicates there is no SD, and so no test: z is missing.
    """
    table, sd = estimates.tidy(), pooled_sd(estimates).stack().to_dict()
    table = table[[key in models for key in zip(table["variable"], table["group"], strict=True)]]
    keys = table[["variable", "group", "dose"]].to_numpy()
    table["model"] = [float(models[name, group](np.array(dose))) for name, group, dose in keys]
    table["pooled_sd"] = [sd[group, name] for name, group, _ in keys]
    miss = table["median"] - table["model"]
    exact = np.isclose(table["median"], table["model"], 1e-9, 1e-12) & table["pooled_sd"].notna()
    table["z"] = (miss / table["pooled_sd"]).mask(exact, 0)
    table["p_value"] = 2 * ndtr(-table["z"].abs())
    return table.assign(rejected=table["p_value"] < 2 * TAIL).drop(columns=["sd", "n"])


def tests_by_space(estimates: Estimates) -> pd.DataFrame:
    """``z_tests`` of the ``estimates`` in each space that their signs allow."""
    medians, tests = estimates.median, []
    for space in SPACES[: 1 if medians.index.unique("dose").min() < 0 else None]:
        own = medians.loc[:, medians.min() > 0] if space == "loglog" else medians
        if models := fit_all(own, dict.fromkeys(own, space)):
            tests.append(z_tests(models, estimates).assign(space=space))
    return pd.concat(tests, ignore_index=True)


def choose_spaces(tests: pd.DataFrame, response: str) -> dict[str, str]:
    """From ``tests`` by space, each variable's space with the fewest rejections (§3.1).

    A tie goes to the paper's choice: linear for a signal, and log-log for the ``response``.
    """
    rejections = tests.groupby(["variable", "space"])["rejected"].sum().unstack()
    rejections = rejections.reindex(columns=SPACES)
    own = rejections.loc[response, ["loglog", "linear", "log"]].idxmin()
    return rejections.idxmin(axis=1).to_dict() | {response: own}
