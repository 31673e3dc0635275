import pytest

from cascadelib.hautaniemi import method, synthetic


@pytest.fixture
def blots():
    return synthetic.migration()


@pytest.fixture(scope="session")
def paper():
    table = synthetic.migration()
    return method.analyse(table, **synthetic.PUBLISHED, classes=synthetic.CLASSES, n_trees=300)
