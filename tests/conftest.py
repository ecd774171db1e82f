"""Fixtures that every test folder shares."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from dualdiv.api import sweeper
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
from tests.needs import need
from tests.store.postgres import new_postgres_database

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# A developer's own data must never be within a test's reach.
for variable in [name for name in os.environ if name.startswith("DUALDIV_") and not name.startswith("DUALDIV_TEST_")]:
    del os.environ[variable]


# Servers that share a process hold each other's facts, and would collect garbage in vain every few seconds.
sweeper._LEAST_SECONDS_BETWEEN = 60


def pytest_collection_modifyitems(items):
    """The longest files come first, so that no worker is left with one at the end."""
    first = ("pipeline/test_lastfm", "cli/", "demo/", "web/", "inference/", "api/", "store/")
    ranks = [f"tests/{start}" for start in first]
    items.sort(key=lambda item: next((rank for rank, start in enumerate(ranks) if item.nodeid.startswith(start)), 99))


@pytest.fixture(scope="session")
def research_data():
    """The folder that holds hetrec2011-lastfm-2k/ and ml-1m/."""
    if "DUALDIV_TEST_DATA" not in os.environ:
        pytest.skip("set DUALDIV_TEST_DATA to a folder that holds hetrec2011-lastfm-2k/ and ml-1m/")
    return Path(os.environ["DUALDIV_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def java():
    need(shutil.which("java"), "needs Java 11 or later")


@pytest.fixture
def postgres_url():
    """A new, empty database on the server at DUALDIV_TEST_POSTGRES."""
    with new_postgres_database() as url:
        yield url


@pytest.fixture
def sqlite_settings(tmp_path):
    return Settings(data_dir=tmp_path / "data")


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    """Empty storage, once on each database."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def database(settings):
    opened = Database(settings)
    yield opened
    opened.close()
