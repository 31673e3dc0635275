"""The paper's method from end to end."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from cascadelib.conditions import CONDITION_COLUMNS, without_dose
from cascadelib.eduati import network, prediction, responses, tables
from cascadelib.errors import InputError
from cascadelib.experiment import validation
from cascadelib.experiment.measurements import Condition, Experiment
from cascadelib.experiment.names import match_names
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.noise_estimation import require_noise
from cascadelib.model import Model


class BooleanLinear(Model):
    """Boolean tables, network and linear prediction (Eduati et al. 2010, PLoS ONE 5:e12789).

    As in the paper there is no quality control, and replicates are averaged into one measurement.

    Parameters
    ----------
    k : How many standard deviations make an effect.
    noise : The assay's noise. By default it is estimated from the data.
    mediate_targets : False allows no mediated link into a readout that is itself inhibited, as in
        the paper's Table 1. True follows its text.

    Attributes
    ----------
    links_ : stimulus, inhibitor ("" if direct), readout, and the largest k that keeps the link.
    pruned_ : The direct links that another route explains, in the same form.
    edges_ : The merged graph: source, sign, target, k.
    noise_, times_ : The noise model that was used, and the times after the baseline.
    scores_ : The names of the ``stimuli``, ``inhibitors`` and ``readouts``, with their scores.
    """

    def __init__(
        self, k: float = 2.5, noise: NoiseModel | None = None, mediate_targets: bool = True
    ) -> None:
        self.k, self.noise, self.mediate_targets = k, noise, mediate_targets

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from the rows of one cell line with at most one stimulus and one inhibitor."""
        require_noise(self.noise)
        self.experiment_ = experiment = Experiment(data)
        self.data_ = data.copy(deep=False)
        self.noise_ = self.noise or NoiseModel.estimate(data)
        self.nodes_ = _nodes(experiment)
        self.times_ = experiment.times[~experiment.is_start].tolist()
        self.responses_ = responses.responses(experiment, self.noise_)
        rise = tables.stimulus_scores(self.responses_)
        fall = tables.inhibitor_scores(self.responses_)
        if not self.mediate_targets:
            targets = {self.nodes_[name] for name in experiment.inhibitors}
            fall[..., [self.nodes_[name] in targets for name in experiment.readouts]] = np.nan
        names = experiment.stimuli, experiment.inhibitors, experiment.readouts
        self.scores_ = tables.Scores(*names, rise, fall)
        return self._threshold()

    def with_k(self, k: float) -> Self:
        """This fitted model at another threshold. The scores are shared, not computed again."""
        model = copy.copy(self)
        model.k = k
        return model._threshold()

    @property
    def tables_(self) -> pd.DataFrame:
        """The Boolean tables before pruning, a row per stimulus, inhibitor and readout."""
        return tables.boolean_tables(self.scores_, self.k)

    def comparison(self, stimulus: str, inhibitor: str, readout: str) -> pd.DataFrame:
        """The two time courses behind a score, reference first. ``inhibitor`` may be empty."""
        conditions = [(stimulus if inhibitor else "", ""), (stimulus, inhibitor)]
        course = partial(responses.time_course, self.experiment_, self.responses_)
        return pd.concat([course(*each, readout) for each in conditions], ignore_index=True)

    def subnetwork(
        self, stimuli: Sequence[str], inhibitors: Sequence[str], readout: str
    ) -> pd.DataFrame:
        """The edges by which some stimuli reach a readout, directly or through some inhibitors."""
        if readout not in self.scores_.readouts:
            known = ", ".join(self.scores_.readouts)
            raise InputError(f"There is no readout {readout!r}. Choose from: {known}.")
        links = self.links_[self.links_["readout"] == readout]
        links = links[links["stimulus"].isin(stimuli) & links["inhibitor"].isin(["", *inhibitors])]
        return network.merge(map(network.Link._make, links.to_numpy()), self.nodes_)

    def predict(self, conditions: pd.DataFrame) -> pd.DataFrame:
        """Each readout's level for each row of stimuli, inhibitors and time."""
        rows = self.experiment_.parse(conditions)
        levels = np.array([self._terms(*row).sum(axis=0) for row in rows]).ravel()
        if np.nanmin(self.experiment_.mean) >= 0:  # logged data may rightly go below zero
            levels = np.maximum(levels, 0)
        readouts = self.experiment_.readouts
        table = conditions[CONDITION_COLUMNS].take(np.repeat(np.arange(len(rows)), len(readouts)))
        names = pd.array(readouts * len(rows), dtype="str")
        return table.reset_index(drop=True).assign(readout=names, predicted=levels)

    def explain(self, stimuli: str, inhibitors: str, time: float) -> pd.DataFrame:
        """The basal level and the four terms that add up to one prediction, for each readout."""
        condition = pd.DataFrame([(stimuli, inhibitors, time)], columns=CONDITION_COLUMNS)
        terms = self._terms(*self.experiment_.parse(condition)[0]) + 0.0
        index = pd.Index(["basal level", *prediction.TERMS], name="term")
        return pd.DataFrame(terms, index=index, columns=self.experiment_.readouts)

    def validate(self) -> pd.DataFrame:
        """The error on hidden mixtures, beside that of linear regression on the treatments.

        One stimulus with one inhibitor is a mixture too. With that pair hidden, this method can
        only assume that the inhibitor does nothing to that stimulus.
        """
        return validation.validate({"BooleanLinear": self}, self.data_)

    def _threshold(self) -> Self:
        if not 0 <= self.k < math.inf:
            raise InputError(f"k is {self.k}. It counts standard deviations, so give 0 or more.")
        found = network.find_links(self.scores_, self.k)
        pruned = network.redundant(found, self.nodes_)
        kept = [link for link in found if link not in pruned]
        self.links_, self.edges_ = network.link_table(kept), network.merge(kept, self.nodes_)
        self.pruned_ = network.link_table(link for link in found if link in pruned)
        self.acting_ = tables.acting(self.scores_, self.k)
        self.references_ = prediction.references(self.responses_.change, *self.acting_)
        return self

    def _terms(self, condition: Condition, time: float) -> np.ndarray:
        experiment = self.experiment_
        basal = experiment.baseline(condition)
        if time not in self.times_:
            return np.vstack([basal, np.zeros((len(prediction.TERMS), len(basal)))])
        for name in condition[0]:
            if ((name,), ()) not in experiment.row:
                raise InputError(
                    f"{name} was never measured alone, so this method cannot predict it. "
                    "CombinationModel learns from combinations too."
                )
        stimuli = [experiment.stimuli.index(name) for name in condition[0]]
        inhibitors = [experiment.inhibitors.index(name) for name in condition[1]]
        terms = prediction.terms(self.references_, *self.acting_, stimuli, inhibitors)
        return np.vstack([basal, terms[..., self.times_.index(time)]])


def _nodes(experiment: Experiment) -> dict[str, str]:
    """A protein that is both inhibited and measured is one node, named as its readout is."""
    declared, measured = experiment.nodes, experiment.readouts
    sites = {declared.get(name, name): name for name in measured}
    found = match_names(experiment.inhibitors, sites, declared)
    targets = {
        name: sites.get(found.get(name, ""), without_dose(name)) for name in experiment.inhibitors
    }
    return targets | {name: name for name in measured}
