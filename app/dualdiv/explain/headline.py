"""The one line that says what really put an item in the list."""

from typing import TYPE_CHECKING, NamedTuple

from dualdiv.core.replies import Because, Evidence
from dualdiv.core.vocabulary import OF_A_RULE
from dualdiv.explain.causes import GOES_ON, WORTH_A_CLAUSE
from dualdiv.explain.evidence import FAINT, LEADING, Reasons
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
        # A style that has sources is there through them.
        self._always = [
            place
            for place, each in enumerate(styles)
            if each.because == "always" and not each.causes and each is not PROMOTED
        ]

    def write(
        self, writer: "Writer", items: list[int], shares: list[list[float]], reasons: Reasons, setting: Setting
    ) -> list[Because]:
        """Each has the clauses that come near its strongest, strongest first. A boost is always owned up to."""
        words, own, friends, muted = self._words, reasons.own, reasons.friends, setting.muted
        named = own.rows.tolist(), own.amounts.tolist(), own.sources.tolist(), reasons.kinds.tolist()
        of_friends = friends and (friends.rows.tolist(), friends.amounts.tolist(), friends.sources.tolist())
        headlines: list[Because] = []
        for index, parts in enumerate(shares):
            clauses = self._of_own(writer, named[0][index], named[1][index], named[2], named[3])
            if of_friends and of_friends[0][index][COUNT]:
                clauses.append(self._of_friends(writer, of_friends[0][index], of_friends[1][index], of_friends[2]))
            kept = 1 - parts[self._promoted]
            to_lead = kept * (max(LEADING, clauses[0][0], clauses[-1][0]) if clauses else LEADING)
            for place in self._always:
                if parts[place] > to_lead and self._styles[place].name not in muted:
                    clauses += self._of_style(reasons, index, place, parts[place] / kept, writer.has_fans(items[index]))
            clauses = _strongest_first(clauses) if clauses else self._last_resort(reasons, index, parts, kept, muted)
            texts, share = [each[1] for each in clauses], kept * sum([each[2] for each in clauses])
            if kept < 1 and PROMOTED.name not in muted:
                texts.insert(len(texts) if 1 - kept < share else 0, self._clauses[PROMOTED.name])
                share += 1 - kept
            line = one_stop(words["line"] % {"clauses": words["and"].join(texts)}) if texts else ""
            line = line or words["unknown" if any(parts) and not self._is_filler(parts) else "nothing"] % {}
            headlines.append(
                {
                    "text": words["moved_up"] % {"line": line} if setting.moved_up[index] else line,
                    "share": min(1.0, share),
                    "evidence": [found for each in clauses for found in each[3]],
                }
            )
        return headlines

    def _is_filler(self, shares: list[float]) -> bool:
        """Every item has a trace of popularity, even one that no one knows."""
        return any(shares[place] > 1 - FAINT for place in self._always if self._styles[place] is POPULARITY)

    def _of_own(
        self, writer: "Writer", row: list[int], amounts: list[float], sources: list[int], kinds: list[int]
    ) -> list[_Clause]:
        places = row[FIRST_KEY : FIRST_KEY + row[COUNT]]
        every, evidence = writer.items([sources[place] for place in places])
        if not (row[DETAIL] or any(map(kinds.__getitem__, places))):
            text = self._words["similar" if self._is_of_similar else "likes"] % {"names": writer.joined(every)}
            return [(amounts[0], text, amounts[1], evidence)] if places else []
        by_kind: dict[int, list[str]] = {}
        for bit, (place, name) in enumerate(zip(places, every, strict=True)):
            by_kind.setdefault(GOES_ON if row[DETAIL] >> bit & 1 else kinds[place], []).append(name)
        texts = [
            self._words["goes_on" if kind == GOES_ON else "did" if kind else "likes"]
            % {"names": writer.joined(names), "did": kind > 0 and verb_of(kind - 1, writer.verbs)}
            for kind, names in by_kind.items()
        ]
        return [(amounts[0], self._words["and"].join(texts), amounts[1], evidence)]

    def _of_friends(self, writer: "Writer", row: list[int], amounts: list[float], sources: list[int]) -> _Clause:
        names, evidence = writer.people([sources[place] for place in row[FIRST_KEY : FIRST_KEY + row[COUNT]]])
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


def _strongest_first(clauses: list[_Clause]) -> list[_Clause]:
    if len(clauses) == 1:
        return clauses
    floor = WORTH_A_CLAUSE * max(each[0] for each in clauses)
    return sorted((each for each in clauses if each[0] >= floor), key=lambda each: -each[2])
