from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dualdiv.facts.facts import Facts
from tests.facts.datasets import random_dataset


def described(facts):
    def row(rows, key):
        return rows.keys[rows.row(key)].tolist(), rows.values[rows.row(key)].tolist()

    users = [
        (
            facts.user_labels[key],
            facts.public[key],
            facts.like_counts[key],
            row(facts.friends, key),
            [row(column, key) for column in facts.preferences.values()],
        )
        for key in range(facts.user_count)
    ]
    items = [
        (
            facts.item_labels[key],
            facts.available[key],
            facts.listeners[key],
            facts.plays[key],
            [row(column, key) for column in facts.similarities.values()],
        )
        for key in range(facts.item_count)
    ]
    return users, items, facts.chart.tolist()


@given(st.integers(0, 10_000))
def test_updating_some_users_at_a_time_equals_starting_afresh(seed):
    facts, after = Facts.from_dataset(random_dataset(seed)), random_dataset(seed + 1, users=36, items=55)
    items = np.arange(55, dtype=np.int32)
    for users in (np.arange(0, 36, 2, dtype=np.int32), np.arange(1, 36, 2, dtype=np.int32)):
        changes = replace(
            after.keeping(np.isin(after.preferences["user"], users)),
            users=[after.users[key] for key in users],
            friends=after.friends[np.isin(after.friends["user"], users)],
        )
        facts.update(changes, users, items)
    assert described(facts) == described(Facts.from_dataset(after))
