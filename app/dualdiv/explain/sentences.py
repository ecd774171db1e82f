"""Turn scores and evidence into the items of a reply."""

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
        self._facts, self._wording, self.styles = facts, wording, styles
        self._and, self._quote = f" {wording['words.and']} ", wording["words.tag"].format
        self._share_names, self._worded, self.verbs, self._headlines = _prepared(wording, styles, viewpoint)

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
        for index, place, count, detail, *named in _shown(reasons.named, styles).tolist():
            reply = replies[index]
            text, evidence = self.sentence(keys[index], reply["name"], place, detail, named[:count])
            name, share = self._share_names[place], share_rows[index][place]
            reply["explanations"].append({"style": name, "text": text, "share": share, "evidence": evidence})
        return replies

    def sentence(self, item: int, name: str, place: int, detail: int, named: list[int]) -> tuple[str, list[Evidence]]:
        style, templates = self._worded[place]
        if style.evidence == "item":
            names, evidence = self.items(named)
        elif style.evidence == "user":
            names, evidence = self.people(named)
        else:
            evidence = list(map(self.tag, named))
            names = [self._quote(name=each["name"]) for each in evidence]
        form, blanks = style.phrase(self._facts, self.verbs, item, len(names), detail)
        if named and not names:
            names = [self._wording["words.people" if named[1:] else "words.someone"].format(count=len(named))]
        blanks["item"], blanks["names"] = name, self.joined(names)
        return one_stop(templates[form] % blanks), evidence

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
        labels = self._facts.user_labels
        return [name for key in keys if (name := labels[key][1])], list(map(self.user, keys))

    def item(self, key: int) -> Evidence:
        return self.items([key])[1][0]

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


@lru_cache(maxsize=16)
def _prepared(
    wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint
) -> tuple[list[str], list[tuple[Style, dict[str, str]]], dict[str, str], Headlines]:
    """The names of the shares, each style's templates, the verbs and the headlines. Each version has a writer."""
    worded = [(each, wording.for_percent(f"{viewpoint}.{each.name}.")) for each in styles]
    headlines = Headlines(wording, styles, viewpoint == "similar")
    return [*(style.name for style in styles), NO_STYLE], worded, wording.under("verbs."), headlines
