from pathlib import Path

import pandas as pd
import pytest

import cascadelib
from cascadelib.conditions import TIDY_COLUMNS


@pytest.fixture(scope="session")
def shared_data():
    """Outside data, which may not be copied into the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def cases():
    """Small files of the kinds that trip up other tools."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def dream4():
    return cascadelib.datasets.dream4()


@pytest.fixture(scope="session")
def tidy():
    """Makes a tidy table from {(stimuli, inhibitors, time): {readout: value or replicates}}."""

    def build(wells):
        rows = [
            ("", *well, readout, float(value))
            for well, levels in wells.items()
            for readout, values in levels.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        return pd.DataFrame(rows, columns=TIDY_COLUMNS)

    return build
