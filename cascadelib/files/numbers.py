"""Numbers as spreadsheets of any country spell them."""

import re
from collections.abc import Iterable


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    return rf"[+\-–]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_SPELLINGS = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
_TO_PYTHON = {".": str.maketrans("–", "-", ", '’"), ",": str.maketrans("–,", "-.", ". '’")}

NUMBER = re.compile("|".join(spelling.pattern for spelling in _SPELLINGS.values()))
AMBIGUOUS = re.compile(r"[+\-–]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 may be over a thousand
QUANTITY = re.compile(rf"({NUMBER.pattern}) ?(?![eE]\d)([^\W\d][\w/.]*|%)")
ERROR = re.compile(r"#[A-ZÜ¡¿][A-Z/0_]*[!?]|#N/[AD]|#NV|#{3,}|Err:\d+")
MISSING = re.compile(
    rf"|[-–—.?]+|[+-]?nan|n[./]? ?[ad]\.?|<na>|null|none|missing|{ERROR.pattern}", re.IGNORECASE
)


def parse(cell: str, decimal: str) -> float | None:
    """The number in a cell, NaN if it is missing, or None if it holds other text.

    The decimal mark only settles cells that could be read both ways.
    """
    for mark in (decimal, "," if decimal == "." else "."):
        if _SPELLINGS[mark].fullmatch(cell):
            return float(cell.translate(_TO_PYTHON[mark]))
    return float("nan") if MISSING.fullmatch(cell) else None


def decimal_mark(cells: Iterable[str]) -> str:
    """The decimal mark that the cells prove, or "" if they prove neither or both."""
    text = "\n".join(cells)
    proven = [
        mark
        for mark, spelling in _SPELLINGS.items()
        if re.search(rf"(?m)^(?=.*[.,])(?!{AMBIGUOUS.pattern}$){spelling.pattern}$", text)
    ]
    return proven[0] if len(proven) == 1 else ""
