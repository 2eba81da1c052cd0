import pytest
from graph import Graph


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path) as running:
        yield running
