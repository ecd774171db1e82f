"""Revising the facts gives what starting afresh would, and leaves the versions in use as they were."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dualdiv.facts import chart
from dualdiv.facts.dataset import Touched, pair_keys
from dualdiv.facts.revisions import Revisions, facts_of
from dualdiv.sparse.ledger import Ledger
from dualdiv.sparse.rows import Rows
from tests.facts.datasets import random_dataset


def described(facts):
    """All but what is settled when the facts are first made: which items have a crowd, and how rare each tag is."""

    def row(rows, key):
        return rows.keys[rows.row(key)].tolist(), rows.values[rows.row(key)].tolist()

    own = [rows for name, rows in facts.preferences.items() if not name.startswith("pooled")]
    users = [
        (
            facts.user_labels[key],
            facts.public[key],
            facts.like_counts[key],
            [row(rows, key) for rows in (facts.friends, *own)],
        )
        for key in range(facts.user_count)
    ]
    items = [
        (
            facts.item_labels[key],
            facts.available[key],
            facts.listeners[key],
            facts.audience.listeners[key],
            facts.plays(key),
            [facts.tag_names[tag] for tag in row(facts.tags, key)[0]],
            row(facts.similarities["match"], key),
        )
        for key in range(facts.item_count)
    ]
    return users, items, facts.chart.tolist(), facts.chart_floor


def with_providers(dataset, seed):
    random = np.random.default_rng(seed)
    items = [
        item._replace(provider=str(random.choice(["Radio", "TV"])), listeners=int(random.integers(10**6)))
        if random.random() < 0.1
        else item
        for item in dataset.items
    ]
    return replace(dataset, items=items)


def pairs_in(dataset):
    return pair_keys(dataset.preferences["user"], dataset.preferences["item"])


def rows_for(dataset, touched):
    is_touched = np.isin(pairs_in(dataset), touched.pairs) | np.isin(dataset.preferences["user"], touched.profiles)
    return replace(
        dataset.keeping(is_touched),
        users=[dataset.users[key] for key in touched.users],
        items=[dataset.items[key] for key in touched.items],
        friends=dataset.friends[np.isin(dataset.friends["user"], touched.users)],
        tags=[row for row in dataset.tags if row.item in touched.items],
    )


@given(st.integers(0, 10_000), st.integers(1, 40))
def test_revising_in_any_steps_equals_starting_afresh(seed, steps):
    before = with_providers(random_dataset(seed), seed)
    after = with_providers(random_dataset(seed + 1, users=36, items=55), seed + 1)
    first, random = facts_of(before), np.random.default_rng(seed)
    revisions = Revisions(first.arrays, first.outline)
    users = np.arange(36, dtype=np.int32)
    everything = Touched(
        users, np.arange(55, dtype=np.int32), np.union1d(pairs_in(before), pairs_in(after)), users[::5]
    )
    turns = [random.integers(steps, size=len(keys)) for keys in everything]
    held = {}
    for step in range(steps):
        touched = Touched._make(keys[turn == step] for keys, turn in zip(everything, turns, strict=True))
        facts = revisions.revise(rows_for(after, touched), touched)
        assert facts.chart.tolist() == chart.draw_chart(facts.arrays, 1 + len(facts.providers)).items.tolist()
        if random.random() < 0.1:
            held[facts] = described(facts)
    assert described(facts) == described(facts_of(after))
    for facts, then in held.items():
        facts.user_labels.clear(), facts.item_labels.clear()
        assert described(facts) == then


def test_a_row_that_keeps_changing_takes_no_new_memory_unless_someone_holds_it():
    ledger, row = Ledger({"t.spans": np.zeros(2, np.int64), "t.value": np.zeros(0, np.float32)}), np.zeros(1, np.int32)

    def write(value):
        ledger.begin()
        ledger.replace("t", row, np.array([50_000 + value]), value=np.full(50_000 + value, value))
        return ledger.version, Rows(ledger.arrays["t.spans"], row, ledger.arrays["t.value"])

    spans = {id(write(value)[1].spans) for value in range(200)}
    assert len(spans) == 2
    assert len(ledger.arrays["t.value"]) < 10 * 50_000

    _version, rows = write(200)
    for value in range(201, 210):
        write(value)
    assert set(rows.values[rows.row(0)]) == {200}
