"""Attributes as predicates, and the sentences that they and `say` comments give."""

import re

import pytest
from typer.testing import CliRunner

from dualdiv.cli.main import app
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from tests.api.servers import catalogue

PRIOR = "10: !Wants(U, A) ^2"
CONFIG = '[conditions]\nRecent = "year >= 2020"\nBroken = "yeer > 1"\n[attributes]\ncountry = { shown = true }\n'


@pytest.fixture
def shop(stage_of, sqlite_settings):
    sqlite_settings.data_dir.mkdir()
    (sqlite_settings.data_dir / "dualdiv.toml").write_text(CONFIG)
    batch = catalogue() | {"domain": "books"}
    books = {
        "Coraline": ["Neil Gaiman"],
        "Stardust": ["Neil Gaiman"],
        "Mort": ["Terry Pratchett"],
        "Emma": ["{Jane} %s"],
    }
    books |= {"Good Omens": ["Terry Pratchett", "Neil Gaiman"], "Persuasion": ["{Jane} %s"]}
    for year, (name, authors) in enumerate(books.items(), 2017):
        values = {"author": authors, "year": year, "supplier": "Secret", "country": "UK" if year % 2 else "US"}
        batch["items"].append({"id": name, "attributes": values})
    batch["users"][0]["attributes"] = {"country": "UK"}
    return stage_of(batch)


def with_rules(stage, *lines):
    (file := stage.settings.data_dir / "mine.psl").write_text("\n".join([*lines, PRIOR]))
    return build(stage.settings, str(file), keep_weights=True)


def said(stage, user):
    return {
        item["id"]: [each["text"] for each in item["explanations"]]
        for item in stage.items(user, n=100)
        if item["score"]
    }


def test_a_shown_attribute_has_a_rule_and_speaks_without_configuration(shop):
    shop.user("reader")
    shop.prefer("reader", ["Coraline"], rating=5)
    assert shop.said("reader", "Good Omens")["same_author"]["text"] == (
        "By Neil Gaiman, like Coraline, which you rated 5 out of 5."
    )
    shop.prefer("reader", ["Stardust", "Emma"], kind="like")
    assert shop.said("reader", "Good Omens")["same_author"]["text"] == (
        "By Neil Gaiman, like Coraline and Stardust, books you liked."
    )
    assert shop.said("reader", "Persuasion")["same_author"]["text"] == "By {Jane} %s, like Emma, a book you liked."
    assert "same_author" not in shop.said("reader", "Mort")
    assert "Secret" not in str(shop.items("reader", explanations=20))
    similar = shop.service.lists.similar(OPERATOR, "Mort", ListOptions())["items"]
    assert "By Terry Pratchett, like Mort." in [each["text"] for item in similar for each in item["explanations"]]


def test_a_brand_new_item_is_recommended_through_its_attributes(shop):
    shop.user("reader", likes=["Coraline", "i0", "i4"])
    shop.item("Neverwhere", attributes={"author": "Neil Gaiman"})
    assert "Neverwhere" in shop.ids("reader")
    shop.item("Neverwhere", attributes={"author": "Someone Else"})
    assert "Neverwhere" not in shop.ids("reader")


def test_a_say_comment_is_filled_from_a_grounding_that_holds(shop):
    with_rules(
        shop,
        "# say: {item} is a new book by {value}, like {names}.",
        "1: Candidate(U, A) & Author(A, X) & Author(B, X) & Prefers(U, B) & Recent(A) -> Wants(U, A) ^2",
        "# say: It's from {value}, as you are.",
        "1: UserCountry(U, C) & Country(A, C) -> Wants(U, A) ^2",
        "# say: Fans of {names} go for this.",
        "1: Prefers(U, B) & Author(B, 'Neil Gaiman') & Author(A, '{Jane} %s') -> Wants(U, A) ^2  # a remark",
        "# say: {names} read it.",
        "1: SimFriends(U, V) & Prefers(V, A) & Recent(A) -> Wants(U, A) ^2",
    )
    shop.user("pal", likes=["Emma", "Coraline"], name="Pal", public=True)
    shop.user("reader", likes=["Coraline", "i0"], friends=["pal"], attributes={"country": "US"})
    assert said(shop, "reader") == {
        "Good Omens": ["Good Omens is a new book by Neil Gaiman, like Coraline."],
        "Stardust": ["It's from US, as you are."],
        "Emma": ["Fans of Coraline go for this.", "It's from US, as you are.", "Pal read it."],
        "Persuasion": ["Fans of Coraline go for this.", "It's from US, as you are."],
    }
    shop.service.users.mute(OPERATOR, "reader", "rule_country")
    assert said(shop, "reader")["Stardust"] == []
    with pytest.raises(InvalidInputError, match="no style 'rule_contry'"):
        shop.service.users.mute(OPERATOR, "reader", "rule_contry")


