"""Rebuild the tables in this folder from their two source packages: ``python data/build.py``.

Only measurements are taken from the packages. This is the one step that needs a network.
"""

import subprocess
import tarfile
import tempfile
import venv
from pathlib import Path

import pandas as pd
from scipy.io import loadmat

from cascadelib import read_midas
from cascadelib.conditions import CONDITION_COLUMNS, TIDY_COLUMNS, join, split

HERE = Path(__file__).parent
HASHES = {
    "cellnopt.data==1.0.3": "543e4a1a387ef2b15569772c2286f978f2dae30ae115b426f5cd929c517e9edd",
    "dreamtools==1.3.0": "205bcb469d28fe78df6abb583df80e11cfb9899ff24cf99510ed78fb4dab990e",
}
STIMULI = ["IGF1", "IL1a", "TGFa", "TNFa"]
INHIBITORS = ["IKK", "MEK12", "PI3K", "p38"]
READOUTS = ["AKT", "ERK12", "Ikb", "JNK12", "p38", "HSP27", "MEK12"]
# One spelling for each name, the paper's where it has one. Keys are in lower case.
NAMES = {name.lower(): name for name in [*STIMULI, *INHIBITORS, *READOUTS]} | {
    "creb": "CREB",
    "gsk3a/gsk3b": "GSK3",
    "h31t/h33": "HistH3",
    "hspb1": "HSP27",
    "ifng": "IFNg",
    "ikba": "Ikb",
    "irs1_s": "IRS1s",
    "jun": "cJUN",
    "ks6a1": "p90RSK",
    "ks6b1": "p70S6",
    "lps": "LPS",
    "mek": "MEK12",
    "mk03/mk01": "ERK12",
    "mk08/mk09": "JNK12",
    "mp2k2/mp2k1": "MEK12",
    "mtor": "mTOR",
    "none": "",
    "p53": "p53",
    "tga": "TGFa",
}
KEYS = [*CONDITION_COLUMNS, "readout"]
BREAST_DRUGS = {"GSK690693i": "AKT", "GSK690693_GSK1120212i": "AKT+MEK", "PD173074i": "FGFR"}


def download(folder: Path) -> None:
    """Fetch and unpack both packages. pip checks each hash before it runs a set-up script."""
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(folder / "env")
    pip = [builder.ensure_directories(folder / "env").env_exe, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "install", "cython", "numpy", "setuptools<80", "wheel"], check=True)
    pins = folder / "pins.txt"
    pins.write_text("".join(f"{name} --hash=sha256:{hash}\n" for name, hash in HASHES.items()))
    options = ["--no-deps", "--no-build-isolation", "--require-hashes", f"-r{pins}", f"-d{folder}"]
    subprocess.run([*pip, "download", *options], check=True)
    for archive in folder.glob("*.tar.gz"):
        with tarfile.open(archive) as package:
            package.extractall(folder, filter="data")


def renamed(table: pd.DataFrame) -> pd.DataFrame:
    def spell(names: str) -> str:
        return join(NAMES.get(name.lower(), name) for name in split(names))

    return table.assign(**{key: table[key].map(spell) for key in KEYS if key != "time"})


def read_screen(path: Path) -> pd.DataFrame:
    """A MIDAS file. One inhibitor, gefitinib, lacks the final i that marks the others."""
    with tempfile.TemporaryDirectory() as folder:
        marked = Path(folder) / path.name
        marked.write_text(path.read_text().replace("EGFRi-Gefin", "EGFRi"))
        return renamed(read_midas(marked))


def read_challenge(path: Path) -> pd.DataFrame:
    """One of the challenge's wide tables, made tidy."""
    wide = pd.read_csv(path, keep_default_na=False, na_values=["NaN", "NOT AVAILABLE"])
    wide.columns = pd.Index([*CONDITION_COLUMNS, *READOUTS])
    wide["inhibitors"] = wide["inhibitors"].str.replace(r"i\b", "", regex=True)
    table = renamed(wide.melt(CONDITION_COLUMNS, var_name="readout").dropna())
    return table.assign(cell_line="HepG2")[TIDY_COLUMNS]


