"""Probes and metrics."""

from contextlib import suppress
from typing import Literal, TypedDict

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from dualdiv.api.dependencies import WorkerDep
from dualdiv.api.errors import documented
from dualdiv.core.errors import DualDivError

router = APIRouter(tags=["Operations"])


class Health(TypedDict):
    status: Literal["ok"]


@router.get("/health/live")
async def check_live() -> Health:
    """200 while the process answers."""
    return {"status": "ok"}


@router.get("/health/ready", responses=documented(503))
def check_ready(worker: WorkerDep) -> Health:
    """200 while the model is loaded and the database answers."""
    worker.check_ready()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401, 403))
def read_metrics(worker: WorkerDep) -> PlainTextResponse:
    """Prometheus metrics, summed over this server's workers."""
    gauges: list[tuple[str, str, float]] = []
    with suppress(DualDivError):
        worker.check_ready()
        drift = worker.service.drift()
        gauges = [
            ("dualdiv_build_timestamp_seconds", "When the snapshot was built.", drift.built_at.timestamp()),
            ("dualdiv_changes_since_build", "Rows changed since then.", drift.changed_rows),
        ]
    gauges.append(("dualdiv_ready", "1 while /health/ready answers 200.", float(bool(gauges))))
    return PlainTextResponse(worker.metrics.render(gauges), media_type=CONTENT_TYPE_PLAIN_0_0_4)
