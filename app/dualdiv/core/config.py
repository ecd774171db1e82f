"""`dualdiv.toml`: all that a team may want to say about its data. The file is optional, and so is each key."""

import difflib
import tomllib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from dualdiv.core.domains import BUILT_IN, GENERAL, DomainName, Words
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import COUNTED, KINDS, MEANINGS, Meaning
from dualdiv.core.settings import Settings

FILE_NAME = "dualdiv.toml"


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    domain: DomainName | None = Field(None, description="What the items are, whatever the database says.")
    domains: dict[DomainName, Words] = Field({}, validate_default=True, description="Words for each domain.")
    kinds: dict[DomainName, Meaning] = Field({}, description="Your own kinds of event, and new meanings for ours.")
    keep_event_days: int | None = Field(None, ge=1, description="A build folds older events into totals.")

    @field_validator("kinds")
    @classmethod
    def _leave_the_fixed_kinds(cls, kinds: dict[str, Meaning]) -> dict[str, Meaning]:
        for name in kinds:
            if name in KINDS and (name in COUNTED or name not in MEANINGS):
                raise ValueError(f"the meaning of `{name}` is fixed. Add a kind of your own")
        return {
            name: MEANINGS.get(name, given).model_copy(update=given.model_dump(exclude_unset=True))
            for name, given in kinds.items()
        }

    @field_validator("domains", mode="before")
    @classmethod
    def _lay_over_the_built_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return BUILT_IN | {
            name: BUILT_IN.get(name, {}) | words if isinstance(words, dict) else words for name, words in given.items()
        }

    @model_validator(mode="after")
    def _knows_its_domain(self) -> Self:
        if self.domain is not None and self.domain not in self.domains:
            raise ValueError(f"domain: {self._no_such_domain(self.domain)}")
        return self

    def domain_of(self, stored: str | None) -> str:
        return self.domain or stored or GENERAL

    def words_of(self, domain: str) -> Words:
        if domain not in self.domains:
            raise InvalidInputError(self._no_such_domain(domain))
        return self.domains[domain]

    def _no_such_domain(self, name: str) -> str:
        return (
            f"There is no domain {name!r}. Use one of {', '.join(self.domains)}, or give it an `item` and a `person` "
            f"under [domains.{name}] in {FILE_NAME}."
        )


def load_config(settings: Settings) -> Config:
    path = settings.config or settings.data_dir / FILE_NAME
    if settings.config is None and not path.exists():
        return Config()
    try:
        return Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise InvalidInputError(f"{path}: {'; '.join(map(_describe, error.errors()))}") from None
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{path} cannot be read: {error}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    cause: str = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        schema = Config.model_json_schema()
        known = [name for each in (schema, *schema["$defs"].values()) for name in each["properties"]]
        nearest = difflib.get_close_matches(problem["loc"][-1], set(known) - {problem["loc"][-1]}, 1)
        cause = "There is no such key." + "".join(f" Did you mean `{name}`?" for name in nearest)
    return f"{key}: {cause}" if key else cause
