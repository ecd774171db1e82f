"""Listing and searching."""

import pytest


def names(api, text, **query):
    return [item["name"] for item in api.ok("GET", "/v1/items", q=text, **query)["items"]]


def test_search_ranks_exact_then_prefix_then_better_known(api, new_item, new_user):
    new_item(name="Old Múm")
    known = new_item(name="Famous Mum")
    new_item(name="Mumford")
    new_item(name="The Mummers", provider="Radio", listeners=9)
    new_item(name="MÚM")
    new_item(name="Mum Hidden", hidden=True)
    new_user(known, public=True)
    assert names(api, " mum") == ["MÚM", "The Mummers", "Mumford", "Famous Mum", "Old Múm"]
    assert names(api, "múm OLD") == ["Old Múm"]
    assert names(api, "mum hidden") == []
    assert names(api, "mum hidden", include_hidden=True) == ["Mum Hidden"]


def test_search_forgives_punctuation_and_the_and_and(api, new_item, new_user):
    meant = {
        "Guns N' Roses": ["guns and roses", "guns n’ roses", "guns & roses", "gunsnroses"],
        "AC/DC": ["acdc", "ac dc", "ac-dc"],
        "Simon & Garfunkel": ["simon and garfunkel", "garfunkel simon"],
        "Eagles": ["the eagles"],
        "R.E.M.": ["rem", "r e m"],
        "D’Angelo": ["d'angelo", "dangelo"],
        "Thing, The (1982)": ["the thing"],
        "The The": ["the the"],
        "Røyksopp": ["royk"],
        "!!!": ["!!!"],
        "C++": ["c++"],
    }
    for name in meant:
        new_item(name=name)
    new_user(*(new_item(name=name) for name in ("Rema", "Eagles of Death Metal", "Something Wild")), public=True)
    for name, texts in meant.items():
        assert {text: names(api, text)[:1] for text in texts} == {text: [name] for text in texts}


def test_search_allows_a_typo_in_each_word_if_nothing_matches_as_typed(api, new_item):
    for name in ("Blur", "Blue", "Radiohead", "Red Hot Chili Peppers", "Queen Latifah", "Queen", "Area 1975"):
        new_item(name=name)
    new_item(name="Portishead", hidden=True)
    for text in ("radiohed", "raidohead", "tadiohead", "radiioh"):
        assert names(api, text) == ["Radiohead"]
    assert names(api, "red hot chilli pepers") == ["Red Hot Chili Peppers"]
    assert names(api, "qeen") == ["Queen", "Queen Latifah"]
    assert names(api, "bulr") == names(api, "blur") == ["Blur"]
    for text in ("rodiohed", "area 1976", "rad hot", "portished"):
        assert names(api, text) == []


def test_user_search_ignores_case_and_accents(api, new_user):
    user = new_user(name="Éva Ørsted")
    for text in ("éva", "eva ØRSTED", user):
        assert [each["id"] for each in api.ok("GET", "/v1/users", q=text)["users"]] == [user]


def test_search_text_is_not_a_pattern(api, new_item):
    new_item(name="100% a_b\\c/d")
    for text in ("%", "_", "\\", "/"):
        assert names(api, text) == ["100% a_b\\c/d"]
        assert api.ok("GET", "/v1/users", q=text)["users"] == []


@pytest.mark.parametrize(
    ("resource", "text", "total"),
    [("users", "", 48), ("users", "LISTENER 1", 11), ("items", "", 240), ("items", "band 2", 78)],
)
def test_pages_cover_everything_once(api, resource, text, total):
    seen, cursor = [], ""
    while cursor is not None:
        page = api.ok("GET", f"/v1/{resource}", q=text, limit=24, cursor=cursor)
        seen += [each["id"] for each in page[resource]]
        cursor = page["next_cursor"]
    assert len(seen) == len(set(seen)) == total
