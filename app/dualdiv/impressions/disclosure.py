"""Which parts of a total may be shown, so that no figure describes fewer people than a crowd."""

from collections.abc import Callable, Mapping


def disclosable[K](people: Mapping[K, int], count_the_rest: Callable[[set[K]], int], crowd: int) -> set[K]:
    """`people` counts those in each part that could be shown, and `count_the_rest` those in all but the given parts.

    The total less the parts shown describes the rest. If the rest are too few, the smallest part is hidden with them.
    """
    shown = [part for part, count in people.items() if count >= crowd]
    if shown and 0 < count_the_rest(set(shown)) < crowd:
        shown.remove(min(shown, key=people.__getitem__))
    return set(shown)
