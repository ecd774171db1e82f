"""Bring items, their tags and providers' similarities into the next version of the facts."""

import numpy as np
import xxhash

from dualdiv.facts.dataset import Dataset
from dualdiv.facts.facts import ID_HASH_BYTES, TOP_TAGS
from dualdiv.facts.labels import as_written, put_labels
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.ledger import Ledger

SHOWN_TAGS = 5


class Numbering:
    """Gives each new name the next key."""

    def __init__(self, names: list[str]) -> None:
        self.names, self.keys = names, {name: key for key, name in enumerate(names)}

    def key(self, name: str) -> int:
        if name not in self.keys:
            self.names.append(name)
            self.keys[name] = len(self.names) - 1
        return self.keys[name]


def revise_catalogue(
    ledger: Ledger, rows: Dataset, items: Keys, tags: Numbering, providers: Numbering, is_first: bool
) -> None:
    """Providers are counted from 1 wherever an array names one."""
    present = np.array([item.key for item in rows.items], np.int32)
    ledger.put("available", np.setdiff1d(items, present, assume_unique=True), False)
    ledger.put("available", present, [not item.hidden for item in rows.items])
    ledger.put("id_hash", present, [id_hash(item.id) for item in rows.items])
    sources = [providers.key(item.provider) + 1 if item.provider and item.listeners else 0 for item in rows.items]
    ledger.put("audience_source", present, sources)
    ledger.put("provider_listeners", present, [item.listeners or 0 for item in rows.items])
    ledger.put("provider_plays", present, [item.plays or 0 for item in rows.items])
    shown = _put_tags(ledger, rows, items, tags, is_first)
    _put_similarities(ledger, rows, items, providers)
    labels = (
        (item.key, [item.id, item.name, as_written(item.attributes), *shown.get(item.key, ())]) for item in rows.items
    )
    put_labels(ledger, "item_labels", labels)


def id_hash(item_id: str) -> int:
    return xxhash.xxh3_64_intdigest(item_id.encode(errors="replace")) % 2 ** (8 * ID_HASH_BYTES)  # type: ignore[no-any-return]


def _put_tags(ledger: Ledger, rows: Dataset, items: Keys, tags: Numbering, is_first: bool) -> dict[int, list[str]]:
    """Heaviest first. `unit` is tf-idf over an item's top tags, at unit length. Returns the tags that replies show."""
    taggings = sorted(rows.tags, key=lambda row: (row.item, -row.weight, row.tag))
    known = len(tags.names)
    owners = np.array([row.item for row in taggings], np.int32)
    keys = np.array([tags.key(row.tag) for row in taggings], np.int32)
    weights = np.array([row.weight for row in taggings], np.float64).clip(1e-6, 1e12)
    ranks = np.arange(len(taggings)) - np.searchsorted(owners, owners)

    ledger.extend("tag_rarity", len(tags.names))
    carriers = np.bincount(keys[ranks < TOP_TAGS], minlength=len(tags.names)) if is_first else 0
    item_count = len(rows.items) if is_first else rows.item_count
    ledger.put("tag_rarity", np.arange(known, len(tags.names), dtype="i4"), np.log((item_count + 2) / (carriers + 1)))
    unit = np.log1p(weights) * ledger.arrays["tag_rarity"][keys] * (ranks < TOP_TAGS)
    places = np.searchsorted(items, owners)
    unit /= np.sqrt(np.bincount(places, unit**2))[places]
    ledger.replace("taggings", items, np.bincount(places, minlength=len(items)), keys=keys, weight=weights, unit=unit)

    shown: dict[int, list[str]] = {}
    for place in np.flatnonzero(ranks < SHOWN_TAGS).tolist():
        shown.setdefault(taggings[place].item, []).append(taggings[place].tag)
    return shown


def _put_similarities(ledger: Ledger, rows: Dataset, items: Keys, providers: Numbering) -> None:
    """A pair counts in both directions. Providers use different scales, so each row's best becomes 1."""
    wanted = set(items.tolist())
    pairs: dict[tuple[int, int], tuple[float, int]] = {}
    for item, other, provider, score in sorted(rows.similarities, key=lambda row: (row.score, row.provider)):
        for pair in ((item, other), (other, item)):
            if pair[0] in wanted and item != other:
                pairs[pair] = (min(max(score, 1e-6), 1e12), providers.key(provider) + 1)
    table = np.array([(*pair, *found) for pair, found in pairs.items()]).reshape(-1, 4)
    owners, others, scores, sources = table[np.lexsort((table[:, 1], -table[:, 2], table[:, 0]))].T
    matches = scores / scores[np.searchsorted(owners, owners)]
    lengths = np.bincount(np.searchsorted(items, owners), minlength=len(items))
    ledger.replace("similarities", items, lengths, keys=others, match=matches, provider=sources)
