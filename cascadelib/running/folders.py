"""Output that appears whole or not at all, and never over a user's files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cascadelib.errors import InputError


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A scratch folder whose contents become ``out`` if the block succeeds."""
    _require_unused(out)
    out = out.resolve()
    nearest = next(folder for folder in [out, *out.parents] if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".cascadelib-", dir=nearest) as scratch:
        staged = Path(scratch) / "result"
        staged.mkdir()
        yield staged
        _require_unused(out, besides=Path(scratch))
        if out.exists():  # keep the folder itself: a shell may be standing in it
            for item in staged.iterdir():
                item.rename(out / item.name)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            staged.rename(out)


def replace_file(source: Path, target: Path) -> None:
    """Copy by renaming a finished copy, so that an interrupt cannot leave half a file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        shutil.copyfile(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _require_unused(out: Path, besides: Path | None = None) -> None:
    if out.exists() and (not out.is_dir() or any(item != besides for item in out.iterdir())):
        raise InputError(
            f"{out} is in use, and nothing is overwritten. Give --out a new or empty folder."
        )
