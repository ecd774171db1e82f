"""Find a table's header, the role of each column, and from those what the table holds."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from dualdiv.sources.formats.delimited import Layout, split_line
from dualdiv.sources.formats.files import File

_SEPARATORS = "\t,;|"
_MOST_LINES_ABOVE_A_HEADER = 30

# The usual headings for each role, best first, as `plain` spells them.
HEADINGS = {
    role: headings.split()
    for role, headings in {
        "user": "userid user uid listenerid listener customerid customer memberid member username user1 follower",
        "item": "itemid artistid movieid filmid item iid itemid1 item1 itema",
        "item_name": "artistname artist artname itemname movietitle movie film band title artist1 "
        "booktitle productname",
        "mbid": "mbid artistmbid artmbid musicbrainzid",
        "friend": "friendid friend frienduserid followeeid followee follows following user2",
        "other": "otherid otheritemid similaritemid similarid similarartistid otheritem similaritem similar other "
        "itemid2 item2 itemb",
        "other_name": "similarartist similarartistname otherartist similarname othername artist2",
        "name": "name displayname username",
        "plays": "plays playcount playcounts listens listencount scrobbles numplays totalplays streams views count "
        "weight quantity qty",
        "rating": "rating stars score bookrating",
        "kind": "kind eventtype feedbacktype interactiontype actiontype behaviortype behaviourtype eventname "
        "event feedback interaction action behavior behaviour label type",
        "ignored": "ignored",
        "time": "uts timestamp playedat listenedat time ts datetime date createdat utctime "
        "eventtime invoicedate orderdate",
        "day": "day",
        "tag": "tag tagname tagvalue",
        "tags": "tags genres genre",
        "weight": "weight count tagcount score",
        "score": "score similarity match weight",
        "provider": "provider source",
        "listeners": "listeners",
        "hidden": "hidden",
        "public": "public ispublic",
        "muted": "muted",
        "event_id": "eventid",
    }.items()
}
# What only an export holds.
OF_EXPORTS = ("opinion", "opinion_time", "total", "summary", "summary_time", "kinds", "last_kind", "recorder")
_OWN_HEADINGS = {
    role: [f"dualdiv{role.replace('_', '')}"]
    for role in ("source", "opt_out", "added_by", "hash_key", "id_hash", "attributes", *OF_EXPORTS)
}
# These are the item only where no artist or film is named.
_IDS_OF_OTHER_THINGS = ("songid", "trackid", "productid", "bookid", "isbn", "sku")
_NAMES_OF_ANYTHING = ("title", "itemname", "booktitle", "productname")
_ITEM = ("item", "item_name", "mbid")
ROLES = {
    "friends": ("user", "friend"),
    "similarities": (*_ITEM, "other", "other_name", "score", "provider"),
    "preferences": ("user", *_ITEM, "plays", "rating", "kind", "ignored", "time", "day", *OF_EXPORTS),
    "tags": ("user", *_ITEM, "tag", "tags", "weight"),
    "items": (*_ITEM, "tags", "hidden", "provider", "listeners", "plays", "added_by", "attributes"),
    "users": ("user", "name", "public", "muted", "source", "opt_out", "attributes"),
    "receipts": ("user", "event_id", "time"),
    "erasures": ("hash_key", "id_hash"),
}


@dataclass(frozen=True)
class Header:
    headings: list[str]
    separator: str
    lines_before: int

    @property
    def cells(self) -> list[str]:
        return [plain(heading) for heading in self.headings]

    def layout(self, columns: Mapping[str, int]) -> Layout:
        return Layout(self.separator, len(self.headings), columns, self.lines_before + 1)


def plain(heading: str) -> str:
    """`User ID`, `user_id` and `userId` are one heading. lastfmstats writes `Date#<user>`."""
    return re.sub(r"(?<=\w)#.*|[\W_]", "", heading.lower())


def find_header(file: File, accept: Callable[[list[str]], object]) -> Header | None:
    """The first line whose headings, in `plain` spelling, are acceptable. A title may stand above it."""
    for position, line in enumerate(re.split(r"\r\n?|\n", file.preview())[:_MOST_LINES_ABOVE_A_HEADER]):
        separator = max(_SEPARATORS, key=line.count)
        headings = [heading.strip() for heading in split_line(line, separator)]
        while headings and not headings[-1]:
            headings.pop()
        if accept((header := Header(headings, separator, position)).cells):
            return header
    return None


def find_roles(cells: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Each role's position. One column may fit several roles, such as `weight`, until the table's content is known."""
    given = {role: cells.index(plain(name)) for role, name in chosen.items() if name and plain(name) in cells}
    free = {cell: position for position, cell in reversed(list(enumerate(cells))) if position not in given.values()}
    roles = {
        role: next(free[name] for name in names if name in free)
        for role, names in (HEADINGS | _OWN_HEADINGS).items()
        if chosen.get(role) != "" and not free.keys().isdisjoint(names)
    }
    return roles | given


