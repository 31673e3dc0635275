"""Levels under at most one stimulus and one inhibitor, from which mixtures are built.

A first fit has an effect for each treatment and each pair. A second adds what the first found: an
inhibitor does more where the stimulus did more, and a series follows its other times and the
readouts that resemble it.
"""

import numpy as np

from cascadelib.combination.design import Design
from cascadelib.combination.process import LEVEL, Inputs, Prior, Process, Targets
from cascadelib.combination.tune import T
from cascadelib.experiment.measurements import UNTREATED

MAX_AXES = 20


def tt(names):
    return [T[n] for n in names.split()]


class Singles:
    """Fitted to ``targets`` under a ``design``. ``readout`` numbers each series' readout.

    ``guide`` is the same for related lines, whose levels are ``ratio`` times as large.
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
        self._design, self._readout, self._time = design, readout, targets.time
        self._guide, self._ratio = guide, ratio
        guided = guide is not None
        variance = [LEVEL, *tt("main main any any si"), *[T["rel"]] * guided, noise]
        prior = Prior(variance, [T["relw"]] * guided, [T["relsd"]] * guided)
        inputs = self._first_inputs(design)
        self._first = Process(inputs, targets, prior, T["r1"])
        fitted = self._first.mean(inputs)
        self._middle = fitted.mean(axis=1, keepdims=True)
        axes, sizes, _ = np.linalg.svd(fitted - self._middle, full_matrices=False)
        trust = sizes**2 / (sizes**2 + T["lam"] * sizes[0] ** 2 + 1e-12)
        self._axes = (axes * np.sqrt(trust))[:, :MAX_AXES]
        *terms, noise = self._first.shared
        variance = [*terms, *tt("u_s u_i u_si u_I v_i u_i p_t p_t"), noise]
        weight = [*self._first.weight, T["w_t"], T["w_r"]]
        prior = Prior(variance, weight, [*prior.weight_sd, T["sd_t"], T["sd_t"]])
        self.process = Process(self.inputs(design), targets, prior, T["r2"])

    def levels(self, design: Design) -> np.ndarray:
        return self.process.mean(self.inputs(design))

    def shapes(self, design: Design, other: Design | None) -> list[np.ndarray]:
        (s, _, any_s), (i, _, any_i) = (design.likeness(other, role) for role in (0, 1))
        one = np.ones_like(s)
        shapes = [[one, s, i, any_s, any_i, s * i], *[[one]] * (self._guide is not None)]
        shapes += [[s, i, s * i, any_i], [i, s], [one], [one]]
        return [np.array(each) for each in shapes]

    def inputs(self, design: Design) -> Inputs:
        apart = [((c[0], ()), ((), c[1]), c, UNTREATED) for c in design.conditions]
        number = {c: k for k, c in enumerate(dict.fromkeys(c for each in apart for c in each))}
        places = np.array([[number[c] for c in each] for each in apart])
        first = self._first_inputs(Design(list(number), design.ranges))
        stimulated, inhibited, both, untreated = self._first.mean(first).T[places.T].swapaxes(1, 2)
        peers = self._peers(both - self._middle)
        own = places[:, 2]
        gains = [*first.gains[:, :, own], stimulated - untreated, inhibited - untreated, *peers]
        trends = np.dstack([first.trends[:, own], *peers])
        return Inputs(self.shapes(design, self._design), np.array(gains), trends)

    def _first_inputs(self, design: Design) -> Inputs:
        gains = [np.ones((len(self._readout), len(design)))]
        if self._guide is not None:
            gains.append(self._guide.levels(design) * self._ratio)
        shapes = self.shapes(design, self._design)[: len(gains)]
        return Inputs(shapes, np.array(gains), np.dstack(gains)[:, :, 1:])

    def _peers(self, levels: np.ndarray) -> list[np.ndarray]:
        """What each series' other times, and what the other series, say of its ``levels``."""
        readout, time = self._readout, self._time
        cube = np.zeros((readout.max() + 1, time.max() + 1, levels.shape[1] + 1))
        cube[readout, time] = np.column_stack([levels, np.ones(len(levels))])
        apart = np.abs(np.subtract.outer(*[np.arange(cube.shape[1])] * 2))
        near = (np.exp(-apart / 2) * (apart > 0) @ cube)[readout, time]
        own = (self._axes**2).sum(axis=1, keepdims=True)
        alike = (self._axes @ (self._axes.T @ levels) - own * levels) / (1 - own).clip(min=0.2)
        return [near[:, :-1] / near[:, -1:].clip(min=1e-9), alike]
