"""What a tag is good for, judged by its words."""

import re

# These say how one person feels about an item, and not what it is.
_PERSONAL = re.compile(
    r"(.* )?(favou?rites?|favs?|faves?|seen live|i own|i love|i like)( .*)?|my .*|to (watch|read|check out|see)"
    r"|awesome|amazing|beautiful|best|brilliant|cool|genius|good|great|hot|love|loved|nice|owned|perfect|sexy"
    r"|.*<3.*|\W+"
)
_PERIOD = re.compile(r"(19|20)?\d0'?s|(19|20)\d\d|\d\d?(st|nd|rd|th) century")
_PEOPLES = """
    african algerian american argentine argentinian asian australian austrian barbadian belarusian belgian beninese
    brasil brazil brazilian british canada canadian chilean chinese colombian cuban czech danish deutsch dominican dutch
    egyptian english estonian ethiopian european finland finnish france french german germany greek hungarian icelandic
    indian irish italian italy jamaican japan japanese korean lebanese malian mexican nigerian nigerien norway norwegian
    pakistani panamanian polish portuguese romanian russian scandinavian scottish senegalese spanish sweden swedish
    swiss taiwanese turkish uk ukrainian usa venezuelan welsh
"""
_PLACES = {
    *_PEOPLES.split(),
    "cape verdean",
    "hong kong",
    "new zealand",
    "puerto rican",
    "south african",
    "west african",
}


def is_personal(tag: str) -> bool:
    return _PERSONAL.fullmatch(tag) is not None


def stem(tag: str) -> str:
    """The same for “hip-hop” and “hip hop”, and for a singular and its plural."""
    return re.sub(r"[\s_-]", "", tag).removesuffix("s")


def is_time_or_place(tag: str) -> bool:
    """Such a tag is true of items of every kind, so it cannot name a taste."""
    return tag in _PLACES or _PERIOD.fullmatch(tag) is not None
