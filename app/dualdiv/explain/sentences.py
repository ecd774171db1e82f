"""Turn scores and evidence into the items of a reply."""

import struct
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson

from dualdiv.core.replies import Evidence
from dualdiv.explain.causes import Causes
from dualdiv.explain.evidence import Reasons
from dualdiv.explain.headline import Headlines, write_headline
from dualdiv.explain.layout import (
    ATTRIBUTES,
    FRAME,
    HEADLINE_SHARE,
    ITEM,
    KEYS,
    NAMED,
    RELEVANCE,
    SAYING_LENGTH,
    SCORE,
    SKELETON,
    SORT,
    SORTS,
    USER,
    Tables,
    lay_out,
)
from dualdiv.explain.script import FORM_LENGTH, Script, name_in, say
from dualdiv.explain.selection import Masks
from dualdiv.explain.typesetting import BLANKS, escaped
from dualdiv.explain.wording import Wording
from dualdiv.facts.chart import Counts
from dualdiv.facts.facts import Facts
from dualdiv.predicates.style import COUNT, DETAIL, FIRST_KEY, Style
from dualdiv.sparse.arrays import Keys, Scores
from dualdiv.sparse.compiling import kernel

# Whom or what the sentences speak of: a reader, or another item that this one is similar to.
Viewpoint = Literal["reader", "similar"]

NO_STYLE = "other"
_FORM = struct.Struct(f"={FORM_LENGTH}i")
_AS_BYTES = np.dtype((np.void, _FORM.size))
_MOST_TEMPLATES = 50_000
_USUAL_ROOM = 8192


class Listed(NamedTuple):
    """A page's items, and where they stand in the ranking."""

    items: Keys
    scores: Scores
    relevance: Scores
    positions: Keys


class Writer:
    def __init__(self, facts: Facts, wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint) -> None:
        self._facts, self._book, arrays = facts, _phrasebook(wording, styles, viewpoint), facts.arrays
        self._templates = facts.memo.get(self._book) or facts.memo.setdefault(self._book, _Templates(self._book))
        self._tables = tuple((arrays[f"{sort}_labels.spans"], arrays[f"{sort}_labels.text"]) for sort in SORTS)
        self._fans = facts.audience.listeners, arrays["public_fan_counts"], facts.crowd

    def write(self, listed: Listed, cut: int, reasons: Reasons, styles: Masks, muted: int) -> bytes:
        """A JSON array of `RecommendedItem`. Only variety brought those from the position `cut` on."""
        facts, book = self._facts, self._book
        said = reasons.shares, reasons.named, *reasons.causes, styles, muted, bool(facts.outline.attribute_types)
        page: tuple[Any, ...] = *listed, cut, *said, book.headlines.traits, book.traits, *self._fans, self._tables
        sayings, forms, numbers = _script(*page)
        if facts.item_labels.is_watched:
            self._read_labels(listed.items, sayings)
        figures = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        templates = self._templates.of(forms.view(_AS_BYTES).ravel().tolist(), facts)
        given = np.frombuffer(b"\n".join([book.first_lines, *templates, figures]), np.uint8)
        room = _USUAL_ROOM * (1 + len(listed.items))
        while not len(text := lay_out(given, sayings, listed.items, numbers, self._tables, room)):
            room *= 8
        return text.tobytes()

    def item(self, key: int) -> Evidence:
        label = self._facts.item_labels[key]
        return {"kind": "item", "id": label[0], "name": label[1]}

    def user(self, key: int) -> Evidence:
        label = self._facts.user_labels[key]
        name = label[1] or self._book.wording["words.unnamed_user"].format(id=label[0])
        return {"kind": "user", "id": label[0], "name": name}

    def _read_labels(self, items: Keys, sayings: Keys) -> None:
        """The kernels read labels without the watcher's knowing."""
        for item in items.tolist():
            self.item(item)
        for saying in sayings.tolist():
            for key in saying[KEYS : KEYS + saying[NAMED]] if saying[SORT] in (ITEM, USER) else ():
                (self.item if saying[SORT] == ITEM else self.user)(key)


