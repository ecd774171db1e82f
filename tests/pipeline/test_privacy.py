"""No score, share or rank rests on one or two private people, and no one person moves a count without bound."""

import base64
from itertools import pairwise

import numpy as np
import pytest

from dualdiv.core.options import ListOptions
from dualdiv.facts import people
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR, Caller
from dualdiv.service.service import Service
from dualdiv.store import items, preferences, users
from dualdiv.training import train
from tests.api.servers import catalogue
from tests.replies import without_list_ids

SECRETS = ["secret0", "secret1", "secret2"]
EVERYTHING = ListOptions(n=100, diversify="none", explanations=8)


@pytest.fixture
def stage(stage_of):
    """Everyone is private, and no one has the secrets, which have no tags."""
    batch = catalogue()
    for user in batch["users"]:
        user["public"] = False
    batch["items"] += [{"id": item} for item in SECRETS]
    return stage_of(batch)


def probes(stage):
    """What a stranger is told, who knows of one secret and one of its owner's other likes."""
    service = stage.service
    return [
        service.lists.similar(OPERATOR, "secret0", EVERYTHING),
        service.lists.recommend_for(OPERATOR, ["secret0"], [], EVERYTHING),
        service.lists.recommend_for(OPERATOR, ["secret0", "i0"], ["secret1"], EVERYTHING),
        service.lists.recommend(OPERATOR, "stranger", EVERYTHING),
        *(stage.why("stranger", item) for item in SECRETS),
    ]


def leaves(reply):
    if isinstance(reply, dict | list | tuple):
        for part in reply.items() if isinstance(reply, dict) else reply:
            yield from leaves(part)
    else:
        yield reply


@pytest.mark.parametrize("model", ["hybrid", "paper"])
def test_what_one_or_two_private_people_like_changes_nothing_for_a_stranger(stage, model, monkeypatch):
    decoys = ["decoy0", "decoy1", "decoy2"]
    for item in decoys:
        stage.item(item)
    stage.user("stranger", likes=["secret0", "i4"], public=True)
    # The build calibrates its truths on everyone's own candidates, which moves all scores by a trace. Nothing else may.
    told, scales, calibrate = [], [], train._scales
    monkeypatch.setattr(train, "_scales", lambda *given: scales.append(calibrate(*given)) or scales[0])
    for rare in (decoys, SECRETS):
        for owner in ("pat", "sam"):
            for item in decoys * (rare is SECRETS):
                stage.write(preferences.delete_preference, owner, item)
            stage.user(owner, likes=[*rare, "i0", "i8"])
        build(stage.settings, model, keep_weights=True)
        told.append(without_list_ids(probes(stage)))
    assert scales[1] == pytest.approx(scales[0], rel=0.01)
    for first, second in zip(*map(leaves, told), strict=True):
        assert first == (pytest.approx(second, rel=1e-5) if isinstance(second, float) else second)


def test_a_crowd_makes_a_bridge_but_the_reader_is_no_part_of_it(stage):
    for owner in ("pat", "sam", "stranger"):
        stage.user(owner, likes=SECRETS[:1] if owner == "stranger" else SECRETS)
    stage.user("kim", likes=SECRETS[1:])
    build(stage.settings, keep_weights=True)
    assert [item["id"] for item in stage.service.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"]][
        :2
    ] == SECRETS[1:]

    def told_of_secrets():
        service = stage.service
        lists = [
            service.lists.similar(Caller(user_id="stranger"), "secret0", EVERYTHING),
            service.lists.recommend_for(Caller(user_id="stranger"), ["secret0"], [], EVERYTHING),
            service.lists.recommend(OPERATOR, "stranger", EVERYTHING),
        ]
        reverse = service.lists.recommend_for(Caller(user_id="stranger"), ["secret1"], [], EVERYTHING)["items"]
        items = [item for each in lists for item in each["items"]] + [stage.why("stranger", "secret1")["item"]]
        items += [item for item in reverse if item["id"] == "secret0"]
        return {style for item in items for style in item["shares"]}

    assert told_of_secrets() == {"popularity"}
    stage.user("stranger", public=True)
    assert told_of_secrets() == {"popularity"}
    stage.write(preferences.delete_preference, "stranger", "secret0")
    assert stage.service.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"] == []


