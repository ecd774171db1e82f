"""Saved list options, and what a browser's token may ask beside them."""

from typing import Any

from dualdiv.core.attributes import Schema, did_you_mean
from dualdiv.core.config import FILE_NAME, Config
from dualdiv.core.errors import ForbiddenError, InvalidInputError
from dualdiv.core.options import ADDING, ListOptions
from dualdiv.core.terms import by_tags, terms_of
from dualdiv.service.callers import Caller


class Scenarios:
    def __init__(self, config: Config) -> None:
        self._saved = config.scenarios
        self._default = config.default_scenario

    def apply[Options: ListOptions](self, caller: Caller, asked: Options) -> Options:
        """For a token, the default scenario's filters and caps hold under any other scenario too."""
        name = self._default if asked.scenario is None else asked.scenario
        if not name:
            if self._default and not caller.is_trusted:
                raise ForbiddenError("A user's token cannot leave the default scenario out.")
            return asked
        if name not in self._saved:
            hint = did_you_mean(name, self._saved) or f" Add it under [scenarios] in {FILE_NAME}."
            raise InvalidInputError(f"scenario: there is no scenario {name!r}.{hint}")
        saved = self._saved[name]
        update: dict[str, Any] = {
            field: getattr(saved, field)
            for field in saved.model_fields_set - asked.model_fields_set - {"default", "tag"}
        }
        layers = [saved] if caller.is_trusted or self._default in ("", name) else [self._saved[self._default], saved]
        for field in ADDING:
            update[field] = tuple(each for layer in (*layers, asked) for each in getattr(layer, field))
        update["scenario"] = name
        update["boost"] = (*saved.boost, *asked.boost)
        # Any one of several tags will do, so adding to them would widen the filter.
        update["where"] += tuple(by_tags(True, layer.tag).text for layer in layers if layer.tag)
        return asked.model_copy(update=update)


def check_for_token(asked: ListOptions, applied: ListOptions, schema: Schema) -> None:
    """To a token, an attribute that is not shown does not exist, and no error may name one."""
    terms_of(asked, schema.only_shown)
    try:
        terms_of(applied, schema)
    except InvalidInputError:
        raise InvalidInputError("scenario: it does not fit the data. A request with the API key says why.") from None
