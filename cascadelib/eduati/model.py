"""The paper's method from end to end."""

import copy
import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from cascadelib.conditions import CONDITION_COLUMNS, without_dose
from cascadelib.eduati.network import Network
from cascadelib.eduati.prediction import LinearRule
from cascadelib.eduati.responses import gather, single_rows
from cascadelib.eduati.tables import Scores, paper_scores
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition, Experiment
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.noise_estimation import estimate_noise

TERMS = ["stimulus with inhibitor", "inhibitor alone", "stimulus alone", "untreated"]


class BooleanLinear:
    """Boolean tables, network and linear prediction (Eduati et al. 2010, PLoS ONE 5:e12789).

    An effect counts when it exceeds ``k`` standard deviations of ``noise``, which is estimated from
    the data if not given. ``mediate_targets=False`` allows no mediated link into a readout that is
    itself inhibited, as in the paper's Table 1. Replicates are averaged into one measurement.
    """

    def __init__(
        self, k: float = 2.5, noise: NoiseModel | None = None, mediate_targets: bool = True
    ) -> None:
        self.k, self.noise, self.mediate_targets = k, noise, mediate_targets

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from the rows of one cell line with at most one stimulus and one inhibitor."""
        self._experiment = experiment = Experiment(data)
        self.noise_ = self.noise or estimate_noise(experiment)
        responses = gather(experiment, self.noise_, single_rows(experiment), most_replicates=1)
        self._change = responses.change
        stimulus, inhibitor = paper_scores(responses, self.noise_)
        if not self.mediate_targets:
            targets = {without_dose(name).casefold() for name in experiment.inhibitors}
            inhibitor[..., [name.casefold() in targets for name in experiment.readouts]] = np.nan
        names = experiment.stimuli, experiment.inhibitors, experiment.readouts
        self.scores_ = Scores(*names, stimulus, inhibitor)
        return self._threshold()

    def with_k(self, k: float) -> Self:
        """This fitted model at another threshold. The scores are shared, not computed again."""
        model = copy.copy(self)
        model.k = k
        return model._threshold()

    @property
    def links_(self) -> pd.DataFrame:
        """stimulus, inhibitor ("" if direct), readout, and the largest k that keeps the link."""
        return self.network_.link_table()[["stimulus", "inhibitor", "readout", "k"]]

    @property
    def edges_(self) -> pd.DataFrame:
        """The merged graph: source, sign, target, k."""
        return self.network_.edge_table().drop(columns="link")

    @property
    def tables_(self) -> pd.DataFrame:
        """The Boolean tables before pruning, a row per stimulus, inhibitor and readout."""
        return self.scores_.table(self.k)

    def subnetwork(
        self, stimuli: Sequence[str], inhibitors: Sequence[str], readout: str
    ) -> pd.DataFrame:
        """The edges by which some stimuli reach a readout, directly or through some inhibitors."""
        links = [
            link
            for link in self.network_.links
            if link.stimulus in stimuli
            and link.inhibitor in ["", *inhibitors]
            and link.readout == readout
        ]
        return self.network_.edge_table(links).drop(columns="link")

    def predict(self, conditions: pd.DataFrame) -> pd.DataFrame:
        """Each readout's level for each row of stimuli, inhibitors and time."""
        rows = self._experiment.parse(conditions)
        levels = np.array([self._terms(*row).sum(axis=0) for row in rows]).ravel()
        if np.nanmin(self._experiment.mean) >= 0:  # logged data may rightly go below zero
            levels = np.maximum(levels, 0)
        readouts = self._experiment.readouts
        table = conditions[CONDITION_COLUMNS].take(np.repeat(np.arange(len(rows)), len(readouts)))
        return table.reset_index(drop=True).assign(readout=readouts * len(rows), predicted=levels)

    def explain(self, stimuli: str, inhibitors: str, time: float) -> pd.DataFrame:
        """The basal level and the four terms that add up to one prediction, for each readout."""
        condition = pd.DataFrame([(stimuli, inhibitors, time)], columns=CONDITION_COLUMNS)
        terms = self._terms(*self._experiment.parse(condition)[0]) + 0.0
        index = pd.Index(["basal level", *TERMS], name="term")
        return pd.DataFrame(terms, index=index, columns=self._experiment.readouts)

    def _threshold(self) -> Self:
        if not 0 <= self.k < math.inf:
            raise InputError(f"k is {self.k}. It counts standard deviations, so give 0 or more.")
        self.network_ = Network(self.scores_, self.k)
        self._rule = LinearRule(self._change, *self.scores_.acting(self.k))
        return self

    def _terms(self, condition: Condition, time: float) -> np.ndarray:
        experiment = self._experiment
        basal = experiment.baseline(condition)
        times = experiment.times[~experiment.is_start].tolist()
        if time not in times:
            return np.vstack([basal, np.zeros((len(TERMS), len(basal)))])
        stimuli = [experiment.stimuli.index(name) for name in condition[0]]
        inhibitors = [experiment.inhibitors.index(name) for name in condition[1]]
        for name in condition[0]:
            if ((name,), ()) not in experiment.row:
                raise InputError(
                    f"{name} was never measured alone, so this method cannot predict it. "
                    "CombinationModel learns from combinations too."
                )
        return np.vstack([basal, self._rule.terms(stimuli, inhibitors)[..., times.index(time)]])
