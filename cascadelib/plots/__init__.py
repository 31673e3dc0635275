"""Plots take tables and an ``ax``, and fit nothing. Each module draws one family of figures."""

from cascadelib.plots.saving import save, save_table
from cascadelib.plots.theme import grid, key, letter, panels

__all__ = ["grid", "key", "letter", "panels", "save", "save_table"]
