"""`dualdiv.toml`: all that a team may want to say about its data. The file is optional, and so is each key."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from dualdiv.core.attributes import (
    OF_USER,
    AttributeName,
    Declared,
    Schema,
    Type,
    Value,
    did_you_mean,
    is_shown_by_default,
)
from dualdiv.core.conditions import parse_condition
from dualdiv.core.domains import BUILT_IN, GENERAL, DomainName, Words
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import COUNTED, KINDS, MEANINGS, Meaning
from dualdiv.core.names import normal_tag
from dualdiv.core.options import LIST_ID_DAYS, ListOptions
from dualdiv.core.settings import Settings
from dualdiv.core.terms import terms_of

FILE_NAME = "dualdiv.toml"


_PredicateName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9]*$", max_length=64)]
_HOST = re.compile(r"(https?://)?(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d+)?")


class _SavedOptions(ListOptions):
    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        if self.scenario is not None or self.cursor is not None:
            raise ValueError("`scenario` and `cursor` belong to a request")
        try:
            terms_of(self, None)
        except InvalidInputError as error:
            raise ValueError(str(error)) from None
        return self


class Scenario(_SavedOptions):
    default: bool = Field(False, description="Use it for every list that names no scenario.")


class Arm(_SavedOptions):
    model: str | None = Field(None, min_length=1, description="A built-in model, or a `.psl` file beside this one.")


class Experiment(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    arms: dict[DomainName, Arm] = Field(min_length=2, max_length=10, description="The first is the baseline.")
    scenario: DomainName | None = Field(None, description="Run on this scenario's lists, not on the default ones.")
    goal: list[DomainName] = Field([], description="The kinds of event that count. By default, any positive one.")
    gain: float = Field(0.2, ge=0.001, le=10, description="The least relative gain that is worth finding.")


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    domain: DomainName | None = Field(None, description="What the items are, whatever the database says.")
    domains: dict[DomainName, Words] = Field({}, validate_default=True, description="Words for each domain.")
    kinds: dict[DomainName, Meaning] = Field({}, description="Your own kinds of event, and new meanings for ours.")
    keep_event_days: int | None = Field(None, ge=1, description="A build folds older events into totals.")
    attributes: dict[AttributeName, Declared] = Field({}, description="Which attributes are shown, and their types.")
    conditions: dict[_PredicateName, str] = Field({}, description="Conditions that rules may use as predicates.")
    scenarios: dict[DomainName, Scenario] = Field({}, description="Saved list options.")
    experiments: dict[DomainName, Experiment] = Field({}, description="List options or models to compare.")
    keep_impression_days: int = Field(90, gt=LIST_ID_DAYS, le=3650, description="Older impressions are deleted.")
    persuasiveness: list[DomainName] = Field([], description="Explanation styles that come first, in this order.")
    blocked_tags: list[str] = Field([], description="Tags that no reply shows or quotes.")
    picture_hosts: list[str] = Field([], description="Where the page may load items' pictures from.")

    def __hash__(self) -> int:
        return id(self)

    @field_validator("blocked_tags")
    @classmethod
    def _as_stored(cls, tags: list[str]) -> list[str]:
        return sorted(set(map(normal_tag, tags)))

    @field_validator("conditions")
    @classmethod
    def _parse(cls, conditions: dict[str, str]) -> dict[str, str]:
        for name, text in conditions.items():
            try:
                parse_condition(text)
            except InvalidInputError as error:
                raise ValueError(f"{name}: {error}") from None
        return conditions

    @field_validator("scenarios")
    @classmethod
    def _have_one_default(cls, scenarios: dict[str, Scenario]) -> dict[str, Scenario]:
        if sum(each.default for each in scenarios.values()) > 1:
            raise ValueError("only one can be the default")
        return scenarios

    @field_validator("picture_hosts")
    @classmethod
    def _as_origins(cls, hosts: list[str]) -> list[str]:
        hosts = [host.lower().removesuffix("/") for host in hosts]
        if odd := [host for host in hosts if not _HOST.fullmatch(host)]:
            raise ValueError(f"{odd[0]!r} is not a host, such as images.example.com or *.example.com")
        return [host if "://" in host else f"https://{host}" for host in hosts]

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

    @model_validator(mode="after")
    def _has_sound_experiments(self) -> Self:
        taken: dict[str, str] = {}
        for name, each in self.experiments.items():
            if each.scenario is not None and each.scenario not in self.scenarios:
                hint = did_you_mean(each.scenario, self.scenarios)
                raise ValueError(f"experiments.{name}: there is no scenario {each.scenario!r}.{hint}")
            if (other := taken.setdefault(each.scenario or self.default_scenario, name)) != name:
                raise ValueError(f"experiments.{name}: {other} already runs on the same lists. Give it a `scenario`")
            kinds = [*(kind for kind in KINDS if kind != "rating"), *self.kinds]
            if unknown := [kind for kind in each.goal if kind not in kinds]:
                hint = did_you_mean(unknown[0], kinds)
                raise ValueError(f"experiments.{name}.goal: there is no kind of event {unknown[0]!r}.{hint}")
        return self

    @property
    def default_scenario(self) -> str:
        return next((name for name, each in self.scenarios.items() if each.default), "")

    def is_shown(self, name: str) -> bool:
        """A user's attribute, which starts with `user.`, is shown only where the file says so."""
        declared = self.attributes.get(name.removeprefix(OF_USER))
        return is_shown_by_default(name) if declared is None or declared.shown is None else declared.shown

    def shown_of(self, attributes: Mapping[str, Value], prefix: str = "") -> dict[str, Value]:
        """Of an item's, or with `OF_USER` of a user's."""
        return {name: each for name, each in attributes.items() if self.is_shown(prefix + name)}

    def schema_of(self, types: Mapping[str, Type]) -> Schema:
        """The same object for the same types, so that what was worked out for it can be used again."""
        return _schema(self, tuple(types.items()))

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


NO_CONFIG = Config()


@lru_cache(maxsize=32)
def _schema(config: Config, stored: tuple[tuple[str, Type], ...]) -> Schema:
    types = {owner + name: each.type for name, each in config.attributes.items() for owner in ("", OF_USER)} | dict(
        stored
    )
    return Schema(types, frozenset(filter(config.is_shown, types)), config.conditions)


def config_path(settings: Settings) -> Path | None:
    usual = settings.data_dir / FILE_NAME
    return settings.config or (usual if usual.exists() else None)


def load_config(settings: Settings) -> Config:
    if (path := config_path(settings)) is None:
        return NO_CONFIG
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
        known = [name for each in (schema, *schema["$defs"].values()) for name in each.get("properties", ())]
        nearest = difflib.get_close_matches(problem["loc"][-1], set(known) - {problem["loc"][-1]}, 1)
        cause = "There is no such key." + "".join(f" Did you mean `{name}`?" for name in nearest)
    return f"{key}: {cause}" if key else cause
