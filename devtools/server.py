"""A real server process on a free loopback port, for tests and benchmarks."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devtools.polling import wait_until

SERVE = (sys.executable, "-m", "gpu_equity.server")


@dataclass
class RunningServer:
    """A server process and what it has logged."""

    process: subprocess.Popen[bytes]
    log_file: Path
    address: str = ""
    health_address: str | None = None
    metrics_address: str | None = None

    def events(self, name: str) -> list[dict[str, Any]]:
        """The log's records of one event."""
        lines = self.log_file.read_text().split("\n")[:-1]  # the last may be half written
        records = (json.loads(line) for line in lines if line.startswith("{"))
        return [record for record in records if record["event"] == name]

    def wait_for(self, name: str, seconds: float = 120) -> dict[str, Any]:
        """Wait until the server logs an event, and return its first record."""
        with suppress(TimeoutError):
            wait_until(lambda: self.events(name) or self.process.poll() is not None, seconds)
        if records := self.events(name):
            return records[0]
        raise RuntimeError(f"the server never logged {name!r}:\n{self.log_file.read_text()}")

    def metrics(self) -> dict[str, float]:
        """Read every metric, by name and labels. Needs ``--metrics-listen 127.0.0.1:0``."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.metrics_address}/metrics", timeout=30) as page:
            lines = page.read().decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment without the user's own server settings, plus ``extra``."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GPU_EQUITY_")}
    defaults = {"GPU_EQUITY_LISTEN": "127.0.0.1:0", "GPU_EQUITY_METRICS_LISTEN": "off"}
    return {**kept, **defaults, **(extra or {})}


@contextmanager
def running_server(
    *flags: object, env: Mapping[str, str] | None = None, command: Sequence[str] = SERVE
) -> Iterator[RunningServer]:
    """Run ``gpu-equity serve`` with these flags, and these variables added to the environment."""
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder, "server.log")
        with log_file.open("wb") as log:
            process = subprocess.Popen(
                [*command, *map(str, flags)], stdout=log, stderr=log, env=environment(env)
            )
        try:
            server = RunningServer(process, log_file)
            ready = server.wait_for("listening")
            server.address = ready["address"]
            server.health_address = ready["health_address"]
            server.metrics_address = ready["metrics_address"]
            yield server
        finally:
            process.kill()
            process.wait()
