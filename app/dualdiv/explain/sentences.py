"""Turn scores and evidence into the items of a reply."""

from collections.abc import Callable
from functools import lru_cache
from itertools import compress
from string import Formatter
from typing import Literal, NamedTuple

import numpy as np

from dualdiv.core.replies import Evidence, RecommendedItem
from dualdiv.explain.evidence import Reasons
from dualdiv.explain.selection import Masks
from dualdiv.explain.wording import Wording
from dualdiv.facts.facts import Facts
from dualdiv.predicates.style import ROW_LENGTH, Sort, Style
from dualdiv.sparse.arrays import Keys, Scores
from dualdiv.sparse.compiling import kernel

# Whom or what the sentences speak of: a reader, or another item that this one is similar to.
Viewpoint = Literal["reader", "similar"]

NO_STYLE = "other"


class Writer:
    def __init__(self, facts: Facts, wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint) -> None:
        self._facts, self._wording = facts, wording
        self._and, self._quote = f" {wording['words.and']} ", wording["words.tag"].format
        self._share_names, self._worded, self._verbs = _prepared(wording, styles, viewpoint)

    def write(
        self, items: Keys, scores: Scores, relevance: Scores, reasons: Reasons, styles: Masks
    ) -> list[RecommendedItem]:
        facts, keys, share_rows = self._facts, items.tolist(), reasons.shares.tolist()
        replies: list[RecommendedItem] = []
        for item, score, odds, shares in zip(keys, scores.tolist(), relevance.tolist(), share_rows, strict=True):
            item_id, name, attributes, *tags = facts.item_labels[item]
            replies.append(
                {
                    "id": item_id,
                    "name": name,
                    "tags": tags,
                    "attributes": facts.schema.shown_of(attributes) if attributes else {},
                    "score": score,
                    "relevance": odds,
                    "shares": dict(compress(zip(self._share_names, shares, strict=True), shares)),
                    "explanations": [],
                }
            )
        worded, verbs, conjunction = self._worded, self._verbs, self._and
        for index, place, count, detail, *named in _shown(reasons.named, styles).tolist():
            style, describe, templates = worded[place]
            reply, evidence, names = replies[index], [], ""
            for key in named[:count]:
                evidence.append(found := describe(self, key))
                name = self._quote(name=found["name"]) if style.evidence == "tag" else found["name"]
                names = f"{names}{conjunction if len(evidence) == count else ', '}{name}" if len(evidence) > 1 else name
            form, blanks = style.phrase(facts, verbs, keys[index], count, detail)
            blanks["item"], blanks["names"] = reply["name"], names
            text, share = templates[form] % blanks, share_rows[index][place]
            reply["explanations"].append({"style": style.name, "text": text, "share": share, "evidence": evidence})
        return replies

    def item(self, key: int) -> Evidence:
        label = self._facts.item_labels[key]
        return {"kind": "item", "id": label[0], "name": label[1]}

    def user(self, key: int) -> Evidence:
        label = self._facts.user_labels[key]
        name = label[1] or self._wording["words.unnamed_user"].format(id=label[0])
        return {"kind": "user", "id": label[0], "name": name}

    def tag(self, key: int) -> Evidence:
        name = self._facts.tag_names[key]
        return {"kind": "tag", "id": name, "name": name}


@kernel
def _shown(named: Keys, styles: Masks) -> Keys:
    """A row for each sentence: its item's position, its style's place, and then what it names."""
    rows, count = np.empty((named.shape[0] * named.shape[1], 2 + ROW_LENGTH), np.int32), 0
    for index, mask in enumerate(styles):
        for place in range(named.shape[1]):
            if mask >> place & 1:
                rows[count, 0], rows[count, 1] = index, place
                for column in range(ROW_LENGTH):
                    rows[count, 2 + column] = named[index, place, column]
                count += 1
    return rows[:count]


class _Worded(NamedTuple):
    style: Style
    describe: Callable[[Writer, int], Evidence]
    templates: dict[str, str]


def _for_percent(templates: dict[str, str]) -> dict[str, str]:
    """`%` fills a template sooner than `format` does."""
    return {
        form: "".join(text.replace("%", "%%") + (f"%({blank})s" if blank else "") for text, blank, _, _ in parts)
        for form, parts in zip(templates, map(Formatter().parse, templates.values()), strict=True)
    }


@lru_cache(maxsize=16)
def _prepared(
    wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint
) -> tuple[list[str], list[_Worded], dict[str, str]]:
    """The names of the shares, each style's wording, and the verbs. Every version of the facts has a writer."""
    describers: dict[Sort, Callable[[Writer, int], Evidence]] = {
        "item": Writer.item,
        "user": Writer.user,
        "tag": Writer.tag,
    }
    worded = [
        _Worded(each, describers[each.evidence], _for_percent(wording.under(f"{viewpoint}.{each.name}.")))
        for each in styles
    ]
    return [*(style.name for style in styles), NO_STYLE], worded, wording.under("verbs.")
