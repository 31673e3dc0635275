"""Where the table lies in a grid, among titles, units, comments and footers."""

import re

import numpy as np

from cascadelib.errors import InputError
from cascadelib.files.numbers import NUMBER
from cascadelib.files.text import listed

_COMMENT = ("# ", "## ", "```")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average|avg|median|sd|st\.?dev|sem):?")
_UNIT = re.compile(
    r"(?i)|[-:%]+|[(\[].*[)\]]|units?|s|sec|min(utes)?|h|hrs?|hours|days|a\.?u\.?|[mr]fi|r[fl]u"
    r"|od|fold|counts?|[pnuµμm]?(m|g|u|mol)(/\w+)?"
)


def find_table(
    grid: np.ndarray, name: str, notes: list[str]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The cells under each header and their rows' numbers. What is left out goes into the notes."""
    filled = grid.astype(bool)
    rows, used = np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))
    if not rows.size:
        raise InputError(f"{name} is empty. Export the table again.")
    start = _header_row(grid[rows[:100], used[0] : used[0] + 200])
    header, body = grid[rows[start], used[0] :], rows[start + 1 :]
    if all(NUMBER.fullmatch(cell) for cell in header if cell):
        raise InputError(f"{name} has no header. Add a first row that names the columns.")
    skipped = dict.fromkeys(rows[:start], "above the header")
    skipped |= {body[i]: x for i, x in _without_data(header, grid[body, used[0] :]).items()}
    if skipped:
        notes.append(f"Rows ignored: {listed(f'{r + 1} ({skipped[r]})' for r in sorted(skipped))}.")
    body = body[~np.isin(body, list(skipped))]
    if not body.size:
        raise InputError(f"{name} has no rows of data below the header. Export the table again.")
    columns = {}
    for place, (title, cells) in enumerate(zip(header, grid[:, used[0] :].T[:, body], strict=True)):
        title = " ".join(title.split())
        if not title or title.startswith("Unnamed: "):
            are_numbers = np.array([bool(NUMBER.fullmatch(cell)) for cell in cells])
            if not any(cells) or not place and are_numbers.all() and len(set(cells)) == len(cells):
                continue  # empty, or row numbers
            title = f"column {used[0] + place + 1}"
            for row in np.flatnonzero(are_numbers) if place else []:
                raise InputError(
                    f"{name}, row {body[row] + 1}, {title}: {cells[row]!r} has no header above it. "
                    "Name the column, or look for a separator too many, such as a decimal comma."
                )
        if title in columns:
            raise InputError(f"{name}: several columns are named {title}. Give each its own name.")
        columns[title] = cells
    return columns, body + 1


def _header_row(top: np.ndarray) -> int:
    """The first MIDAS row, or else the first of the top rows that holds the most names."""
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


def _without_data(header: np.ndarray, body: np.ndarray) -> dict[int, str]:
    """The positions of rows that are no data, each with what it is."""
    remarks = [first for first in set(body[:, 0]) if first.startswith(_COMMENT)]
    rows = np.flatnonzero(np.isin(body[:, 0], remarks))
    found = {int(index): "a comment" for index in rows if not _has_number(body[index, 2:])}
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