def classify(
    cells: Sequence[str], chosen: Mapping[str, str], file_name: str, has_owner: bool, declared: Collection[str] = ()
) -> tuple[str, dict[str, int]] | None:
    """What a table holds, and the columns to read. With `has_owner`, plays need no user column.

    `declared` names attributes, one of which is enough to make a table of users.
    """
    roles = find_roles(cells, chosen)
    if roles.get("name") == roles.get("user"):
        roles.pop("name", None)
    if "id" in cells:
        of_people = "public" in roles or re.search("user|listener|people|member|customer", file_name)
        if "friend" in roles or (of_people and roles.keys().isdisjoint(_ITEM)):
            if "user" in roles and cells[roles["user"]] == "username":
                roles.setdefault("name", roles.pop("user"))
            roles.setdefault("user", cells.index("id"))
        elif "user" not in roles and not ("item_name" in roles and roles.keys() & {"plays", "tag", "other_name"}):
            # Beside a name and a fact about it, `id` would only number the rows.
            roles.setdefault("item", cells.index("id"))
    names_anything = "item_name" not in roles or cells[roles["item_name"]] in _NAMES_OF_ANYTHING
    other_ids = [cell for cell in cells if cell in _IDS_OF_OTHER_THINGS]
    if other_ids and names_anything and roles.keys().isdisjoint(("item", "mbid")) and chosen.get("item") != "":
        roles["item"] = cells.index(other_ids[0])
    if "name" in roles and ("user" not in roles or roles.keys() & {"item", "mbid"}):
        roles.setdefault("item_name", roles["name"])
    if "kind" in roles and "kind" not in chosen and cells[roles["kind"]] != "kind" and not _has_feedback(roles):
        del roles["kind"]
    if "liked" in cells and "kind" not in chosen and roles.keys().isdisjoint(("plays", "rating", "kind")):
        # Left unread, it would let the rows that say no count as plays.
        roles["kind"] = cells.index("liked")
    content = _content(set(roles), has_owner) or _of_attributes(roles, cells, declared)
    if content is None:
        return None
    if content == "items" and "item_name" not in chosen:
        _name_by_title(roles, cells)
    columns = {role: roles[role] for role in ROLES[content] if role in roles}
    if content == "similarities" and "item" not in columns and "other" in columns:
        columns.setdefault("other_name", columns.pop("other"))
    return content, columns


def _of_attributes(roles: Mapping[str, int], cells: Sequence[str], declared: Collection[str]) -> str | None:
    """A table of nothing but ids and attributes, such as a list of prices."""
    if roles.keys() & {"plays", "rating", "kind", "time"} or len(cells) < 2:
        return None
    if "user" in roles:
        return None if {plain(name) for name in declared}.isdisjoint(cells) else "users"
    # Without a heading that names the item outright, any table with an `id` would do, and so would a title line.
    is_named = any(cells[roles[role]] in (*HEADINGS[role], *_IDS_OF_OTHER_THINGS) for role in _ITEM if role in roles)
    is_declared = "item" in roles and not {plain(name) for name in declared}.isdisjoint(cells)
    return "items" if is_named or is_declared else None


def _name_by_title(roles: dict[str, int], cells: Sequence[str]) -> None:
    """In a catalogue of records or songs, the artist describes the item and does not name it."""
    titles = [position for position, cell in enumerate(cells) if cell in (*_NAMES_OF_ANYTHING, "name")]
    if titles and roles.keys() >= {"item", "item_name"} and "artist" not in cells[roles["item"]]:
        roles["item_name"] = titles[0] if cells[roles["item_name"]] == "artist" else roles["item_name"]


def _has_feedback(roles: Mapping[str, int]) -> bool:
    """Elsewhere, a heading such as `type` or `label` describes the item or the tag."""
    return "user" in roles and "tag" not in roles


def _content(roles: set[str], has_owner: bool) -> str | None:
    if roles.issuperset(ROLES["erasures"]):
        return "erasures"
    of_user = "user" in roles
    if of_user and "friend" in roles:
        return "friends"
    if roles.isdisjoint(_ITEM):
        if {"user", "event_id", "time"} <= roles:
            return "receipts"
        describes = roles & {"name", "public", "muted"} and not roles & {"plays", "rating"}
        return "users" if of_user and describes else None
    if roles & {"other", "other_name"}:
        return "similarities"
    # Beside a tag, `count` and `score` are its weight.
    weighs_tags = {"tag", "weight"} <= roles
    opinions = roles & {"plays", "rating", "kind"} and not weighs_tags
    if (of_user and (opinions or "tag" not in roles)) or (has_owner and opinions):
        return "preferences"
    if "tag" in roles or {"tags", "weight"} <= roles:
        return "tags"
    describes = roles & {"tags", "hidden", "listeners"} or len(roles.intersection(_ITEM)) > 1
    return "items" if describes else None