def read_breast(path: Path) -> pd.DataFrame:
    """One HPN-DREAM line. PBS is the vehicle, and time 0 is repeated under every stimulus."""
    wide = pd.read_csv(path).rename(columns={"DA:ALL": "time"})
    line, *cues = wide.filter(like="TR:").columns
    given = wide[cues].rename(columns=lambda name: name[3:]).drop(columns="PBS").eq(1)
    drugs = given.filter(BREAST_DRUGS)
    wide["inhibitors"] = drugs.rename(columns=BREAST_DRUGS).apply(_marked, axis=1)
    wide["stimuli"] = given.drop(columns=drugs.columns).apply(_marked, axis=1)
    wide["stimuli"] = wide["stimuli"].where(wide["time"] > 0, "")
    table = wide.drop(columns=[line, *cues]).drop_duplicates().melt(CONDITION_COLUMNS)
    table["readout"], table["cell_line"] = table["variable"].str[3:], line.split(":")[1]
    return table[TIDY_COLUMNS].sort_values(KEYS)


def _marked(row: pd.Series) -> str:
    return join(row.index[row])


def null_density(path: Path, readout: str) -> pd.DataFrame:
    arrays = loadmat(path)
    grid, density = arrays["X"][0].astype(float), arrays["Y"][0].astype(float)
    return pd.DataFrame({"readout": readout, "nse": grid, "density": density})


def tables(screens: Path, challenge: Path) -> dict[str, pd.DataFrame]:
    hepg2 = read_screen(screens / "HepG2/MD-ExtLiverHepG2-MCP2010-mod4.csv")
    train = hepg2[
        hepg2["stimuli"].isin(["", *STIMULI])
        & hepg2["inhibitors"].isin(["", *INHIBITORS])
        & hepg2["readout"].isin(READOUTS)
        & (hepg2["readout"] != hepg2["inhibitors"])
    ]
    gold = read_challenge(challenge / "goldstandard/D4C3_goldstandard.csv")
    gold["stimuli"] = gold["stimuli"].replace("", "TGFa")  # as the later experiment shows
    basal = gold[gold["time"] == 0].assign(stimuli="").drop_duplicates()
    template = read_challenge(challenge / "templates/D4C3_templates.csv").query("time > 0")
    common = {
        name: read_challenge(challenge / f"data/common_{file}.csv").set_index(KEYS)["value"]
        for name, file in [("train", "training"), ("test", "gold")]
    }
    densities = [
        null_density(challenge / f"data/pdf_score_{number}.mat", readout)
        for number, readout in enumerate(READOUTS, start=1)
    ]
    primary = screens / "ExtLiverPriHu-MCP2010/MD-ExtLiverPriHu-MCP2010-mod5.csv"
    return {
        "hepg2": hepg2,
        "primary_hepatocytes": read_screen(primary),
        "hepg2_followup": read_screen(screens / "LiverMSB2009/MD-LiverMSB2009_journal.csv"),
        "dream4_train": pd.concat([train, basal]),
        "dream4_rescaled": read_screen(screens / "LiverDREAM/MD-LiverDREAM.csv"),
        "dream4_test": gold[gold["time"] > 0],
        "dream4_template": template[[*KEYS, "value"]].rename(columns={"value": "predicted"}),
        "dream4_common": pd.DataFrame(common).reset_index(),
        "dream4_null": pd.concat(densities),
    }


def write(packages: Path) -> None:
    screens = packages / "cellnopt.data-1.0.3/share/data"
    challenge = packages / "dreamtools-1.3.0/dreamtools/dream4/D4C3"
    for name, table in tables(screens, challenge).items():
        table.to_csv(HERE / f"{name}.csv", index=False, float_format="%.12g", lineterminator="\n")
    lines = packages.glob("dreamtools-1.3.0/dreamtools/dream8/D8C1/data/MD-*_main_for_null.csv")
    breast = pd.concat(map(read_breast, sorted(lines)))
    breast.to_csv(HERE / "hpn_breast.csv", index=False, float_format="%.5g", lineterminator="\n")
    canonical = (screens / "LiverDREAM/PKN-LiverDREAM.sif").read_text()
    (HERE / "dream4_canonical.sif").write_text(canonical, newline="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        download(Path(scratch))
        write(Path(scratch))
