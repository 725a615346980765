"""Many clients with large, distinct ranges, against one server process with a memory budget."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from devtools.server import running_server
from gpu_equity_client import Client, LimitError

KINDS: dict[str, Callable[[Client, str], object]] = {
    "equity": lambda client, text: client.equity([text, "random"], game="plo6", trials=20_000),
    "weighted, on a flop": lambda client, text: client.equity(
        [f"({text})@50,AA", "KK"], game="plo6", board="Qs7h2d", syntax="ppt", trials=20_000
    ),
    "tight table": lambda client, text: client.equity(
        [text, "10%", "12%", "14%", "16%"], game="plo6", trials=20_000
    ),
    "expand": lambda client, text: len(client.expand(f"{text}:A", game="plo6", syntax="ppt").cards),
}


class Crowd(NamedTuple):
    """Sizes are the server's resident bytes."""

    idle: int
    peak: int
    answered: int
    refusals: list[LimitError]
    seconds: float


def crowd(kind: str, budget: int, clients: int = 64) -> Crowd:
    """Let each client make one call, with a range of 30% to 62% of PLO6's hands."""
    with running_server("--backend", "cpu", "--host-memory", budget) as server:

        def resident(field: str) -> int:
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            return 1024 * int(re.findall(rf"{field}:\s+(\d+)", status)[0])

        def ask(number: int) -> LimitError | None:
            with Client(server.address, timeout=500) as client:
                try:
                    KINDS[kind](client, f"{30 + 32 * number / clients:g}%")
                except LimitError as error:
                    return error
            return None

        idle, start = resident("VmRSS"), time.monotonic()
        with ThreadPoolExecutor(clients) as pool:
            refusals = [error for error in pool.map(ask, range(clients)) if error]
        seconds = time.monotonic() - start
        return Crowd(idle, resident("VmHWM"), clients - len(refusals), refusals, seconds)
