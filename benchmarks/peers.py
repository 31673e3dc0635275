"""DREAM4 beside caspo and CORNETO: ``python -m benchmarks.peers``. Needs the ``peers`` extra.

The peers solve another problem: they prune a prior network to fit data rescaled to 0–1. Their 0/1
outputs are mapped to raw levels by a line per readout, fitted on the training set alone.
"""

import logging
import tempfile
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cascadelib import (
    BooleanLinear,
    CombinationModel,
    SignedNetwork,
    datasets,
    read_midas,
    write_midas,
)
from cascadelib.conditions import CONDITION_COLUMNS, split
from cascadelib.experiment.noise import DREAM4_NOISE
from cascadelib.resources import DATA

PRIOR = str(DATA / "dream4_canonical.sif")
DREAM4 = datasets.dream4()
TRAIN = DREAM4.train.query("time == 30")
CONDITIONS = pd.concat([TRAIN, DREAM4.test])[CONDITION_COLUMNS].drop_duplicates(ignore_index=True)
READOUTS = list(TRAIN["readout"].unique())
STIMULI = [name.lower() for name in TRAIN["stimuli"].unique() if name]
Peer = tuple[Callable[[], np.ndarray], int]  # activities by condition and readout; edges


def write_rescaled(path: Path) -> None:
    """The peers' MIDAS file, spelt as their prior is."""
    data = datasets.dream4_rescaled().query("time == 30")
    wide = data.pivot(index=["stimuli", "inhibitors"], columns="readout", values="value")
    cues = wide.index.to_frame()
    stimuli = pd.get_dummies(cues["stimuli"], dtype=int).drop(columns="")
    inhibitors = pd.get_dummies(cues["inhibitors"], dtype=int).drop(columns="").add_suffix("i")
    parts = {"TR": stimuli.join(inhibitors), "DA": wide.notna() * 0 + 30, "DV": wide}
    named = [part.rename(columns=str.lower).add_prefix(f"{key}:") for key, part in parts.items()]
    table = pd.concat(named, axis=1)
    table.insert(0, "TR:HepG2:CellLine", 1)
    table.to_csv(path, index=False)


def settings(stimuli: str, inhibitors: str) -> tuple[dict[str, int], dict[str, int]]:
    given = split(stimuli.lower())
    return {name: int(name in given) for name in STIMULI}, dict.fromkeys(
        split(inhibitors.lower()), 1
    )


def fit_caspo(path: Path) -> Peer:
    from caspo import core, learn

    dataset = core.Dataset(str(path), 30)
    learner = learn.Learner(
        core.Graph.read_sif(PRIOR).compress(dataset.setup), dataset, 2, "round", 100
    )
    learner.learn(0, 0)

    def activities() -> np.ndarray:
        """The mean over all optimal networks."""
        clampings = []
        for stimuli, inhibitors, _ in CONDITIONS.itertuples(index=False):
            inputs, blocked = settings(stimuli, inhibitors)
            signs = {name: 2 * on - 1 for name, on in inputs.items()} | dict.fromkeys(blocked, -1)
            clampings.append(core.Clamping.from_tuples(signs.items()))
        names = [name.lower() for name in READOUTS]
        return np.mean([net.predictions(clampings, names) for net in learner.networks], axis=0)

    return activities, learner.networks[0].size


def fit_corneto(path: Path) -> Peer:
    import corneto
    from corneto.methods.signaling import CellNOptDAG

    arguments: dict[str, Any] = {"inputs": {}, "inhibitors": {}, "measurements": {}}
    for number, row in enumerate(pd.read_csv(path).to_dict("records")):
        key = str(number)
        arguments["inputs"][key] = {name: row[f"TR:{name}"] for name in STIMULI}
        arguments["inhibitors"][key] = {
            name[3:-1]: 1
            for name, on in row.items()
            if name[:3] == "TR:" and name[-1] == "i" and on
        }
        arguments["measurements"][key] = {
            name[3:]: value for name, value in row.items() if name[:3] == "DV:" and value >= 0
        }
    model = CellNOptDAG().fit(corneto.Graph.from_sif(PRIOR), **arguments, solver="HIGHS")

    def activities() -> np.ndarray:
        asked = {str(n): settings(s, i) for n, s, i, _ in CONDITIONS.itertuples()}
        inputs, inhibitors = ({key: pair[part] for key, pair in asked.items()} for part in (0, 1))
        samples = model.predict(inputs=inputs, inhibitors=inhibitors).samples
        states = [{f.id: f.value for f in samples[key].features} for key in asked]
        return np.array([[state[name.lower()] for name in READOUTS] for state in states], float)

    return activities, round(float(np.sum(model.problem.expr.reaction_selected.value)))


def as_levels(activities: np.ndarray) -> pd.DataFrame:
    parts = []
    for readout, activity in zip(READOUTS, activities.T, strict=True):
        table = CONDITIONS.assign(readout=readout, activity=activity)
        known = table.merge(TRAIN)
        line = np.linalg.lstsq(np.vander(known["activity"], 2), known["value"])[0]
        parts.append(table.assign(predicted=np.polyval(line, activity)))
    return pd.concat(parts)


def run_paper(path: Path) -> tuple[pd.DataFrame, int]:
    model = BooleanLinear(2.5, DREAM4_NOISE, mediate_targets=False).fit(read_midas(path))
    return model.predict(DREAM4.conditions), len(model.edges_)


def run_ours(path: Path) -> tuple[pd.DataFrame, int]:
    data = read_midas(path)
    edges = len(SignedNetwork(noise=DREAM4_NOISE).fit(data).edges_)
    return CombinationModel(DREAM4_NOISE).fit(data).predict(DREAM4.conditions), edges


def main() -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        raw, rescaled = Path(folder, "raw.csv"), Path(folder, "rescaled.csv")
        write_midas(DREAM4.train, raw)
        write_rescaled(rescaled)
        jobs: dict[str, Callable[[], Any]] = {
            "caspo (read, fit)": partial(fit_caspo, rescaled),
            "CORNETO (read, fit)": partial(fit_corneto, rescaled),
            "BooleanLinear (read, fit, predict)": partial(run_paper, raw),
            "SignedNetwork and CombinationModel (read, fit, predict)": partial(run_ours, raw),
        }
        for name, job in jobs.items():
            result, edges = job()  # also warms up the imports
            score = DREAM4.score(as_levels(result()) if callable(result) else result)
            seconds = np.median(timeit.repeat(job, number=1, repeat=7))
            rows[name] = [1000 * seconds, score.prediction_score, score.mean_ne, edges]
    table = pd.DataFrame(rows, index=["ms", "Prediction Score", "mean NE", "edges"]).T
    table.insert(1, "against the faster peer", table["ms"] / table["ms"].iloc[:2].min())
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
