import pytest

from dualdiv.sources.demo.catalogue import read_catalogue
from dualdiv.sources.demo.simulation import simulate


@pytest.fixture(scope="session")
def artists():
    return read_catalogue()


@pytest.fixture(scope="session")
def listeners(artists):
    return simulate(artists)
