"""Runs a server that owns its process, and so may set signal handlers and interpreter options."""

from __future__ import annotations

import signal
import sys
from typing import TYPE_CHECKING

from gpu_equity.server.server import Server
from gpu_equity.server.settings import Settings

if TYPE_CHECKING:
    from gpu_equity import Engine

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def run(engine: Engine, settings: Settings) -> int:
    """Serve until a signal or a lost device ends it, and return the exit status."""
    # A short call acquires the GIL several times. While another thread is busy in Python, it
    # waits for this interval (5 ms by default) each time.
    sys.setswitchinterval(0.001)
    early: list[int] = []  # signals that arrive after the port opens, but before Server() returns
    for number in _SIGNALS:
        signal.signal(number, lambda received, frame: early.append(received))
    server = Server(engine, settings)
    for number in _SIGNALS:
        signal.signal(number, lambda received, frame: server.stop())
    if early:
        server.stop()
    return server.wait()
