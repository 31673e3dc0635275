"""The bundled real measurements, as tidy tables. ``data/README.md`` gives their sources."""

import pandas as pd

from cascadelib.eduati.scoring import Challenge
from cascadelib.files.sif import read_sif
from cascadelib.resources import DATA


def dream4() -> Challenge:
    """The DREAM4 signalling challenge. ``train`` includes the test conditions' basal levels."""
    return Challenge(*(_read(f"dream4_{part}") for part in ["train", "test", "common", "null"]))


def dream4_template() -> pd.DataFrame:
    """The example submission that comes with the challenge's scorer."""
    return _read("dream4_template")


def dream4_rescaled() -> pd.DataFrame:
    """The training set at 30 minutes, rescaled to 0–1 by CellNOpt's authors for Boolean tools."""
    return _read("dream4_rescaled")


def canonical_network() -> pd.DataFrame:
    """The network from the literature that the challenge handed out."""
    return read_sif(DATA / "dream4_canonical.sif")


def hepg2() -> pd.DataFrame:
    """The screen behind the challenge's training set: 7 stimuli, 7 inhibitors, 16 readouts."""
    return _read("hepg2")


def primary_hepatocytes() -> pd.DataFrame:
    """The same screen in primary human hepatocytes, with 12 readouts."""
    return _read("primary_hepatocytes")


def hepg2_followup() -> pd.DataFrame:
    """The later experiment, with pairs of stimuli and of inhibitors. It holds the test set."""
    return _read("hepg2_followup")


def breast() -> pd.DataFrame:
    """Four breast cancer lines from HPN-DREAM: 7 stimuli, 3 drug treatments, 0 to 240 minutes.

    The 41 to 48 readouts are linear intensities from protein arrays. The MEK inhibitor was only
    given with the AKT inhibitor, and time 0 was measured once for each drug treatment.
    """
    data = _read("hpn_breast")
    data.attrs["nodes"] = {"AKT_pS473": "AKT", "AKT_pT308": "AKT", "MEK1_pS217_S221": "MEK"}
    return data


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(
        DATA / f"{name}.csv", keep_default_na=False, dtype={"time": float, "value": float}
    )
