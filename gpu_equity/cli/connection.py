"""Where a command's work runs: in this process, on a server, or on a Dask cluster."""

from __future__ import annotations

import logging
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from gpu_equity.cli.options import flag, flag_name, option, refuse, split_list
from gpu_equity.tokens import read_token_file
from gpu_equity_client.errors import InvalidInputError

if TYPE_CHECKING:
    from gpu_equity import Engine, Limits
    from gpu_equity.jobs import Cluster
    from gpu_equity_client import Client

Api: TypeAlias = "Engine | Client"

_JOB_RETRIES = 10  # about half a minute: a long job should outlast a server's restart

Scheduler = Annotated[
    str | None, option("--scheduler", "Run on this Dask cluster.", "ADDRESS", "Engine")
]


@dataclass
class ServerOptions:
    """How to reach a server."""

    server: str | None = flag("Use a server, or several in turn.", "HOST:PORT", "Server")
    token_file: Path | None = flag("The bearer token. Or set GPU_EQUITY_TOKEN.", "PATH", "Server")
    tls: bool = flag("Use TLS. The options below imply it.", panel="Server")
    tls_ca: Path | None = flag("The CA of the server's certificate.", "PATH", "Server")
    tls_cert: Path | None = flag("Your certificate, for mutual TLS.", "PATH", "Server")
    tls_key: Path | None = flag("Its private key.", "PATH", "Server")
    tls_name: str | None = flag("The name on the server's certificate.", "NAME", "Server")

    def client(self, retries: int = 3) -> Client | None:
        """A client with no deadline, if ``--server`` was given."""
        if self.server is None:
            refuse(self._flags(ServerOptions), "needs --server")
            return None
        from gpu_equity_client import Client

        return Client(
            self.server,
            timeout=None,
            retries=retries,
            token=self._token(),
            tls=self.tls,
            ca=self.tls_ca,
            cert=self.tls_cert,
            key=self.tls_key,
            server_name=self.tls_name,
        )

    def _flags(self, group: Any) -> dict[str, object]:
        return {flag_name(field.name): getattr(self, field.name) for field in fields(group)}

    def _token(self) -> str | None:
        if self.token_file is None:
            return os.environ.get("GPU_EQUITY_TOKEN") or None  # no flag: `ps` would show it
        return next(read_token_file(self.token_file))  # so a server's token file works too


@dataclass
class EngineOptions:
    """How to set up an engine."""

    backend: str | None = flag("auto (the default), cuda, cpu or numpy.", "NAME", "Engine")
    threads: int | None = flag("For the cpu back end. Default: all cores.", "N", "Engine")
    devices: str | None = flag("GPUs to use, such as 0,1. Default: all.", "LIST", "Engine")

    def engine(self, limits: Limits | None = None) -> Engine:
        """A new engine in this process."""
        from gpu_equity import Engine

        numbers = split_list([self.devices or ""])
        if not all(number.isdecimal() for number in numbers):
            raise InvalidInputError(f"--devices takes numbers such as 0,1, not {self.devices!r}")
        devices = [int(number) for number in numbers] or None
        return Engine(self.backend or "auto", self.threads, limits=limits, devices=devices)


@dataclass
class Connection(EngineOptions, ServerOptions):
    """The flags that choose between a local engine and a server."""

    def open(self, scheduler: str | None = None, retries: int = 3) -> AbstractContextManager[Api]:
        """An engine or a client, which have the same methods."""
        if scheduler is not None:
            from gpu_equity.jobs import cluster_engine

            return cluster_engine(self.cluster(scheduler))
        if self.server is not None:
            refuse(self._flags(EngineOptions), "cannot be used with --server")
        return self.client(retries) or self.engine()

    def for_job(self, scheduler: str | None) -> AbstractContextManager[Api | Cluster]:
        """Where a resumable job runs."""
        return self.open(retries=_JOB_RETRIES) if scheduler is None else self.cluster(scheduler)

    def cluster(self, scheduler: str) -> Cluster:
        """A Dask cluster, whose workers take ``--backend`` and ``--threads``."""
        from gpu_equity.jobs import Cluster

        refuse(
            {"--server": self.server, "--devices": self.devices}, "cannot be used with --scheduler"
        )
        self.client()  # refuses --tls and the other flags that need --server
        logging.disable()  # Dask logs a traceback even for errors that it raises or recovers from
        return Cluster(scheduler, backend=self.backend or "auto", threads=self.threads)
