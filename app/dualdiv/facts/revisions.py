"""Make the facts from a data set or a snapshot, and each later version from the rows that have changed."""

from dataclasses import replace

import numpy as np
import orjson

from dualdiv.core.config import NO_CONFIG, Config
from dualdiv.facts.attributes import ValueKeys, first_hashes, make_room, put_attributes
from dualdiv.facts.catalogue import Numbering, revise_catalogue
from dualdiv.facts.chart import Chart, draw_chart, fames
from dualdiv.facts.dataset import Dataset, Touched
from dualdiv.facts.facts import PREFERENCE_COLUMNS, Facts, ItemChanges, Lineage, Outline
from dualdiv.facts.labels import Labels
from dualdiv.facts.people import revise_people
from dualdiv.facts.trends import move_on, trend_days, usual_fans
from dualdiv.sparse.arrays import NO_KEYS, Arrays, Keys, distinct
from dualdiv.sparse.ledger import Ledger
from dualdiv.sparse.rows import Rows, grouped, spans_of

_BY_USER = {"public": "?", "like_counts": "f4", "vote_norms": "f4", "latest_time": "i8"}
_BY_USER |= dict.fromkeys(("preferences.spans", "friendships.spans", "user_labels.spans"), "i8")
_BY_ITEM = {"available": "?", "has_crowd": "?", "audience_source": "i4", "recent_fans": "i4", "usual_fans": "f4"}
_BY_ITEM |= dict.fromkeys(("interest_counts", "public_interest_counts"), "i8")
_BY_ITEM |= dict.fromkeys(("fan_counts", "public_fan_counts", "listeners", "provider_listeners", "audience"), "i8")
_BY_ITEM |= dict.fromkeys(("ordinary_plays", "outsize_plays", "provider_plays", "id_hash", "tie_order"), "i8")
_BY_ITEM |= dict.fromkeys(("taggings.spans", "similarities.spans", "item_labels.spans"), "i8")
_OTHERS = {
    "tag_rarity": "f4",
    "tag_is_fit": "?",
    "tag_stem": "i8",
    **dict.fromkeys(("taggings.describes", "taggings.quotable", "taggings.shown"), "f4"),
    "value_hashes": "u8",
    **{f"preferences.{name}": dtype for name, dtype in PREFERENCE_COLUMNS.items()},
    **dict.fromkeys(("preferences.keys", "friendships.keys", "taggings.keys", "similarities.keys"), "i4"),
    **dict.fromkeys(("friendships.link", "taggings.weight", "taggings.unit"), "f4"),
    **dict.fromkeys(("similarities.match", "similarities.provider"), "f4"),
    **dict.fromkeys(("user_labels.text", "item_labels.text", "tag_labels.text"), "u1"),
    "tag_labels.spans": "i8",
}
_LABELS = ("user_labels", "item_labels")
_LEAST_ROOM = 2**18
_CHANGES_KEPT = 64


def facts_of(dataset: Dataset) -> Facts:
    blank = {name: np.zeros(0, dtype) for name, dtype in (_BY_USER | _BY_ITEM | _OTHERS).items()}
    outline = Outline(dataset.domain, dataset.crowd, 0, 0, 0, [], [], False, placeholder=dataset.placeholder)
    return Revisions(
        blank,
        replace(outline, trend_days=trend_days(dataset), blocked_tags=dataset.config.blocked_tags),
        dataset.config,
    ).fill(dataset)


def room_for_revisions(facts: Facts) -> dict[str, int]:
    """How many more entries each table should be able to take. Enlarging one would copy it, while requests waited."""
    tables = [name for name in facts.arrays if (name in _OTHERS or name.startswith("attribute_")) and "." in name]
    return {name: 2 * len(facts.arrays[name]) + _LEAST_ROOM for name in tables if not name.endswith(".spans")}


