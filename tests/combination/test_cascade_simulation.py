import numpy as np
import pytest

from cascadelib import InputError, NoiseModel
from cascadelib.combination.simulation import simulate_cascade

SILENT = NoiseModel(1e-9, 0)


@pytest.mark.parametrize("seed", range(5))
def test_links_are_exactly_the_effects_in_noiseless_data(seed):
    data, links = simulate_cascade(noise=SILENT, random_state=seed)
    level = data[data.time > 0].set_index(["stimuli", "inhibitors", "readout"]).value.to_dict()
    changes = {(s, i, r): level[s, "", r] - level[s if i else "", i, r] for s, i, r in level if s}
    expected = {(*key, np.sign(change)) for key, change in changes.items() if abs(change) > 1e-3}
    assert set(links.itertuples(index=False, name=None)) == expected != set()


def test_without_effects_there_is_only_the_stated_noise():
    data, links = simulate_cascade(effects=False, replicates=20)
    level = data.groupby("readout").value.transform("mean")
    assert links.empty
    assert ((data.value - level) / np.hypot(300, 0.08 * level)).std() == pytest.approx(1, abs=0.03)


def test_is_seeded_labelled_and_of_the_size_asked():
    data = simulate_cascade(3, 2, 5, times=(10, 30), replicates=2, together=2).data
    assert len(data) == 7 * 4 * 3 * 2 * 5 and set(data.cell_line) == {"synthetic"}
    assert simulate_cascade().data.equals(simulate_cascade().data)
    assert not simulate_cascade().data.equals(simulate_cascade(random_state=1).data)


def test_refuses_empty_sizes():
    with pytest.raises(InputError, match="above zero"):
        simulate_cascade(times=())
