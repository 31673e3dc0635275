"""Step 4: the response to a combination, as a sum of single responses that the network picks."""

import numpy as np

from cascadelib.experiment.measurements import ratio


class LinearRule:
    """Equation 5, for every readout and time at once.

    With A the stimuli that act on a readout and J the inhibitors that act for any of them,

        Σ_A Σ_J b(i,j) − (|A|−1) Σ_J b(0,j) − (|J|−1) Σ_A b(i,0) + (|A|−1)(|J|−1) b(0,0)

    An empty A or J leaves its sums empty, which equals replacing it by {0}.
    """

    def __init__(
        self, change: np.ndarray, stimulus_acts: np.ndarray, inhibitor_acts: np.ndarray
    ) -> None:
        self.stimulus_acts, self.inhibitor_acts = stimulus_acts, inhibitor_acts
        # Each reference is a mean over the conditions that the network cannot tell from it.
        idle_stimulus = np.insert(~stimulus_acts, 0, True, axis=0)[:, None, :, None]
        idle_inhibitor = np.insert(~inhibitor_acts, 0, True, axis=1)[..., None]
        never_acts = idle_inhibitor.all(axis=0)
        self.untreated = np.nan_to_num(_mean(change, idle_stimulus & never_acts, (0, 1)))
        self.inhibited = _filled(_mean(change, idle_stimulus, (0,))[1:], self.untreated)
        self.stimulated = _mean(change[1:], idle_inhibitor, (1,))
        self.both = _filled(change[1:, 1:], self.stimulated[:, None])

    def terms(self, stimuli: list[int], inhibitors: list[int]) -> np.ndarray:
        """The four terms of the equation, in its order, by readout and time."""
        in_a = self.stimulus_acts[stimuli][..., None]
        in_j = self.inhibitor_acts[np.ix_(stimuli, inhibitors)][..., None].any(axis=0)
        extra_a, extra_j = in_a.sum(axis=0) - 1, in_j.sum(axis=0) - 1
        both = self.both[np.ix_(stimuli, inhibitors)]
        return np.array(
            [
                both.sum(axis=(0, 1), where=in_a[:, None] & in_j),
                -extra_a * self.inhibited[inhibitors].sum(axis=0, where=in_j),
                -extra_j * self.stimulated[stimuli].sum(axis=0, where=in_a),
                extra_a * extra_j * self.untreated,
            ]
        )


def _mean(values: np.ndarray, included: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    included = included & ~np.isnan(values)
    return ratio(values.sum(axis=axes, where=included), included.sum(axis=axes))


def _filled(values: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), fallback, values)
