"""Plots take tables and an ``ax``, and fit nothing. Each module draws one family of figures."""

from cascadelib.plots.saving import save, save_table
from cascadelib.plots.theme import grid, letter, panels

__all__ = ["grid", "letter", "panels", "save", "save_table"]
