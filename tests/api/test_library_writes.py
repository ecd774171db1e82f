"""Python writes by the rules of REST, because both call the service."""

import pytest

from dualdiv import DualDiv, InvalidInputError, NotFoundError
from tests.api.servers import fill_and_build, serving
from tests.replies import same_lists


def test_writes_from_python_reach_the_next_list_here_and_on_a_server(settings):
    fill_and_build(settings)
    url = settings.database_url and settings.database_url.get_secret_value()
    with DualDiv(settings.data_dir, url) as engine, serving(settings) as api:
        engine.put_item("new", name="New Band", tags=["Jazz"])
        engine.put_user("maya", name="Maya")
        assert engine.put_preference("maya", "i1", rating=1)["kind"] == "dislike"
        assert [engine.add_play("maya", "i5", event_id="once")["counted"] for _ in range(2)] == [True, False]
        assert engine.write_batch(preferences=[{"user_id": "maya", "item_id": "i9"}])["preferences"] == 1
        engine.add_friend("maya", "u1")
        engine.mute("maya", "popularity")
        assert engine.user("maya") == api.ok("GET", "/v1/users/maya")
        assert (engine.user("maya")["muted_styles"], len(engine.user("maya")["friends"])) == (["popularity"], 1)
        assert engine.item("new")["tags"] == ["jazz"]
        assert same_lists(engine.recommend("maya"), api.ok("GET", "/v1/users/maya/recommendations"))

        engine.unmute("maya", "popularity")
        engine.remove_friend("maya", "u1")
        engine.delete_preference("maya", "i1")
        engine.delete_item("i5")
        left = engine.user("maya")
        assert (left["muted_styles"], left["friends"], [each["id"] for each in left["preferences"]]) == ([], [], ["i9"])

        engine.erase_user("maya")
        api.fails(404, "GET", "/v1/users/maya")
        with pytest.raises(NotFoundError, match="erased"):
            engine.put_preference("maya", "i9")


def test_a_bad_write_names_its_cause_and_changes_nothing(sqlite_settings):
    with DualDiv(sqlite_settings.data_dir) as engine:
        engine.put_item("a", name="A")
        with pytest.raises(InvalidInputError, match=r"^rating: Input should be less than or equal to 5"):
            engine.put_preference("maya", "a", rating=9)
        with pytest.raises(InvalidInputError, match="There is no style 'freinds'"):
            engine.mute("maya", "freinds")
        with pytest.raises(NotFoundError, match="'b'"):
            engine.write_batch(preferences=[{"user_id": "maya", "item_id": item} for item in "ab"])
        with pytest.raises(NotFoundError):
            engine.user("maya")


def test_python_alone_can_fill_build_and_serve(tmp_path):
    with DualDiv(tmp_path) as engine:
        engine.write_batch(items=[{"id": name, "name": name, "tags": [name[0]]} for name in ("a1", "a2", "b1", "b2")])
        engine.put_preference("maya", "a1")
        engine.build()
        first = engine.recommend("maya")["items"][0]
    assert first["id"] == "a2"
    assert any("items you like" in each["text"] or "an item you like" in each["text"] for each in first["explanations"])
