"""Prometheus metrics, and the HTTP server that they are read from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING
from wsgiref.simple_server import WSGIServer

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gpu_equity.server.admission import Gate
from gpu_equity.server.settings import Address
from gpu_equity_client.errors import InvalidInputError

if TYPE_CHECKING:
    from gpu_equity import Engine

_DEFAULT_PORT = 9464
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60, 600, 3600)


class Metrics:
    """One server's metrics, in a registry of their own."""

    def __init__(self, engine: Engine, gate: Gate) -> None:
        self.registry = prometheus.CollectorRegistry()
        self.registry.register(_EngineCollector(engine, gate))
        prometheus.ProcessCollector(registry=self.registry)
        self._calls = prometheus.Counter(
            "gpu_equity_calls", "Calls ended.", ["method", "code"], registry=self.registry
        )
        self._seconds = prometheus.Histogram(
            "gpu_equity_call_seconds",
            "Time from a call's arrival to its end.",
            ["method"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        self._refusals = prometheus.Counter(
            "gpu_equity_refusals", "Calls that exceeded a limit.", ["limit"], registry=self.registry
        )
        self._series: dict[tuple[str, str], tuple[prometheus.Counter, prometheus.Histogram]] = {}
        self._http: WSGIServer | None = None

    def record(self, method: str, code: str, seconds: float, limit: str | None) -> None:
        """Count a call that has ended."""
        series = self._series.get((method, code))
        if series is None:  # looking labels up costs more than counting
            series = self._calls.labels(method, code), self._seconds.labels(method)
            self._series[method, code] = series
        series[0].inc()
        series[1].observe(seconds)
        if limit is not None:
            self._refusals.labels(limit).inc()

    def listen(self, setting: str) -> str | None:
        """Serve the metrics as ``Settings.metrics_listen`` says, and return the address."""
        if setting == "off":
            return None
        if setting != "auto":
            return self._listen(Address.read(setting))
        try:
            return self._listen(Address("127.0.0.1", _DEFAULT_PORT))
        except InvalidInputError:  # a second server on this machine should still start
            return self._listen(Address("127.0.0.1", 0))

    def close(self) -> None:
        """Stop serving the metrics."""
        if self._http is not None:
            self._http.shutdown()
            self._http.server_close()

    def _listen(self, address: Address) -> str:
        try:
            self._http, _ = prometheus.start_http_server(address.port, address.host, self.registry)
        except OSError as error:
            cause = f"cannot serve metrics on {address}: {error.strerror}"
            raise InvalidInputError(cause) from None
        return str(address._replace(port=self._http.server_port))


class _EngineCollector(Collector):
    """The metrics that are read from the engine at each scrape."""

    def __init__(self, engine: Engine, gate: Gate) -> None:
        self._engine = engine
        self._gate = gate

    def collect(self) -> Iterator[Metric]:
        stats = self._engine.stats()
        for name, about, value in (
            ("calls_active", "Calls admitted and not yet ended.", len(self._gate)),
            ("queued_launches", "Launches waiting for a device.", stats.queued),
            ("cache_bytes", "Size of the cache of expanded ranges.", stats.cache_bytes),
            ("host_memory_bytes", "The part of host_memory in use.", self._engine.memory.used),
            ("calls_waiting_for_memory", "Calls waiting for memory.", self._engine.memory.waiting),
            ("device_lost", "1 once a GPU's context is poisoned.", self._engine.lost is not None),
        ):
            yield GaugeMetricFamily(f"gpu_equity_{name}", about, value)
        for name, about, value in (
            ("trials", "Showdowns computed.", stats.trials),
            ("launches", "Kernel launches.", stats.launches),
            ("cache_hits", "Ranges found in the cache.", stats.cache_hits),
            ("cache_misses", "Ranges that had to be expanded.", stats.cache_misses),
        ):
            yield CounterMetricFamily(f"gpu_equity_{name}", about, value)
        memory = GaugeMetricFamily(
            "gpu_equity_device_memory_bytes", "Memory held on each device.", labels=["device"]
        )
        for device, held in stats.device_memory.items():
            memory.add_metric([str(device)], held)
        yield memory
