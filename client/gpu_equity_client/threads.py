"""Running a function on a thread of its own, which unlike a pool needs no shutting down."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Start ``function``, and return the future of its result.

    >>> in_thread(divmod, 7, 2).result()
    (3, 1)
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # or its arrays wait for the collector
            outcome.set_exception(error)

    threading.Thread(target=run, name="gpu-equity-step", daemon=True).start()
    return outcome
