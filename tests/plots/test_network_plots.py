import io
import itertools
import re

import numpy as np
import pandas as pd
import pytest

from cascadelib import plots
from cascadelib.plots import graphs, network, perturbations


def test_children_keep_their_order_below_their_parent():
    _, [ax] = plots.panels()
    nodes = {name: graphs.Node(name) for name in ["root", "<z>", 'a"']}
    graphs.draw(nodes, [graphs.Edge("root", "<z>"), graphs.Edge("root", 'a"')], ax, in_order=True)
    at = {text.get_text(): text.get_position() for text in ax.texts}
    assert at["<z>"][0] < at['a"'][0]
    assert at["root"][1] > at["<z>"][1]


def random_edges(sources, targets):
    rng = np.random.default_rng(0)
    rows = itertools.product(range(sources), range(targets))
    rows = [(f"S{s}", rng.choice([1, -1]), f"R{t}") for s, t in rows if rng.random() < 0.5]
    return pd.DataFrame(rows, columns=["source", "sign", "target"])


def test_a_crowded_network_says_that_it_is_cut():
    _, [ax] = plots.panels()
    network.network(edges := random_edges(8, 40), ax)
    assert f"only the strongest of {len(edges)} edges" in {text.get_text() for text in ax.texts}


def test_sixty_readouts_can_be_read_on_a_phone():
    edges = pd.DataFrame({"source": "S", "sign": 1, "target": [f"pSite_{n}" for n in range(60)]})
    figure = network.figure(edges)
    figure.savefig(io.BytesIO())
    texts = figure.axes[0].texts
    assert {word for t in texts for word in re.findall(r"\w+", t.get_text())} == {
        "S",
        *edges.target,
    }
    pixels_per_point = 360 / (72 * figure.get_figwidth())
    assert min(text.get_fontsize() for text in texts) * pixels_per_point > 9


@pytest.mark.parametrize("sources", [8, 40])
def test_a_dense_network_is_a_narrow_grid_of_every_edge(sources):
    figure = network.figure(edges := random_edges(sources, 40))
    marked = [
        (ax.get_xticklabels()[int(x)].get_text(), sign, ax.get_yticklabels()[int(y)].get_text())
        for ax in figure.axes
        for line in ax.lines
        for sign in [{"^": 1, "v": -1}[line.get_marker()]]
        for x, y in line.get_xydata()
    ]
    assert sorted(marked) == sorted(edges.itertuples(index=False, name=None))
    assert figure.get_figwidth() <= network.NARROW


def test_an_empty_network_says_so():
    assert network.figure(random_edges(0, 0)).axes[0].texts[0].get_text() == "no link"


def test_a_boolean_table_puts_each_cell_under_its_names():
    _, [ax] = plots.panels()
    acts = {"stimulus_acts": [False, True], "inhibitor_acts": [False, True]}
    perturbations.boolean_table(
        pd.DataFrame({"stimulus": ["B", "A"], "inhibitor": "X", **acts}), ax
    )
    assert [label.get_text() for label in ax.get_xticklabels()] == ["A", "B"]
    assert [text.get_text() for text in ax.texts] == ["1,1", "0,0"]
