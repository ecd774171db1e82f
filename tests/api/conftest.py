"""Servers that tests share. A test may add users and items of its own, but leaves the catalogue's as they are."""

import uuid
from contextlib import nullcontext

import pytest

from dualdiv.core.settings import Settings
from tests.api.servers import KEY, fill_and_build, serving
from tests.store.postgres import new_postgres_database


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def built(request, tmp_path_factory):
    with new_postgres_database() if request.param == "postgresql" else nullcontext() as url:
        settings = Settings(data_dir=tmp_path_factory.mktemp("api") / "data", database_url=url)
        fill_and_build(settings)
        yield settings


@pytest.fixture(scope="session")
def api(built):
    """The key holder's client, once on each database."""
    with serving(built, api_key=KEY, cors_origins="https://app.example") as client:
        yield client


@pytest.fixture
def new_user(api):
    """Makes private users with these likes, and erases them after the test."""
    made = []

    def make(*likes, **fields):
        made.append(user := uuid.uuid4().hex)
        liked = [{"user_id": user, "item_id": item} for item in likes]
        api.ok("POST", "/v1/batch", {"users": [{"id": user, **fields}], "preferences": liked})
        return user

    yield make
    for user in made:
        api.ok("DELETE", f"/v1/users/{user}")


@pytest.fixture
def new_item(api):
    made = []

    def make(**fields):
        made.append(item := uuid.uuid4().hex)
        api.ok("PUT", f"/v1/items/{item}", fields)
        return item

    yield make
    for item in made:
        api.ok("DELETE", f"/v1/items/{item}")
