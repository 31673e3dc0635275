"""The bundled real measurements, as tidy tables. ``data/README.md`` gives their sources."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import cascadelib
from cascadelib.eduati.scoring import Challenge, tabulated_null
from cascadelib.errors import InputError
from cascadelib.experiment.noise import DREAM4_NOISE, NoiseModel
from cascadelib.files.sif import read_sif
from cascadelib.resources import DATA

__all__ = [
    "breast",
    "canonical_network",
    "challenge",
    "dream4",
    "hepg2",
    "hepg2_followup",
    "primary_hepatocytes",
]


def dream4() -> Challenge:
    """The DREAM4 signalling challenge. ``train`` includes the test conditions' basal levels."""
    train, test, common = (_read(f"dream4_{part}") for part in ["train", "test", "common"])
    null = {
        readout: partial(tabulated_null, rows["nse"].to_numpy(), rows["density"].to_numpy())
        for readout, rows in _read("dream4_null").groupby("readout")
    }
    words = "the DREAM4 training set", "fluorescence units", "min"
    return Challenge(train, test, DREAM4_NOISE, common, null, *words)


def challenge(
    file: str | Path | None = None,
    cell_line: str | None = None,
    declaration: str | Path | dict | None = None,
    sd: float | None = None,
    cv: float | None = None,
) -> tuple[Challenge, NoiseModel]:
    """What Eduati's notebooks run on, and the noise to fit it with.

    Parameters
    ----------
    file : A plate of your own, whose combinations become the test set. None is DREAM4.
    cell_line : The line to take, if the file holds several.
    declaration : How to read the file, as for ``read_perturbations``.
    sd, cv : The noise. What is not given is DREAM4's, or is estimated from the file.
    """
    given = NoiseModel(sd, cv) if sd is not None and cv is not None else None
    if file is None:
        if cell_line not in (None, "HepG2"):
            raise InputError(f"DREAM4 has only HepG2. For {cell_line!r}, give -p file PATH too.")
        chosen = dream4()
    else:
        data = cascadelib.read_perturbations(file, declaration=declaration, cell_line=cell_line)
        line, *others = data["cell_line"].unique()
        if others:
            raise InputError(
                f"{Path(file).name} holds several cell lines: {', '.join([line, *others])}. "
                f"Choose one, as with -p cell_line {line}."
            )
        name = " in ".join(filter(None, [line, Path(file).name]))
        chosen = replace(Challenge.of(data, given), name=name)
    own = chosen.noise
    if sd is None and cv is None:
        return chosen, own
    return chosen, NoiseModel(own.sd if sd is None else sd, own.cv if cv is None else cv)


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
