import pytest

from dualdiv import DualDiv
from dualdiv.core.settings import Settings
from tests.api.servers import KEY, catalogue, fill_and_build, serving

# In the catalogue, an item's number modulo 4 is its scene: rock, jazz, folk or techno.
ROCK_AND_JAZZ = [f"i{number}" for number in (*range(0, 48, 4), *range(1, 33, 4))]


def build_scenes(folder, tagged):
    batch = catalogue()
    for item in batch["items"]:
        item["tags"] = item["tags"][:1] if tagged else []
    batch["users"] += [{"id": name} for name in ("two-tastes", "one-like", "no-likes")]
    batch["preferences"] += [{"user_id": "two-tastes", "item_id": item} for item in ROCK_AND_JAZZ]
    batch["preferences"] += [
        {"user_id": "two-tastes", "item_id": "i48", "kind": "dislike"},
        {"user_id": "one-like", "item_id": "i2"},
    ]
    settings = Settings(data_dir=folder / "data")
    fill_and_build(settings, batch)
    return settings


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    return build_scenes(tmp_path_factory.mktemp("scenes"), tagged=True)


@pytest.fixture(scope="session")
def server(scenes):
    with serving(scenes, api_key=KEY) as client:
        yield client


@pytest.fixture(scope="session")
def tagless(tmp_path_factory):
    with DualDiv(build_scenes(tmp_path_factory.mktemp("tagless"), tagged=False).data_dir) as library:
        yield library
