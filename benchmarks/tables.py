"""Results as Markdown tables."""

import pandas as pd


def print_table(rows: list[dict[str, object]]) -> None:
    for cells in [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def show(table: pd.DataFrame, digits: int = 3) -> None:
    """A table of numbers, with its index as the first column."""
    print_table(table.map(f"{{:.{digits}f}}".format).reset_index().to_dict("records"))
