"""Turn scores and evidence into the items of a reply."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dualdiv.explain.evidence import Reasons
from dualdiv.explain.wording import Wording
from dualdiv.facts.arrays import Keys, Scores
from dualdiv.facts.facts import Facts
from dualdiv.replies import Evidence, Explanation, RecommendedItem
from dualdiv.vocabulary import STYLES, Style

_SHARE_NAMES = (*STYLES, "other")
_STYLES_IN_MASK = [[(bit, style) for bit, style in enumerate(STYLES) if mask >> bit & 1] for mask in range(256)]


class Writer:
    """`audience` picks the templates: for a reader, or about a similar item."""

    def __init__(self, facts: Facts, wording: Wording, audience: Literal["reader", "similar"]) -> None:
        self._facts, self._wording = facts, wording
        self._and = f" {wording['words.and']} "
        self._quote = wording["words.tag"].format
        by_count = ("counted", "one", "many", "many")
        self._forms = {
            style: [wording.get(f"{audience}.{style}.{form}", "").format for form in by_count] for style in STYLES
        }

    def write(
        self, items: Keys, scores: Scores, relevance: Scores, reasons: Reasons, styles: NDArray[np.uint8]
    ) -> list[RecommendedItem]:
        replies: list[RecommendedItem] = []
        columns = (items, scores, relevance, reasons.shares, reasons.named, styles)
        for item, score, odds, shares, named, mask in zip(*(column.tolist() for column in columns), strict=True):
            item_id, name, *tags = self._facts.item_labels[item]
            replies.append(
                {
                    "id": item_id,
                    "name": name,
                    "tags": tags,
                    "score": score,
                    "relevance": odds,
                    "shares": {style: share for style, share in zip(_SHARE_NAMES, shares, strict=True) if share},
                    "explanations": [
                        self._explanation(style, item, name, shares[bit], named[bit])
                        for bit, style in _STYLES_IN_MASK[mask]
                    ],
                }
            )
        return replies

    def item(self, key: int) -> Evidence:
        label = self._facts.item_labels[key]
        return {"kind": "item", "id": label[0], "name": label[1]}

    def user(self, key: int) -> Evidence:
        user_id, name = self._facts.user_labels[key]
        return {"kind": "user", "id": user_id, "name": name or self._wording["words.unnamed_user"].format(id=user_id)}

    def tag(self, key: int) -> Evidence:
        name = self._facts.tag_names[key]
        return {"kind": "tag", "id": name, "name": name}

    def _explanation(self, style: Style, item: int, name: str, share: float, named: list[int]) -> Explanation:
        count, detail, describe = named[0], named[-1], _DESCRIBE.get(style, Writer.item)
        evidence, names = [], []
        for key in named[1 : count + 1]:
            evidence.append(found := describe(self, key))
            names.append(self._quote(name=found["name"]) if style == "shared_tags" else found["name"])
        if style == "popularity":
            text = self._popularity(item, name)
        else:
            listed = f"{', '.join(names[:-1])}{self._and}{names[-1]}" if count > 1 else "".join(names)
            provider = self._facts.providers[detail - 1] if style == "provider_similarity" else None
            text = self._forms[style][count](item=name, names=listed, provider=provider, count=detail)
        return {"style": style, "text": text, "share": share, "evidence": evidence}

    def _popularity(self, item: int, name: str) -> str:
        facts = self._facts
        listeners, source = facts.audience.listeners.item(item), facts.audience.sources.item(item)
        form, plays = f"reader.popularity.{'provided' if source else 'here'}", facts.plays(item)
        template = self._wording[f"{form}_with_plays" if plays > 1 else form]
        provider = facts.providers[source - 1] if source else None
        return template.format(item=name, provider=provider, listeners=amount(listeners), plays=amount(plays))


_DESCRIBE = {"shared_tags": Writer.tag, "friends": Writer.user, "similar_users": Writer.user}


def amount(count: int) -> str:
    """`611`, `48,210`, `3.67M`."""
    if count < 1_000_000:
        return f"{count:,}"
    return f"{count / 1e6:.2f}M" if count < 999_995_000 else f"{count / 1e9:,.2f}B"
