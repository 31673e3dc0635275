"""Compiling with Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """With NumPy's rules for division, and cached between runs if any folder can be written to."""
    try:
        return njit(cache=True, error_model="numpy")(function)
    except RuntimeError:  # neither the install nor the home is writable
        return njit(error_model="numpy")(function)
