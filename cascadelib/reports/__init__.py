"""What the template notebooks say and save about a user's data."""

from cascadelib.reports.cell_lines import CellLines
from cascadelib.reports.report import Report
from cascadelib.reports.showing import first, say

__all__ = ["CellLines", "Report", "first", "say"]
