"""Priors for the terms of a design: `PRIORS`, adapted to the readouts and to the fit so far."""

import numpy as np

from cascadelib.combination.activity import DEPARTURES, PRIORS, Design

TAIL = 3  # ν
DOUBT = 0.25  # how far a mixture may miss, for each unit of its inhibitors' effect in logs
PLATE = "batch", "mixture"  # kinds that befall a whole plate or well, and so all of its readouts


class Priors:
    """``mean`` and ``sd`` by term and readout. ``anchors`` shift the means of some kinds."""

    def __init__(self, design: Design, anchors: dict[str, np.ndarray]) -> None:
        table = np.array([PRIORS[term[0]] for term in design.terms]).T[:, :, None]
        offset, self._usual_sd, self._heavy_below, self._heavy_above = table
        self._design = design
        self.mean = offset + np.zeros_like(anchors["floor"])
        for kind, anchor in anchors.items():
            self.mean[design.kinds == kind] += anchor
        self.sd = self._usual_sd + np.zeros_like(self.mean)

    def weigh(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each readout's cost, and the precision of the normal priors that would pull as hard."""
        squares = ((values - self.mean) / self.sd) ** 2
        heavy = np.where(values < self.mean, self._heavy_below, self._heavy_above)
        cost = np.where(heavy, TAIL * np.log1p(squares / TAIL), squares)
        return cost.sum(axis=0), 1 / (self.sd**2 * (1 + heavy * squares / TAIL))

    def unmet_sd(self, scale: np.ndarray) -> np.ndarray:
        """Of terms that no row has informed. Departures follow the readout's variance ``scale``.

        For the others, a heavy tail counts as twice the variance.
        """
        is_departure = np.isin(self._design.kinds, DEPARTURES)[:, None]
        return self.sd * np.sqrt(np.where(is_departure, scale, 1 + self._heavy_below))

    def doubt_mixtures(self, values: np.ndarray) -> None:
        """The stronger the effects that a mixture multiplies, the further it may stray.

        Otherwise its surprise would be blamed on a shared term that saturation has left loose.
        """
        design = self._design
        columns = np.array(
            [design.column.get(("mixture when stimulated", r), -1) for r in design.rows]
        )
        mixtures = columns[columns >= 0]
        extra = DOUBT * design.inhibition(values)[columns >= 0]
        self.sd[mixtures] = np.hypot(self._usual_sd[mixtures], extra)

    def share_plate(self, values: np.ndarray) -> None:
        """Centre each `PLATE` term on its ``values`` in all readouts, and add their scatter."""
        plate = np.isin(self._design.kinds, PLATE)
        common = values.sum(axis=1, keepdims=True) / (
            values.shape[1] + 1
        )  # the usual 0 counts once
        self.mean[plate] = common
        scatter = np.abs(values - common).mean(axis=1, keepdims=True)
        self.sd[plate] = np.hypot(self._usual_sd[plate], scatter)
