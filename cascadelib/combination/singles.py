"""Levels under at most one stimulus and one inhibitor, from which mixtures are built.

A first fit has an effect for each treatment and each pair. A second adds what the first found: an
inhibitor does more where the stimulus did more, and a series follows its other times and the
readouts that resemble it. Levels are in each series' spreads from its centre.
"""

from collections.abc import Iterator

import numpy as np

from cascadelib.combination.design import Design
from cascadelib.combination.process import Inputs, Prior, Process, Targets
from cascadelib.experiment.measurements import UNTREATED

ROUNDS = 3
MAX_AXES = 20
# Prior variances, in the order of `Singles._shapes`. The first leaves a series' own level free.
PLAIN, ROUGH, RELATED = [100, 0.35, 0.35, 0.25, 0.25, 0.03, 0.05], [0.1, 0.2, 0.05], [0.05]
BY_STIMULUS, BY_INHIBITOR = [0.05, 0.08, 0.2, 0.05], [0.05, 0.08, 0.05]
BY_BOTH, BY_PEERS = 0.05, [0.025, 0.025]
FOLLOWS_RELATED, FOLLOWS_PEERS = (0.3, 0.3), (0.0, 0.2)  # the mean and SD of a trend's weight


class Singles:
    """Fitted to ``targets`` under a ``design``. ``readout`` numbers each series' readout.

    ``noise`` is the variance expected beyond the targets' scatter. ``guide`` is the same fit for
    related lines, whose spreads are ``ratio`` times as large.
    """

    def __init__(
        self,
        design: Design,
        targets: Targets,
        readout: np.ndarray,
        noise: float,
        guide: "Singles | None" = None,
        ratio: np.ndarray | float = 1.0,
    ) -> None:
        self.design, self.ratio, self.scatter = design, ratio, targets.typical_scatter()
        self._readout, self._time, self._guide = readout, targets.time, guide
        guided = guide is not None
        variance = [*PLAIN, *ROUGH * bool(design.ranges), *RELATED * guided, noise]
        weight, weight_sd = ([each] * guided for each in FOLLOWS_RELATED)
        inputs = self._first_inputs(design)
        self._first = Process(inputs, targets, Prior(variance, weight, weight_sd), ROUNDS, True)

        fitted = self._first.mean(inputs)
        self._middle = fitted.mean(axis=1, keepdims=True)
        axes, sizes, _ = np.linalg.svd(fitted - self._middle, full_matrices=False)
        trust = sizes**2 / (sizes**2 + 0.3 * sizes[0] ** 2 + 1e-12)  # the minor axes are noise
        self._axes = (axes * np.sqrt(trust))[:, :MAX_AXES]
        *terms, noise = self._first.shared
        prior = Prior(
            [*terms, *BY_STIMULUS, *BY_INHIBITOR, BY_BOTH, *BY_PEERS, noise],
            [*self._first.weight, *[FOLLOWS_PEERS[0]] * 2],
            [*weight_sd, *[FOLLOWS_PEERS[1]] * 2],
        )
        self.process = Process(self._inputs(design), targets, prior, ROUNDS)
        self.noise = self.process.noise + self.scatter

    def levels(self, design: Design) -> np.ndarray:
        return self.process.mean(self._inputs(design))

    def at(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """The level and the variance of its measurement, by series and condition."""
        inputs = self._inputs(design)
        doubt = self.process.doubt(inputs, self._shapes(design, None))
        return self.process.mean(inputs), doubt + self.noise

    def covariances(self, design: Design, series: np.ndarray) -> Iterator[np.ndarray]:
        """Those of the levels, for one batch of the ``series`` after another."""
        inputs, own = self._inputs(design), self._shapes(design, design)
        for rows in self.process.batches(series, len(design)):
            yield self.process.covariance(inputs, own, rows)

    def _shapes(self, design: Design, other: Design | None) -> list[np.ndarray]:
        """For no gain, related lines, the stimulus's effect, the inhibitor's, both, and peers."""
        (s, _, any_s), (i, _, any_i) = (design.likeness(other, role) for role in (0, 1))
        every, rough = np.ones_like(s), design.roughness(other) if design.ranges else []
        shapes = [[every, s, i, any_s, any_i, s * i, any_s * i, *rough]]
        shapes += [[every]] * (self._guide is not None)
        shapes += [[s, i, s * i, any_i], [i, s, any_s], [every], [every], [every]]
        return [np.array(each) for each in shapes]

    def _inputs(self, design: Design) -> Inputs:
        apart = [((c[0], ()), ((), c[1]), c, UNTREATED) for c in design.conditions]
        number = {c: k for k, c in enumerate(dict.fromkeys(c for each in apart for c in each))}
        places = np.array([[number[c] for c in each] for each in apart])
        first = self._first_inputs(design.of(list(number)))
        stimulated, inhibited, both, untreated = self._first.mean(first).T[places.T].swapaxes(1, 2)
        peers, own = self._peers(both - self._middle), places[:, 2]
        effects = stimulated - untreated, inhibited - untreated
        gains = [*first.gains[:, :, own], *effects, effects[0] * effects[1], *peers]
        trends = np.dstack([first.trends[:, own], *peers])
        return Inputs(self._shapes(design, self.design), np.array(gains), trends)

    def _first_inputs(self, design: Design) -> Inputs:
        gains = [np.ones((len(self._readout), len(design)))]
        if self._guide is not None:
            gains.append(self._guide.levels(design) * self.ratio)
        shapes = self._shapes(design, self.design)[: len(gains)]
        return Inputs(shapes, np.array(gains), np.dstack(gains)[:, :, 1:])

    def _peers(self, levels: np.ndarray) -> list[np.ndarray]:
        """What each series' other times, and what the other series, say of its ``levels``."""
        readout, time = self._readout, self._time
        cube = np.zeros((readout.max() + 1, time.max() + 1, levels.shape[1] + 1))
        cube[readout, time] = np.column_stack([levels, np.ones(len(levels))])
        steps = np.arange(cube.shape[1])
        apart = np.abs(steps[:, None] - steps)
        near = (np.exp(-apart / 2) * (apart > 0) @ cube)[readout, time]
        own = (self._axes**2).sum(axis=1, keepdims=True)
        alike = (self._axes @ (self._axes.T @ levels) - own * levels) / (1 - own).clip(min=0.2)
        return [near[:, :-1] / near[:, -1:].clip(min=1e-9), alike]
