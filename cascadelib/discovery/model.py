"""A network of signed links at a stated false discovery rate, with no prior knowledge."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cascadelib.conditions import split, without_dose
from cascadelib.discovery.calls import call_effects, links_from
from cascadelib.discovery.effects import Tested, compare, differences, trapezoid_weights
from cascadelib.discovery.graph import cascade
from cascadelib.discovery.references import reference_levels
from cascadelib.discovery.replication import replication
from cascadelib.errors import InputError
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.pairs import condition_pairs
from cascadelib.experiment.quality import Checked
from cascadelib.files.text import listed
from cascadelib.model import Model

EFFECTS = ["stimulus", "inhibitor", "readout", "time", "effect", "se", "lower", "upper", "score"]
EFFECTS += ["q", "called"]
MIN_DOF = 0.75  # with less, the effect itself would be taken for the noise


class SignedNetwork(Model):
    """Links of either sign from stimuli, through inhibited proteins, to readouts.

    ``fdr`` is the false discovery rate; give ``k`` to fix a threshold in standard errors instead.
    ``noise`` is the assay's `NoiseModel`, if it is known. Unless ``signed``, a stimulus may only
    raise a readout and an inhibitor only lower it. ``test`` scores a time course by its "peak"
    or its "area".

    After ``fit``, ``links_`` has the stimulus's ``sign`` on the readout and the ``inhibitor_sign``
    by which the inhibitor then moves it, with the ``effect``, its 90% interval, ``q`` and ``time``.
    ``effects_`` holds every effect that could be tested, and ``edges_`` the merged graph.
    ``experiment_.flags`` lists what quality control found, and ``notes_`` what was assumed or
    could not be told.
    """

    def __init__(
        self,
        fdr: float = 0.05,
        noise: NoiseModel | None = None,
        *,
        k: float | None = None,
        signed: bool = True,
        test: Literal["peak", "area"] = "peak",
    ) -> None:
        self.fdr, self.noise, self.k, self.signed, self.test = fdr, noise, k, signed, test

    def fit(self, data: pd.DataFrame) -> Self:
        """Find the links in ``data``, one cell line's tidy table."""
        self._check_settings()
        experiment = Checked(data, self.noise)
        levels = reference_levels(experiment)
        pairs = condition_pairs(levels.conditions)
        _, variance, dof = experiment.scatter
        steps = differences(levels, pairs, np.where(dof < MIN_DOF, np.nan, variance))
        area = trapezoid_weights(levels.times) if self.test == "area" else None
        tests = _table(compare(steps, pairs, dof, area), experiment, levels.times)
        effects = call_effects(tests, self.fdr, self.k, self.signed)

        self.data_, self.experiment_, self.nodes_ = data, experiment, experiment.nodes
        self.noise_ = self.noise or (NoiseModel.summary(experiment) if dof.any() else None)
        self.effects_, self.links_ = effects[EFFECTS], links_from(effects)
        self.k_ = float(effects["needed"].iloc[0]) if len(effects) else float(self.k or np.inf)
        self.notes_ = [*experiment.notes, *levels.notes, *_untested(self.effects_, experiment)]
        self.edges_ = cascade(self.links_, self.effects_, self.nodes_)
        return self

    def validate(self) -> pd.DataFrame:
        """How many ``links`` from one plate or replicate keep their signs in the others.

        The row ``chance`` gives the ``share`` that would if none were real. The table is empty if
        nothing was repeated.
        """
        return replication(self, self.data_)

    def _check_settings(self) -> None:
        if not 0 < self.fdr < 1:
            raise InputError(f"fdr is {self.fdr}. Give a rate between 0 and 1; 5% is 0.05.")
        if self.k is not None and not self.k >= 0:
            raise InputError(f"k is {self.k}. It counts standard deviations, so give 0 or more.")
        if self.test not in ("peak", "area"):
            raise InputError(f"test is {self.test!r}. Choose 'peak' or 'area'.")


def _table(tested: Tested, experiment: Checked, times: np.ndarray) -> pd.DataFrame:
    """A row per test, with its effect and 90% interval on the plain scale."""
    best, (steady, _, dof) = tested.best, experiment.scatter
    reach = stdtrit(dof, 0.95)
    start, effect, lower, upper = (
        experiment.scale.forward(steady.back(best.reference + step))
        for step in (0, best.effect, best.effect - reach * best.se, best.effect + reach * best.se)
    )
    columns = {
        "time": times[tested.time],
        "effect": effect - start,
        "se": (upper - lower) / (2 * reach),
        "lower": lower - start,
        "upper": upper - start,
        "score": best.effect / best.se,
        "step": best.effect,
        "step_se": best.se,
        "p": tested.p,
    }
    row, readout = np.nonzero(~np.isnan(tested.p))
    found = {name: values[row, readout] for name, values in columns.items()}
    readouts = pd.Index(experiment.readouts, dtype=str)[readout]
    return tested.names.take(row).reset_index(drop=True).assign(readout=readouts, **found)


def _untested(effects: pd.DataFrame, experiment: Checked) -> Iterator[str]:
    if effects.empty and len(experiment.conditions) > 1 and experiment.scatter.dof.max() < MIN_DOF:
        yield (
            "Nothing could be tested: too few values can be compared to show the noise. Add "
            "replicates or a control, or give the noise's SD and CV."
        )
        return
    if effects.empty:
        yield (
            "Nothing could be tested: no two conditions differ by one treatment alone. Add or "
            "declare a control, or declare the scale if the values are ratios to one."
        )
        return
    own = effects.loc[effects["inhibitor"] == "", "stimulus"].unique()
    tested = {name for names in [*own, *effects["inhibitor"].unique()] for name in split(names)}
    given = dict.fromkeys(map(without_dose, experiment.stimuli + experiment.inhibitors))
    if names := [name for name in given if name not in tested]:
        yield f"Without a condition to compare with, and so not tested: {listed(names)}."
    if names := sorted(set(experiment.readouts) - set(effects["readout"].unique())):
        yield f"Without two values to compare, and so not tested: {listed(names)}."
