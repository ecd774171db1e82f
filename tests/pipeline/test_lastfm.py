"""Both models on the real Last.fm set, checked against its raw files and against pslpython."""

import re
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from dualdiv.core.options import ListOptions
from dualdiv.evaluation.causes import causes_table
from dualdiv.evaluation.loading import read_files
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.agreement import TOLERANCE, compare_engines
from dualdiv.inference.program import load_program
from dualdiv.pipeline.recommender import Recommender
from dualdiv.pipeline.tastes import TasteOptions, shelves_of
from dualdiv.predicates.base import Hyperparameters, Query
from dualdiv.sparse.arrays import NO_KEYS
from dualdiv.training.train import train


@pytest.fixture(scope="module")
def raw(research_data):
    def rows(name, encoding="utf-8"):
        text = (research_data / "hetrec2011-lastfm-2k" / name).read_bytes().decode(encoding)
        return [line.rstrip("\r").split("\t") for line in text.split("\n")[1:] if line.strip()]

    raw = SimpleNamespace(plays=Counter(), **{name: defaultdict(set) for name in ("likes", "fans", "friends", "tags")})
    raw.names = {row[0]: row[1].strip() for row in rows("artists.dat")}
    for user, artist, plays in rows("user_artists.dat"):
        raw.likes[user].add(artist)
        raw.fans[artist].add(user)
        raw.plays[artist] += int(plays)
    for user, friend in rows("user_friends.dat"):
        raw.friends[user].add(friend)
    tag_names = {key: " ".join(name.lower().split()) for key, name in rows("tags.dat", "latin-1")}
    for _, artist, tag, *_ in rows("user_taggedartists.dat"):
        raw.tags[artist].add(tag_names[tag])
    raw.thousandth = sorted(map(len, raw.fans.values()))[-1000]
    return raw


@pytest.fixture(scope="module")
def dataset(research_data):
    return read_files([research_data / "hetrec2011-lastfm-2k"])


@pytest.fixture(scope="module", params=["paper", "hybrid"])
def recommender(request, dataset):
    facts = facts_of(dataset)
    return Recommender(
        facts, train(dataset, lambda: facts, load_program(request.param), hyperparameters=Hyperparameters(64))
    )


def sample(facts, count):
    return [
        ReaderProfile.of_user(facts, user)
        for user in np.random.default_rng(1).permutation(facts.user_count)[:count].tolist()
    ]


def is_true(raw, user, item, said):
    named, likes = [each["id"] for each in said["evidence"]], raw.likes[user]
    match said["style"]:
        case "similar_users":
            return all(item in raw.likes[other] and likes & raw.likes[other] and other != user for other in named)
        case "co_listening":
            return all(artist in likes and raw.fans[artist] & raw.fans[item] for artist in named)
        case "similar_tags":
            return all(artist in likes and raw.tags[artist] & raw.tags[item] for artist in named)
        case "shared_tags":
            return all(tag in raw.tags[item] and any(tag in raw.tags[artist] for artist in likes) for tag in named)
        case "friends":
            return all(friend in raw.friends[user] and item in raw.likes[friend] for friend in named)
        case "latent_taste":
            return set(named) <= likes
        case "popularity":
            pattern = r"with (\d+) listeners(?: and ([\d,.]+)(M?) plays)?\.$"
            listeners, plays, unit = re.search(pattern, said["text"]).groups()
            stored = round(raw.plays[item] / 1e6, 2) if unit else raw.plays[item]
            has_true_plays = plays is None or float(plays.replace(",", "")) == stored
            return int(listeners) == len(raw.fans[item]) >= raw.thousandth and has_true_plays
    return False  # The set has no provider's similarity, so that style would be invented.


def test_every_sentence_for_200_users_is_true(recommender, raw):
    styles = Counter()
    for profile in sample(recommender.facts, 200):
        user = recommender.facts.user_labels[profile.user][0]
        listed = recommender.page(profile, ListOptions(explanations=8)).replies
        assert len(listed) == 10
        for item in listed:
            assert item["id"] not in raw.likes[user]
            assert item["name"] == raw.names[item["id"]]
            assert sum(item["shares"].values()) == pytest.approx(1)
            for said in item["explanations"]:
                if not said["evidence"]:
                    assert said["text"].endswith("fits your taste as a whole.") and said["share"] > 0.5
                    assert item["explanations"] == [said]
                    continue
                assert said["share"] > 0
                assert is_true(raw, user, item["id"], said), (user, said)
                assert all(
                    each["name"] in said["text"] for each in [item, *said["evidence"]] if each.get("kind") != "user"
                )
                assert "User " not in said["text"]
                assert said["share"] >= 0.01 or recommender.model.plan.is_paper
                styles[said["style"]] += 1
    assert len(styles) == (6 if recommender.model.plan.is_paper else 7)
    assert min(styles.values()) > 300


def test_the_headline_names_the_likes_that_really_move_the_score(recommender):
    if not recommender.model.plan.is_paper:
        named, dropped, faint, eild = causes_table(recommender, sample(recommender.facts, 100), 20).rows[0].values()
        assert (named > 0.92, dropped > 0.96, faint, eild > 0.69) == (True, True, 0, True)
    for profile in sample(recommender.facts, 20):
        likes = {recommender.facts.item_labels[like][0] for like in profile.likes.tolist()}
        for item in recommender.page(profile, ListOptions()).replies:
            assert {each["id"] for each in item["because"]["evidence"] if each["kind"] == "item"} <= likes


def test_a_shelf_holds_what_its_title_says(recommender):
    shelves = [
        each
        for reader in sample(recommender.facts, 20)
        for each in shelves_of(lambda page: "", TasteOptions(), NO_KEYS, recommender, reader)
    ]
    titled = [shelf for shelf in shelves if shelf["tags"]]
    assert len(titled) > 30
    assert all(set(shelf["tags"]) & set(item["tags"]) for shelf in titled for item in shelf["items"])
    assert not {tag for shelf in titled for tag in shelf["tags"]} & {"00s", "80s", "american", "british", "seen live"}


def test_the_model_is_far_better_than_popularity(recommender):
    assert recommender.model.validation["model"] > 2.5 * recommender.model.validation["popularity"]


def test_the_engines_agree(recommender, java):
    facts, model = recommender.facts, recommender.model
    found = compare_engines([(model.plan, Query(facts, model.learned, each)) for each in sample(facts, 2)[:1]])
    assert found.highest - found.lowest > 300 * TOLERANCE
    assert found.largest_difference < TOLERANCE
