"""Everything that a user can set, and the checks on it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from cascadelib.errors import InputError
from cascadelib.hautaniemi.polynomials import SPACES
from cascadelib.model import Model

_CHOICES = {
    "logged": (None, True, False),
    "response_is_band": (None, True, False),
    "group_signals": (None, True, False),
    "normalise": ("auto", "first_lane", None),
    "curves": ("interpolated", "polynomial"),
    "grid": ("auto", "linear", "log"),
    "noise": ("adaptive", "bootstrap"),
}
_RANGES: dict[str, tuple[Any, float, float]] = {
    "n_trees": (Integral, 1, 1_000_000),
    "n_points": (Integral, 10, 1_000_000),
    "max_depth": (Integral, 1, 1000),
    "min_conditions": (Integral, 2, 1_000_000),
    "random_state": (Integral, 0, 2**64),
    "floor": (Real, 0, np.inf),
    "response_time": (Real, 0, np.inf),
    "qc_alpha": (Real, 1e-4, 0.5),
    "min_gain": (Real, 0, 1),
}
_REQUIRED = ("n_trees", "min_gain", "min_conditions")


@dataclass(eq=False, repr=False)
class Settings(Model):
    """The parameters of ``SignalResponse``, which explains them."""

    response: str | Sequence[str]
    dose: str | None = None
    group: str | Sequence[str] | None = None
    replicate: str | None = None
    signals: str | Sequence[str] | None = None
    _: KW_ONLY
    plate: str | None = None
    time: str | None = None
    response_time: float | None = None
    ignore: str | Sequence[str] | None = None
    loading_control: str | None = None
    response_is_band: bool | None = None
    response_sd: str | None = None
    response_count: str | None = None
    classes: int | Sequence[str] | Sequence[float] = 3
    logged: bool | None = None
    normalise: str | None = "auto"
    floor: float | None = None
    qc_alpha: float | None = None
    group_signals: bool | None = None
    max_depth: int | None = 4
    min_conditions: int = 2
    min_gain: float = 0.0075
    curves: str = "interpolated"
    space: str | Mapping[str, str] | None = None
    grid: str = "auto"
    noise: str = "adaptive"
    discretise: bool = True
    n_trees: int = 40
    n_points: int | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    @property
    def simulates(self) -> bool:
        """Whether trees are grown the paper's way, on simulated rows."""
        return self.curves == "polynomial" or self.noise == "bootstrap"

    def check(self) -> None:
        """Refuse a setting that cannot be used."""
        for name, choices in _CHOICES.items():
            _check_choice(name, getattr(self, name), choices)
        for space in self.space.values() if isinstance(self.space, Mapping) else [self.space]:
            _check_choice("space", space, (*SPACES, None))
        for name, limits in _RANGES.items():
            if getattr(self, name) is not None or name in _REQUIRED:
                check_range(name, getattr(self, name), *limits)


def check_range(name: str, value: Any, kind: type, low: float, high: float) -> None:
    """Refuse anything but a number of this ``kind`` from ``low`` to ``high``."""
    if not (isinstance(value, Real) and isinstance(value, kind) and low <= float(value) <= high):
        noun = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{name} is {value!r}. Give {noun} from {low:,} to {high:,}.")


def _check_choice(name: str, value: object, choices: tuple) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Choose from: {', '.join(map(repr, choices))}.")
