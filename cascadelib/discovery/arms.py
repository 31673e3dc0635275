"""Which measurements each test compares."""

from collections import defaultdict

import numpy as np

from cascadelib.conditions import split, without
from cascadelib.discovery.paper_responses import Responses, gather, single_rows
from cascadelib.discovery.paper_tables import resting
from cascadelib.experiment.measurements import Experiment, require_room
from cascadelib.experiment.noise import NoiseModel

Arms = tuple[Responses, Responses, Responses]


def comparison_arms(experiment: Experiment, noise: NoiseModel) -> Arms:
    """The control, and each stimulus without and with each inhibitor in every background.

    The last two are by background, stimulus and inhibitor (0 for none). Without any stimulus in the
    data, the resting cell takes the place of one.
    """
    single = single_rows(experiment)
    stimuli = {split(name): i for i, name in enumerate(experiment.stimuli or [""])}
    column = {name: j for j, name in enumerate(experiment.inhibitors, start=1)}
    pairs = defaultdict(list)
    for (stimulus, inhibitors), row in experiment.row.items():
        for name in inhibitors if stimulus in stimuli and len(inhibitors) > 1 else ():
            others = stimulus, without(inhibitors, name)
            if others in experiment.row:
                pairs[stimuli[stimulus], column[name]].append((experiment.row[others], row))
    alone = single[-len(stimuli) :]
    shape = 1 + max(map(len, pairs.values()), default=0), *alone.shape
    require_room(shape + experiment.mean.shape[1:], "backgrounds, treatments, readouts and times")
    rows = np.full((2, *shape), -1)
    rows[0, 0], rows[1, 0] = alone[:, :1], alone
    for (i, j), found in pairs.items():
        rows[:, 1 : 1 + len(found), i, j] = np.transpose(found)
    control, reference, inhibited = (gather(experiment, noise, r) for r in [single[:1, :1], *rows])
    return resting(control), reference if experiment.stimuli else resting(reference), inhibited
