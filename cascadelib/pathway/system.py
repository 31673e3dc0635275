"""The equations of modular response analysis (Kholodenko 2002, Klinger 2013), and their slopes.

In one condition the nodes' log fold changes are x = s + A (D x + b): s holds the stimuli, A the
edges, and the diagonal D and the vector b what inhibitors do to their targets' output.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

EDGE, INPUT, BLOCK, BASAL = "edge", "share of top dose", "share blocked", "basal change"


class Term(NamedTuple):
    """One unknown, with its normal prior and its bounds. No ``cell_line`` means all of them."""

    kind: str
    source: int  # a node for an edge, and otherwise a treatment
    target: int
    low: float
    high: float
    mean: float
    sd: float
    cell_line: str | None = None


def edge(source: int, sign: float, target: int, mean: float, sd: float) -> Term:
    """An edge that keeps its sign."""
    low, high = (0, np.inf) if sign > 0 else (-np.inf, 0)
    return Term(EDGE, int(source), int(target), low, high, mean, sd)


class Response(NamedTuple):
    """``gain[r, c, i]`` is what a unit added to node i does to readout r in condition c."""

    levels: np.ndarray  # readouts × conditions
    slopes: np.ndarray  # readouts × conditions × terms
    gain: np.ndarray
    output: np.ndarray  # conditions × nodes: D x + b


class System:
    """The equations of one cell line. Each method takes a value for each of its terms."""

    def __init__(self, terms: Sequence[Term], size: int) -> None:
        kind, self.source, self.target, self.low, *_ = map(np.array, zip(*terms, strict=True))
        self.edge, self.input, self.block, self.basal = (
            kind == name for name in (EDGE, INPUT, BLOCK, BASAL)
        )
        self.identity = np.eye(size)

    def matrix(self, values: np.ndarray) -> np.ndarray:
        """A, with a row for each target."""
        matrix = np.zeros_like(self.identity)
        np.add.at(matrix, (self.target[self.edge], self.source[self.edge]), values[self.edge])
        return matrix

    def respond(self, values: np.ndarray, exposure: np.ndarray, measured: np.ndarray) -> Response:
        """The ``measured`` nodes under ``exposure``, a matrix of conditions by treatments."""
        given = exposure[:, np.where(self.edge, 0, self.source)]

        def on_nodes(kind: np.ndarray, amounts: np.ndarray) -> np.ndarray:
            return (given[:, kind] * amounts) @ self.identity[self.target[kind]]

        matrix, blocked = self.matrix(values), values[self.block]
        passes = np.exp(on_nodes(self.block, np.log1p(-blocked)))
        basal = on_nodes(self.basal, values[self.basal])
        # Conditions with the same inhibitors share one inverse.
        drugs = given[:, self.block] @ np.cos(np.arange(len(blocked)))
        _, first, which = np.unique(drugs, return_index=True, return_inverse=True)
        gain = np.linalg.inv(self.identity - matrix * passes[first, None])
        levels = np.matvec(gain[which], on_nodes(self.input, values[self.input]) + basal @ matrix.T)
        gain, output = gain[:, measured].swapaxes(0, 1), passes * levels + basal

        # Each term adds something to one node's level or, for an inhibitor, to its output.
        added = given.copy()
        added[:, self.edge] = output[:, self.source[self.edge]]
        added[:, self.block] *= (passes * levels)[:, self.target[self.block]] / (blocked - 1)
        place = self.target + len(matrix) * (self.block | self.basal)
        slopes = np.concatenate([gain, gain @ matrix], axis=2).take(place, 2).take(which, 1) * added
        return Response(levels[:, measured].T, slopes, gain[:, which], output)

    def runaway(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """About the summed gain of the positive loops, and its slopes. Infinite if unsafe.

        Write A = P − N, both without negative entries, and M = (I − P)⁻¹ N. If P, and M without
        its diagonal, have spectral radii below 1, then I − A is regular and no loop runs away.
        An inhibitor only shrinks both, so this holds in every condition. A negative loop, which
        lies on M's diagonal, may be as strong as it likes.
        """
        lowers, apart = self.low < 0, 1 - self.identity
        forward = np.linalg.inv(self.identity - self.matrix(values * ~lowers))
        brakes = forward @ self.matrix(-values * lowers)
        mutual = np.linalg.inv(self.identity - brakes * apart)
        slopes = np.zeros(len(values))
        if (np.minimum(forward, mutual) < self.identity - 1e-9).any():  # so a radius passed 1
            return np.inf, slopes
        back, ends = (mutual * apart) @ forward, (self.source[self.edge], self.target[self.edge])
        slopes[self.edge] = np.where(
            lowers[self.edge], -back[ends], (forward + brakes @ back)[ends]
        )
        return np.linalg.slogdet(forward)[1] + np.linalg.slogdet(mutual)[1], slopes
