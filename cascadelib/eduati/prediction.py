"""Step 4: the response to a combination, as a sum of single responses that the network picks."""

from typing import NamedTuple

import numpy as np

from cascadelib.experiment.measurements import ratio

TERMS = ["stimulus with inhibitor", "inhibitor alone", "stimulus alone", "untreated"]


class References(NamedTuple):
    """b(i,j), b(0,j), b(i,0) and b(0,0), each by readout and time."""

    both: np.ndarray
    inhibited: np.ndarray
    stimulated: np.ndarray
    untreated: np.ndarray


def references(
    change: np.ndarray, stimulus_acts: np.ndarray, inhibitor_acts: np.ndarray
) -> References:
    """Figure 4: a reference is the mean of the conditions that the network cannot tell from it."""
    idle_stimulus = np.insert(~stimulus_acts, 0, True, axis=0)[:, None, :, None]
    idle_inhibitor = np.insert(~inhibitor_acts, 0, True, axis=1)[..., None]
    never_acts = idle_inhibitor.all(axis=0)
    untreated = np.nan_to_num(_mean(change, idle_stimulus & never_acts, (0, 1)))
    inhibited = _filled(_mean(change, idle_stimulus, (0,))[1:], untreated)
    stimulated = _mean(change[1:], idle_inhibitor, (1,))
    both = _filled(change[1:, 1:], stimulated[:, None])
    return References(both, inhibited, stimulated, untreated)


def terms(
    b: References,
    stimulus_acts: np.ndarray,
    inhibitor_acts: np.ndarray,
    stimuli: list[int],
    inhibitors: list[int],
) -> np.ndarray:
    """The four terms of equation 5, in its order, by readout and time.

    With A the given stimuli that act on a readout and J the inhibitors that act for any of them,

        Σ_A Σ_J b(i,j) − (|A|−1) Σ_J b(0,j) − (|J|−1) Σ_A b(i,0) + (|A|−1)(|J|−1) b(0,0)

    An empty A or J leaves its sums empty, which equals replacing it by {0}.
    """
    pairs = np.ix_(stimuli, inhibitors)
    in_a, in_j = stimulus_acts[stimuli][..., None], inhibitor_acts[pairs][..., None].any(axis=0)
    extra_a, extra_j = in_a.sum(axis=0) - 1, in_j.sum(axis=0) - 1
    return np.array(
        [
            b.both[pairs].sum(axis=(0, 1), where=in_a[:, None] & in_j),
            -extra_a * b.inhibited[inhibitors].sum(axis=0, where=in_j),
            -extra_j * b.stimulated[stimuli].sum(axis=0, where=in_a),
            extra_a * extra_j * b.untreated,
        ]
    )


def _mean(values: np.ndarray, included: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    included = included & ~np.isnan(values)
    return ratio(values.sum(axis=axes, where=included), included.sum(axis=axes))


def _filled(values: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), fallback, values)
