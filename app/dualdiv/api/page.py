"""Serves the web page's files, which may load nothing from anywhere else but pictures from the allowed hosts."""

from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Scope

# Stated here, because some systems map .js to a type that browsers refuse to run as a module.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src {pictures}; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class PageFiles(StaticFiles):
    def __init__(self, picture_hosts: list[str]) -> None:
        super().__init__(directory=str(files("dualdiv.web")))
        self._policy = _POLICY.format(pictures=" ".join(["'self'", *picture_hosts]))

    async def get_response(self, path: str, scope: Scope) -> Response:
        media_type = _TYPES.get(path.rpartition(".")[2])
        if media_type is None:
            raise HTTPException(404)
        response = await super().get_response(path, scope)
        response.headers["Content-Type"] = f"{media_type}; charset=utf-8"
        response.headers["Content-Security-Policy"] = self._policy
        response.headers["Referrer-Policy"] = "no-referrer"
        return response


def add_page(app: FastAPI, picture_hosts: list[str]) -> None:
    page = PageFiles(picture_hosts)
    app.mount("/web", page)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        return await page.get_response("index.html", request.scope)
