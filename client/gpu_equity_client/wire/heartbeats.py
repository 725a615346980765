"""Heartbeats, which keep a proxy from ending a long call for its silence.

A caller that sends ``HEADER`` gets an empty message whenever the server has been silent for
``SECONDS``. On the wire a unary call is a stream of one message, so any call can be read as a
stream, and a server that does not know the header simply sends no heartbeats.

gRPC's streams cost about twice its unary calls, so clients do without heartbeats once they have
seen that no proxy is in the way. Behind a proxy, a client whose calls have all been quick sends a
unary call with ``QUICK_HEADER``. If that is not done in ``QUICK_SECONDS``, the server drops it as
ABORTED, and the client asks again with heartbeats.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

HEADER = ("gpu-equity-heartbeats", "1")
SECONDS = 0.5

QUICK_HEADER = ("gpu-equity-quick-only", "1")
QUICK_SECONDS = 0.02
QUICK_RUN = 16
"""Quick answers in a row before a client expects another. That many save what one drop wastes."""

_PROXY_HEADERS = frozenset(("server", "date", "via"))


def came_through_proxy(headers: Iterable[Any] | None) -> bool:
    """Whether a response has one of the headers that HTTP proxies add and gRPC does not."""
    return not _PROXY_HEADERS.isdisjoint(name for name, _ in headers or ())
