from pathlib import Path

import pytest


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
