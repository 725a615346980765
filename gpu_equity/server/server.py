"""A server's life cycle: opening ports, reporting health, and stopping."""

from __future__ import annotations

import logging
import math
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TYPE_CHECKING

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from gpu_equity.server import security
from gpu_equity.server.admission import Gate
from gpu_equity.server.handlers import Handlers
from gpu_equity.server.logs import log
from gpu_equity.server.metrics import Metrics
from gpu_equity.server.service import Service
from gpu_equity.server.settings import Address, Settings
from gpu_equity_client.errors import InvalidInputError, UnavailableError
from gpu_equity_client.wire.rpcs import CONTRACT

if TYPE_CHECKING:
    from gpu_equity import Engine

_TICK_SECONDS = 0.1
_SPARE_THREADS = 64
"""Threads beyond one per admitted call, for health checks, reflection and refusals."""
_DRAIN_NOTICE_SECONDS = 1.0
_LOST_NOTICE_SECONDS = 2.0
"""How long the port stays open, reporting NOT_SERVING, before it closes."""
_FLUSH_SECONDS = 3.0
"""Time to send the last responses. It is bounded because health watchers never disconnect."""

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # otherwise two servers could silently share a port
    ("grpc.max_send_message_length", -1),
    # Pings detect dead clients, whose work is then cancelled. Clients may send pings too.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_timeout_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
)


