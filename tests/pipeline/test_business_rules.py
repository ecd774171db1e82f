"""Filters, boosts and caps, against a ranking of the whole catalogue that is worked out here by brute force."""

import operator
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
from dualdiv.diversify.methods import DEFAULT_DIVERSITY
from dualdiv.facts.profile import ReaderProfile
from dualdiv.pipeline.reranking import RerankRequest
from dualdiv.pipeline.tastes import TasteOptions
from dualdiv.service.callers import OPERATOR
from tests.api.servers import catalogue, fill_and_build
from tests.pipeline.stage import Stage

COUNTRIES = ["DE", "FR", "it's"]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}


def described(item_count):
    batch, chance = catalogue(item_count=item_count), random.Random(1)
    for number, item in enumerate(batch["items"]):
        values = {
            "author": f"Author {min(chance.randrange(12), chance.randrange(12))}" if number % 4 else "Prolific",
            "year": chance.randrange(1990, 2000),
            "licensed": chance.sample(COUNTRIES, chance.randint(1, 2)),
            "added": f"2024-01-0{chance.randint(1, 9)}",
            "in_stock": chance.random() < 0.5,
        }
        item["attributes"] = {name: value for name, value in values.items() if chance.random() < 0.9}
    for number, user in enumerate(batch["users"]):
        user["attributes"] = {"country": COUNTRIES[number % 3], "born": 1990 + number % 10} if number % 5 else {}
    return batch


def stage_over(tmp_path_factory, item_count):
    storage, batch = Settings(data_dir=tmp_path_factory.mktemp("rules")), described(item_count)
    fill_and_build(storage, batch)
    stage = Stage(storage)
    stage.rows = {
        row["id"]: {**row["attributes"], "tag": row.get("tags")} for row in (*batch["items"], *batch["users"])
    }
    yield stage
    stage.service.close()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """So few items that the shortlist holds them all, and the model's own ranking is exact."""
    yield from stage_over(tmp_path_factory, 124)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    yield from stage_over(tmp_path_factory, 3000)


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def compared(name, sign, written, value):
    def test(item, user):
        left, right = item.get(name), value(user) if callable(value) else value
        if left is None or right is None:
            return False
        return (right in left) == (sign == "=") if isinstance(left, list) else ORDERS[sign](left, right)

    return f"{name} {sign} {written}", test


signs, equalities = st.sampled_from(list(ORDERS)), st.sampled_from(["=", "<>"])
years = st.integers(1990, 1999)
comparisons = st.one_of(
    st.builds(lambda sign, year: compared("year", sign, year, year), signs, years),
    st.builds(lambda sign: compared("year", sign, "user.born", lambda user: user.get("born")), signs),
    st.builds(lambda sign: compared("added", sign, "'2024-01-05'", "2024-01-05"), signs),
    st.builds(
        lambda sign, text: compared("licensed", sign, quoted(text), text), equalities, st.sampled_from(COUNTRIES)
    ),
    st.builds(lambda sign: compared("licensed", sign, "user.country", lambda user: user.get("country")), equalities),
    st.builds(lambda sign: compared("tag", sign, "'Jazz'", "jazz"), equalities),
    st.builds(lambda low: (f"year BETWEEN {low} AND 1997", lambda item, _: low <= item.get("year", 0) <= 1997), years),
    st.builds(lambda low: (f"{low} < year", lambda item, _: low < item.get("year", 0)), years),
    st.just(("in_stock", lambda item, _: item.get("in_stock", False))),
    st.just(("author is null", lambda item, _: "author" not in item)),
    st.just(("year is not null", lambda item, _: "year" in item)),
    st.just(("year not in (1991, 1992)", lambda item, _: item.get("year", 1991) not in (1991, 1992))),
    st.just(("author in ('Prolific', 'Nobody')", lambda item, _: item.get("author") == "Prolific")),
    st.just(("user.country = 'DE'", lambda _, user: user.get("country") == "DE")),
)
conditions = st.recursive(
    comparisons,
    lambda parts: st.one_of(
        st.builds(lambda a: (f"not ({a[0]})", lambda *row: not a[1](*row)), parts),
        st.builds(lambda a, b: (f"({a[0]}) and ({b[0]})", lambda *row: a[1](*row) and b[1](*row)), parts, parts),
        st.builds(lambda a, b: (f"{a[0]} or {b[0]}", lambda *row: a[1](*row) or b[1](*row)), parts, parts),
    ),
    max_leaves=4,
)
boosts = st.lists(st.tuples(st.sampled_from([0.1, 1.5, 8]), conditions), max_size=2)
caps = st.dictionaries(st.sampled_from(["author", "year", "licensed", "tag"]), st.integers(1, 9), max_size=2)


def scores_of_everything(stage, user):
    recommender = stage.service.recommender()
    facts, profile = recommender.facts, ReaderProfile.of_user(recommender.facts, int(user[1:]))
    unseen = np.setdiff1d(np.arange(facts.item_count, dtype="i4"), profile.items)
    ranking = recommender.rank(profile, include=unseen, size=0)
    return {facts.item_labels[key][0]: score for key, score in zip(ranking.items.tolist(), ranking.scores, strict=True)}


def capped_values(row, limits):
    values = {name: row[name] for name in limits if name in row}
    return [(name, each) for name, value in values.items() for each in (value if isinstance(value, list) else [value])]


def brute_force(stage, user, where, boosted, limits):
    rows, scores = stage.rows, scores_of_everything(stage, user)
    for factor, (_, test) in boosted:
        scores = {item: score * (factor if test(rows[item], rows[user]) else 1) for item, score in scores.items()}
    counts, listed = Counter(), {}
    for item in sorted(scores, key=lambda item: -scores[item]):
        values = capped_values(rows[item], limits)
        if where[1](rows[item], rows[user]) and all(counts[value] < limits[value[0]] for value in values):
            counts.update(values)
            listed[item] = scores[item]
    return listed


