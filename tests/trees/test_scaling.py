import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, SignalResponse, read_table
from cascadelib.hautaniemi import synthetic
from cascadelib.hautaniemi.normalisation import within_band


def test_the_papers_normalisation_on_a_worked_example():
    table = pd.DataFrame({"EGF": [0, 0, 1, 1], "dose": [1, 2, 1, 2], "y": [1.5, 2, 3, 9]})
    table = table.assign(blot="a", ERK=[100, 125, 1000, 4000])
    study = SignalResponse("y", "dose", "EGF", "blot", normalise="first_lane", floor=250)
    scaled = study.fit(table).steps_.scaled
    assert list(scaled.ERK) == pytest.approx([0, -1, 2, 4])
    assert list(within_band(scaled).ERK) == pytest.approx([0, -1, 0, 2])


def test_a_blot_without_its_first_lane_is_left_out_and_noted(blots):
    blots.loc[0, "ERK"] = np.nan
    study = SignalResponse(**{**synthetic.PAPER, "n_trees": 1, "n_points": 100}).fit(blots)
    assert study.steps_.scaled.ERK.groupby(["group", "dose"]).count().max() == 5
    assert "Values left out for want of a loading control or a first lane: 7." in study.notes_
    with pytest.raises(InputError, match="lack the first lane"):
        study.fit(blots.assign(blot=blots.blot + 10 * blots.fibronectin))


def test_exposure_is_removed_by_default_but_like_replicates_are_left_alone(screen, study_of):
    plain = study_of().fit(screen)
    signals = plain.model_.columns.signals
    exposed = screen.assign(**screen[signals].mul(10.0**screen.replicate, axis=0))
    shift = study_of().fit(exposed).steps_.scaled.ERK - plain.steps_.scaled.ERK
    assert list(plain.steps_.scaled.ERK) == pytest.approx(list(np.log2(screen.ERK)))
    assert shift.std() < 0.1


@pytest.mark.parametrize("response_on_blot", [True, False])
def test_a_loading_control_undoes_uneven_loading(screen, study_of, response_on_blot):
    load = np.random.default_rng(0).lognormal(0, 1, len(screen))
    bands = ["ERK", "RSK", "AKT", "JNK", "p38"] + ["mitosis"] * response_on_blot
    loaded = screen.assign(actin=load, **screen[bands].mul(load, axis=0))
    study = study_of(loading_control="Actin").fit(loaded)
    for name in ("ERK", "mitosis"):
        assert list(study.steps_.scaled[name]) == pytest.approx(list(np.log2(screen[name])))
    told = study_of(loading_control="actin", response_is_band=not response_on_blot).fit(loaded)
    assert ("mitosis" in told.model_.scaling.loaded) != response_on_blot
    with pytest.raises(InputError, match="loading control 'actin' is zero"):
        study.fit(loaded.assign(actin=load * (screen.index > 0)))


def test_units_and_logarithms_do_not_change_the_classes(screen, study_of):
    values = screen.columns[3:]
    expected = study_of().fit(screen).predict(screen).predicted
    for changed in (screen[values] * 1e6, np.log2(screen[values]), np.log10(screen[values])):
        table = screen.assign(**changed)
        assert study_of().fit(table).predict(table).predicted.equals(expected)


def test_zeros_and_slight_negatives_stay_lowest(screen, study_of):
    screen["ERK"] = (screen.ERK - 0.07).mask(screen.index == 139, 0)
    study = study_of().fit(screen)
    scaled, positive = study.steps_.scaled.ERK.to_numpy(), (screen.ERK > 0).to_numpy()
    assert scaled[~positive].max() < scaled[positive].min()
    assert any(note.endswith(f"least positive one: {(~positive).sum()}.") for note in study.notes_)
    assert study.validate().accuracy["tree"] > 0.85


def test_a_response_with_additive_noise_is_cut_on_its_own_scale(screen, study_of):
    screen["viability"] = 20 + 80 * screen.groupby(["drug", "dose"]).ERK.transform("median")
    screen["viability"] += np.random.default_rng(0).normal(0, 4, len(screen))
    assert "viability" not in study_of("viability").fit(screen).model_.scaling.minimum
    assert "mitosis" in study_of().fit(screen).model_.scaling.minimum


def test_a_real_band_is_divided_by_its_noisy_loading_control(shared_data):
    for path in shared_data.glob("hypoxia_blots/*.csv"):
        study = SignalResponse("ldha", "time", "oxygen", "gel", loading_control="blot")
        assert study.fit(read_table(path)).model_.scaling.loaded == ["hif1a", "ldha"]
