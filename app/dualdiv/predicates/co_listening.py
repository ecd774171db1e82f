"""Rule 2: items that the same people like."""

from dualdiv.facts.fans import Fans, fans_of, is_open_pair
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Build, Query
from dualdiv.predicates.closeness import Likeness, likeness, look_close, tag_cosine
from dualdiv.predicates.ease import Regressions
from dualdiv.predicates.preferences import liked_strengths, neighbour_link, strengths
from dualdiv.predicates.spreading import spread
from dualdiv.predicates.style import Style, name_source, next_source
from dualdiv.sparse.arrays import NO_LIMIT, Arrays, Keys, Values
from dualdiv.sparse.blocks import all_nearest
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import Space
from dualdiv.sparse.rows import Rows, row_sums
from dualdiv.sparse.vectors import Sparse, push, values_at


def _learn_jaccard(build: Build) -> Arrays:
    facts = build.facts
    fans = row_sums(facts.likers.values > 0, facts.likers.lengths())
    space = Space(facts.likers, facts.likes, fans, True, NO_LIMIT, False)
    return all_nearest(space, facts.item_count, PAPER_NEIGHBOURS, build.run).to_arrays("like_jaccard")


def learn_regression(build: Build) -> Arrays:
    sizes = build.hyperparameters
    regressions = Regressions(build.facts.level_matrix().power(sizes.sharpness), build.run)
    weights = regressions.strongest(regressions.solve(sizes.item_ridge), sizes.fame, sizes.contrast)
    return weights.toward.to_arrays("co_listening") | weights.against.to_arrays("rarely_together")


def _subtract_against(query: Query, items: Keys, totals: Values) -> None:
    _subtract(strengths(query), query.learned.rows["rarely_together"], items, totals, query.scratch)


@kernel
def _subtract(sources: Sparse, rows: Rows, items: Keys, totals: Values, scratch: Values) -> None:
    keys, amounts = push(sources, rows, NO_LIMIT, False, scratch)
    for index, amount in enumerate(values_at(items, Sparse(keys, amounts), scratch)):
        totals[index] = max(totals[index] - amount, 0)


@kernel
def _name_those_liked_together(
    items: Keys, sources: Keys, parts: Values, named: Keys, fans: Fans, alike: Likeness, must_be_close: bool
) -> None:
    for index, item in enumerate(items):
        while True:
            place = next_source(parts[index])
            if place < 0:
                break
            is_close = not must_be_close or look_close(
                sources[place], item, tag_cosine(sources[place], item, alike.tags), alike.factors
            )
            if is_close and is_open_pair(sources[place], item, fans, fans.crowd):
                name_source(named[index], sources, parts[index], place)


STYLE = Style(
    name="co_listening",
    rank=2,
    evidence="item",
    sentences={
        "reader.one": "You $like {names}, and some of $its $fans also $choose {item}.",
        "reader.many": "You $like {names}, and some of their $fans also $choose {item}.",
        "similar.one": "Some $fans of {names} also $choose {item}.",
    },
    label="$together",
    icon="M2.5 12a6 6 0 1 0 12 0a6 6 0 1 0 -12 0M9.5 12a6 6 0 1 0 12 0a6 6 0 1 0 -12 0",
    colours=("#b0400f", "#ffa377"),
    causes="items",
    names_again="if_need_be",
    check=lambda query, items, sources, parts, named: _name_those_liked_together(
        items,
        sources,
        parts,
        named,
        fans_of(query.facts, query.profile.asker),
        likeness(query),
        "factors" in query.learned.arrays,
    ),
)

PREDICATES = (
    neighbour_link(
        "SimItemsCF", "SimArtistsCF", STYLE, lambda query: query.learned.rows["like_jaccard"], _learn_jaccard
    ),
    spread(
        "CoLiked",
        STYLE,
        strengths,
        lambda query: query.learned.rows["co_listening"],
        nameable=liked_strengths,
        subtract=_subtract_against,
        learn=learn_regression,
        alias="CoListened",
    ),
)
