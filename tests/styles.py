from dualdiv.core.config import Config
from dualdiv.explain.wording import Wording
from dualdiv.predicates.registry import built_in_styles

STYLES = tuple(style.name for style in built_in_styles())
UNTIMED_STYLES = set(STYLES) - {"again", "recent", "trending", "promoted"}


def load_wording(domain, replacements=None):
    return Wording(Config().words_of(domain), built_in_styles(), replacements)
