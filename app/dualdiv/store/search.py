"""Find items by name."""

import heapq
from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from sqlalchemy import Row, case, func, or_

from dualdiv.core.names import search_name
from dualdiv.core.records import ItemPage
from dualdiv.store.catalogue import item_keys, listed_items
from dualdiv.store.database import Database
from dualdiv.store.tables import items


def search_items(
    database: Database,
    text: str,
    start: int,
    limit: int,
    include_hidden: bool,
    listener_counts: Callable[[list[int]], list[int]],
) -> ItemPage:
    """Items whose name holds every word of `text`: exact names, then prefixes, then the rest, best known first."""
    name, wanted = items.c.search_name, search_name(text)
    if not wanted:
        return {"items": [], "next_cursor": None}
    # People type "beatles" for The Beatles.
    spellings = wanted, f"the {wanted}"
    is_prefix = or_(*(name.startswith(spelling, autoescape=True) for spelling in spellings))
    closeness = case((name.in_(spellings), 0), (is_prefix, 1), else_=2).label("closeness")
    query = (
        item_keys(include_hidden)
        .add_columns(closeness, func.coalesce(items.c.listeners, 0), items.c.id)
        .where(*(name.contains(word, autoescape=True) for word in set(wanted.split())))
        .order_by(closeness)
    )
    end = start + limit
    matches: list[Row[int, int, int, str]] = []
    with database.read() as connection, connection.execute(query) as rows:
        # One letter is in half of all names, but those that start with it already fill the page.
        for _, equally_close in groupby(rows, itemgetter(1)):
            if len(matches) > end:
                break
            matches += equally_close
    # This may need a connection too, and waiting for one while holding one can exhaust the pool.
    counts = listener_counts([key for key, *_ in matches])
    ranks = (
        (tier, -own, -published, id_, key) for (key, tier, published, id_), own in zip(matches, counts, strict=True)
    )
    keys = [key for *_, key in heapq.nsmallest(end, ranks)[start:]]
    with database.read() as connection:
        return {"items": listed_items(connection, keys), "next_cursor": str(end) if len(matches) > end else None}
