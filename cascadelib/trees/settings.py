"""Everything that a user can set, and the checks on it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

from cascadelib.errors import InputError
from cascadelib.hautaniemi.polynomials import SPACES

_CHOICES = {
    "logged": (None, True, False),
    "response_is_band": (None, True, False),
    "normalise": ("auto", "first_lane", None),
    "curves": ("interpolated", "polynomial"),
    "grid": ("auto", "linear", "log"),
    "noise": ("adaptive", "bootstrap"),
}
_RANGES: dict[str, tuple[Any, float, float]] = {
    "classes": (Integral, 2, 20),
    "n_trees": (Integral, 1, 1_000_000),
    "n_points": (Integral, 10, 1_000_000),
    "max_depth": (Integral, 1, 1000),
    "random_state": (Integral, 0, 2**64),
    "floor": (Real, 0, float("inf")),
    "qc_alpha": (Real, 1e-4, 0.5),
    "min_gain": (Real, 0, 1),
}
_REQUIRED = ("classes", "n_trees", "min_gain")


@dataclass(eq=False)
class Settings:
    """Which column is which, and how each step runs. docs/tree-method.md explains the defaults."""

    response: str | Sequence[str]
    dose: str | None = None
    group: str | Sequence[str] | None = None
    replicate: str | None = None
    signals: str | Sequence[str] | None = None
    _: KW_ONLY
    loading_control: str | None = None
    response_is_band: bool | None = None  # divide it by that control too? None judges by the data
    response_sd: str | None = None  # with response_count: the response column holds means
    response_count: str | None = None
    classes: int | Sequence[str] = 3  # how many, or their names from low to high
    logged: bool | None = None  # are the values logarithms already? None judges by their signs
    normalise: str | None = "auto"
    floor: float | None = None  # for first lanes
    qc_alpha: float | None = None  # the paper's quality control, at this significance level
    curves: str = "interpolated"
    space: str | Mapping[str, str] | None = None  # of polynomials; by default that of the grid
    grid: str = "auto"
    noise: str = "adaptive"
    discretise: bool = True
    max_depth: int | None = 4
    min_gain: float = 0.0075  # the fall in mean cost that each split must bring
    n_trees: int = 40
    n_points: int | None = None  # per group
    random_state: int | None = 0
    n_jobs: int | None = None

    @property
    def n_classes(self) -> int:
        return len(self.classes) if isinstance(self.classes, Sequence) else self.classes

    def check(self) -> None:
        """Refuse a setting that cannot be used."""
        for name, choices in _CHOICES.items():
            _check_choice(name, getattr(self, name), choices)
        for space in self.space.values() if isinstance(self.space, Mapping) else [self.space]:
            _check_choice("space", space, (*SPACES, None))
        for name, (kind, low, high) in _RANGES.items():
            value = self.n_classes if name == "classes" else getattr(self, name)
            if value is None and name not in _REQUIRED:
                continue
            if not isinstance(value, kind) or not low <= value <= high:
                noun = "a whole number" if kind is Integral else "a number"
                raise InputError(f"{name} is {value!r}. Give {noun} from {low:,} to {high:,}.")
        if isinstance(self.classes, Sequence) and len(set(self.classes)) < self.n_classes:
            raise InputError("Two classes have the same name. Give each its own.")


def _check_choice(name: str, value: object, choices: tuple) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Choose from: {', '.join(map(repr, choices))}.")
