from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from cascadelib import CombinationModel, InputError


def lines(count, shared=True, seed=0):
    """Synthetic log ratios whose pairs of drugs interact, alike in every line if ``shared``."""
    rng, drugs = np.random.default_rng(seed), "ABCDE"
    mixes = [names for size in range(3) for names in combinations(drugs, size)]
    member = np.array([[drug in names for drug in drugs] for names in mixes])
    alone, together = rng.normal(0, 1, (5, 6)), rng.normal(0, 1, (len(mixes), 6))
    tables = []
    for line in range(count):
        together = together if shared else rng.normal(0, 1, together.shape)
        levels = member @ (alone + rng.normal(0, 0.3, alone.shape))
        levels += together * (member.sum(axis=1) > 1)[:, None] + rng.normal(0, 0.1, levels.shape)
        index = pd.Index(map("+".join, mixes), name="inhibitors")
        table = pd.DataFrame(levels, index, list("PQRSTU")).melt(
            var_name="readout", ignore_index=False
        )
        tables.append(table.reset_index().assign(cell_line=f"L{line}", stimuli="", time=30))
    return pd.concat(tables, ignore_index=True)


def error(study, related):
    own = study[study.cell_line == "L0"]
    mixed = own.inhibitors.str.len() > 1
    model = CombinationModel().fit(own[~mixed], related=related)
    table = own[mixed].merge(model.predict(own.drop_duplicates("inhibitors")))
    return ((table.predicted - table.value) ** 2).mean()


def test_shared_interactions_carry_over_and_unshared_do_little_harm():
    alike, unlike = lines(5), lines(5, shared=False)
    assert error(alike, alike) < 0.5 * error(alike, None)
    assert error(unlike, unlike) < 1.2 * error(unlike, None)


def test_a_readout_that_is_flat_in_this_line_alone_stays_flat():
    study = lines(3)
    own = study[study.cell_line == "L0"]
    own = own.assign(value=own.value.mask(own.readout == "P", 0))
    found = CombinationModel().fit(own, related=study).predict(own.drop_duplicates("inhibitors"))
    np.testing.assert_allclose(found.predicted[found.readout == "P"], 0, atol=1e-6)


def test_a_line_never_borrows_from_itself():
    study = lines(3)
    assert error(study, study) == pytest.approx(error(study, study[study.cell_line != "L0"]))
    assert error(study, study[study.cell_line == "L0"]) == error(study, None)
    assert error(study, study[:0]) == error(study, None)


def test_a_typo_a_gap_or_an_offset_in_another_line_changes_little():
    study = lines(4)
    spoilt = study.assign(value=study.value + 7 * (study.cell_line == "L2"))
    spoilt.loc[spoilt.query("cell_line == 'L1' and inhibitors == 'A+B'").index[0], "value"] = 1e4
    spoilt = spoilt.query("cell_line != 'L3' or readout != 'P' and inhibitors != 'C'")
    assert error(study, spoilt) < 1.3 * error(study, study)


def test_says_when_nothing_is_shared_and_refuses_what_is_no_table():
    study = lines(2)
    own, other = (rows for _, rows in study.groupby("cell_line"))
    assert "nothing was borrowed" in CombinationModel().fit(own, other.assign(time=5)).notes_[-1]
    for bad in ([other], other.drop(columns="cell_line")):
        with pytest.raises(InputError, match="table of other lines"):
            CombinationModel().fit(own, related=bad)
