"""The flags of `ListOptions`, made from the model itself so that they cannot drift from the query and the body."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from pydantic import TypeAdapter, ValidationError

from dualdiv.core.options import Id, ListOptions
from dualdiv.core.vocabulary import Engine

EngineFlag = Annotated[Engine, typer.Option(help="`psl` runs pslpython, which needs Java and takes seconds a list.")]
SchedulerFlag = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Share the work out on a Dask cluster.")]


def valid_id(text: str | None) -> str | None:
    try:
        return text if text is None else TypeAdapter(Id).validate_python(text)
    except ValidationError as error:
        raise typer.BadParameter(error.errors()[0]["msg"]) from None


def with_list_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's `options` parameter with a flag for each field."""
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "options"]
    parameters = own + [_flag(name, field) for name, field in ListOptions.model_fields.items()]

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in ListOptions.model_fields}
        command(options=ListOptions(**{name: value for name, value in given.items() if value is not None}), **arguments)

    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _flag(name: str, field: Any) -> inspect.Parameter:
    names = ["-n", "--n"] if name == "n" else [f"--{name.replace('_', '-')}"]
    kind = list[str] if field.default == () else field.annotation
    usual = f" [default: {field.default}]" if type(field.default) in (int, float, str) else ""
    # Each is None unless it is given, so that a scenario's own value can stand.
    annotation = Annotated[kind | None, typer.Option(*names, help=field.description + usual)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
