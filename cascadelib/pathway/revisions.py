"""Changes that the data asks for: edges that the prior lacks, and edges that differ in one line.

A score test picks the candidates. Each is then refitted, and judged on conditions hidden from it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from cascadelib.pathway.fitting import Fit, Part
from cascadelib.pathway.layout import Layout
from cascadelib.pathway.system import EDGE, Term, edge

FOLDS = 5
FEW = 16  # conditions, up to which each is hidden alone
SHORTLIST, REFITTED = 300, 16  # absent edges
ALIKE = 0.995  # the correlation of their effects at which the data cannot choose between two edges
FALSE_ALARMS = 0.05  # the chance of any rewiring among lines that are the same
MAX_TRIED = 8  # edges for each line


class Revision(NamedTuple):
    """A new ``term``, the share of held-out error that it removes, and edges that do as well."""

    term: Term
    gain: float
    alike: list[Term]


def missing_edges(fit: Fit, layout: Layout, count: int) -> list[tuple[Revision, Fit]]:
    """The ``count`` best new edges, each with its fit. Those between observed nodes win a tie."""
    fit = _exposed(fit)
    error = _held_out(fit).sum()
    nodes, stimuli = np.arange(fit.size), np.append(layout.roles["stimulus"], False)
    sd = np.where(stimuli, fit.unit, 1)

    def test(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes = (p.response.gain[..., targets] * p.response.output[:, sources] for p in fit.parts)
        return _score_test(fit, list(zip(fit.parts, slopes, strict=True)), sd[sources])

    scores = np.array([test(nodes, np.full(fit.size, target))[0] for target in nodes])
    scores[nodes, nodes] = scores[stimuli] = scores[-1] = 0
    for term, value in zip(fit.terms, fit.values, strict=True):
        if term.kind == EDGE and value:
            scores[term.target, term.source] = 0
    best = np.argsort(-np.abs(scores), axis=None, kind="stable")[:SHORTLIST]
    targets, sources = np.divmod(best[np.abs(scores.flat[best]) > 1e-3], fit.size)
    scores, alike = test(sources, targets)
    merit = scores**2 + (1 + scores**2 / 20) * layout.observed[[sources, targets]].sum(axis=0)
    edges = [
        edge(source, score, target, 0, sd[source])
        for source, target, score in zip(sources, targets, scores, strict=True)
    ]
    found: list[tuple[Fit, Fit, list[Term]]] = []
    left = np.ones(len(edges), dtype=bool)
    while left.any() and len(found) < max(count, REFITTED):
        group = np.flatnonzero(alike[np.argmax(left)] & left)
        left[group] = False
        new, *others = (edges[n] for n in group[np.argsort(-merit[group], kind="stable")])
        trial = fit.again([*fit.terms, new])
        found.append((trial.settled(), trial, others))
    return [
        (Revision(trial.terms[-1], 1 - _held_out(trial).sum() / error, others), settled)
        for settled, trial, others in sorted(found, key=lambda each: -each[0].evidence)[:count]
    ]


def rewire(fit: Fit) -> tuple[Fit, list[Revision]]:
    """Give lines strengths of their own, where a test and their held-out error both agree."""
    edges = sum(term.kind == EDGE for term in fit.terms)
    needed = np.sqrt(chdtri(1, FALSE_ALARMS / (edges * len(fit.lines))))
    kept: list[Revision] = []
    tried: set[Term] = set()
    shared = fit.terms
    views: list[Callable[[Fit], Fit]] = [_exposed, Fit.again] if fit.lines[1:] else []
    while views and len(tried) < MAX_TRIED * len(fit.lines):
        view = views[0](fit)
        proposed = _proposals(view, needed, tried)
        tried.update(proposed)
        trial = view.again([*fit.terms, *proposed]).settled() if proposed else fit
        # One line's change pulls at the shared strength, and so may have implicated another.
        for term in [*reversed(proposed), *(each.term for each in kept if proposed)]:
            simpler = trial.again([other for other in trial.terms if other != term])
            if simpler.cost - trial.cost < (needed**2 if term in proposed else 4):
                trial = simpler
        if not proposed.keys() & {*trial.terms}:
            views.pop(0)
            continue
        ratios = _held_out(trial) / _held_out(trial.again(fit.terms))
        gains = {line.name: 1 - ratio for line, ratio in zip(fit.lines, ratios, strict=True)}
        kept += [Revision(t, gains[str(t.cell_line)], alike) for t, alike in proposed.items()]
        kept = [each for each in kept if each.term in trial.terms and each.gain > 0]
        fit = trial.again([*shared, *(each.term for each in kept)])
    return fit, kept


def differences(fit: Fit, own: list[Term]) -> np.ndarray:
    """Rows that take the shared strength from each line's ``own``."""
    rows = np.zeros((len(own), len(fit.terms)))
    for row, term in zip(rows, own, strict=True):
        row[[fit.terms.index(term), fit.terms.index(term._replace(cell_line=None))]] = 1, -1
    return rows


