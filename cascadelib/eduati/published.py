"""Figures and examples printed in Eduati et al. 2010, to set beside ours. No method reads them."""

import pandas as pd

TABLE_1 = pd.DataFrame(
    [
        ("IL1a", "IKK", "Ikb", 10.70, "yes"),
        ("IL1a", "p38", "HSP27", 9.74, "yes"),
        ("TGFa", "", "MEK12", 8.71, "yes"),
        ("TGFa", "PI3K", "AKT", 5.01, "yes"),
        ("IGF1", "PI3K", "AKT", 4.38, "yes"),
        ("TNFa", "IKK", "Ikb", 4.34, "yes"),
        ("IL1a", "", "JNK12", 4.31, "yes"),
        ("IL1a", "", "MEK12", 3.91, "no"),
        ("IL1a", "IKK", "HSP27", 3.17, "no"),
        ("TGFa", "MEK12", "ERK12", 2.76, "yes"),
        ("IL1a", "", "p38", 2.64, "yes"),
        ("TGFa", "IKK", "AKT", 2.55, "no"),
    ],
    columns=["stimulus", "inhibitor", "readout", "paper_k", "paper_canonical"],
)
"""Table 1: each link, its limit, and whether the canonical network has it."""
TABLE_2 = pd.DataFrame(
    {
        "paper_mean": [1.47, 5.03, 1.25, 0.46, 0.45, 0.24, 0.36, 1.96],
        "paper_median": [0.38, 3.84, 0.82, 0.19, 0.33, 0.15, 0.15, 2.05],
    },
    index=pd.Index(
        ["all", "AKT", "ERK12", "Ikb", "JNK12", "p38", "HSP27", "MEK12"], name="readout"
    ),
)
"""Table 2: the mean and median normalised error of each readout."""
FIGURE_2 = [("IGF1", "", "Ikb"), ("TNFa", "MEK12", "Ikb"), ("TNFa", "IKK", "Ikb")]
"""The stimulus, inhibitor and readout of each panel of Figure 2."""
FIGURE_3 = [("IGF1", "Ikb"), ("IL1a", "JNK12"), ("TNFa", "Ikb")]
"""The stimulus and readout of each panel of Figure 3."""
FIGURE_4 = ("TGFa+IGF1", "MEK12+PI3K", "AKT", 30)
"""The stimuli, inhibitors, readout and time of the worked example in Figure 4."""
