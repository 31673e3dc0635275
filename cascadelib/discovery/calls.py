"""Which effects are real, at a false discovery rate, and the links that they make.

Arrays are by effect and readout, as in `Tested`.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from cascadelib.conditions import join, split
from cascadelib.discovery.effects import Tested

SPARE = 10  # keeps a family of very few tests from passing them uncorrected


class Calls(NamedTuple):
    """Each effect's names, its ``q`` (NaN if untested), and the score it ``needed`` to pass."""

    stimulus: np.ndarray
    inhibitor: np.ndarray
    score: np.ndarray
    q: np.ndarray
    needed: np.ndarray
    called: np.ndarray

    def of_stimulus(self, values: np.ndarray, otherwise: float) -> np.ndarray:
        """For each effect, ``values`` at its stimulus's own effect, where that is called."""
        names, number = np.unique(self.stimulus, return_inverse=True)
        row, readout = np.nonzero(self.called & (self.inhibitor == "")[:, None])
        found = np.full((len(names), values.shape[1]), otherwise)
        found[number[row], readout] = values[row, readout]
        return found[number]


def q_values(p: np.ndarray, spare: int = 0) -> np.ndarray:
    """Benjamini and Hochberg's (1995) adjusted p-values, as if ``spare`` more tests had failed.

    With any to spare, they also allow for most tests being real (after Storey et al. 2004).
    """
    from statsmodels.stats.multitest import fdrcorrection

    if not len(p):
        return p
    nulls = min(3 * int((p > 0.5).sum()), len(p)) + spare if spare else len(p)
    return (fdrcorrection(p)[1] * nulls / len(p)).clip(max=1)


def call_effects(
    tested: Tested, dof: np.ndarray, fdr: float, k: float | None, signed: bool
) -> Calls:
    """Call the effects of stimuli, of their mixtures, and of inhibitors.

    Tests are corrected in families. An inhibitor that undoes a stimulus's effect is far likelier
    to be real than the rest, and so need not share their threshold. No q is below the least that
    one family of all tests would give, so data without effects has no more chances for that.
    """
    is_drug = np.array([name.is_inhibitor for name in tested.names], dtype=bool)
    _, treatment, context = np.array(tested.names, dtype=object).reshape(-1, 3).T
    mixed = np.array([join(split(names)) for names in treatment + "+" + context], dtype=object)
    stimulus = np.where(is_drug, context, mixed)
    score = tested.best.effect / tested.best.se
    q, needed, called = *np.full((2, *score.shape), np.nan), np.zeros(score.shape, dtype=bool)
    calls = Calls(stimulus, np.where(is_drug, treatment, ""), score, q, needed, called)
    drug, alone = is_drug[:, None], (context == "")[:, None]
    least = q_values(tested.p[~np.isnan(tested.p)]).min(initial=1)
    allowed = signed | (np.where(drug, -score, score) > 0)
    p = np.where(allowed, tested.p, np.maximum(tested.p, 1))

    def decide(family: np.ndarray, spare: int) -> None:
        family = family & ~np.isnan(p)
        q[family] = q_values(p[family], spare).clip(min=least)
        passes = q <= fdr if k is None else (np.abs(score) > k) & allowed
        called[family] = passes[family]
        level = fdr * max(called[family].sum(), 1) / max(family.sum() + spare, 1)
        np.copyto(needed, -stdtrit(dof, level / 2) if k is None else k, where=family)

    decide(~drug & alone, 0)
    joint, novel = _joint(tested, calls, p)
    p[joint], allowed[joint] = np.maximum(p, novel)[joint], (allowed & (novel < 0.05))[joint]
    decide(joint, SPARE)
    undoes = drug & (calls.of_stimulus(score, 0.0) * score < 0)
    decide(undoes, 0)
    decide(drug & alone, SPARE)
    decide(drug & ~alone & ~undoes, SPARE)
    return calls


def _joint(tested: Tested, calls: Calls, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weakest step that completes each mixture, and the p-value of the mixture being new.

    Every member must be needed, and one at least must do nothing of the kind alone.
    """
    effect, se = tested.best.effect, tested.best.se
    weakest, novel = np.zeros(p.shape, dtype=bool), np.ones(p.shape)
    single, members = {}, defaultdict(list)
    for row, (is_drug, name, context) in enumerate(tested.names):
        if not is_drug and context:
            members[calls.stimulus[row]].append((row, name))
        elif not is_drug:
            single[name] = row
    for steps in members.values():
        rows = np.array([row for row, _ in steps])
        sign, new = np.sign(effect[rows]), np.zeros((len(rows), p.shape[1]))
        for place, (row, name) in enumerate(steps):
            if (own := single.get(name)) is not None:
                excess = sign[place] * (effect[row] - effect[own]) / np.hypot(se[row], se[own])
                acts = calls.called[own] & (sign[place] * effect[own] > 0)
                new[place] = np.where(acts, 1, np.nan_to_num(2 * ndtr(-excess)))
        agree = np.fmax.reduce(sign) == np.fmin.reduce(sign)
        novel[rows] = np.where(agree, np.where(np.isnan(sign), 1, new).min(axis=0), 1).clip(max=1)
        weakest[rows[np.nan_to_num(p[rows], nan=-1).argmax(axis=0)], np.arange(p.shape[1])] = True
    return weakest, novel


def are_links(calls: Calls) -> np.ndarray:
    """Which of the called effects are listed as links.

    An inhibitor that undoes a stimulus's effect takes the direct link's place. Any other effect of
    an inhibitor is listed with the fewest stimuli that show it.
    """
    sign = np.where(calls.called, np.sign(calls.score), 0)
    undoes = calls.of_stimulus(sign, 0.0) * sign < 0
    keys = list(zip(calls.stimulus, calls.inhibitor, strict=True))
    row_of = {key: row for row, key in enumerate(keys)}
    replaced = np.zeros_like(undoes)
    for row, (stimulus, inhibitor) in enumerate(keys):
        if not inhibitor:
            replaced[row] = undoes[calls.stimulus == stimulus].any(axis=0)
            continue
        for fewer in {"", *split(stimulus)} - {stimulus}:
            if (fewer, inhibitor) in row_of:
                replaced[row] |= sign[row_of[fewer, inhibitor]] == sign[row]
    return calls.called & (undoes | ~replaced)