class Revisions:
    """One line of versions, which starts from the `arrays` and `outline` of some facts. Only one thread may revise."""

    def __init__(self, arrays: Arrays, outline: Outline, config: Config = NO_CONFIG) -> None:
        self._ledger, self._outline = Ledger(arrays), outline
        self._tags, self._providers = Numbering(outline.tag_names), Numbering(outline.providers)
        self._labels = [Labels(arrays, table) for table in _LABELS]
        self._chart: Chart = draw_chart(arrays, 1 + len(outline.providers))
        self._lineage = Lineage(config, self._tags.keys, ValueKeys(arrays["value_hashes"]), {})
        self._changes = ItemChanges(NO_KEYS)

    def fill(self, dataset: Dataset) -> Facts:
        users, items = np.arange(dataset.user_count, dtype=np.int32), np.arange(dataset.item_count, dtype=np.int32)
        self._apply(dataset, Touched(users, items, profiles=users), is_first=True)
        if (usual := usual_fans(dataset, self._outline)) is not None:
            self._ledger.put("usual_fans", items, usual)
            self._outline = replace(self._outline, knows_usual_fans=True)
        self._ledger.arrays |= _postings(self._ledger.arrays, self._chart, users, items)
        return self.newest()

    def revise(self, rows: Dataset, touched: Touched) -> Facts:
        """`rows` is what the database now holds for the touched keys. One that it lacks has been deleted."""
        self._apply(replace(rows, config=self._lineage.config), touched, is_first=False)
        if len(touched.items):
            changed, edition, latest = self._changes
            places = np.searchsorted(changed, touched.items)
            is_new = places == np.searchsorted(changed, touched.items, "right")
            changed = np.insert(changed, places[is_new], touched.items[is_new])
            self._changes = ItemChanges(changed, edition + 1, (touched.items, *latest[: _CHANGES_KEPT - 1]))
        return self.newest()

    def newest(self) -> Facts:
        ledger, labels = self._ledger, (self._labels[0], self._labels[1])
        arrays = dict(ledger.arrays)
        return Facts(ledger.version, arrays, self._outline, self._lineage, labels, self._chart, self._changes)

    def _apply(self, rows: Dataset, touched: Touched, is_first: bool) -> None:
        ledger, outline, before = self._ledger, self._outline, dict(self._ledger.arrays)
        ledger.begin()
        for columns, count in ((_BY_USER, rows.user_count), (_BY_ITEM, rows.item_count)):
            for column in columns:
                ledger.extend(column, count)
        if len(touched.items):
            revise_catalogue(ledger, rows, touched.items, self._tags, self._providers, is_first)
        outline = move_on(ledger, self._with_attributes(rows, is_first), rows.preferences)
        recounted = revise_people(ledger, rows, touched, before["public"], outline, is_first)

        arrays, items = ledger.arrays, distinct(recounted, touched.items)
        is_provided = arrays["audience_source"][items] > 0
        ledger.put(
            "audience", items, np.where(is_provided, arrays["provider_listeners"][items], arrays["listeners"][items])
        )
        # Items that only a few private people know came in with those people's rows, so their keys must not show.
        is_known = arrays["listeners"][items] > 0
        ledger.put("tie_order", items, np.where(is_known, 0, arrays["id_hash"][items] % 2**31) << 32 | items)
        if len(items) or rows.item_count > outline.item_count:
            earlier = None if is_first else self._chart
            self._chart = draw_chart(arrays, 1 + len(self._providers.names), earlier, items)
        for place, table in enumerate(_LABELS):
            if arrays[f"{table}.spans"] is not before[f"{table}.spans"]:
                self._labels[place] = Labels(arrays, table)
        has_private_likes = (arrays["interest_counts"][items] > arrays["public_interest_counts"][items]).any()
        self._outline = replace(
            outline,
            domain=rows.domain,
            user_count=rows.user_count,
            item_count=rows.item_count,
            tag_count=len(self._tags.names),
            has_private_likes=outline.has_private_likes or bool(has_private_likes),
        )

    def _with_attributes(self, rows: Dataset, is_first: bool) -> Outline:
        ledger, types = self._ledger, self._outline.attribute_types | rows.attribute_types
        places = make_room(ledger, self._outline.attribute_places, types, rows.item_count)
        if places and rows.items:
            described = [orjson.loads(item.attributes or "{}") for item in rows.items]
            if is_first:
                ledger.arrays["value_hashes"] = first_hashes(described)
                self._lineage = self._lineage._replace(value_keys=ValueKeys(ledger.arrays["value_hashes"]))
            items = np.array([item.key for item in rows.items], np.int32)
            put_attributes(ledger, places, items, described, self._lineage.value_keys)
        if not types:
            return self._outline
        count = len(self._lineage.value_keys)
        return replace(self._outline, attribute_types=types, attribute_places=places, value_count=count)


def _postings(arrays: Arrays, chart: Chart, users: Keys, items: Keys) -> Arrays:
    by_listeners = np.lexsort((arrays["tie_order"][items], -fames(items, chart.audience))).astype(np.int32)
    likes, tags = Rows.from_arrays(arrays, "preferences", "pooled_like"), Rows.from_arrays(arrays, "taggings", "unit")
    votes, owners = arrays["preferences.pooled_vote"], np.repeat(users, likes.lengths()[users])
    # In the first version, rows lie end to end.
    at = np.flatnonzero(likes.values[: len(owners)] + votes[: len(owners)]).astype(np.uint32)
    # Each item's keenest fans come first, because a search over a long list reads only its start.
    at = at[np.argsort(255 - (likes.values[at] * 255).astype(np.uint8), stable=True)]
    at = at[grouped(likes.keys[at])]
    return {
        "by_listeners": by_listeners,
        "fans.spans": spans_of(np.bincount(likes.keys[at], minlength=len(items))),
        "fans.keys": owners[at],
        "fans.like": likes.values[at],
        "fans.vote": votes[at],
        "fans.interest": arrays["preferences.weight"][at],
        **tags.transposed(by_listeners).to_arrays("tagged"),
    }
