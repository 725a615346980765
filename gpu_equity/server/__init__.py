"""The gRPC server. ``Server`` serves an ``Engine``, configured by ``Settings``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpu_equity.server.settings import Settings

if TYPE_CHECKING:
    from gpu_equity.server.server import Server

__all__ = ["Server", "Settings"]


def __getattr__(name: str) -> object:
    # The CLI reads the default settings for its help, which should not import grpc.
    if name == "Server":
        from gpu_equity.server.server import Server

        return Server
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