def _proposals(fit: Fit, needed: float, tried: set[Term]) -> dict[Term, list[Term]]:
    """The best edge of each line, with those alike. An edge goes to one line at a time."""
    found = []
    for part in fit.parts:
        scores, alike = _score_test(fit, [(part, part.response.slopes)], fit.sd[part.own])
        terms = [fit.terms[number]._replace(cell_line=part.line.name) for number in part.own]
        fresh = part.system.edge & [term not in tried for term in terms]
        scores = np.abs(scores) * (fresh & fit.can_move(scores, part.own))
        best = int(np.argmax(scores))
        others = [terms[n] for n in np.flatnonzero(alike[best] & fresh) if n != best]
        found.append((scores[best], terms[best], others))
    chosen: dict[Term, list[Term]] = {}
    for score, term, others in sorted(found, key=lambda each: -each[0]):
        if score > needed and not {t[:3] for t in (term, *others)} & {t[:3] for t in chosen}:
            chosen[term] = others
    return chosen


def _score_test(
    fit: Fit, slopes: list[tuple[Part, np.ndarray]], sd: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's z-score once the fitted terms have given way, and which pairs are alike."""
    count = slopes[0][1].shape[2]
    pull, overlap = np.zeros(count), np.zeros((len(fit.terms), count))
    information = np.diag(1e-9 / sd**2)
    for part, candidates in slopes:
        weighed = part.line.weigh(candidates)
        pull += np.tensordot(part.residuals[..., 0], weighed)
        overlap[part.own] += np.tensordot(part.response.slopes.transpose(2, 0, 1), weighed)
        information += np.tensordot(candidates.transpose(2, 0, 1), weighed)
    free = fit.can_move(fit.pull)
    information -= overlap[free].T @ np.linalg.solve(fit.curvature[free][:, free], overlap[free])
    spread = np.sqrt(information.diagonal())
    # Without its prior ``sd``, an edge from a node that barely moves could explain anything.
    return pull / np.hypot(spread, 1 / sd), np.abs(information) > ALIKE * np.outer(spread, spread)


def _held_out(fit: Fit) -> np.ndarray:
    """Each line's squared error on hidden conditions."""
    errors = np.zeros(len(fit.lines))
    most = max(len(line.exposure) for line in fit.lines)
    count = most if most <= FEW else FOLDS
    folds = [np.random.default_rng(0).permutation(len(x.exposure)) % count for x in fit.lines]
    for fold in range(count):
        hidden = [
            (f == fold) & x.exposure.any(axis=1) for f, x in zip(folds, fit.lines, strict=True)
        ]
        seen = [
            replace(line, noise=np.where(out, np.inf, line.noise))
            for line, out in zip(fit.lines, hidden, strict=True)
        ]
        trained = fit.again(lines=seen)
        for number, (part, line) in enumerate(zip(trained.parts, fit.lines, strict=True)):
            misses = (
                part.residuals
                - line.plates @ part.line.absorbed(part.residuals)[:, -line.plates.shape[1] :]
            )
            errors[number] += ((line.weights > 0) * misses[..., 0] ** 2)[:, hidden[number]].sum()
    return errors


def _exposed(fit: Fit) -> Fit:
    """Refit with the least variances. Where the network is wrong they grew, and hide the fault."""
    lines = [
        replace(x, misfit=0 * x.misfit + x.misfit.min(), side=0 * x.side + x.side.min())
        for x in fit.lines
    ]
    return fit.again(lines=lines)
