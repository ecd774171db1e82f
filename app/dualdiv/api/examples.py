"""The OpenAPI document, with examples that can be tried as they stand, because their ids are in the database.

Routes write their examples with the stand-ins below. A stranger sees the stand-ins, since even ids are not theirs to
read. Examples of writes name a user and an item of their own, so that trying one changes no one's data.
"""

import re
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any

import orjson
from fastapi import FastAPI, Response

from dualdiv.api.access import is_open
from dualdiv.api.dependencies import CallerDep, WorkerDep, json_reply
from dualdiv.api.routes.recommendations import LIST_PATH
from dualdiv.api.stand_ins import EXPERIMENT, ITEMS, NEW_ITEM, NEW_USER, USER
from dualdiv.core.errors import DualDivError
from dualdiv.core.options import ListOptions
from dualdiv.service.callers import TRUSTED
from dualdiv.service.service import Service


def add_document(app: FastAPI, needs_key: bool) -> None:
    """Takes the place of FastAPI's own route, which would give one fixed document."""
    app.router.routes[:] = [route for route in app.router.routes if getattr(route, "path", None) != app.openapi_url]

    @cache
    def template() -> bytes:
        document = deepcopy(app.openapi())
        _add_path_examples(document)
        if needs_key:
            _add_security(document)
        return orjson.dumps(document)

    @app.get(str(app.openapi_url), include_in_schema=False)
    def openapi(worker: WorkerDep, caller: CallerDep) -> Response:
        filled = orjson.loads(template())
        if caller.is_trusted or worker.is_demo:
            with suppress(DualDivError):
                filled = _with_real_ids(template(), worker.service, only_public=not caller.is_trusted)
        return json_reply(filled)


def _with_real_ids(template: bytes, service: Service, only_public: bool) -> Any:
    user = service.users.example_id(only_public)
    real = dict(zip(ITEMS, service.items.example_ids(len(ITEMS)), strict=False)) | {USER: user or USER}
    real[EXPERIMENT] = next(iter(service.database.config.experiments), EXPERIMENT)
    quoted = re.compile(b'"(%s)"' % "|".join(real).encode())
    document = orjson.loads(quoted.sub(lambda found: orjson.dumps(real[found[1].decode()]), template))
    with suppress(DualDivError):
        reply = service.lists.recommend(TRUSTED, real[USER], ListOptions(n=1))
        document["paths"][LIST_PATH]["get"]["responses"]["200"]["content"]["application/json"]["example"] = reply
    return document


def _add_path_examples(document: dict[str, Any]) -> None:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            examples = {"user": USER if method == "get" else NEW_USER, "other": USER, "item": ITEMS[0]}
            examples["name"] = EXPERIMENT
            if method != "get" and path.startswith("/v1/items"):
                examples["item"] = NEW_ITEM
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "path" and parameter["name"] in examples:
                    parameter["example"] = examples[parameter["name"]]


def _add_security(document: dict[str, Any]) -> None:
    """FastAPI learns of security from dependencies, and ours is in middleware."""
    scheme = {"type": "http", "scheme": "bearer", "description": "The API key, or a user's token."}
    document["components"]["securitySchemes"] = {"bearer": scheme}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if is_open(path) else [{"bearer": []}]
