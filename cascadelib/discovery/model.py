"""A network of signed links at a stated false discovery rate, with no prior knowledge."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from cascadelib.discovery.calls import call_effects
from cascadelib.discovery.effects import MIN_DOF, compare, differences, trapezoid_weights
from cascadelib.discovery.graph import cascade
from cascadelib.discovery.references import reference_levels
from cascadelib.discovery.replication import replication
from cascadelib.discovery.tables import result_tables, untested
from cascadelib.errors import InputError
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.noise_estimation import IDEALISED
from cascadelib.experiment.pairs import condition_pairs
from cascadelib.experiment.quality import Checked
from cascadelib.model import Model


class SignedNetwork(Model):
    """Links of either sign from stimuli, through inhibited proteins, to readouts.

    ``fdr`` is the false discovery rate; give ``k`` to fix a threshold in standard errors instead.
    ``noise`` is the assay's `NoiseModel`, if it is known. Unless ``signed``, a stimulus may only
    raise a readout and an inhibitor only lower it. ``test`` scores a time course by its "peak"
    or its "area".

    After ``fit``, ``links_`` has the stimulus's ``sign`` on the readout and the ``inhibitor_sign``
    by which the inhibitor then moves it, with the ``effect``, its 90% interval, ``q`` and ``time``.
    ``effects_`` holds every effect that could be tested, ``edges_`` the merged graph, and ``k_``
    the score that a stimulus typically needs.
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
        if experiment.noise_source == IDEALISED:  # such values are verdicts, no longer wells
            steps.lone[:] = False
        area = trapezoid_weights(levels.times) if self.test == "area" else None
        tested = compare(steps, pairs, dof, area)
        calls = call_effects(tested, dof, self.fdr, self.k, self.signed)

        self.data_, self.experiment_, self.nodes_ = data, experiment, experiment.nodes
        self.noise_ = self.noise or (NoiseModel.summary(experiment) if dof.any() else None)
        self.effects_, self.links_ = result_tables(tested, calls, experiment)
        needed = calls.needed[~np.isnan(calls.needed)][: len(experiment.readouts)]
        self.k_ = float(np.median(needed) if len(needed) else self.k or np.inf)
        self.notes_ = [*experiment.notes, *levels.notes, *untested(self.effects_, experiment)]
        self.__dict__.pop("edges_", None)
        return self

    @cached_property
    def edges_(self) -> pd.DataFrame:
        """The ordered graph, with its logic. It is worked out on first use."""
        return cascade(self.links_, self.effects_, self.nodes_)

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