def test_a_say_comment_never_names_a_private_stranger(shop):
    for number in range(3):
        shop.user(f"private{number}", likes=["Coraline", "Mort"], name="Hidden")
    with_rules(shop, "# say: {names} liked it.", "1: SimUsersCF(U, V) & Prefers(V, A) -> Wants(U, A) ^2")
    shop.user("reader", likes=["Coraline"])
    assert shop.score("reader", "Mort") > 0
    assert not shop.said("reader", "Mort")


def test_a_rule_is_added_to_the_default_model_and_can_borrow_a_signals_evidence(shop):
    rule = "9: Candidate(U, A) & SameAuthor(U, A) & Recent(A) -> Wants(U, A) ^2"
    summary = with_rules(shop, "# include: hybrid", "# New and familiar.", "# say: New from {value}.", rule)
    assert (summary["rules"][-2]["description"], summary["rules"][-2]["style"]) == ("New and familiar.", "rule_author")
    assert any("LatentTaste" in each["text"] for each in summary["rules"])
    shop.user("reader", likes=["Coraline"])
    assert shop.said("reader", "Good Omens")["rule_author"]["text"] == "New from Neil Gaiman."
    assert "rule_author" not in shop.said("reader", "Stardust")


def test_a_file_is_tried_without_being_published(shop):
    (file := shop.settings.data_dir / "mine.psl").write_text(
        f"5: Candidate(U, A) & Tag(A, 'rare') -> Wants(U, A) ^2\n"
        f"1: Candidate(U, A) & Author(A, 'Nobody') -> Wants(U, A) ^2\n{PRIOR}"
    )
    built_at, environment = shop.service.summary()["built_at"], {"DUALDIV_DATA_DIR": str(shop.settings.data_dir)}
    printed = CliRunner().invoke(app, ["try", str(file)], env=environment, catch_exceptions=False).stdout
    assert "100%   100%  5.0: Candidate(U, A) & Tag(A, 'rare')" in printed
    assert "never fires  1.0: Candidate(U, A) & Author(A, 'Nobody')" in printed
    assert "gives no reason" in printed
    assert re.search(r"Change: -\d+\.\d%, which is unlikely to be chance", printed)
    assert (shop.service.summary()["name"], shop.service.summary()["built_at"]) == ("hybrid", built_at)


MISTAKES = [
    (
        ["1: Candidate(U, A) & Autor(A, X) -> Wants(U, A) ^2"],
        r"line 1: there is no predicate Autor. Did you mean Author",
    ),
    (["1: Candidate(U, A) & Year(A, '1999') -> Wants(U, A) ^2"], "name a condition on it"),
    (["1: Candidate(U, A) & Broken(A) -> Wants(U, A) ^2"], "conditions.Broken: at character 1, .* Did you mean year"),
    (["1: Candidate(U, A) & Author('x', X) -> Wants(U, A) ^2"], "as an atom's second argument"),
    (["# say: By {value}.", "1: Candidate(U, A) & Recent(A) -> Wants(U, A) ^2"], "line 2: nothing .* can fill {value}"),
    (["# say: {value}", "1: Supplier(A, X) & Supplier(B, X) & Prefers(U, B) -> Wants(U, A) ^2"], "shown attribute"),
    (["# say: {item.__class__}", "1: Candidate(U, A) & Recent(A) -> Wants(U, A) ^2"], "can only have"),
    (["# say: {item", "1: Candidate(U, A) & Recent(A) -> Wants(U, A) ^2"], "line 2: "),
    (["# say: No.", "1: Candidate(U, A) & Recent(A) -> !Wants(U, A) ^2"], "not against it"),
    (["# include: hybird"], "line 1: include takes one of"),
]


def test_a_mistake_in_a_rule_is_named_and_changes_nothing(shop):
    for lines, cause in MISTAKES:
        with pytest.raises(InvalidInputError, match=cause):
            with_rules(shop, *lines)
    assert shop.service.summary()["name"] == "hybrid"
