"""The database as arrays, which can be saved in a snapshot and brought up to date row by row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.arrays import NO_KEYS, Arrays, Keys, Values, scratch
from dualdiv.facts.dataset import UNRATED, Dataset
from dualdiv.facts.labels import Labels
from dualdiv.facts.levels import IGNORED, LIKE, weigh
from dualdiv.facts.rows import Rows, RowTable, spans_of
from dualdiv.vocabulary import Domain

TOP_TAGS = 20
SHOWN_TAGS = 5
CHART_SIZE = 1000

_SPARE_KEYS = 20_000
_USER_COLUMNS = {"public": "?", "muted": "u1", "like_counts": "f4", "vote_norms": "f4"}
_ITEM_COLUMNS = {"available": "?", "listeners": "i8", "plays": "i8", "provider_listeners": "i8", "provider_plays": "i8"}
_TABLES = ("preferences", "friendships", "taggings", "similarities")


class Facts:
    """Arrays are indexed by key, and have room to spare for new users, items and tags.

    Everything is current, except the postings (`likers`, `voters`, `tagged`, `by_listeners`), which date from when the
    facts were made. They only suggest where to look.
    """

    def __init__(self, arrays: Arrays, notes: dict[str, Any]) -> None:
        self._arrays = arrays
        self.domain: Domain = notes["domain"]
        self.user_count: int = notes["user_count"]
        self.item_count: int = notes["item_count"]
        self.tag_names: list[str] = notes["tag_names"]
        self.providers: list[str] = notes["providers"]
        self.tag_keys = {name: key for key, name in enumerate(self.tag_names)}
        self.changed_items: Keys = NO_KEYS

        self.public: NDArray[np.bool_] = arrays["public"]
        self.muted: NDArray[np.uint8] = arrays["muted"]
        self.like_counts: Values = arrays["like_counts"]
        self.vote_norms: Values = arrays["vote_norms"]
        self.available: NDArray[np.bool_] = arrays["available"]
        self.listeners: NDArray[np.int64] = arrays["listeners"]
        self.plays: NDArray[np.int64] = arrays["plays"]
        self.provider_listeners: NDArray[np.int64] = arrays["provider_listeners"]
        self.provider_plays: NDArray[np.int64] = arrays["provider_plays"]
        self.tag_rarity: Values = arrays["tag_rarity"]
        self._tables = {name: RowTable.from_arrays(arrays, name) for name in _TABLES}
        self._widest = max(len(self.public), len(self.available), len(self.tag_rarity))
        self._expose_tables()
        if "by_listeners" in arrays:
            self._expose_fixed_parts()

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "Facts":
        facts = cls(*_blank(dataset))
        users, items = np.arange(dataset.user_count, dtype=np.int32), np.arange(dataset.item_count, dtype=np.int32)
        facts._replace_rows(dataset, users, items)
        facts._arrays |= Labels.encode(_user_labels(dataset), dataset.user_count, "user_labels")
        facts._arrays |= Labels.encode(facts._item_labels(dataset), dataset.item_count, "item_labels")
        facts._arrays |= facts._postings()
        facts._expose_fixed_parts()
        return facts

    def to_arrays(self) -> tuple[Arrays, dict[str, Any]]:
        """What `__init__` takes. Only for facts that have not been updated."""
        arrays = dict(self._arrays)
        for name, table in self._tables.items():
            arrays |= table.to_arrays(name)
        notes = ("domain", "user_count", "item_count", "tag_names", "providers")
        return arrays, {name: getattr(self, name) for name in notes}

    def scratch(self) -> Values:
        return scratch(self._widest)

    def has_room_for(self, changes: Dataset) -> bool:
        return (
            changes.user_count <= len(self.public)
            and changes.item_count <= len(self.available)
            and len(self.tag_names) + len(changes.tags) <= len(self.tag_rarity)
        )

    def update(self, changes: Dataset, users: Keys, items: Keys) -> None:
        """Replace all that is known of these sorted keys. One that `changes` lacks has been deleted."""
        # Names come first, so that another thread never meets a key that has none.
        self.user_labels.put(_user_labels(changes))
        new_items = (item for item in changes.items if item.key >= self.item_count)
        self.item_labels.put((item.key, [item.id, item.name, [], item.provider]) for item in new_items)
        self._replace_rows(changes, users, items)
        self.item_labels.put(self._item_labels(changes))
        self.changed_items = np.union1d(self.changed_items, items) if len(items) else self.changed_items
        self._draw_chart()

    def _replace_rows(self, dataset: Dataset, users: Keys, items: Keys) -> None:
        self.domain, self.user_count, self.item_count = dataset.domain, dataset.user_count, dataset.item_count
        if len(items):
            self._replace_items(dataset, items)
            self._replace_tags(dataset, items)
            self._replace_similarities(dataset, items)
        if len(users):
            self._replace_users(dataset, users)
            self._replace_preferences(dataset, users)
        self._expose_tables()

    def _replace_users(self, dataset: Dataset, users: Keys) -> None:
        keys = [user.key for user in dataset.users]
        self.public[np.setdiff1d(users, keys, assume_unique=True)] = False
        self.public[keys] = [user.public for user in dataset.users]
        self.muted[keys] = [user.muted for user in dataset.users]
        links = dataset.friends[dataset.friends["user"] != dataset.friends["friend"]]
        self._tables["friendships"].replace(users, links["user"], links["friend"], link=np.ones(len(links)))

    def _replace_preferences(self, dataset: Dataset, users: Keys) -> None:
        table = self._tables["preferences"]
        old = self.likes.entries(users)
        old = old[self.likes.values[old] > 0]
        removed = self.likes.keys[old], table.columns["plays"].values[old]

        owners, items, plays, ratings = (
            np.ascontiguousarray(dataset.preferences[field]) for field in ("user", "item", "plays", "rating")
        )
        kinds = dataset.preferences["kind"].copy()
        kinds[dataset.preferences["ignored"] & (kinds == LIKE)] = IGNORED
        ratings = np.where(dataset.preferences["ignored"], np.float32(UNRATED), ratings)
        levels, votes = weigh(owners, kinds, plays, ratings)
        liked = kinds == LIKE
        table.replace(
            users, owners, items, like=levels * liked, level=levels, vote=votes, kind=kinds, plays=plays, rating=ratings
        )
        self._recount(removed, (items[liked], plays[liked]))
        places = np.searchsorted(users, owners)
        self.like_counts[users] = np.bincount(places, liked, len(users))
        self.vote_norms[users] = np.sqrt(np.bincount(places, votes**2, len(users)))

    def _recount(self, removed: tuple[Keys, NDArray[Any]], added: tuple[Keys, NDArray[Any]]) -> None:
        """Each is items and plays. Only the difference is applied, so that no request sees a count dip."""
        touched = np.union1d(removed[0], added[0])
        listeners, plays = np.zeros((2, len(touched)), np.int64)
        for sign, (items, counts) in ((-1, removed), (1, added)):
            places = np.searchsorted(touched, items)
            np.add.at(listeners, places, sign)
            np.add.at(plays, places, sign * counts)
        self.listeners[touched] += listeners
        self.plays[touched] += plays

    def _replace_items(self, dataset: Dataset, items: Keys) -> None:
        keys = [item.key for item in dataset.items]
        self.available[np.setdiff1d(items, keys, assume_unique=True)] = False
        self.available[keys] = [not item.hidden for item in dataset.items]
        self.provider_listeners[keys] = [(item.provider and item.listeners) or 0 for item in dataset.items]
        self.provider_plays[keys] = [item.plays or 0 for item in dataset.items]

    def _replace_tags(self, dataset: Dataset, items: Keys) -> None:
        """Heaviest first. `unit` is tf-idf over an item's top tags, at unit length."""
        rows = sorted(dataset.tags, key=lambda row: (row.item, -row.weight, row.tag))
        for row in rows:
            if self.tag_keys.setdefault(row.tag, len(self.tag_names)) == len(self.tag_names):
                self.tag_names.append(row.tag)
        owners = np.array([row.item for row in rows], np.int32)
        tags = np.array([self.tag_keys[row.tag] for row in rows], np.int32)
        weights = np.array([row.weight for row in rows], np.float64).clip(1e-6, 1e12)
        is_top = np.arange(len(rows)) - np.searchsorted(owners, owners) < TOP_TAGS
        if "by_listeners" not in self._arrays:
            carriers = np.bincount(tags[is_top], minlength=len(self.tag_rarity))
            self.tag_rarity[:] = np.log((len(dataset.items) + 2) / (carriers + 1))
        unit = np.log1p(weights) * self.tag_rarity[tags] * is_top
        places = np.searchsorted(items, owners)
        unit /= np.sqrt(np.bincount(places, unit**2))[places]
        self._tables["taggings"].replace(items, owners, tags, weight=weights, unit=unit)

    def _replace_similarities(self, dataset: Dataset, items: Keys) -> None:
        """A pair counts in both directions. Providers use different scales, so each row's best becomes 1.

        The `provider` column is a position in `providers`, counted from 1.
        """
        wanted = set(items.tolist())
        pairs: dict[tuple[int, int], tuple[float, int]] = {}
        for item, other, provider, score in sorted(dataset.similarities, key=lambda row: (row.score, row.provider)):
            if provider not in self.providers:
                self.providers.append(provider)
            for pair in ((item, other), (other, item)):
                if pair[0] in wanted and item != other:
                    pairs[pair] = (min(max(score, 1e-6), 1e12), self.providers.index(provider) + 1)
        rows = np.array([(*pair, *found) for pair, found in pairs.items()]).reshape(-1, 4)
        owners, others, scores, providers = rows[np.lexsort((rows[:, 1], -rows[:, 2], rows[:, 0]))].T
        matches = scores / scores[np.searchsorted(owners, owners)]
        self._tables["similarities"].replace(items, owners, others, match=matches, provider=providers)

    def _item_labels(self, dataset: Dataset) -> Iterator[tuple[int, Any]]:
        for item in dataset.items:
            tags = [self.tag_names[tag] for tag in self.tags.keys[self.tags.row(item.key, SHOWN_TAGS)].tolist()]
            yield item.key, [item.id, item.name, tags, item.provider]

    def _postings(self) -> Arrays:
        by_listeners = np.argsort(-self.audience(), kind="stable").astype(np.int32)
        users = np.arange(self.user_count, dtype=np.int32)
        at = self.likes.entries(users)
        items = self.likes.keys[at]
        # Each item's keenest fans come first, because a search over a long list reads only its start.
        order = np.argsort(
            items.astype(np.int64) << 8 | 255 - (self.likes.values[at] * 255).astype(np.uint8), stable=True
        )
        at = at[order]
        tag_at = self.tags.entries(by_listeners)
        tag_order = np.argsort(self.tags.keys[tag_at], stable=True)
        return {
            "by_listeners": by_listeners,
            "fans.spans": spans_of(np.bincount(items, minlength=self.item_count)),
            "fans.keys": np.repeat(users, self.likes.lengths()[users])[order],
            "fans.like": self.likes.values[at],
            "fans.vote": self.votes.values[at],
            "tagged.spans": spans_of(np.bincount(self.tags.keys[tag_at], minlength=len(self.tag_names))),
            "tagged.keys": np.repeat(by_listeners, self.tags.lengths()[by_listeners])[tag_order],
            "tagged.values": self.tag_vectors.values[tag_at[tag_order]],
        }

    def level_matrix(self) -> Any:
        """A SciPy matrix, shaped (users, items)."""
        return self.preferences["level"].to_csr((self.user_count, self.item_count))

    def audience(self) -> NDArray[np.int64]:
        """Each item's listeners: the provider's figure where there is one, or else our own count."""
        provided = self.provider_listeners[: self.item_count]
        return np.where(provided > 0, provided, self.listeners[: self.item_count])

    def _draw_chart(self) -> None:
        """Popular means in the top 1,000 by listeners and in the top fifth. A tie across that line falls below it."""
        audience = self.audience() * self.available[: self.item_count]
        size = min(CHART_SIZE, int(np.count_nonzero(self.available)) // 5)
        floor = np.partition(audience, -size - 1)[-size - 1] if len(audience) else 0
        popular = np.flatnonzero(audience > floor).astype(np.int32)
        self.chart: Keys = popular[np.argsort(-audience[popular], stable=True)]
        self.chart_floor, self.largest_audience = int(floor), int(audience.max(initial=0))

    def _expose_tables(self) -> None:
        self.preferences = self._tables["preferences"].columns
        self.similarities = self._tables["similarities"].columns
        self.likes, self.votes = self.preferences["like"], self.preferences["vote"]
        self.friends = self._tables["friendships"].columns["link"]
        self.tags, self.tag_vectors = (self._tables["taggings"].columns[name] for name in ("weight", "unit"))

    def _expose_fixed_parts(self) -> None:
        self.user_labels, self.item_labels = Labels(self._arrays, "user_labels"), Labels(self._arrays, "item_labels")
        self.likers, self.voters = (Rows.from_arrays(self._arrays, "fans", column) for column in ("like", "vote"))
        self.tagged = Rows.from_arrays(self._arrays, "tagged")
        self.by_listeners: Keys = self._arrays["by_listeners"]
        self._draw_chart()


def _user_labels(dataset: Dataset) -> Iterator[tuple[int, Any]]:
    return ((user.key, [user.id, user.name]) for user in dataset.users)


def _blank(dataset: Dataset) -> tuple[Arrays, dict[str, Any]]:
    counts = dataset.user_count, dataset.item_count, len({row.tag for row in dataset.tags})
    users, items, tags = (count + max(_SPARE_KEYS, count // 4) for count in counts)
    arrays: Arrays = {name: np.zeros(users, dtype) for name, dtype in _USER_COLUMNS.items()}
    arrays |= {name: np.zeros(items, dtype) for name, dtype in _ITEM_COLUMNS.items()}
    arrays["tag_rarity"] = np.ones(tags, np.float32)
    tables = (
        RowTable.empty(users, like="f4", level="f4", vote="f4", kind="i1", plays="i8", rating="f4"),
        RowTable.empty(users, link="f4"),
        RowTable.empty(items, weight="f4", unit="f4"),
        RowTable.empty(items, match="f4", provider="f4"),
    )
    for name, table in zip(_TABLES, tables, strict=True):
        arrays |= table.to_arrays(name)
    return arrays, {"domain": dataset.domain, "user_count": 0, "item_count": 0, "tag_names": [], "providers": []}
