"""Fetch a public data set once, and keep it."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import httpx

from dualdiv.core.errors import InvalidInputError, NotReadyError


@dataclass(frozen=True)
class PublicSet:
    url: str
    licence: str


_GROUPLENS = "https://files.grouplens.org/datasets"
_HETREC_LICENCE = (
    "HetRec 2011 Last.fm 2K, by Cantador, Brusilovsky and Kuflik, with data from Last.fm (https://www.last.fm). "
    "For non-commercial use only; credit Last.fm and the authors. The full terms are in the archive's readme."
)
_MOVIELENS_LICENCE = (
    "MovieLens, by GroupLens Research at the University of Minnesota (https://grouplens.org). For research; "
    "commercial use needs their permission, and so may passing it on. Credit GroupLens in anything that you publish. "
    "The full terms are in the archive's README."
)
PUBLIC_SETS = {
    "lastfm-2k": PublicSet(f"{_GROUPLENS}/hetrec2011/hetrec2011-lastfm-2k.zip", _HETREC_LICENCE),
    **{
        name: PublicSet(f"{_GROUPLENS}/movielens/{name}.zip", _MOVIELENS_LICENCE)
        for name in ("ml-100k", "ml-1m", "ml-latest-small", "ml-25m")
    },
}


def public_set(name: str) -> PublicSet:
    if name not in PUBLIC_SETS:
        raise InvalidInputError(f"--download knows no set called {name!r}. It knows {', '.join(PUBLIC_SETS)}.")
    return PUBLIC_SETS[name]


def download(url: str, cache: Path, progress: Callable[[int, int | None], None]) -> Path:
    """`progress` is told of each run of bytes, and of how many there will be. Only a whole archive is kept."""
    target = cache / url.rpartition("/")[2]
    if target.exists():
        return target
    cache.mkdir(parents=True, exist_ok=True)
    advice = "Try again, or download it yourself and run `dualdiv import` on the file."
    with TemporaryDirectory(dir=cache) as scratch:
        partial = Path(scratch, target.name)
        try:
            with httpx.stream("GET", url, follow_redirects=True, timeout=30) as reply, partial.open("wb") as stream:
                if not reply.is_success:
                    raise NotReadyError(f"{url} answered with status {reply.status_code}. {advice}")
                length = reply.headers.get("Content-Length")
                for chunk in reply.iter_bytes():
                    progress(stream.write(chunk), int(length) if length else None)
        except httpx.HTTPError as error:
            raise NotReadyError(f"{url} could not be downloaded ({error}). {advice}") from None
        if not zipfile.is_zipfile(partial):
            raise NotReadyError(f"{url} did not give a ZIP archive. {advice}")
        return partial.replace(target)
