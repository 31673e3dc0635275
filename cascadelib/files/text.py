"""A user's file as bytes or text, within the size limits."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

import chardet

from cascadelib.errors import InputError
from cascadelib.files.results import as_text

MAX_BYTES = 300_000_000
MAX_CELLS = 30_000_000
MAX_COLUMNS = 50_000

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_LOOKALIKES = {
    **dict.fromkeys("\xa0\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\0\x1a\xad\u200b\u200e\u200f\u2060\ufeff", ""),
    **{chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)},  # full-width forms
    "\u2212": "-",
    "\r": "\n",
}
_ODD = re.compile(f"[{''.join(_LOOKALIKES)}]|\x1b\\[[0-9;]*m")  # or a terminal's colour code


def read_bytes(path: Path) -> bytes:
    """The file's content, unless it is absent or too large."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_BYTES:,} bytes. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def decode(content: bytes, name: str) -> str:
    """UTF-8, UTF-16 or Windows text as a plain string."""
    found = chardet.detect(
        content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if not found["encoding"]:
        raise InputError(f"{name} is not text in a known encoding. Save it as UTF-8.")
    return plain(content.decode(found["encoding"], errors="replace"))


def plain(text: str) -> str:
    """Text with one spelling for spaces, minus signs, accents and line ends."""
    text = text.replace("\r\n", "\n")
    if text.isascii() and not any(sign in text for sign in "\0\x1a\x1b\r"):
        return text
    return unicodedata.normalize("NFC", _ODD.sub(lambda odd: _LOOKALIKES.get(odd[0], ""), text))


@lru_cache(maxsize=4096)  # repeated labels then share one string
def clean_cell(cell: str) -> str:
    """A cell without padding, or the apostrophe that kept it from running as a formula."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large, before any memory is spent on it."""
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, over the limit of "
            f"{MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns. Delete stray cells, or split it."
        )


def fold(name: str) -> str:
    """What two spellings of a name share, whatever their letter case, spaces or full stop."""
    bare = "".join(name.split()).rstrip(".")
    return bare if bare == "NO" else bare.casefold()  # nitric oxide is not the word no


def find(name: str, names: Collection[str], part: str = "column") -> str:
    """The one of ``names`` that ``name`` means, whatever its letter case and spaces."""
    if name in names:
        return name
    folded = {other: fold(other) for other in names}
    matches = [other for other, key in folded.items() if key == fold(str(name))]
    if len(matches) == 1:
        return matches[0]
    close = difflib.get_close_matches(fold(str(name)), folded.values(), n=1)
    hints = matches or [other for other, key in folded.items() if key in close]
    remedy = f"Did you mean {' or '.join(map(repr, hints))}?" if hints else ""
    raise InputError(
        f"There is no {part} {name!r}. {remedy or f'Choose from: {listed(folded, 30)}.'}"
    )


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map names that differ only in letter case or spaces to the commonest of them."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(fold(name), name)
    return {name: usual[fold(name)] for name in counts}


def unbroken(name: str) -> str:
    """A name with no-break spaces, for tools that part at any space. `plain` undoes it."""
    return "\xa0".join(name.split())


def listed(items: Iterable[object], most: int = 12) -> str:
    """Distinct items for a message, cut short if there are many."""
    names = list(dict.fromkeys(map(str, items)))
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest or "none"
