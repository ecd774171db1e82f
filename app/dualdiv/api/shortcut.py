"""Calls a route's function without FastAPI's routing and dependencies, which cost about as much as a list does.

It serves any route that makes its own reply, from the same declarations. An invalid request goes on to FastAPI, which
says why.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from re import Match
from typing import Annotated, Any, get_origin
from urllib.parse import parse_qs

from anyio import to_thread
from fastapi import Request, Response
from fastapi.routing import RouteContext, iter_route_contexts
from pydantic import BaseModel, TypeAdapter
from starlette.types import ASGIApp, Receive, Scope, Send

from dualdiv.api.bodies import BODY


class Shortcut:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._routes: dict[str, list[tuple[Callable[[str], Match[str] | None], _Call | None]]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            for route in iter_route_contexts(scope["app"].routes):
                for method in route.methods or ():
                    call = _Call(route) if _is_plain(route) else None
                    self._routes.setdefault(method, []).append((route.path_regex.match, call))
        elif found := self._find(scope):
            await found[0].answer(found[1], scope, receive, send)
            return
        await self.app(scope, receive, send)

    def _find(self, scope: Scope) -> tuple[_Call, dict[str, Any]] | None:
        for match, call in self._routes.get(scope.get("method", ""), ()):
            if path := match(scope["path"]):
                try:
                    return (call, call.arguments(scope, path)) if call else None
                except KeyError, ValueError:
                    return None
        return None


def _is_plain(route: RouteContext) -> bool:
    """Whether its function returns a `Response` or nothing, and takes only what `_Call` can give it."""
    needs: Any = getattr(route, "dependant", None)
    if needs is None or len(needs.body_params) > 1:
        return False
    signature = inspect.signature(needs.call)
    given = (*needs.path_params, *needs.query_params, *needs.header_params, *needs.body_params, *needs.dependencies)
    return (
        (signature.return_annotation is Response or route.status_code == 204)
        and {each.name for each in given} == set(signature.parameters)
        and all(list(inspect.signature(each.call).parameters) == ["request"] for each in needs.dependencies)
    )


class _Parameter:
    def __init__(self, field: Any) -> None:
        self.name, self.alias, self._info = field.name, field.alias, field.field_info
        self.kind: Any = self._info.annotation
        declared: Any = Annotated[self.kind, self._info]
        self.check = TypeAdapter(declared).validator.validate_python

    def from_among(self, given: Mapping[str, Any], key: str) -> Any:
        """Raises `KeyError` for one that is required and missing."""
        if key in given or self._info.is_required():
            return self.check(given[key])
        return self._info.get_default(call_default_factory=True)


class _Call:
    def __init__(self, route: RouteContext) -> None:
        needs = route.dependant
        self._route, self._function, self._is_async = route, needs.call, inspect.iscoroutinefunction(needs.call)
        self._path, self._query, self._headers, self._body = (
            list(map(_Parameter, fields))
            for fields in (needs.path_params, needs.query_params, needs.header_params, needs.body_params)
        )
        self._dependencies = [(each.name, each.call) for each in needs.dependencies]
        # One frozen model may stand for the whole query.
        kinds = {each.alias: each.kind for each in self._query}
        self._options: _Parameter | None = None
        if len(kinds) == 1 and isinstance(model := self._query[0].kind, type) and issubclass(model, BaseModel):
            self._options, self._defaults = self._query.pop(), model()
            kinds = {name: field.annotation for name, field in model.model_fields.items()}
        self._repeatable = {name for name, kind in kinds.items() if get_origin(kind) in (tuple, list)}

    def arguments(self, scope: Scope, path: Match[str]) -> dict[str, Any]:
        values = {each.name: each.check(path[each.alias]) for each in self._path}
        query: dict[str, Any] = {}
        if scope["query_string"]:
            given = parse_qs(scope["query_string"].decode("latin-1"), keep_blank_values=True)
            query = {name: texts if name in self._repeatable else texts[-1] for name, texts in given.items()}
        if self._options:
            values[self._options.name] = self._options.check(query) if query else self._defaults
        for each in self._query:
            values[each.name] = each.from_among(query, each.alias)
        for each in self._headers:
            wanted = each.alias.lower().encode()
            found = [value.decode("latin-1") for name, value in scope["headers"] if name == wanted]
            values[each.name] = each.from_among({each.alias: found[0]} if found else {}, each.alias)
        for each in self._body:
            values[each.name] = each.from_among(scope, BODY)
        return values

    async def answer(self, values: dict[str, Any], scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"], request = self._route, Request(scope)
        for name, dependency in self._dependencies:
            values[name] = await dependency(request)
        call = partial(self._function, **values)
        reply = await (call() if self._is_async else to_thread.run_sync(call))
        await (reply or Response(status_code=204))(scope, receive, send)
