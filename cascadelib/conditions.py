"""How the tidy table spells a condition.

Treatments are joined by "+", and "" means none. An inhibitor is named by its target. A treatment
that was given at several doses carries each after "@", as in ``EGF@100``.
"""

from collections.abc import Iterable

TIDY_COLUMNS = ["cell_line", "stimuli", "inhibitors", "time", "readout", "value"]
CONDITION_COLUMNS = ["stimuli", "inhibitors", "time"]


def split(treatments: str) -> tuple[str, ...]:
    """The distinct names in ``"B+A"``, sorted, so that every spelling of a set compares equal."""
    return tuple(sorted({name.strip() for name in treatments.split("+")} - {""}))


def join(names: Iterable[str]) -> str:
    """The tidy spelling of a set of treatments."""
    return "+".join(sorted(name for name in names if name))


def without(names: tuple[str, ...], *removed: str) -> tuple[str, ...]:
    """A set of treatments less some of them, still sorted."""
    return tuple(name for name in names if name not in removed)


def without_dose(treatment: str) -> str:
    """The ligand or target behind a treatment: ``MEK`` for ``MEK@10``."""
    return treatment.rpartition("@")[0] or treatment


def dose_of(treatment: str) -> float:
    """10 for ``MEK@10``, and NaN for a treatment that carries no dose."""
    try:
        return float(treatment.rpartition("@")[2]) if "@" in treatment else float("nan")
    except ValueError:
        return float("nan")
