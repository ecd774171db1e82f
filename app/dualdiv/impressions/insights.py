"""What the latest lists show: response by position and scenario, coverage of the catalogue, and variety."""

from collections.abc import Iterable, Iterator
from math import ceil

import numpy as np

from dualdiv.core.findings import Coverage, Estimate, PositionResponse, ScenarioResponse
from dualdiv.diversify.variety import variety
from dualdiv.facts.facts import Facts
from dualdiv.impressions.disclosure import disclosable
from dualdiv.impressions.sample import Flags, Integers, Sample, by_user, count_people
from dualdiv.impressions.statistics import Sums, rate_at_one_look

_DEEPEST_POSITION = 50
# Variety compares every pair in a list, so it takes the first items of a part of the sample.
_LISTS_FOR_VARIETY, _ITEMS_FOR_VARIETY = 1000, 20


def response(sample: Sample) -> Estimate:
    everything = np.ones(len(sample.list_users), np.bool_)
    return rate_at_one_look(Sums.of(*by_user(sample.list_users, sample.list_responded(), everything)))


def by_position(sample: Sample, crowd: int) -> list[PositionResponse]:
    positions = range(1, min(_DEEPEST_POSITION, int(sample.positions.max(initial=0))) + 1)
    rates = _rates(sample.users, sample.responded, sample.positions, positions, crowd)
    return [{"position": position, "impressions": count, "rate": rate} for position, count, rate in rates]


def by_scenario(sample: Sample, crowd: int) -> list[ScenarioResponse]:
    names, groups = np.unique(sample.scenarios, return_inverse=True)
    rates = _rates(sample.list_users, sample.list_responded(), groups, range(len(names)), crowd)
    return [{"scenario": str(names[group]) or None, "lists": count, "rate": rate} for group, count, rate in rates]


def coverage(sample: Sample, facts: Facts, crowd: int) -> Coverage | None:
    """Of the items that can be recommended now."""
    is_known = _in_catalogue(sample, facts)
    is_known[is_known] = facts.available[sample.items[is_known]]
    if count_people(sample.users[is_known]) < crowd:
        return None
    counts, catalogue = np.sort(np.bincount(sample.items[is_known])), int(facts.available[: facts.item_count].sum())
    top_share = float(counts[-ceil(catalogue / 100) :].sum() / counts.sum())
    return {"items": int(np.count_nonzero(counts)), "catalogue": catalogue, "top_share": top_share}


def mean_variety(sample: Sample, facts: Facts, crowd: int) -> float | None:
    """AILD, of the items that were shown."""
    step = ceil(len(sample.list_users) / _LISTS_FOR_VARIETY)
    taken = _in_catalogue(sample, facts) & (sample.lists % step == 0)
    rows, items = sample.lists[taken] // step, sample.items[taken]
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    users, fits = sample.list_users[::step], places < _ITEMS_FOR_VARIETY
    if not places.any():
        return None
    lists = np.full((len(users), places[fits].max() + 1), -1, np.int32)
    lists[rows[fits], places[fits]] = items[fits]
    distances = variety(lists, None, facts.tags, facts.scratch())["AILD"]
    is_measured = ~np.isnan(distances)
    return float(distances[is_measured].mean()) if count_people(users[is_measured]) >= crowd else None


def _in_catalogue(sample: Sample, facts: Facts) -> Flags:
    """The log may have outlived a database that was restored from a backup."""
    return sample.items < facts.item_count


def _rates(
    users: Integers, responded: Flags, groups: Integers, wanted: Iterable[int], crowd: int
) -> Iterator[tuple[int, int, Estimate]]:
    """Each group that may be shown, its size and its rate."""
    members = {group: np.flatnonzero(groups == group) for group in wanted}
    people = {group: count_people(users[rows]) for group, rows in members.items()}
    for group in sorted(disclosable(people, lambda shown: count_people(users[~np.isin(groups, list(shown))]), crowd)):
        rows = members[group]
        sums = Sums.of(*by_user(users[rows], responded[rows], np.ones(len(rows))))
        yield group, len(rows), rate_at_one_look(sums)