class _Phrasebook:
    """`traits` has each style's sort of evidence, and whether its words depend on the item."""

    def __init__(self, wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint) -> None:
        self.wording, self._styles, self._viewpoint, self._verbs = wording, styles, viewpoint, wording.under("verbs.")
        self.headlines = Headlines(wording, styles, viewpoint == "similar")
        self.traits = np.array([(SORTS.index(each.evidence), each.describes_the_item) for each in styles], np.int32)
        words = [b" %s " % wording.as_json("words.and"), wording.as_json("because.and")]
        words += [wording.as_json("words.tag", name=BLANKS[0]), wording.as_json("words.unnamed_user", id=BLANKS[0])]
        self.first_lines = b"\n".join([*SKELETON, *words, *(escaped(each.name) for each in styles), escaped(NO_STYLE)])

    def template(self, facts: Facts, role: int, names: int, count: int, subject: int, detail: int) -> bytes:
        if role == ATTRIBUTES:
            attributes = detail and facts.item_labels[subject][2]
            return orjson.dumps(facts.schema.shown_of(attributes) if attributes else {})
        if role < 0:
            return self.headlines.template(role, names, count, subject, detail)
        style, as_json = self._styles[role], self.wording.as_json
        form, blanks = style.phrase(facts, self._verbs, subject, names, detail)
        whom = BLANKS[1] if names else as_json("words.people" if count > 1 else "words.someone", count=count)
        return as_json(f"{self._viewpoint}.{style.name}.{form}", **blanks, item=BLANKS[0], names=whom)


_phrasebook = lru_cache(maxsize=16)(_Phrasebook)


class _Templates:
    """The words for each form that one version of the facts has needed, with blanks for the names."""

    def __init__(self, book: _Phrasebook) -> None:
        self._book, self._known = book, dict[bytes, bytes]()

    def of(self, forms: list[bytes], facts: Facts) -> list[bytes]:
        known = self._known.get
        return [known(form) or self._learn(form, facts) for form in forms]

    def _learn(self, form: bytes, facts: Facts) -> bytes:
        if len(self._known) >= _MOST_TEMPLATES:
            self._known.clear()
        return self._known.setdefault(form, self._book.template(facts, *_FORM.unpack(form)))


@kernel
def _script(
    items: Keys,
    scores: Scores,
    relevance: Scores,
    positions: Keys,
    cut: int,
    shares: Scores,
    named: Keys,
    cause_rows: Keys,
    clauses: Keys,
    amounts: Scores,
    shown: Masks,
    muted: int,
    has_attributes: bool,
    in_headlines: Keys,
    traits: Keys,
    listeners: Counts,
    public_fans: Counts,
    crowd: int,
    tables: Tables,
) -> tuple[Keys, Keys, Scores]:
    """The sayings, their forms, and each item's numbers."""
    room, causes = len(items) * (2 * len(traits) + 6), Causes(cause_rows, clauses, amounts)
    sayings, forms = np.zeros((room, SAYING_LENGTH), np.int32), np.zeros((room, FORM_LENGTH), np.int32)
    script = Script(sayings, forms, np.zeros(1, np.int64), np.zeros((2 + len(traits), 2)), tables)
    numbers = np.zeros((len(items), shares.shape[1] - SCORE))
    for index in range(len(items)):
        item = items[index]
        # More than the reader's own like could make into a crowd.
        has_fans = listeners[item] > crowd or public_fans[item] > 1
        share = write_headline(script, index, shares[index], named[index], causes, in_headlines, muted, has_fans)
        numbers[index, SCORE], numbers[index, RELEVANCE] = scores[index], relevance[index]
        numbers[index, HEADLINE_SHARE] = share
        if positions[index] >= cut:
            say(script, FRAME, ITEM, 0, 0)
        for place in range(shares.shape[1]):
            numbers[index, place] = shares[index, place]
            if shown[index] >> place & 1:
                row = named[index, place]
                say(script, place, traits[place, 0], item * traits[place, 1], row[DETAIL])
                for at in range(row[COUNT]):
                    name_in(script, row[FIRST_KEY + at])
        say(script, ATTRIBUTES, ITEM, item * has_attributes, 1 * has_attributes)
    return sayings[: script.used[0]], forms[: script.used[0]], numbers
