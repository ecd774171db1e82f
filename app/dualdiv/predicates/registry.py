"""Every predicate that a rule may use, by name. As in PSL, case does not matter."""

from dualdiv.predicates import (
    co_listening,
    friends,
    latent_taste,
    popularity,
    preferences,
    provider_similarity,
    shared_tags,
    similar_tags,
    similar_users,
)
from dualdiv.predicates.base import Predicate

LISTENS = Predicate(name="Listens", sorts=("user", "item"), in_paper=True)
CANDIDATE = Predicate(name="Candidate", sorts=("user", "item"), in_paper=True)

_ALL: tuple[Predicate, ...] = (
    LISTENS,
    CANDIDATE,
    *preferences.PREDICATES,
    *similar_users.PREDICATES,
    *co_listening.PREDICATES,
    *similar_tags.PREDICATES,
    *provider_similarity.PREDICATES,
    *shared_tags.PREDICATES,
    *friends.PREDICATES,
    *popularity.PREDICATES,
    *latent_taste.PREDICATES,
)
PREDICATES = {predicate.name.lower(): predicate for predicate in _ALL}
