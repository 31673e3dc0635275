"""Numbers as spreadsheets of any country spell them."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    return rf"[+\-–]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_SPELLINGS = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
_HINTS = {".": re.compile(r"\.|,\d{3},"), ",": re.compile(r",|\.\d{3}\.")}  # quick to rule out
_TO_PYTHON = {".": str.maketrans("–", "-", ", '’"), ",": str.maketrans("–,", "-.", ". '’")}

NUMBER = re.compile("|".join(spelling.pattern for spelling in _SPELLINGS.values()))
AMBIGUOUS = re.compile(r"[+\-–]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 may be over a thousand
QUANTITY = re.compile(rf"({NUMBER.pattern}) ?(?![eE]\d)([^\W\d][\w/.]*|%)")
FLAGGED = re.compile(  # as instruments mark values beyond their standard curve
    rf"(?i)[<>≤≥*~=\s]*({NUMBER.pattern})[\s*↑↓]*"
    r"|(oor ?)?[<>≤≥].*(?<!\w>)|oor|bl?[lo]?q|bdl|l?lo[dq]|ove?rfl?o?w|\*+"
)
ERROR = re.compile(r"#[A-ZÜ¡¿][A-Z/0_]*[!?]|#N/[AD]|#NV|#{3,}|Err:\d+")
MISSING = re.compile(
    rf"|[-–—.?]+|[+-]?nan|n[./]? ?[ad]\.?|<na>|null|none|missing|{ERROR.pattern}", re.IGNORECASE
)
_SECONDS = {"s sec": 1, "min mins minutes": 60, "h hr hrs hour hours": 3600, "d day days": 86400}
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0}
UNITS = {
    **{unit: ("s", float(size)) for units, size in _SECONDS.items() for unit in units.split()},
    **{p + base: (base, size) for p, size in _PREFIXES.items() for base in ("m", "g/ml")},
}


def parse(cell: str) -> float | None:
    """The number in a cell, NaN if it is missing, or None if it holds other text.

    A cell that could be read both ways has a decimal point.
    """
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(cell):
            return float(cell.translate(_TO_PYTHON[mark]))
    return float("nan") if MISSING.fullmatch(cell) else None


def parse_plain(cells: list[str]) -> np.ndarray | None:
    """The cells as floats if all are empty or spelt as Python spells numbers, as most are."""
    if "".join(cells).encode().translate(None, b"0123456789.eE+-"):
        return None
    try:
        return np.array(cells if all(cells) else [cell or "nan" for cell in cells], dtype=float)
    except ValueError:
        return None


def holds_numbers(cells: np.ndarray) -> bool:
    """Whether a column is meant to hold numbers, even if some of its cells hold words."""
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "biuf"
    texts = list(map(str, [*cells[:12], *cells[:: 1 + len(cells) // 12]]))
    if all(texts) and parse_plain(texts) is not None:
        return True
    counts = {str(cell): count for cell, count in Counter(cells.tolist()).items()}
    figures = [n for cell, n in counts.items() if FLAGGED.fullmatch(cell)]
    words = [n for c, n in counts.items() if not (FLAGGED.fullmatch(c) or MISSING.fullmatch(c))]
    if not figures:
        return not words and "none" not in map(str.lower, counts)
    return len(figures) > len(words) or sum(figures) > sum(words)


def decimal_mark(cells: Iterable[str]) -> str:
    """The decimal mark that the cells prove, or "" if they prove neither or both."""
    text = "\n".join(["", *cells, ""])
    proven = [
        mark
        for mark, spelling in _SPELLINGS.items()
        if _HINTS[mark].search(text)
        and re.search(rf"\n(?=.*[.,])(?!{AMBIGUOUS.pattern}\n){spelling.pattern}\n", text)
    ]
    return proven[0] if len(proven) == 1 else ""


def conversions(units: set[str]) -> dict[str, float]:
    """The factor that takes each unit to the smallest of its kind."""
    sizes = {unit: UNITS.get(unit, (unit, 1.0)) for unit in units | {""}}
    return {
        unit: round(size / min(other for same, other in sizes.values() if same == base))
        for unit, (base, size) in sizes.items()
    }
