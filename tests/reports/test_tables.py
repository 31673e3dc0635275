import numpy as np
import pandas as pd

from cascadelib.reports import tables


def test_cells_keep_their_text_and_numbers_their_order():
    table = pd.DataFrame({"name": ["b", None, "a"], "x": [1200.4, np.nan, -9.876], "empty": ""})
    name, x = tables.encoded(table, "t")["columns"]
    assert [name["labels"][code] for code in name["codes"]] == ["b", "", "a"]
    assert [x["labels"][code] for code in x["codes"]] == ["1200", "", "-9.88"]
    assert x["codes"][2] < x["codes"][0]


def test_what_is_cut_says_so():
    table = pd.DataFrame({"x": range(30)})
    assert [tables.encoded(table, "t", cells)["cut"] for cells in (29, 30)] == [True, False]
    assert "The start of 30 rows" in tables.preview(table, "t", show=True)
    assert "The start" not in tables.preview(table.head(), "t", show=True)
