"""Turn scores and evidence into the items of a reply."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from dualdiv.core.replies import Evidence, Explanation, RecommendedItem
from dualdiv.explain.evidence import Reasons
from dualdiv.explain.selection import Masks
from dualdiv.explain.wording import Wording
from dualdiv.facts.facts import Facts
from dualdiv.predicates.style import COUNT, DETAIL, FIRST_KEY, Sort, Style
from dualdiv.sparse.arrays import Keys, Scores

# Whom or what the sentences speak of: a reader, or another item that this one is similar to.
Viewpoint = Literal["reader", "similar"]

NO_STYLE = "other"


class Writer:
    def __init__(self, facts: Facts, wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint) -> None:
        self._facts, self._wording = facts, wording
        self._and, self._quote = f" {wording['words.and']} ", wording["words.tag"].format
        self._share_names, self._styles_in = _prepared(wording, styles, viewpoint)

    def write(
        self, items: Keys, scores: Scores, relevance: Scores, reasons: Reasons, styles: Masks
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
                    "shares": {style: share for style, share in zip(self._share_names, shares, strict=True) if share},
                    "explanations": [
                        self._explanation(worded, item, name, shares[worded.place], named[worded.place])
                        for worded in self._styles_in(mask)
                    ],
                }
            )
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

    def _explanation(self, worded: "_Worded", item: int, name: str, share: float, named: list[int]) -> Explanation:
        _, style, describe, templates = worded
        count, evidence, names = named[COUNT], [], []
        for key in named[FIRST_KEY : FIRST_KEY + count]:
            evidence.append(found := describe(self, key))
            names.append(self._quote(name=found["name"]) if style.evidence == "tag" else found["name"])
        listed = f"{', '.join(names[:-1])}{self._and}{names[-1]}" if count > 1 else "".join(names)
        form, blanks = style.phrase(self._facts, item, count, named[DETAIL])
        blanks["item"], blanks["names"] = name, listed
        return {"style": style.name, "text": templates[form].format_map(blanks), "share": share, "evidence": evidence}


class _Worded(NamedTuple):
    place: int
    style: Style
    describe: Callable[[Writer, int], Evidence]
    templates: dict[str, str]


@lru_cache(maxsize=16)
def _prepared(
    wording: Wording, styles: tuple[Style, ...], viewpoint: Viewpoint
) -> tuple[list[str], Callable[[int], list[_Worded]]]:
    """The names of the shares, and a function from a mask to its styles. Every version of the facts has a writer."""
    describers: dict[Sort, Callable[[Writer, int], Evidence]] = {
        "item": Writer.item,
        "user": Writer.user,
        "tag": Writer.tag,
    }
    worded = [
        _Worded(place, style, describers[style.evidence], wording.under(f"{viewpoint}.{style.name}."))
        for place, style in enumerate(styles)
    ]
    styles_in = lru_cache(maxsize=4096)(lambda mask: [each for each in worded if mask >> each.place & 1])
    return [*(style.name for style in styles), NO_STYLE], styles_in
