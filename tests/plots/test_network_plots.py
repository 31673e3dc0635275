import pandas as pd

from cascadelib import plots
from cascadelib.plots import graphs, network, perturbations


def test_children_keep_their_order_below_their_parent():
    _, [ax] = plots.panels()
    nodes = {name: graphs.Node(name) for name in ["root", "<z>", 'a"']}
    graphs.draw(nodes, [graphs.Edge("root", "<z>"), graphs.Edge("root", 'a"')], ax, in_order=True)
    at = {text.get_text(): text.get_position() for text in ax.texts}
    assert at["<z>"][0] < at['a"'][0]
    assert at["root"][1] > at["<z>"][1]


def test_a_crowded_network_says_what_it_leaves_out():
    _, [ax] = plots.panels()
    edges = pd.DataFrame({"source": "S", "sign": 1, "target": [f"R{n}" for n in range(100)]})
    network.network(edges, ax, stimuli=["S"], inhibitors=[])
    texts = {text.get_text() for text in ax.texts}
    assert {"R79", "the strongest 80 of 100 edges"} <= texts
    assert "R80" not in texts


def test_a_boolean_table_puts_each_cell_under_its_names():
    _, [ax] = plots.panels()
    acts = {"stimulus_acts": [False, True], "inhibitor_acts": [False, True]}
    perturbations.boolean_table(
        pd.DataFrame({"stimulus": ["B", "A"], "inhibitor": "X", **acts}), ax
    )
    assert [label.get_text() for label in ax.get_xticklabels()] == ["A", "B"]
    assert [text.get_text() for text in ax.texts] == ["1,1", "0,0"]
