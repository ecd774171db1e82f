"""The one line that says what really put an item in the list."""

from typing import TYPE_CHECKING, NamedTuple

from dualdiv.core.replies import Because, Evidence
from dualdiv.core.vocabulary import OF_A_RULE
from dualdiv.explain.causes import FAINT, GOES_ON, WORTH_A_CLAUSE
from dualdiv.explain.evidence import LEADING, Reasons
from dualdiv.explain.wording import Wording, one_stop
from dualdiv.predicates.popularity import STYLE as POPULARITY
from dualdiv.predicates.promoted import STYLE as PROMOTED
from dualdiv.predicates.recent import verb_of
from dualdiv.predicates.style import COUNT, DETAIL, FIRST_KEY, Style

if TYPE_CHECKING:
    from dualdiv.explain.sentences import Writer

# How much its strongest cause does, its text, its part of the score, and whom or what it names.
_Clause = tuple[float, str, float, list[Evidence]]

# With nothing else to say, a style must supply this much of the score to be called its cause.
_MOSTLY = 0.3


class Setting(NamedTuple):
    """The styles that the reader has muted, and for each item, whether only variety put it on the page."""

    muted: tuple[str, ...]
    moved_up: list[bool]


class Headlines:
    def __init__(self, wording: Wording, styles: tuple[Style, ...], is_of_similar: bool) -> None:
        self._words, self._clauses = wording.for_percent("because."), wording.under("because.style.")
        self._styles, self._promoted, self._is_of_similar = styles, styles.index(PROMOTED), is_of_similar
        self._likes = self._words["similar" if is_of_similar else "likes"]
        # A style that has sources is there through them.
        self._always = [
            place
            for place, each in enumerate(styles)
            if each.because == "always" and not each.causes and each is not PROMOTED
        ]

    def write(
        self, writer: "Writer", items: list[int], shares: list[list[float]], reasons: Reasons, setting: Setting
    ) -> list[Because]:
        """A boost is always owned up to, however small."""
        words, muted, promoted = self._words, setting.muted, self._promoted
        (own, friends), (kinds, _), (by_own, by_friends) = (each.tolist() for each in reasons.causes)
        headlines: list[Because] = []
        for index, parts in enumerate(shares):
            row, kept, to_lead = own[index], 1 - parts[promoted], max(LEADING, by_own[index][0], by_friends[index][0])
            clauses = [self._of_own(writer, row, kinds[index], by_own[index])] if row[COUNT] else []
            if friends[index][COUNT]:
                clauses.append(self._of_friends(writer, friends[index], by_friends[index]))
            for place in self._always:
                if parts[place] > to_lead * kept and self._styles[place].name not in muted:
                    clauses += self._of_style(reasons, index, place, parts[place] / kept, writer.has_fans(items[index]))
            _, text, share, evidence = (
                clauses[0]
                if len(clauses) == 1
                else self._together(clauses or self._last_resort(reasons, index, parts, kept, muted))
            )
            if kept < 1 and PROMOTED.name not in muted:
                texts = [text, self._clauses[PROMOTED.name]][:: 1 if 1 - kept < share * kept else -1]
                text, share = words["and"].join(filter(None, texts)), share + (1 - kept) / kept
            if text:
                text = one_stop(words["line"] % {"clauses": text})
            else:
                text = words["unknown" if any(parts) and not self._is_filler(parts) else "nothing"] % {}
            if setting.moved_up[index]:
                text = words["moved_up"] % {"line": text}
            headlines.append({"text": text, "share": min(1.0, share * kept), "evidence": evidence})
        return headlines

    def _together(self, clauses: list[_Clause]) -> _Clause:
        """Those that come near the strongest, the largest first."""
        floor = WORTH_A_CLAUSE * max((each[0] for each in clauses), default=0)
        kept = sorted((each for each in clauses if each[0] >= floor), key=lambda each: -each[2])
        text = self._words["and"].join(each[1] for each in kept)
        return floor, text, sum(each[2] for each in kept), [found for each in kept for found in each[3]]

    def _is_filler(self, shares: list[float]) -> bool:
        """Every item has a trace of popularity, even one that no one knows."""
        return any(shares[place] > 1 - FAINT for place in self._always if self._styles[place] is POPULARITY)

    def _of_own(self, writer: "Writer", row: list[int], kinds: list[int], amounts: list[float]) -> _Clause:
        names, evidence = writer.items(row[FIRST_KEY : FIRST_KEY + row[COUNT]])
        if not any(kinds):
            return amounts[0], self._likes % {"names": writer.joined(names)}, amounts[1], evidence
        by_kind: dict[int, list[str]] = {}
        for kind, name in zip(kinds, names, strict=False):
            by_kind.setdefault(kind, []).append(name)
        texts = [
            (self._words["goes_on" if kind == GOES_ON else "did"] if kind else self._likes)
            % {"names": writer.joined(some), "did": kind > 0 and verb_of(kind - 1, writer.verbs)}
            for kind, some in by_kind.items()
        ]
        return amounts[0], self._words["and"].join(texts), amounts[1], evidence

    def _of_friends(self, writer: "Writer", row: list[int], amounts: list[float]) -> _Clause:
        names, evidence = writer.people(row[FIRST_KEY : FIRST_KEY + row[COUNT]])
        form = ("friends" if len(names or evidence) > 1 else "friend") + ("" if names else "_unnamed")
        return amounts[0], self._words[form] % {"names": writer.joined(names)}, amounts[1], evidence

    def _of_style(
        self, reasons: Reasons, index: int, place: int, share: float, has_fans: bool = False
    ) -> list[_Clause]:
        style, row = self._styles[place], reasons.named[index, place]
        is_vouched_for = row[COUNT] or row[DETAIL] or style.because == "alone"
        if not (is_vouched_for or has_fans):
            return []
        text = self._clauses.get(style.name if is_vouched_for else f"{style.name}_faintly")
        if text is None and is_vouched_for and style.name.startswith(OF_A_RULE):
            text = self._words["rule"] % {"label": style.label.lower()}
        return [(share, text, share, [])] if text else []

    def _last_resort(
        self, reasons: Reasons, index: int, shares: list[float], kept: float, muted: tuple[str, ...]
    ) -> list[_Clause]:
        """No source can be named, so the largest style is."""
        place = max(range(len(self._styles)), key=lambda each: shares[each] * (each != self._promoted))
        if shares[place] < _MOSTLY * kept or self._styles[place].name in muted or self._is_of_similar:
            return []
        return self._of_style(reasons, index, place, shares[place] / kept)
