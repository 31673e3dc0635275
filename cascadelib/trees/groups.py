"""Narrowing a wide panel down before a tree is grown.

Among hundreds of signals and few conditions, the best of many that move together wins by luck.
Their mean is less noisy than any of them, and names no arbitrary winner.
"""

import numpy as np

from cascadelib.trees.splitting import relevance, standardised, tamed

N_CANDIDATES = 20
TOGETHER = 0.8, 0.9  # a member's least correlation with its group: among 10 conditions, and 20
MIN_MEMBERS = 3
N_ROUNDS = 2


def shortlist(signals: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The columns of conditions x signals that follow the targets most closely, in their order."""
    return np.sort(np.argsort(-relevance(signals, targets), kind="stable")[:N_CANDIDATES])


def moving_together(signals: np.ndarray, targets: np.ndarray, kinds: np.ndarray) -> list[list[int]]:
    """Groups around the most relevant signals, each with its most typical member first.

    Only signals of the same kind are grouped. One that joins no other is a group of its own.
    """
    level, free = standardised(tamed(signals)), np.ones(signals.shape[1], dtype=bool)
    least = np.interp(len(signals), [10, 20], TOGETHER)
    groups: list[list[int]] = []
    for seed in np.argsort(-relevance(signals, targets), kind="stable"):
        if len(groups) == N_CANDIDATES:
            break
        if not free[seed]:
            continue
        members = np.array([seed])
        for _ in range(N_ROUNDS):
            closeness = standardised(level[:, members].mean(axis=1)) @ level / len(level)
            joins = free & (kinds == kinds[seed]) & (closeness >= least)
            members = np.union1d(np.flatnonzero(joins), [seed])
        members = members if len(members) >= MIN_MEMBERS else np.array([seed])
        groups.append(members[np.argsort(-closeness[members], kind="stable")].tolist())
        free[members] = False
    return groups
