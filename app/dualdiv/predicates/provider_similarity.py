"""Rule 4: pairs that a provider, such as Last.fm, calls similar."""

from dualdiv.facts.rows import Rows
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Link, Query, spread
from dualdiv.predicates.preferences import liked_strengths, likes_listed_by

_SOFT_NEIGHBOURS = 100


def _matches(query: Query) -> Rows:
    return query.facts.similarities["match"]


_LINK: Link = Link(
    name="SimArtistsLastfm",
    sorts=("item", "item"),
    style="provider_similarity",
    rows=_matches,
    limit=PAPER_NEIGHBOURS,
    path=("Prefers", "<SimArtistsLastfm"),
    parts=lambda query, items: likes_listed_by(query, items, _LINK),
    in_paper=True,
)

PREDICATES = (
    _LINK,
    spread("ProviderSimilar", "provider_similarity", liked_strengths, _matches, limit=_SOFT_NEIGHBOURS),
)
