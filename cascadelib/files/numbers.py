"""Numbers as spreadsheets of any country spell them."""

import re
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
CENSORED = re.compile(r"(?i)(oor ?)?[<>≤≥].*(?<!\w>)|oor|bl?[lo]?q|bdl|l?lo[dq]|ove?rfl?o?w")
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


def parse_plain(cells: list[str]) -> np.ndarray | None:
    """The cells as floats if all are empty or spelt as Python spells numbers, as most are."""
    if re.search(r"[^\d.eE+-]", "".join(cells)):
        return None
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return None


def any_ambiguous(cells: list[str]) -> bool:
    """Whether any cell could be read with either decimal mark."""
    return bool(re.search(rf"\n{AMBIGUOUS.pattern}\n", "\n".join(["", *cells, ""])))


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
