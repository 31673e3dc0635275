"""Output that appears whole or not at all, and never over a user's files."""

import itertools
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cascadelib.errors import InputError

STAGING = ".cascadelib-"


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A scratch folder whose contents become ``out`` if the block succeeds."""
    _require_unused(out)
    out = out.resolve()
    nearest = next(folder for folder in [out, *out.parents] if folder.exists())
    # Not by tempfile, whose private permissions the results would inherit on Windows.
    staged = nearest / f"{STAGING}{secrets.token_hex(4)}"
    staged.mkdir()
    try:
        yield staged
        _require_unused(out)
        if out.exists():  # keep the folder itself: a shell may be standing in it
            for item in staged.iterdir():
                item.rename(out / item.name)
            for left in out.glob(f"{STAGING}*"):  # by a run that was killed
                shutil.rmtree(left, ignore_errors=True)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            staged.rename(out)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def next_run(parent: Path = Path("runs")) -> Path:
    """The first of ``runs/001``, ``runs/002``... that does not exist."""
    candidates = (parent / f"{number:03}" for number in itertools.count(1))
    return next(folder for folder in candidates if not folder.exists())


def replace_file(source: Path, target: Path) -> None:
    """Copy by renaming a finished copy, so that an interrupt cannot leave half a file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        shutil.copyfile(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _require_unused(out: Path) -> None:
    if out.exists() and not (
        out.is_dir() and all(item.name.startswith(STAGING) for item in out.iterdir())
    ):
        raise InputError(
            f"{out} is in use, and nothing is overwritten. Give --out a new or empty folder."
        )
