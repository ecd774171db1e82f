"""Prometheus metrics. With several workers, each writes to a shared folder and any of them reports the sum."""

import os
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self._requests = Counter("dualdiv_requests", "Requests answered.", ["method", "route", "status"], registry=own)
        self._seconds = Histogram(
            "dualdiv_request_seconds", "Time to answer.", ["method", "route"], buckets=_SECONDS, registry=own
        )
        self.rebuilds = Counter("dualdiv_rebuilds", "Automatic rebuilds.", ["outcome"], registry=own)
        # `labels` takes longer than the counting, and there are only a few combinations.
        self._series: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}
        if SHARED_FOLDER_VARIABLE in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        labels = method, route, status
        if labels not in self._series:
            self._series[labels] = self._requests.labels(*labels), self._seconds.labels(method, route)
        requests, durations = self._series[labels]
        requests.inc()
        durations.observe(seconds)

    def render(self, gauges: Iterable[tuple[str, str, float]]) -> bytes:
        """The text format, with these (name, description, value) readings added."""
        return generate_latest(self._registry) + generate_latest(_Readings(gauges))


class _Readings:
    def __init__(self, gauges: Iterable[tuple[str, str, float]]) -> None:
        self._gauges = gauges

    def collect(self) -> list[GaugeMetricFamily]:
        return [GaugeMetricFamily(*gauge) for gauge in self._gauges]
