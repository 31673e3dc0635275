"""Numbers as they are printed in rules and on figures."""

import numpy as np
from numpy.typing import ArrayLike


def number(value: float, others: ArrayLike = ()) -> str:
    """Four significant digits, or as many as set ``value`` well apart from the ``others``."""
    gaps = np.abs(np.asarray(others, dtype=float) - value)
    margin = gaps[gaps > 0].min(initial=np.inf) / 20
    digits = next((n for n in range(4, 17) if abs(float(f"{value:.{n}g}") - value) <= margin), 17)
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"
