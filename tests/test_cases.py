"""Awkward files, from reading to links."""

import pytest

from cascadelib import BooleanLinear, SignedNetwork, read_midas
from cascadelib.experiment.noise import DREAM4_NOISE

THROUGH_MEK = [["EGF", "MEK", "ERK"]]
EXPECTED = {
    "two_cell_lines": [THROUGH_MEK, []],
    "value_columns_reordered": [[["EGF", "", "ERK"]]],
    "inhibitor_first": [THROUGH_MEK],
    "stimulus_ending_in_i": [[["Ecoli", "IKK", "IkB"]]],
    "lone_control": [THROUGH_MEK],
    "ragged_times": [THROUGH_MEK],
    "one_cue": [[["EGF", "", "ERK"]]],
    "two_doses": [[["EGF@100", "", "ERK"]]],
    "unit_scale": [THROUGH_MEK],
}


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("method", ["paper", "paper with estimated noise", "default"])
def test_links(cases, name, method):
    noise = DREAM4_NOISE if method == "paper" and name != "unit_scale" else None
    model = SignedNetwork() if method == "default" else BooleanLinear(noise=noise)
    lines = read_midas(cases / f"{name}.csv").groupby("cell_line")
    found = [model.fit(rows).links_.iloc[:, :3].to_numpy().tolist() for _, rows in lines]
    one_node = name == "two_doses" and method == "default"  # our own model joins the doses
    assert found == ([[["EGF", "", "ERK"]]] if one_node else EXPECTED[name])
