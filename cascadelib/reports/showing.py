"""Sentences in a notebook, with users' text kept as text."""

import os
from collections.abc import Iterable
from html import escape
from typing import TypeVar

from IPython.display import display

Item = TypeVar("Item")
RUNNERS_FOLDER = os.environ.get("CASCADELIB_OUTPUT", "")  # empty in JupyterLab and papermill


def say(sentences: Iterable[str]) -> None:
    """Show ``sentences`` as a list. Whatever they hold is text, never HTML or TeX."""
    lines = list(sentences)
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    if lines:
        show(f"<ul>{items}</ul>", "\n".join(lines))


def show(html: str, text: str) -> None:
    """Show ``html``, which is already escaped, or ``text`` where HTML cannot be shown."""
    wrapped = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": wrapped, "text/plain": text}, raw=True)


def first(items: Iterable[Item], most: int, plural: str, rest: str = "") -> list[Item]:
    """The first ``most`` of the ``items``. Of more ``plural``, it says so, and then ``rest``."""
    everything = list(items)
    if len(everything) > most:
        extent = f"The first {most} of {len(everything):,} {plural} are drawn."
        say([f"{extent} The tables hold all. {rest}".strip()])
    return everything[:most]


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "1 link" and "1,200 links"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
