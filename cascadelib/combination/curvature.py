"""The normal equations of a fit, H = JᵀJ + precision, and the covariance H⁻¹ that they give.

Most terms belong to a single row. Those are integrated out as extra noise on that row, so only the
few shared terms are ever factorised. Every matrix has a diagonal block for each readout.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu


class Belief(NamedTuple):
    """Levels by row and readout. Their covariance is P Pᵀ − M Mᵀ + S F⁻¹ Sᵀ.

    ``plus`` is the prior doubt in terms that are not shared, and ``minus`` the part of it that was
    measured away. ``weights`` below has a row for each weighted sum of the levels' rows.
    """

    level: np.ndarray
    plus: sparse.csr_array
    minus: sparse.csr_array
    shared: sparse.csr_array
    factor: SuperLU

    def covariance(self, weights: sparse.sparray) -> np.ndarray:
        """Between each row and each sum, as (readout, row, sum)."""
        plus, minus, shared = self._sums(weights)
        direct = self._stack(self.plus @ plus.T - self.minus @ minus.T)
        total = direct + self.shared @ self.factor.solve(self._stack(shared.T))
        return total.reshape(*self.level.shape[::-1], -1)

    def sd(self, weights: sparse.sparray) -> np.ndarray:
        """Of each sum, as (sum, readout)."""
        plus, minus, shared = self._sums(weights)
        readouts, directions = self.level.shape[1], self._stack(shared.T)
        direct = (plus * plus).sum(axis=1) - (minus * minus).sum(axis=1)
        products = (directions * self.factor.solve(directions)).T
        variance = products.reshape(len(products), readouts, -1).sum(axis=2)
        return np.sqrt(np.abs(variance + direct.reshape(readouts, -1).T))

    def _sums(self, weights: sparse.sparray) -> list[sparse.csr_array]:
        each = for_each_readout(weights, self.level.shape[1])
        return [each @ part for part in (self.plus, self.minus, self.shared)]

    def _stack(self, matrix: sparse.sparray) -> np.ndarray:
        """The diagonal blocks, one under another."""
        entries, width = matrix.tocoo(), matrix.shape[1] // self.level.shape[1]
        blocks = np.zeros((matrix.shape[0], width))
        blocks[entries.row, entries.col % width] = entries.data
        return blocks


class Curvature:
    """``precision`` is by term and readout, and ``own`` marks the terms of a single row."""

    def __init__(self, jacobian: sparse.csr_array, precision: np.ndarray, own: np.ndarray) -> None:
        is_own, flat = np.tile(own, precision.shape[1]), precision.T.ravel()
        is_own[len(own) - 1 :: len(own)] = False  # so that there is always something to factorise
        self._shared, self._variance = np.flatnonzero(~is_own), is_own / flat
        kept = 1 / np.sqrt(1 + jacobian.power(2) @ self._variance)
        # Scaling the entries in place is much quicker than multiplying by a diagonal matrix.
        damped = jacobian.copy()
        damped.data *= np.repeat(kept, np.diff(damped.indptr))
        by_own = damped.copy()
        by_own.data *= self._variance[by_own.indices]
        by_own.eliminate_zeros()
        self._by_own = by_own.T
        self._by_shared = damped[:, self._shared]
        self._reduced = self._by_shared.T @ self._by_shared
        self._reduced.setdiag(self._reduced.diagonal() + flat[self._shared])

    def solve(self, pull: np.ndarray) -> np.ndarray:
        """H⁻¹ pull."""
        by_row = pull @ self._by_own
        shared = self._factorise().solve(pull[self._shared] - by_row @ self._by_shared)
        step = self._variance * pull - self._by_own @ (by_row + self._by_shared @ shared)
        step[self._shared] = shared
        return step

    def belief(self, level: np.ndarray, known: sparse.csr_array, new: sparse.csr_array) -> Belief:
        """From the levels' slopes by the ``known`` terms, and by ``new`` ones of variance 1."""
        plus = sparse.hstack([known @ sparse.diags_array(np.sqrt(self._variance)), new], "csr")
        minus = known @ self._by_own
        shared = known[:, self._shared] - minus @ self._by_shared
        return Belief(level, plus, minus, shared, self._factorise())

    def _factorise(self) -> SuperLU:
        # Positive definite and already in a good order, so neither pivoting nor reordering helps.
        return splu(self._reduced.tocsc(), "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)


def for_each_readout(matrix: sparse.sparray, readouts: int) -> sparse.csr_array:
    return sparse.kron(sparse.eye_array(readouts), sparse.coo_array(matrix), "csr")
