"""A network that needs no prior knowledge to set its threshold."""

from typing import Literal, Self

import numpy as np
import pandas as pd

from cascadelib.discovery.arms import Arms, comparison_arms
from cascadelib.discovery.confidence import link_confidence
from cascadelib.discovery.effects import EffectTest, trapezoid_weights
from cascadelib.discovery.paper_network import Network
from cascadelib.discovery.paper_tables import Scores
from cascadelib.discovery.threshold import threshold_for
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Experiment
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.noise_estimation import estimate_noise


class SignedNetwork:
    """Eduati's tables with effects of either sign, at a false discovery rate of ``fdr``.

    Give ``k`` to fix the threshold instead. ``test`` scores a time course by its "peak" or "area".
    After ``fit``, ``links_`` has the stimulus's ``sign`` on the readout, the ``inhibitor_sign`` by
    which the inhibitor then moves it, and a ``confidence``; ``edges_`` is the merged graph. Data
    without any stimulus gives links from the inhibitors alone.
    """

    def __init__(
        self,
        fdr: float = 0.05,
        noise: NoiseModel | None = None,
        *,
        k: float | None = None,
        signed: bool = True,
        test: Literal["peak", "area"] = "peak",
        n_resamples: int = 200,
        random_state: int | None = 0,
    ) -> None:
        self.fdr, self.noise, self.k, self.signed, self.test = fdr, noise, k, signed, test
        self.n_resamples, self.random_state = n_resamples, random_state

    def fit(self, data: pd.DataFrame) -> Self:
        self._check_settings()
        self.experiment_ = experiment = Experiment(data)
        self.noise_ = self.noise or estimate_noise(experiment)
        arms = comparison_arms(experiment, self.noise_)
        times = experiment.times[~experiment.is_start]
        weights = trapezoid_weights(times) if self.test == "area" else None
        test = EffectTest(self.noise_, weights, self.signed)
        self.scores_, chances = _scores(experiment, arms, test)
        self.k_ = self.k
        if self.k_ is None:
            self.k_ = threshold_for(self.scores_, chances, self.fdr, self.noise_.dof)
        # Pruning would credit an effect to an inhibitor that was tested and did not block it.
        network = Network(self.scores_, self.k_, prune=False)
        self.links_ = network.link_table()
        self.links_["confidence"] = self._confidence(arms, test, self.k_)
        edges = network.edge_table()
        confidence = self.links_["confidence"].to_numpy()[edges["link"]]
        self.edges_ = edges.drop(columns="link").assign(confidence=confidence)
        return self

    def _check_settings(self) -> None:
        if not 0 < self.fdr < 1:
            raise InputError(f"fdr is {self.fdr}. Give a rate between 0 and 1; 5% is 0.05.")
        if self.k is not None and not self.k >= 0:
            raise InputError(f"k is {self.k}. It counts standard deviations, so give 0 or more.")
        if self.test not in ("peak", "area"):
            raise InputError(f"test is {self.test!r}. Choose 'peak' or 'area'.")
        if self.n_resamples < 1:
            raise InputError(f"n_resamples is {self.n_resamples}. Give 1 or more.")

    def _confidence(self, arms: Arms, test: EffectTest, k: float) -> np.ndarray:
        links, experiment = self.links_, self.experiment_
        i = pd.Index(self.scores_.stimuli).get_indexer(links["stimulus"])
        j = pd.Index(["", *experiment.inhibitors]).get_indexer(links["inhibitor"])
        r = pd.Index(experiment.readouts).get_indexer(links["readout"])
        arms = arms[0][:, 0, r], arms[1][:, i, j, r], arms[2][:, i, j, r]
        signs = links[["sign", "inhibitor_sign"]].to_numpy()
        rng = np.random.default_rng(self.random_state)
        return link_confidence(arms, signs, test, k, self.n_resamples, rng)


def _scores(
    experiment: Experiment, arms: Arms, test: EffectTest
) -> tuple[Scores, tuple[np.ndarray, np.ndarray]]:
    """Both tables' scores, and the number of normal tails behind each."""
    control, without, inhibited = arms
    stimulus, chances = test.stimulus(without[:1, :, 0], control), test.chances(without[:1, :, 0])
    if not experiment.stimuli:  # nothing to pass before an inhibitor is tested
        stimulus, chances = np.full(stimulus.shape, np.inf), np.zeros(stimulus.shape)
    inhibitor = test.inhibitor(inhibited[:, :, 1:], without[:, :, 1:])
    names = experiment.stimuli or [""], experiment.inhibitors, experiment.readouts
    return Scores(*names, stimulus, inhibitor), (chances, test.chances(inhibited[:, :, 1:]))
