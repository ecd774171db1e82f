"""A domain is what the items are, and the few words that sentences and the page use for them."""

from string import Template
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

# The domain of data that does not say what its items are.
GENERAL = "general"

DomainName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$", max_length=64)]
Word = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[^\x00-\x1f]*$")]


class Words(BaseModel):
    """Only `item` and `person` must be given. Each field's description shows it in use."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    item: Word = Field(description="No other *book* has this tag.")
    items: Word = Field(description="Other *books* suit you better.")
    an_item: Word = Field(description="Add *a book*.")
    collection: Word = Field(description="A tag found in *books* you like.")
    person: Word = Field(description="Pick a *reader*.")
    people: Word = Field(description="Popular on Goodreads, with 611 *readers*.")
    fans: Word = Field("fans", description="Popular here, with 611 *fans*.")
    its: Word = Field("its", description="You like Emma, and some of *its* fans also like it.")
    like: Word = Field("like", description="You *like* Emma.")
    likes: Word = Field("likes", description="Your friend Ann *likes* Emma.")
    choose: Word = Field(description="Some of its fans also *like* Emma.")
    enjoy: Word = Field(description="Ann and Bo, whose tastes overlap with yours, *like* Emma.")
    enjoys: Word = Field(description="Ann, whose taste overlaps with yours, *likes* Emma.")
    seen: Word = Field("seen", description="You have already *seen* Emma.")
    use: Word = Field("use", description="1 *use*.")
    uses: Word = Field(description="With 611 fans and 900 *uses*.")
    used: Word = Field("chose", description="You *chose* Emma this week.")
    use_it: Word = Field("Choose", description="The page's button that records a play.")
    tags: Word = Field("tags", description="Emma shares *tags* with Persuasion.")
    together: Word = Field("Shared fans", description="The page's name for the style `co_listening`.")

    @model_validator(mode="before")
    @classmethod
    def _derive_the_rest(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        word = {name: value for name, value in given.items() if isinstance(value, str) and value}.get
        item, like = word("item", "item"), word("like", "like")
        derived = {
            "items": f"{item}s",
            "an_item": f"{'an' if item[0].lower() in 'aeiou' else 'a'} {item}",
            "collection": word("items", f"{item}s"),
            "people": f"{word('person', 'user')}s",
            "choose": like,
            "enjoy": like,
            "enjoys": word("likes", "likes"),
            "uses": f"{word('use', 'use')}s",
        }
        return derived | given

    def fill(self, text: str) -> str:
        """Put each word in place of its `$name`."""
        return Template(text).safe_substitute(dict(self))


_PAST = {"like": "liked", "likes": "liked"}
BUILT_IN: dict[str, dict[str, str]] = {
    "music": {
        "item": "artist",
        "collection": "music",
        "person": "listener",
        "fans": "listeners",
        "its": "their",
        "choose": "play",
        "enjoy": "listen to",
        "enjoys": "listens to",
        "seen": "heard",
        "use": "play",
        "used": "played",
        "use_it": "Play",
        "together": "Co-listening",
    },
    "films": {
        "item": "film",
        "person": "viewer",
        **_PAST,
        "use": "viewing",
        "used": "watched",
        "use_it": "Watch",
        "tags": "genres or tags",
        "together": "Co-viewing",
    },
    "books": {
        "item": "book",
        "person": "reader",
        **_PAST,
        "seen": "read",
        "use": "read",
        "used": "read",
        "use_it": "Read",
        "together": "Read together",
    },
    "shop": {"item": "product", "person": "customer", "use": "purchase"},
    GENERAL: {"item": "item", "person": "user"},
}
