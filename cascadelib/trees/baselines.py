"""What can be predicted without the signals' pattern, and by PLS regression with it.

Any one model of the cues can overfit, and so flatter the tree. So several simple ones are tried,
on each cue alone and on all together, and the tree faces whichever did best on held-out data.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression

from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.tree import Sample
from cascadelib.trees.splitting import standardised, tamed

ALL, LOADING = "all cues", "the mean of all signals"
ALIKE = 0.6
MAX_WORDS = 50
N_COMPONENTS = 2


def words(cues: pd.DataFrame) -> pd.DataFrame:
    """Whether each condition's labels hold each common word, as "gel lap" holds its drug."""
    labels = cues.select_dtypes(exclude="number")
    parts = [labels[name].str.findall(r"[^\s,;+_|@]+").map(set) for name in labels]
    held = {
        f"{name}: {word}": [word in own for own in part]
        for name, part in zip(labels, parts, strict=True)
        for word, count in Counter(w for own in part for w in sorted(own)).most_common(MAX_WORDS)
        if 1 < count < len(cues)
    }
    return pd.DataFrame(held, cues.index, dtype=float)


def may_be_loading(signals: np.ndarray, responses: np.ndarray) -> bool:
    """Uneven loading, or a plate that nobody named, moves all log signals alike.

    The half of them that follow a response least then follow it nearly as far as the rest do.
    """
    slopes = standardised(tamed(responses)).T @ tamed(signals)
    slopes = np.sort(slopes * np.sign(slopes.sum(axis=1, keepdims=True)), axis=1)
    if not (half := signals.shape[1] // 2):
        return False
    return bool((slopes[:, :half].mean(axis=1) >= ALIKE * slopes[:, half:].mean(axis=1)).any())


def uses(
    cues: pd.DataFrame, marks: np.ndarray, classes: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Each cue alone and then all, as numbers. The first rows are the training ``classes``'."""
    coded = {name: _as_number(cues[name], classes) for name in cues}
    yield from ((name, own[:, None]) for name, own in coded.items())
    if len(coded) + marks.shape[1] > 1:
        name = f"{ALL} and {LOADING}" if LOADING in coded else ALL
        yield name, np.column_stack([*coded.values(), marks])


def small_trees(features: np.ndarray, classes: np.ndarray) -> Iterator[np.ndarray]:
    """The held-out classes by plain trees of depth 1, 2 and 3."""
    sample = Sample.of(features[: len(classes)], classes, classes.max() + 1)
    for depth in (1, 2, 3):
        tree = grow(sample, 1 - np.eye(classes.max() + 1), 2, depth)
        yield tree.label[tree.apply(np.ascontiguousarray(features[len(classes) :].T))]


def additive(features: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The held-out responses by a ridge regression."""
    train, test = np.split(features, [len(responses)])
    centre, scale = train.mean(axis=0), np.where(np.ptp(train, axis=0), train.std(axis=0), np.inf)
    train, test = (train - centre) / scale, (test - centre) / scale
    slopes = np.linalg.solve(train.T @ train + np.eye(len(centre)), train.T @ responses)
    return responses.mean(axis=0) + test @ slopes


def pls(signals: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The held-out response by scikit-learn's PLS regression on all the signals."""
    train, test = np.split(signals, [len(response)])
    n_components = min(
        N_COMPONENTS, len(response) - 2, int(np.ptp(train, axis=0).astype(bool).sum())
    )
    if n_components < 1 or not np.ptp(response):
        return np.full(len(test), response.mean())
    return PLSRegression(n_components).fit(tamed(train), response).predict(test)


def _as_number(cue: pd.Series, classes: np.ndarray) -> np.ndarray:
    """An amount becomes its rank, and a label its mean class. New labels tell nothing."""
    values = cue.to_numpy()
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, nan=cue.median())
        known = np.unique(values[: len(classes)])
        return np.interp(values, known, np.arange(len(known)))
    label = pd.factorize(values)[0]
    train, test = np.split(label, [len(classes)])
    means = np.bincount(train, classes) / np.bincount(train)
    means = np.append(means, np.full(label.max() + 1 - len(means), classes.mean()))
    return means[label] * np.isin(test, train).any()
