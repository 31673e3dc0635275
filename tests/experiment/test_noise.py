import numpy as np
import pytest

from cascadelib import InputError, NoiseModel, SignedNetwork, datasets
from cascadelib.combination.simulation import simulate_cascade


def test_variance_of_the_challenge():
    assert NoiseModel(300, 0.08).variance(5000) == 300**2 + 400**2


@pytest.mark.parametrize(("replicates", "tolerance"), [(3, 0.12), (1, 0.35)])
@pytest.mark.parametrize(("sd", "cv"), [(300, 0.08), (30, 0.1), (400, 0.01)])
def test_planted_noise_is_recovered(sd, cv, replicates, tolerance):
    true = NoiseModel(sd, cv)
    data = simulate_cascade(6, 5, 20, replicates=replicates, noise=true).data
    levels = data["value"].quantile([0.1, 0.5, 0.9]).to_numpy()
    found = NoiseModel.estimate(data)
    assert np.sqrt(found.variance(levels) / true.variance(levels)) == pytest.approx(
        1, abs=tolerance
    )
    assert ("without replicates" in found.source) == (replicates == 1)


def test_a_noisy_readout_gets_its_own_factor():
    data = simulate_cascade(replicates=3, effects=False).data
    extra = np.random.default_rng(0).normal(0, 2000, len(data)) * (data["readout"] == "R1")
    factors = NoiseModel.estimate(data.assign(value=data["value"] + extra)).factors
    assert factors["R1"] > 8 * np.median(list(factors.values()))


@pytest.mark.parametrize(("sd", "cv"), [(0, 0), (-1, 0.1), (1, np.nan)])
def test_impossible_noise_is_refused(sd, cv):
    with pytest.raises(InputError):
        NoiseModel(sd, cv)


def test_log_ratios_to_a_control_get_additive_noise():
    data = simulate_cascade(noise=NoiseModel(0, 0.1)).data.query("time > 0")
    control = data.query("stimuli == '' and inhibitors == ''").set_index("readout")["value"]
    noise = NoiseModel.estimate(
        data.assign(value=np.log(data["value"] / data["readout"].map(control)))
    )
    assert (noise.sd, noise.cv) == (pytest.approx(0.1, rel=0.4), 0)


@pytest.mark.parametrize("digits", [0, 4])
def test_boolean_and_rescaled_data_give_the_main_links(digits):
    data = datasets.dream4_rescaled().round({"value": digits})
    links = SignedNetwork().fit(data).links_.iloc[:, :3].to_numpy().tolist()
    assert ["IL1a", "p38", "HSP27"] in links
    assert ["TGFa", "MEK12", "ERK12"] in links
    assert not [link for link in links if link[0] == "IGF1" and link[2] in ("Ikb", "JNK12")]
