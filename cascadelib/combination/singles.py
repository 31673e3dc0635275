"""Levels under at most one stimulus and one inhibitor, from which mixtures are built.

A first fit has an effect for each treatment and each pair. A second adds what the first found: an
inhibitor does more where the stimulus did more, and a series follows its other times and the
readouts that resemble it. Levels are in each series' spreads from its centre.
"""

from collections.abc import Iterator

import numpy as np

from cascadelib.combination.constants import SHARES, WEIGHTS
from cascadelib.combination.design import Design
from cascadelib.combination.process import Inputs, Prior, Process, Targets
from cascadelib.experiment.measurements import UNTREATED

ROUNDS = 3
MAX_AXES = 20
FREE = 100  # the variance of a series' own level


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
        inputs, guided = self._first_inputs(design), guide is not None
        terms = [FREE, *[SHARES.treatment] * 2, *[SHARES.dilution] * bool(design.ranges)]
        prior = _prior(inputs, terms, noise, [WEIGHTS.related] * guided)
        self._first = Process(inputs, targets, prior, ROUNDS, draft=True)

        fitted = self._first.mean(inputs)
        self._middle = fitted.mean(axis=1, keepdims=True)
        axes, trust = _axes(fitted - self._middle, share=SHARES.peers)
        self._alike = (axes * np.sqrt(trust))[:, :MAX_AXES]
        (*terms, noise), inputs = self._first.shared, self._inputs(design)
        prior = _prior(inputs, terms, noise, self._first.weight.tolist())
        self.process = Process(inputs, targets, prior, ROUNDS)
        self.noise = self.process.noise + self.scatter
        chance = np.median(self.noise) * np.sqrt(fitted.shape).sum() ** 2  # Marchenko and Pastur's
        measured = np.where(np.isnan(targets.values), self.process.mean(inputs), targets.values)
        self._major = _axes(measured - self._middle, least=SHARES.minor * chance)

    def along_major_axes(self, levels: np.ndarray) -> np.ndarray:
        """``levels`` without the patterns across series that noise alone could have made."""
        axes, trust = self._major
        return self._middle + (axes * trust) @ (axes.T @ (levels - self._middle))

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

    def _shapes(
        self, design: Design, other: Design | None, first: bool = False
    ) -> list[np.ndarray]:
        """For no gain, related lines, the stimulus's effect, the inhibitor's, both, and peers.

        The ``first`` fit has only the first two.
        """
        (s, _, any_s), (i, _, any_i) = (design.likeness(other, role) for role in (0, 1))
        every, rough = np.ones_like(s), design.roughness(other) if design.ranges else []
        shapes = [[every, s, i, *rough, any_s, any_i, s * i, any_s * i]]
        shapes += [[every]] * (self._guide is not None)
        if not first:
            shapes += [[s, i, s * i, any_i], [i], [every], [every], [every]]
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
        return Inputs(self._shapes(design, self.design), np.array(gains), first.trends[:, own])

    def _first_inputs(self, design: Design) -> Inputs:
        gains = [np.ones((len(self._readout), len(design)))]
        if self._guide is not None:
            theirs = self._guide.design.of(design.conditions)
            gains.append(self._guide.levels(theirs) * self.ratio)
        shapes = self._shapes(design, self.design, first=True)
        return Inputs(shapes, np.array(gains), np.dstack(gains)[:, :, 1:])

    def _peers(self, levels: np.ndarray) -> list[np.ndarray]:
        """What each series' other times, and what the other series, say of its ``levels``."""
        readout, time = self._readout, self._time
        cube = np.zeros((readout.max() + 1, time.max() + 1, levels.shape[1] + 1))
        cube[readout, time] = np.column_stack([levels, np.ones(len(levels))])
        steps = np.arange(cube.shape[1])
        apart = np.abs(steps[:, None] - steps)
        near = (np.exp(-apart / 2) * (apart > 0) @ cube)[readout, time]
        axes = self._alike
        own = (axes**2).sum(axis=1, keepdims=True)
        alike = (axes @ (axes.T @ levels) - own * levels) / (1 - own).clip(min=0.2)
        return [near[:, :-1] / near[:, -1:].clip(min=1e-9), alike]


def _prior(inputs: Inputs, first: list[float], noise: float, weight: list[float]) -> Prior:
    """The terms after the ``first`` ones all start alike."""
    rest = sum(map(len, inputs.shapes)) - len(first)
    return Prior([*first, *[SHARES.term] * rest, noise], weight)


def _axes(levels: np.ndarray, share: float = 0, least: float = 1e-12) -> tuple[np.ndarray, ...]:
    """The principal axes across series, and the trust in each.

    It is a half where an axis' sum of squares is a ``share`` of the first's, plus ``least``.
    """
    axes, sizes, _ = np.linalg.svd(levels, full_matrices=False)
    return axes, sizes**2 / (sizes**2 + share * sizes[0] ** 2 + least)
