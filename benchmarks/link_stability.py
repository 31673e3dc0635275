"""Do links come back? ``python -m benchmarks.link_stability [--data PATH]``."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import show
from cascadelib import SignedNetwork, datasets, read_perturbations
from cascadelib.conditions import CONDITION_COLUMNS
from cascadelib.discovery.replication import signs_kept
from cascadelib.experiment.quality import Checked

LINK = ["stimulus", "inhibitor", "readout", "sign", "inhibitor_sign"]
PAIRS = 6  # of a stimulus and an inhibitor, drawn from each line


def studies(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "DREAM4", datasets.dream4().train
    yield "Bundled liver", datasets.hepg2()
    yield "Bundled liver", datasets.primary_hepatocytes()
    yield "Bundled liver", datasets.hepg2_followup()
    yield from (("Breast", line) for _, line in datasets.breast().groupby("cell_line"))
    if folder:
        yield "Klinger", read_perturbations(folder / "as_saved/klinger_ht29.tsv")
        for name, label in [
            ("liver", "Liver panel"),
            ("erbb", "ErbB"),
            ("colorectal", "Colorectal"),
        ]:
            table = pd.read_csv(folder / f"studies/{name}.csv", keep_default_na=False)
            yield from ((label, line) for _, line in table.groupby("cell_line"))


def links(data: pd.DataFrame) -> set[tuple]:
    return set(SignedNetwork().fit(data).links_[LINK].itertuples(index=False, name=None))


def changes(data: pd.DataFrame) -> Iterator[float]:
    """Links gained and lost, as a share, when the control, a stimulus or a pair is at a tenth."""
    before, logged = links(data), Checked(data).scale.knee is None
    first = data.groupby([*CONDITION_COLUMNS, "readout"]).cumcount() == 0
    first &= data["time"] == data.query("time > 0")["time"].min()
    wells = data.loc[first, ["stimuli", "inhibitors"]].drop_duplicates()
    wells = wells[~(wells["stimuli"] + wells["inhibitors"]).str.contains("+", regex=False)]
    pairs = wells.query("stimuli != '' and inhibitors != ''").sample(frac=1, random_state=0)[:PAIRS]
    failed = data["value"] - np.log2(10) if logged else data["value"] / 10
    for stimuli, inhibitors in pd.concat([wells.query("inhibitors == ''"), pairs]).to_numpy():
        well = first & (data["stimuli"] == stimuli) & (data["inhibitors"] == inhibitors)
        yield len(links(data.assign(value=data["value"].mask(well, failed))) ^ before) / len(before)


def strong_effects(data: pd.DataFrame) -> Iterator[bool]:
    """Whether each inhibitor effect of one sign, and threefold at the median, has a link."""
    found, later = {(link[1], link[2], link[4]) for link in links(data)}, data.query("time > 0")
    if Checked(data).scale.knee is not None:
        later = later.assign(value=np.log2(later["value"].where(later["value"] > 0)))
    means = later.groupby(["inhibitors", "stimuli", "time", "readout"])["value"].mean()
    for name in (name for name in later["inhibitors"].unique() if name and "+" not in name):
        for readout, steps in (means[name] - means[""]).dropna().groupby("readout"):
            if abs(steps.median()) >= np.log2(3) and np.sign(steps).nunique() == 1:
                yield (name, readout, np.sign(steps.median())) in found


def replicated(folder: Path) -> Iterator[tuple[str, pd.Series]]:
    """Links from one biological replicate against the other three, and across experiments."""
    for path in sorted((folder / "melanoma_rppa").glob("*.csv")):
        wide = pd.read_csv(path)
        drugs = wide.pop("drug") + "@" + wide.pop("dose_uM").astype(str)
        wide = wide.assign(stimuli="", inhibitors=drugs, time=24.0)
        data = wide.melt([*CONDITION_COLUMNS, "replicate"], var_name="readout")
        repeat = (data["replicate"] + 1) // 2
        for one in repeat.unique():
            own, others = (
                SignedNetwork().fit(data[rows]) for rows in (repeat == one, repeat != one)
            )
            yield f"Melanoma {path.stem}", signs_kept(own.links_, others.effects_)["kept"]
    panel = pd.read_csv(folder / "studies/liver.csv", keep_default_na=False)
    hepg2, primary = (panel[panel["cell_line"] == name] for name in ("HepG2", "PriHu"))
    repeats = [(datasets.hepg2(), datasets.hepg2_followup()), (datasets.hepg2(), hepg2)]
    for pair in [*repeats, (datasets.primary_hepatocytes(), primary)]:
        fits = [SignedNetwork().fit(data.query("time <= 30")) for data in pair]
        for own, other in (fits, fits[::-1]):
            yield "Liver, separate experiments", signs_kept(own.links_, other.effects_)["kept"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="PATH", help="the folder of outside data")
    folder = parser.parse_args().data
    trials: dict[str, list] = {
        "change from one failed well": [
            (name, list(changes(data))) for name, data in studies(folder)
        ],
        "strong effects linked": [(n, list(strong_effects(data))) for n, data in studies(folder)],
        "signs kept": list(replicated(folder)) if folder else [],
    }
    for title, results in trials.items():
        rows = [
            (label, float(x)) for name, found in results for x in found for label in (name, "All")
        ]
        print(title)
        if rows:
            by_study = pd.DataFrame(rows, columns=["Study", "value"]).groupby("Study")["value"]
            show(by_study.agg(["size", "mean", "max"]))


if __name__ == "__main__":
    main()