def test_an_items_tags_are_still_a_bridge(stage):
    stage.item("secret0", tags=["rock", "00s"])
    stage.user("pat", likes=["secret0", "i1", "i5"])
    build(stage.settings, keep_weights=True)
    assert {
        item["tags"][-1] for item in stage.service.lists.similar(OPERATOR, "secret0", ListOptions(n=5))["items"]
    } == {"rock"}


@pytest.mark.parametrize("model", ["hybrid", "paper"])
def test_no_private_neighbour_stands_out_in_a_share(stage, model):
    known = ["i200", "i201", "i202", "i203"]
    for number in range(3):
        stage.user(f"far{number}", likes=[*known, "secret0", "secret1", *(f"i{150 + each}" for each in range(30))])
        stage.user(f"unrelated{number}", likes=["secret2"])
    stage.user("twin", likes=[*known, "secret0", "secret2"])
    stage.user("stranger", likes=known)
    build(stage.settings, model, keep_weights=True)

    def pull(item):
        found = stage.why("stranger", item)["item"]
        return found["shares"].get("similar_users", 0) * found["score"]

    assert pull("secret2") == 0
    assert pull("secret0") < 1.5 * pull("secret1")
    stage.user("twin", public=True)
    assert pull("secret2") > 0


def test_a_count_does_not_tell_of_one_or_two_private_people(stage):
    stage.user("stranger", likes=["secret0"])
    alone = stage.score("stranger", "secret0"), stage.score("stranger", "secret1")
    for owner in ("pat", "sam"):
        stage.user(owner, likes=SECRETS[:2])
    assert (stage.score("stranger", "secret0"), stage.score("stranger", "secret1")) == alone
    stage.user("kim", likes=SECRETS[:2])
    assert stage.score("stranger", "secret1") > alone[1]


def test_a_setting_raises_the_crowd_and_outdates_the_snapshot(stage):
    for owner in range(4):
        stage.user(f"owner{owner}", likes=SECRETS)
    build(stage.settings, keep_weights=True)
    assert stage.service.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"]
    stricter = Service(stage.settings.model_copy(update={"crowd": 5}))
    assert stricter.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"] == []
    stricter.close()


def test_going_private_closes_a_bridge_at_once_and_asks_for_a_build(stage):
    stage.user("pat", likes=SECRETS, public=True)
    build(stage.settings, keep_weights=True)
    assert stage.service.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"]
    assert not stage.service.drift().has_withdrawals
    stage.user("pat", public=False)
    assert stage.service.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"] == []
    assert stage.service.drift().has_withdrawals


def test_an_erasure_asks_for_a_build_even_of_someone_whom_no_request_saw(stage):
    stage.user("passing", likes=SECRETS)
    stage.write(users.erase_user, "passing")
    assert stage.service.drift().has_withdrawals


def test_one_persons_plays_cannot_swell_the_count_that_everyone_reads(stage):
    stage.user("new")
    first = stage.items("new")[0]
    assert first["explanations"][0]["text"].endswith(" plays.")
    stage.user("cheat")
    stage.prefer("cheat", [first["id"]], plays=10**12)
    assert stage.said("new", first["id"])["popularity"]["text"].endswith(" listeners.")


def test_only_the_strongest_part_of_a_huge_profile_shapes_the_model(stage, monkeypatch):
    monkeypatch.setattr(people, "MAX_POOLED", 2)
    stage.user("collector", public=True)
    for plays, item in enumerate(SECRETS, 1):
        stage.prefer("collector", [item], plays=10 * plays)
    build(stage.settings, keep_weights=True)
    assert [item["id"] for item in stage.service.lists.similar(OPERATOR, "secret2", EVERYTHING)["items"]][:1] == [
        "secret1"
    ]
    assert stage.service.lists.similar(OPERATOR, "secret0", EVERYTHING)["items"] == []


def test_neither_ties_nor_cursors_show_which_items_came_in_together(stage):
    history = [f"name:{number}" for number in range(100)]
    stage.write(items.put_items, [{"id": item, "tags": ["obscure"]} for item in history])
    stage.user("pat", likes=history)
    build(stage.settings, keep_weights=True)
    reply = stage.service.lists.recommend_for(OPERATOR, [], [], ListOptions(n=50, tag=["obscure"], diversify="none"))
    places = [history.index(item["id"]) for item in reply["items"]]
    assert sum(second == first + 1 for first, second in pairwise(places)) < 5
    keys = np.array([stage.service.reader.item_keys(history)[item["id"]] for item in reply["items"]], np.int32)
    assert keys[:2].tobytes() not in base64.urlsafe_b64decode(reply["next_cursor"] + "==")
