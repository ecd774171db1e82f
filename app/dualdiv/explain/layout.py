"""The JSON of a page's items, as `core.replies` describes it."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.explain.typesetting import (
    NOTHING,
    Bytes,
    Desk,
    Pieces,
    copy,
    fill,
    join,
    next_value,
    one_stop,
    piece,
    since,
    take_in,
)
from dualdiv.predicates.style import MAX_NAMES
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Scores
from dualdiv.sparse.compiling import helper, kernel
from dualdiv.sparse.memory import prefetch
from dualdiv.sparse.rows import bounds_of

# A page is a list of sayings, item after item. Each is a row: the place of a sentence's style or
# else one of the roles below, and the sort, number and keys of what it names.
ROLE, SORT, NAMED, KEYS = range(4)
SAYING_LENGTH = KEYS + MAX_NAMES
# An item's clauses come first, then the line that holds them, any frame around that, its sentences and its attributes.
CLAUSE, LINE, FRAME, ATTRIBUTES = -1, -2, -3, -4
SORTS = "item", "user", "tag"
ITEM, USER, TAG = range(3)
# Each item has these numbers after its shares.
SCORE, RELEVANCE, HEADLINE_SHARE = range(-3, 0)

# The first lines of what a page is given. Then come the four words, the shares' names, a template for each saying, and
# an array of the numbers.
SKELETON = (
    b'{"kind":"item","id":"\1","name":"\2"}',
    b'{"kind":"user","id":"\1","name":"\2"}',
    b'{"kind":"tag","id":"\1","name":"\2"}',
    b'{"id":"\1","name":"\2","tags":[\3],"attributes":\4',
    b',"score":\1,"relevance":\2,"shares":{\3},',
    b'"because":{"text":"\1","share":\2,"evidence":[\3]},"explanations":[\4]}',
    b'{"style":"\1","text":"\2","share":\3,"evidence":[\4]}',
    b'"\1":\2',
    b"[\1]",
    b",",
    b", ",
)
_HEAD, _SCORES, _REASONS, _SENTENCE, _SHARE, _LIST, _COMMA, _BETWEEN_NAMES = range(len(SORTS), len(SKELETON))
_AND_A_NAME, _AND_A_CLAUSE, _QUOTED_TAG, _UNNAMED_USER, _FIRST_SHARE = range(len(SKELETON), len(SKELETON) + 5)


# The spans and text of each sort's labels, as `facts.labels` stores them.
Tables = tuple[tuple[NDArray[np.int64], Bytes], ...]


@helper
def read_label(table: tuple[NDArray[np.int64], Bytes], key: int) -> tuple[int, int, int, int]:
    """The id and the name as pieces of the table's text, where the next value starts, and where the label ends."""
    start, end = bounds_of(table[0], key, NO_LIMIT)
    identity, start = next_value(table[1], start + 1, end)
    name, start = next_value(table[1], start, end)
    return identity, name, start, end


@kernel
def lay_out(given: Bytes, sayings: Keys, items: Keys, numbers: Scores, tables: Tables, room: int) -> Bytes:
    """Empty if there was too little `room`."""
    desk = Desk(np.empty(len(given) + room, np.uint8), np.zeros(1, np.int64), np.empty(len(given) + 1, np.uint32))
    width = numbers.shape[1]
    first_template = _FIRST_SHARE + width + SCORE
    lines = np.zeros(first_template + len(sayings) + numbers.size + 1, np.int64)
    for saying in sayings:
        spans, text = tables[saying[SORT]]
        for place in range(saying[NAMED]):
            prefetch(text, bounds_of(spans, saying[KEYS + place], NO_LIMIT)[0])
    take_in(desk, given, lines)
    work, done = np.zeros((6, len(sayings) + width + MAX_NAMES), np.int64), 0
    for position in range(len(items)):
        end = done + 1
        while sayings[end - 1, ROLE] != ATTRIBUTES:
            end += 1
        templates, figures = lines[first_template + done :], lines[first_template + len(sayings) + position * width :]
        work[5, position] = _item(
            desk, lines, sayings[done:end], templates, items[position], numbers[position], figures[:width], tables, work
        )
        done = end
    page = fill(desk, lines[_LIST], (join(desk, work[5, : len(items)], lines[_COMMA], lines[_COMMA]), 0, 0, 0))
    return desk.text[page >> 32 : page & 0xFFFFFFFF]


