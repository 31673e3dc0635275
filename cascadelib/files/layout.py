"""Where the table lies in a grid, among titles, units, comments and footers."""

import re

import numpy as np

from cascadelib.files.numbers import NUMBER

MIDAS_HEADER = re.compile(r"(?is)(TR|DA|DV|ID)\s*:\s*(.*)")
_COMMENT = ("# ", "## ", "```")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average|avg|median|sd|st\.?dev|sem):?")
_UNIT = re.compile(
    r"(?i)|[-:%]+|[(\[].*[)\]]|units?|s|sec|min(utes)?|h|hrs?|hours|days|a\.?u\.?|[mr]fi|r[fl]u"
    r"|od|fold|counts?|[pnuµμm]?(m|g|u|mol)(/\w+)?"
)


def find_header(grid: np.ndarray) -> int:
    """The first MIDAS row, or else the first of the top rows that holds the most names."""
    top = grid[:100]
    for index, row in enumerate(top):
        if sum(cell[:3].upper() in ("TR:", "DA:", "DV:") for cell in row) > 1:
            return index
    filled = top != ""
    used = filled.sum(axis=0) > 1  # a remark beside the table is no column
    names = [sum(not NUMBER.fullmatch(cell) for cell in set(row[used]) - {""}) for row in top]
    counts = filled[:, used].sum(axis=1)
    best = max(
        range(len(top)), key=lambda i: (not top[i, 0].startswith(_COMMENT), names[i], counts[i])
    )
    while best and 2 * names[best] < counts[best] <= counts[best - 1] + 1:
        best -= 1  # a row of data: the names above it are numbers too
    return best


def rows_without_data(header: np.ndarray, body: np.ndarray) -> dict[int, str]:
    """The positions of rows that are no data, each with what it is."""
    found = {
        index: "a comment"
        for index, first in enumerate(body[:, 0].tolist())
        if first.startswith(_COMMENT) and not _has_number(body[index, 2:])
    }
    for index in np.flatnonzero(body[:, 0] == header[0]):
        if (body[index] == header).all():
            found[int(index)] = "the header again"
    if len(body) > 1 and _has_number(body[1]) and all(map(_UNIT.fullmatch, body[0])):
        found[0] = "units"
    for last in range(len(body) - 1, max(0, len(body) - 50), -1):
        kind = found.get(last) or _footer_kind(body[last], body[:last])
        if not kind:
            break
        found[last] = kind
    return found


def _has_number(row: np.ndarray) -> bool:
    return any(map(NUMBER.fullmatch, row))


def _footer_kind(row: np.ndarray, above: np.ndarray) -> str:
    filled = np.flatnonzero(row != "")
    label = row[filled[0]]
    if NUMBER.fullmatch(label) or label in above[:, filled[0]]:
        return ""
    if _SUMMARY.fullmatch(label):
        return "a summary"
    is_remark = 2 * len(filled) <= len(row) and not _has_number(row)
    is_sentence = len(filled) == 1 and len(label.split()) > 3 and "+" not in label
    among_numbers = _has_number(above[0]) and _has_number(above[len(above) // 2])
    return "a footer" if is_sentence or is_remark and among_numbers else ""
