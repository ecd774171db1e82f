"""The forms in which names and tags are compared."""

import unicodedata

MAX_ID_LENGTH = 512
MAX_NAME_LENGTH = 1024
MAX_TAG_LENGTH = 512
# Starts the id of a guest of the web page. See `api.guests`.
GUEST_PREFIX = "guest-web-"

_DELETED_BY_EXPORTERS = str.maketrans("", "", ',"')


def normal_tag(tag: str) -> str:
    """The stored form of a tag, so that `Rock` and `rock ` are one."""
    return " ".join(unicodedata.normalize("NFC", tag).lower().split())


def match_name(name: str) -> str:
    """Equal for two spellings of one artist. Accents stay, because they can tell artists apart."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(_DELETED_BY_EXPORTERS).split())


def search_name(name: str) -> str:
    """What search compares: `match_name` without accents."""
    decomposed = unicodedata.normalize("NFD", match_name(name))
    if decomposed.isascii():
        return decomposed
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


def printable(text: str) -> str:
    """Safe for a terminal: other people's text must not carry control codes."""
    return "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