@helper
def _item(
    desk: Desk,
    lines: Pieces,
    sayings: Keys,
    templates: Pieces,
    item: int,
    numbers: Scores,
    figures: Pieces,
    tables: Tables,
    work: Pieces,
) -> int:
    labels, comma, texts, evidence = tables[ITEM][1], lines[_COMMA], work[0], work[1]
    identity, name, start, end = read_label(tables[ITEM], item)
    identity, name = copy(desk, labels, identity), copy(desk, labels, name)
    start = next_value(labels, start, end)[1]
    tags = copy(desk, labels, piece(start, max(start, end - 1)))
    count = named = headline = causes = 0
    for at in range(len(sayings) - 1):
        role = sayings[at, ROLE]
        if role == LINE:
            clauses = join(desk, texts[:count], lines[_AND_A_CLAUSE], lines[_AND_A_CLAUSE])
            headline = one_stop(desk, fill(desk, templates[at], (clauses, 0, 0, 0)))
            causes, count = join(desk, evidence[:named], comma, comma), 0
        elif role == FRAME:
            headline = fill(desk, templates[at], (headline, 0, 0, 0))
        else:
            names, these = _describe(desk, lines, sayings[at], tables, work[2], work[3])
            texts[count] = fill(desk, templates[at], (name, names, 0, 0))
            if role != CLAUSE:
                blanks = lines[_FIRST_SHARE + role], one_stop(desk, texts[count]), figures[role], these
                texts[count] = fill(desk, lines[_SENTENCE], blanks)
            evidence[named] = these
            count, named = count + 1, named + (these != NOTHING)
    sentences, count = join(desk, texts[:count], comma, comma), 0
    for place in range(len(numbers) + SCORE):
        if numbers[place]:
            texts[count] = fill(desk, lines[_SHARE], (lines[_FIRST_SHARE + place], figures[place], 0, 0))
            count += 1
    shares, start = join(desk, texts[:count], comma, comma), desk.used[0]
    fill(desk, lines[_HEAD], (identity, name, tags, templates[len(sayings) - 1]))
    fill(desk, lines[_SCORES], (figures[SCORE], figures[RELEVANCE], shares, 0))
    fill(desk, lines[_REASONS], (headline, figures[HEADLINE_SHARE], causes, sentences))
    return since(desk, start)


@helper
def _describe(
    desk: Desk, lines: Pieces, saying: Keys, tables: Tables, names: Pieces, evidence: Pieces
) -> tuple[int, int]:
    """The names of those that have one, since an id means nothing to a reader; and all of them as evidence."""
    sort, count = saying[SORT], 0
    if not saying[NAMED]:
        return NOTHING, NOTHING
    for place in range(saying[NAMED]):
        identity, name, _, _ = read_label(tables[sort], saying[KEYS + place])
        is_named = name != NOTHING
        identity, name = copy(desk, tables[sort][1], identity), copy(desk, tables[sort][1], name)
        names[count] = fill(desk, lines[_QUOTED_TAG], (name, 0, 0, 0)) if sort == TAG else name
        count += is_named
        if not is_named:
            name = fill(desk, lines[_UNNAMED_USER], (identity, 0, 0, 0))
        evidence[place] = fill(desk, lines[sort], (identity, name, 0, 0))
    joined = join(desk, names[:count], lines[_BETWEEN_NAMES], lines[_AND_A_NAME])
    return joined, join(desk, evidence[: saying[NAMED]], lines[_COMMA], lines[_COMMA])