class Server:
    """Serves an engine over gRPC, on background threads, from construction until it is stopped.

    >>> from gpu_equity import Engine
    >>> from gpu_equity_client import Client
    >>> settings = Settings(listen="127.0.0.1:0", metrics_listen="off")
    >>> with Engine("numpy") as engine, Server(engine, settings) as server:
    ...     with Client(server.address) as client:
    ...         client.info().backend
    'numpy'

    Args:
        engine: Answers the calls. It stays open when the server stops.
        settings: Addresses, authentication and the server's limits. Default: ``Settings()``.

    Attributes:
        address: The gRPC address, with the actual port if port 0 was requested.
        health_address: The address of the health-only port, or ``None``.
        metrics_address: The address of the metrics, or ``None``.

    Raises:
        InvalidInputError: A port cannot be opened, or the tokens or TLS files cannot be used.
    """

    def __init__(self, engine: Engine, settings: Settings | None = None) -> None:
        self._engine = engine
        self._settings = settings = settings or Settings()
        self._gate = Gate(settings.max_queue, settings.limits["max_long_calls"])
        self._health = health.HealthServicer()
        self._stopping, self._forced = threading.Event(), threading.Event()
        tokens, credentials = security.read_tokens(settings), security.credentials(settings)
        engine.warm()  # before any port opens, so that the server is never ready but slow

        metrics = Metrics(engine, self._gate)
        handlers = Handlers(Service(engine, settings.limits), self._gate, metrics, engine.memory)
        with ExitStack() as opened:
            self.metrics_address = metrics.listen(settings.metrics_listen)
            opened.callback(metrics.close)
            self.health_address = None
            if settings.health_listen is not None:
                probes = self._new_grpc(opened, threads=4, message_bytes=1024, interceptors=[])
                self.health_address = _open(probes, settings.health_listen, None)
            self._grpc = self._new_grpc(
                opened,
                threads=settings.max_queue + _SPARE_THREADS,
                message_bytes=settings.max_message_bytes,
                interceptors=[security.TokenCheck(tokens, handlers.refusal)] if tokens else [],
            )
            self._grpc.add_generic_rpc_handlers([handlers])
            names = [CONTRACT.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
            reflection.enable_server_reflection(names, self._grpc)
            self._health.set(CONTRACT.full_name, health_pb2.HealthCheckResponse.SERVING)
            self.address = _open(self._grpc, settings.listen, credentials)
            self._opened = opened.pop_all()

        self._announce(bool(tokens), credentials is not None)
        self._supervisor = threading.Thread(
            target=self._supervise, name="gpu-equity-server", daemon=True
        )
        self._supervisor.start()

    def stop(self) -> None:
        """Start a graceful stop, and return at once. Calling it again ends the running calls."""
        (self._forced if self._stopping.is_set() else self._stopping).set()

    def wait(self) -> int:
        """Block until the server has stopped. Returns 1 if a GPU was lost, and otherwise 0."""
        while self._supervisor.is_alive():
            self._supervisor.join(0.2)  # a signal delivered to another thread would not wake a join
        return 0 if self._engine.lost is None else 1

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self.wait()

    def _new_grpc(
        self,
        opened: ExitStack,
        threads: int,
        message_bytes: int,
        interceptors: list[grpc.ServerInterceptor],
    ) -> grpc.Server:
        pool = ThreadPoolExecutor(threads, "gpu-equity-call")  # threads start as they are needed
        options = [*_OPTIONS, ("grpc.max_receive_message_length", message_bytes)]
        if age := self._settings.connection_seconds:
            # gRPC looks a name up again only when a connection ends. Running calls keep the old
            # connection for as long as they need, as no grace period is set.
            options.append(("grpc.max_connection_age_ms", math.ceil(1000 * age)))
        server = grpc.server(pool, interceptors=interceptors, options=options)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        opened.callback(pool.shutdown, wait=False)
        opened.callback(lambda: server.stop(None).wait())
        return server

    def _announce(self, tokens: bool, tls: bool) -> None:
        info = self._engine.info()
        log(
            logging.INFO,
            "listening",
            address=self.address,
            health_address=self.health_address,
            metrics_address=self.metrics_address,
            version=info.version,
            backend=info.backend,
            devices=info.devices,
            tls=tls,
            authenticated=self._settings.authenticated,
        )
        if not Address.read(self.address).loopback:
            if not self._settings.authenticated:
                log(logging.WARNING, "anyone who can reach this port can use the server")
            elif tokens and not tls:
                log(logging.WARNING, "without TLS, tokens cross the network in the clear")

    def _supervise(self) -> None:
        with self._opened:
            while self._engine.lost is None and not self._stopping.wait(_TICK_SECONDS):
                self._gate.shed()
            self._health.enter_graceful_shutdown()
            if (lost := self._engine.lost) is not None:
                log(logging.ERROR, "device lost", cause=lost.cause)
                self._gate.close(lost)
                self._pause(_LOST_NOTICE_SECONDS, lambda: False)
            else:
                self._drain()
        log(logging.INFO, "stopped")

    def _drain(self) -> None:
        allowed = self._settings.drain_seconds
        notice = min(_DRAIN_NOTICE_SECONDS, allowed)
        log(logging.INFO, "draining", calls=len(self._gate))
        self._gate.close(UnavailableError("the server is stopping"))
        self._pause(notice, lambda: not self._gate)
        # Closing the port also tells every client, in any language, to take new calls elsewhere.
        closed = self._grpc.stop(allowed + _FLUSH_SECONDS)
        self._pause(allowed - notice, lambda: not self._gate)
        if self._gate:
            log(logging.WARNING, "ending unfinished calls", calls=len(self._gate))
        else:
            self._pause(_FLUSH_SECONDS, closed.is_set)

    def _pause(self, seconds: float, done: Callable[[], bool]) -> None:
        end = time.monotonic() + seconds
        while not done() and time.monotonic() < end and not self._forced.wait(0.02):
            pass


def _open(server: grpc.Server, listen: str, credentials: grpc.ServerCredentials | None) -> str:
    """Bind and start a server, and return its address."""
    address = Address.read(listen)
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        # gRPC does not say why it cannot bind a port, so try it with a socket first.
        with socket.socket(family) as check:
            check.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            check.bind(address)
        if credentials is None:
            port = server.add_insecure_port(str(address))
        else:
            port = server.add_secure_port(str(address), credentials)
    except (OSError, RuntimeError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InvalidInputError(f"cannot listen on {address}: {reason}") from None
    server.start()
    return str(address._replace(port=port))
