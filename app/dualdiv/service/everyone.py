"""Every user's list, in blocks that processes or a cluster share out."""

import itertools
import multiprocessing
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import select
lazy import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
from dualdiv.core.terms import terms_of
from dualdiv.core.vocabulary import Engine
from dualdiv.facts.profile import ReaderProfile
from dualdiv.impressions.trials import Experiments
from dualdiv.pipeline.recommender import Recommender
from dualdiv.service.callers import OPERATOR
from dualdiv.service.own_lists import own_list, with_fatigue
from dualdiv.service.scenarios import Scenarios
from dualdiv.service.service import Service
from dualdiv.sparse.blocks import BlockRunner, usable_cores
from dualdiv.store import tables
from dualdiv.store.database import Database
from dualdiv.store.impressions import ImpressionLog
lazy from dualdiv.sources.spreadsheet import as_text

_USERS_PER_BLOCK = 64


class _Job(NamedTuple):
    """`token` keeps a long-lived worker from answering with what it opened for an earlier job."""

    settings: Settings
    options: ListOptions
    engine: Engine
    token: str


class _Opened(NamedTuple):
    """`excluded` has the key of each id that the options, a scenario or an arm may exclude."""

    recommender: Recommender
    scenarios: Scenarios
    experiments: Experiments
    secret: str
    excluded: dict[str, int]


def json_lines(
    settings: Settings, options: ListOptions, engine: Engine = "native", run: BlockRunner | None = None
) -> Iterable[bytes]:
    """The REST reply for each user, in order of key, many lines to a chunk."""
    with closing(Database(settings)) as database, closing(ImpressionLog(database, settings.data_dir)) as log:
        fatigue = log.fatigue_of_everyone()
        with database.read() as connection:
            rows = connection.execute(select(tables.users.c.key, tables.users.c.id).order_by(tables.users.c.key))
            users = [(key, fatigue.get(user_id, b"")) for key, user_id in rows]
    settings = settings.model_copy(update={"data_dir": settings.data_dir.resolve()})
    job = _Job(settings, options, engine, uuid.uuid4().hex)
    _open(job)  # Any error comes before any output, and forked workers inherit the loaded kernels.
    blocks = [users[start : start + _USERS_PER_BLOCK] for start in range(0, len(users), _USERS_PER_BLOCK)]
    return (run or _run_in_processes)(_lines_block, job, blocks)


def save(chunks: Iterable[bytes], path: Path) -> None:
    """JSON Lines as they are, or for CSV and Parquet one row per user and item. `path` appears only when complete."""
    write = {".jsonl": _write_lines, ".json": _write_lines, ".csv": _write_table, ".parquet": _write_table}
    if path.suffix.lower() not in write:
        raise InvalidInputError(f"--output must end in .jsonl, .csv or .parquet, and {path.name} does not.")
    if not path.parent.is_dir():
        raise InvalidInputError(f"--output: there is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".dualdiv-") as folder:
        draft = Path(folder, path.name)
        write[path.suffix.lower()](chunks, draft)
        draft.replace(path)


@lru_cache(maxsize=1)
def _open(job: _Job) -> _Opened:
    with closing(Service(job.settings, job.engine)) as service:
        lists, experiments = service.lists, service.database.config.experiments.values()
        options = lists.scenarios.apply(OPERATOR, job.options)
        layers = options, *(arm for each in experiments for arm in each.arms.values())
        excluded = service.reader.item_keys(id_ for layer in layers for id_ in layer.exclude)
        service.warm_up()
        recommender = service.recommender()
        terms_of(options, recommender.facts.schema)
        return _Opened(recommender, lists.scenarios, lists.experiments, service.reader.secret, excluded)


def _lines_block(job: _Job, users: list[tuple[int, bytes]]) -> bytes:
    recommender, scenarios, experiments, secret, known = _open(job)
    facts, lines = recommender.facts, list[bytes]()
    for user, fatigue in users:
        # A user who was erased after the job began has no label, and is left out.
        if label := facts.user_labels[user]:
            place = experiments.place(label[0], job.options, lambda: recommender.model)
            options = scenarios.apply(OPERATOR, place.options if place else job.options)
            excluded = np.array([known[each] for each in options.exclude if each in known], np.int32)
            profile = with_fatigue(ReaderProfile.of_user(facts, user), fatigue)
            lines += own_list(secret, experiments, label[0], place, options, excluded, recommender, profile), b"\n"
    return b"".join(lines)


def _run_in_processes(function: Callable[[Any, Any], Any], shared: Any, blocks: list[Any]) -> Iterator[Any]:
    workers = min(usable_cores(), len(blocks))
    if workers <= 1:
        yield from map(partial(function, shared), blocks)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn"))
    try:
        # A window at a time, so that a slow reader of the output does not make results pile up in memory.
        for start in range(0, len(blocks), 64 * workers):
            yield from pool.map(partial(function, shared), blocks[start : start + 64 * workers])
    finally:
        pool.shutdown(cancel_futures=True)


def _write_lines(chunks: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)


def _write_table(chunks: Iterable[bytes], path: Path) -> None:
    schema = {"user_id": str, "rank": int, "item_id": str, "name": str, "score": float, "relevance": float}
    schema |= {"styles": str, "explanations": str, "because": str}
    is_csv = path.suffix.lower() == ".csv"
    parts = []
    for number, chunk in enumerate(itertools.chain([b""], chunks)):
        frame = pl.DataFrame(list(_table_rows(chunk)), schema, orient="row")
        parts.append(path.with_name(f"{number}.part"))
        (as_text(frame) if is_csv else frame).write_ipc(parts[-1])
    whole = pl.scan_ipc(parts, glob=False)
    if is_csv:
        whole.sink_csv(path)
    else:
        whole.sink_parquet(path)


def _table_rows(chunk: bytes) -> Iterator[tuple[Any, ...]]:
    for reply in map(orjson.loads, chunk.splitlines()):
        for rank, item in enumerate(reply["items"], 1):
            styles, texts = (" ".join(each[field] for each in item["explanations"]) for field in ("style", "text"))
            facts = item["id"], item["name"], item["score"], item["relevance"]
            yield reply["user_id"], rank, *facts, styles, texts, item["because"]["text"]
