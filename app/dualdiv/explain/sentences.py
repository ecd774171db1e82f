"""Turn scores and evidence into the items of a reply."""

from collections.abc import Callable
from functools import lru_cache
from itertools import compress
from typing import Literal

import numpy as np

from dualdiv.core.replies import Evidence, RecommendedItem
from dualdiv.explain.evidence import Reasons
from dualdiv.explain.headline import Headlines, Setting
from dualdiv.explain.selection import Masks
from dualdiv.explain.wording import Wording, one_stop
from dualdiv.facts.facts import Facts
from dualdiv.predicates.style import ROW_LENGTH, Style
from dualdiv.sparse.arrays import Keys, Scores
from dualdiv.sparse.compiling import kernel

# Whom or what the sentences speak of: a reader, or another item that this one is similar to.
Viewpoint = Literal["reader", "similar"]

NO_STYLE = "other"


class Writer:
    def __init__(self, facts: Facts, wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint) -> None:
        self._facts = facts
        self._share_names, self._worded, self.verbs, self._headlines, words = _prepared(wording, styles, viewpoint)
        self._and, self._quoted, self._unnamed = f" {words['and'] % {}} ", words["tag"], words["unnamed_user"]
        self._people, self._someone = words["people"], words["someone"]

    def write(
        self, items: Keys, scores: Scores, relevance: Scores, reasons: Reasons, styles: Masks, setting: Setting
    ) -> list[RecommendedItem]:
        facts, keys, share_rows = self._facts, items.tolist(), reasons.shares.tolist()
        headlines = self._headlines.write(self, keys, share_rows, reasons, setting)
        replies: list[RecommendedItem] = []
        for item, score, odds, shares, because in zip(
            keys, scores.tolist(), relevance.tolist(), share_rows, headlines, strict=True
        ):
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
                    "because": because,
                    "explanations": [],
                }
            )
        worded, verbs, share_names = self._worded, self.verbs, self._share_names
        for index, place, count, detail, *named in _shown(reasons.named, styles).tolist():
            reply, (style, describe, templates) = replies[index], worded[place]
            names, evidence = describe(self, named[:count])
            form, blanks = style.phrase(facts, verbs, keys[index], len(names), detail)
            blanks["item"], blanks["names"] = reply["name"], self.joined(names) if names else self._counted(count)
            text, share = one_stop(templates[form] % blanks), share_rows[index][place]
            reply["explanations"].append(
                {"style": share_names[place], "text": text, "share": share, "evidence": evidence}
            )
        return replies

    def _counted(self, people: int) -> str:
        return (self._people if people > 1 else self._someone) % {"count": people}

    def has_fans(self, item: int) -> bool:
        """More than the reader's own like could make into a crowd."""
        return bool(
            self._facts.audience.listeners[item] > self._facts.crowd
            or self._facts.arrays["public_fan_counts"][item] > 1
        )

    def joined(self, names: list[str]) -> str:
        return f"{', '.join(names[:-1])}{self._and}{names[-1]}" if len(names) > 1 else names[0] if names else ""

    def items(self, keys: list[int]) -> tuple[list[str], list[Evidence]]:
        labels, names = self._facts.item_labels, []
        evidence: list[Evidence] = []
        for key in keys:
            label = labels[key]
            names.append(label[1])
            evidence.append({"kind": "item", "id": label[0], "name": label[1]})
        return names, evidence

    def people(self, keys: list[int]) -> tuple[list[str], list[Evidence]]:
        """The names of those who have one, since an id means nothing to a reader; and all of them as evidence."""
        labels, names = self._facts.user_labels, []
        evidence: list[Evidence] = []
        for key in keys:
            label = labels[key]
            if label[1]:
                names.append(label[1])
            evidence.append({"kind": "user", "id": label[0], "name": label[1] or self._unnamed % {"id": label[0]}})
        return names, evidence

    def tags(self, keys: list[int]) -> tuple[list[str], list[Evidence]]:
        known, names = self._facts.tag_names, []
        evidence: list[Evidence] = []
        for key in keys:
            names.append(self._quoted % {"name": known[key]})
            evidence.append({"kind": "tag", "id": known[key], "name": known[key]})
        return names, evidence

    def item(self, key: int) -> Evidence:
        return self.items([key])[1][0]

    def user(self, key: int) -> Evidence:
        return self.people([key])[1][0]


_Describe = Callable[[Writer, list[int]], tuple[list[str], list[Evidence]]]
_DESCRIBERS: dict[str, _Describe] = {"item": Writer.items, "user": Writer.people, "tag": Writer.tags}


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


@lru_cache(maxsize=16)
def _prepared(
    wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint
) -> tuple[list[str], list[tuple[Style, _Describe, dict[str, str]]], dict[str, str], Headlines, dict[str, str]]:
    """The names of the shares, each style's templates, the verbs, the headlines and the small words."""
    worded = [(each, _DESCRIBERS[each.evidence], wording.for_percent(f"{viewpoint}.{each.name}.")) for each in styles]
    headlines = Headlines(wording, styles, viewpoint == "similar")
    return (
        [*(style.name for style in styles), NO_STYLE],
        worded,
        wording.under("verbs."),
        headlines,
        wording.for_percent("words."),
    )
