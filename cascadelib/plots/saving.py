"""Saving a figure with its numbers, and showing it so that nbval tests those numbers."""

import base64
import hashlib

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from cascadelib.files.results import output_folder, to_csv, write_csv

SHOWN_LINES = 12


def save(figure: Figure, name: str, numbers: pd.DataFrame, *, synthetic: bool = False) -> None:
    """Write ``name`` as PNG, SVG and CSV, and show it in the notebook.

    Files go to ``figures/`` beside the notebook, so a fork never overwrites the compendium's.
    """
    folder = output_folder() / "figures"
    if synthetic:
        numbers = numbers.assign(data="synthetic")
    write_csv(numbers, folder / f"{name}.csv")
    _settle_layout(figure)
    figure.savefig(folder / f"{name}.png", metadata={"Software": None})
    figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})
    image = base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
    display({"image/png": image, "text/plain": _fingerprint(name, numbers)}, raw=True)


def save_table(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Write one of a paper's tables beside the figures, and return it for showing."""
    write_csv(table, output_folder() / "figures" / f"{name}.csv")
    return table


def _settle_layout(figure: Figure) -> None:
    """Lay out once, and round: the solver's last digits vary between runs, and reach the SVG."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    for ax in figure.axes:
        left, bottom, width, height = (round(x, 5) for x in ax.get_position(original=True).bounds)
        ax.set_position((left, bottom, width, height))


def _fingerprint(name: str, numbers: pd.DataFrame) -> str:
    """Text that changes with any number. nbval skips an image but compares this alternative."""
    text = to_csv(numbers, digits=4)
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    head = text.splitlines()[:SHOWN_LINES]
    return "\n".join([f"{name}: {len(numbers)} rows, digest {digest}", *head])
