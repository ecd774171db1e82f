"""Rule 4: pairs that a provider, such as Last.fm, calls similar."""

from dualdiv.facts.rows import Rows
from dualdiv.predicates.base import Query, spread
from dualdiv.predicates.preferences import liked_strengths, neighbour_link

_SOFT_NEIGHBOURS = 100


def _matches(query: Query) -> Rows:
    return query.facts.similarities["match"]


PREDICATES = (
    neighbour_link("SimArtistsLastfm", "provider_similarity", _matches, collaborative=False),
    spread(
        "ProviderSimilar", "provider_similarity", liked_strengths, _matches, limit=_SOFT_NEIGHBOURS, collaborative=False
    ),
)