def pages(stage, user, where, boosted, limits, most=200, **options):
    options |= {"where": where[0], "boost": [f"{factor}:{text}" for factor, (text, _) in boosted]}
    options |= {"at_most": [f"{name}:{limit}" for name, limit in limits.items()]}
    listed, cursor = [], None
    while len(listed) < most:
        page = stage.service.lists.recommend(OPERATOR, user, ListOptions(cursor=cursor, **options))
        listed += page["items"]
        if not (cursor := page["next_cursor"]):
            break
        assert len(page["items"]) == options["n"]
    return listed


@settings(max_examples=150)
@given(st.integers(0, 47), conditions, boosts, caps, st.sampled_from([7, 30, 100]))
def test_pages_are_the_brute_force_ranking(small, user, where, boosted, limits, n):
    expected = brute_force(small, f"u{user}", where, boosted, limits)
    listed = pages(small, f"u{user}", where, boosted, limits, n=n, diversify="none")
    assert [item["score"] for item in listed] == pytest.approx(list(expected.values()))
    assert {item["id"] for item in listed} == expected.keys()


@settings(max_examples=60)
@given(st.integers(0, 47), conditions, boosts, caps, st.sampled_from(list(DEFAULT_DIVERSITY)))
def test_every_method_keeps_to_the_rules_and_leaves_no_page_short(large, user, where, boosted, limits, method):
    rows, reader = large.rows, large.rows[f"u{user}"]
    listed = [item["id"] for item in pages(large, f"u{user}", where, boosted, limits, 30, n=10, diversify=method)]
    counts = Counter(value for item in listed for value in capped_values(rows[item], limits))
    assert len(set(listed)) == len(listed)
    assert all(where[1](rows[item], reader) for item in listed)
    assert all(count <= limits[name] for (name, _), count in counts.items())
    if len(listed) < 30:
        for item in scores_of_everything(large, f"u{user}").keys() - set(listed):
            is_capped = any(counts[value] == limits[value[0]] for value in capped_values(rows[item], limits))
            assert is_capped or not where[1](rows[item], reader)


def test_a_rare_condition_or_boost_finds_its_best_items_in_a_large_catalogue(large):
    rare = (
        "year = 1993 and added = '2024-01-02'",
        lambda item, _: (item.get("year"), item.get("added")) == (1993, "2024-01-02"),
    )
    anything = "id is not null", lambda *_: True
    for where, boosted in ((rare, []), (anything, [(1000, rare)])):
        expected = list(brute_force(large, "u1", where, boosted, {}).values())[:10]
        assert [item["score"] for item in pages(large, "u1", where, boosted, {}, 10, n=10, diversify="none")] == (
            pytest.approx(expected)
        )


def test_a_boosted_item_says_so(small):
    plain = small.items("u1", diversify="none", n=30)[-1]
    for limit in (1, 3):
        boosted = small.items("u1", boost=f"1000:id = '{plain['id']}'", explanations=limit)[0]
        assert boosted["score"] == pytest.approx(1000 * plain["score"])
        assert (boosted["shares"]["promoted"], sum(boosted["shares"].values())) == pytest.approx((0.999, 1))
        assert boosted["explanations"][-1]["text"] == f"{plain['name']} is being promoted here."
        assert len(boosted["explanations"]) <= limit
    assert not any("promoted" in item["shares"] for item in small.items("u1", boost="0.5:in_stock"))


def test_every_kind_of_list_is_filtered_and_capped(large):
    lists, options = large.service.lists, {"where": "year < 1995 and author is not null", "at_most": "author:1"}
    candidates = [{"id": f"i{number}", "score": -number} for number in range(200)]
    found = [
        lists.recommend_for(OPERATOR, ["i0"], [], ListOptions(**options)),
        lists.similar(OPERATOR, "i1", ListOptions(**options)),
        lists.rerank(OPERATOR, RerankRequest(candidates=candidates, user_id="u0", **options)),
        *lists.tastes(OPERATOR, "u1", TasteOptions(**options))["tastes"],
        *lists.compare(OPERATOR, "u0", ListOptions(**options))["lists"],
    ]
    for each in found:
        authors = [item["attributes"]["author"] for item in each["items"] if "author" in item["attributes"]]
        assert len(set(authors)) == len(authors) > 3
        assert all(item["attributes"]["year"] < 1995 for item in each["items"])


@pytest.mark.parametrize("method", ["tags", "mmr"])
def test_variety_can_be_over_an_attribute(large, method):
    def authors(**options):
        listed = [large.items(f"u{user}", diversify=method, diversity=0.7, **options) for user in range(1, 40, 4)]
        return sum(len({item["attributes"].get("author") for item in items}) for items in listed)

    assert authors(vary="author") > 1.2 * authors()


def test_a_changed_attribute_acts_on_the_next_request(stage_of):
    stage = stage_of(described(124))
    where = "licensed = user.country and year >= 1990"
    first = stage.ids("u1", where=where)[0]
    stage.item(first, attributes={"licensed": ["DE"]})
    assert first not in stage.ids("u1", where=where)
    stage.user("u1", attributes={"country": "DE"})
    assert first in stage.ids("u1", where=where)
    stage.item("fresh", attributes={"price": 3.5, "licensed": "Andorra"})
    assert stage.ids("u1", where="price < 4 and licensed = 'Andorra'") == ["fresh"]
    for turn in range(70):
        stage.item("fresh", attributes={"price": turn})
        stage.service.tend()
    assert stage.ids("u1", where="price < 4 and licensed = 'Andorra'") == []
