"""Examples like the paper's, picked from any fitted ``BooleanLinear``, and words for them."""

import numpy as np

from cascadelib.conditions import join
from cascadelib.eduati.model import BooleanLinear
from cascadelib.eduati.scoring import Challenge


def summary(challenge: Challenge, model: BooleanLinear) -> list[str]:
    """What ``model`` was fitted to, and what that data lacks."""
    stimuli, inhibitors, readouts, rise, fall = model.scores_
    sizes = f"stimuli: {len(stimuli)}, inhibitors: {len(inhibitors)}, readouts: {len(readouts)}"
    noise = f"SD {model.noise_.sd:.3g} and CV {model.noise_.cv:.0%}, {model.noise_.source}"
    lacks = {
        "No stimulus was given alone, so the method can find no link.": np.isnan(rise).all(),
        "No inhibitor was tested on a stimulus, so no link is mediated.": np.isnan(fall).all(),
        "No combination of these treatments was measured, so there is no test set.": (
            challenge.test.empty
        ),
    }
    said = [sentence for sentence, holds in lacks.items() if holds]
    return [f"This run uses {challenge.name} ({sizes}).", f"The noise is {noise}.", *said]


def readouts(model: BooleanLinear) -> list[str]:
    """The readouts, those with the strongest links first."""
    return list(dict.fromkeys([*model.links_["readout"], *model.scores_.readouts]))


def cells(model: BooleanLinear) -> list[tuple[str, str, str]]:
    """For Figure 2: a readout's weakest stimulus, and the weakest and strongest inhibitor."""
    stimuli, inhibitors, names, rise, fall = model.scores_
    if np.isnan(rise).all():
        return []
    limits = np.minimum(rise[:, None], fall)
    if np.isnan(limits).all():
        i, r = np.unravel_index(np.nanargmax(rise), rise.shape)
        picked = [(i, "")]
    else:
        i, j, r = np.unravel_index(np.nanargmax(limits), limits.shape)
        picked = [(i, inhibitors[np.nanargmin(fall[i, :, r])]), (i, inhibitors[j])]
    picked = [(np.nanargmin(rise[:, r]), ""), *picked]
    return list(dict.fromkeys((stimuli[i], inhibitor, names[r]) for i, inhibitor in picked))


def verdict(model: BooleanLinear, stimulus: str, inhibitor: str, readout: str) -> str:
    """Whether the ``inhibitor``, or with none the ``stimulus``, acts on the ``readout``."""
    stimuli, inhibitors, names = model.scores_[:3]
    i, r = stimuli.index(stimulus), names.index(readout)
    stimulus_acts, inhibitor_acts = model.acting_
    acts = inhibitor_acts[i, inhibitors.index(inhibitor), r] if inhibitor else stimulus_acts[i, r]
    return f"{inhibitor + 'i' if inhibitor else stimulus} {'acts' if acts else 'does not act'}"


def columns(model: BooleanLinear) -> list[tuple[str, str]]:
    """For Figure 3: a stimulus and readout with no link, with a direct one, and a mediated one."""
    stimuli, _, names, rise, _ = model.scores_
    idle = [(stimuli[i], names[r]) for i, r in np.argwhere(rise <= model.k)[:1]]
    strongest = model.links_.groupby(model.links_["inhibitor"] != "").first()
    return [*idle, *zip(strongest["stimulus"], strongest["readout"], strict=True)]


def combination(challenge: Challenge, model: BooleanLinear) -> tuple[str, str, str, float]:
    """For Figure 4: the stimuli, inhibitors, readout and time of a combination.

    It is the test set's largest or, with no test set, joins the readout's strongest links.
    """
    links = model.links_
    readout = links["readout"].mode()[0] if len(links) else model.scores_.readouts[0]
    if len(challenge.test):
        size = (challenge.test["stimuli"] + challenge.test["inhibitors"]).str.count(r"\+")
        largest = challenge.test.iloc[np.lexsort([size, challenge.test["readout"] == readout])[-1]]
        return tuple(largest[["stimuli", "inhibitors", "readout", "time"]])
    own = links[links["readout"] == readout]
    stimuli, inhibitors = (join(own[kind].unique()[:2]) for kind in ("stimulus", "inhibitor"))
    return stimuli, inhibitors, readout, model.experiment_.times[-1]
