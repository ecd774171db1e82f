"""The catalogue and its simulated listeners, as tables to write."""

import json

import polars as pl

from dualdiv.core.events import DAY
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.demo.catalogue import PROVIDER, read_catalogue, slug
from dualdiv.sources.demo.simulation import simulate


def demo_batch(now: int) -> ImportBatch:
    """The histories end at `now`, so that a visitor's own play carries on from them."""
    artists = read_catalogue()
    listeners = simulate(artists)
    ids = {artist.name: slug(artist.name) for artist in artists}
    return ImportBatch(
        domain="music",
        source="the demo",
        users=pl.DataFrame({"user": each.id, "name": each.name, "public": True} for each in listeners),
        items=pl.DataFrame({"item": item, "name": name} for name, item in ids.items()),
        item_attributes=pl.DataFrame(
            {"item": ids[each.name], "attributes": json.dumps(each.attributes)} for each in artists
        ),
        preferences=pl.DataFrame(
            {"user": each.id, "item": ids[name], "plays": plays}
            for each in listeners
            for name, plays in each.plays.items()
        ),
        events=pl.DataFrame(
            {"user": each.id, "item": ids[name], "time": now - round(age * DAY)}
            for each in listeners
            for name, age in each.history
        ),
        friends=pl.DataFrame({"user": each.id, "friend": friend} for each in listeners for friend in each.friends),
        tags=pl.DataFrame(
            {"item": ids[each.name], "tag": tag, "weight": weight}
            for each in artists
            for tag, weight in each.tag_weights.items()
        ),
        similarities=pl.DataFrame(
            {"item": ids[each.name], "other": ids[name], "provider": PROVIDER, "score": score}
            for each in artists
            for name, score in each.similarity_scores.items()
        ),
    )
