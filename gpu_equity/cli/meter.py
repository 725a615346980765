"""The progress bar. For a quick call, it is neither shown nor imported."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from gpu_equity.cli.output import console, print_notice
from gpu_equity_client.errors import EquityError, InvalidInputError

_DELAY_SECONDS = 0.4
_FRAME_SECONDS = 0.1
_LOG_SECONDS = 10.0


class Meter:
    """Shows a progress bar on a terminal while its ``with`` block runs.

    With ``log``, if there is no terminal, it prints a line every few seconds instead.
    """

    def __init__(self, *, log: bool = False, quiet: bool = False) -> None:
        self.note = ""
        self._fraction: float | None = None
        self._first: tuple[float, float] | None = None
        self._began = time.monotonic()
        self._finished = threading.Event()
        terminal = sys.stderr is not None and sys.stderr.isatty()
        show = None if quiet else self._draw if terminal else self._log if log else None
        self._thread = threading.Thread(target=show, daemon=True)

    def __enter__(self) -> Meter:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._thread.join()

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Show a job's progress. If it stops after it has begun, say that it can be resumed."""
        try:
            with self:
                yield
        except (KeyboardInterrupt, EquityError, OSError) as error:
            if self.note and not isinstance(error, InvalidInputError):
                message = "finished parts are kept, and the same command resumes"
                print_notice("note", message, "cyan")
            raise

    def update(self, fraction: float, note: str = "", *, skipped: bool = False) -> None:
        """Record the fraction done. ``skipped`` work is left out of the estimate of time left."""
        if self._first is None or skipped:
            self._first = time.monotonic(), fraction
        self._fraction, self.note = fraction, note

    def _status(self) -> str:
        now, fraction = time.monotonic(), self._fraction
        if fraction is None or self._first is None:
            return f"working for {_clock(now - self._began)}"
        since, start = self._first
        status = f"{int(100 * fraction):3}%"
        if fraction > start:
            status += f"  {_clock((now - since) * (1 - fraction) / (fraction - start))} left"
        return f"{status}  {self.note}"

    def _log(self) -> None:
        while not self._finished.wait(_LOG_SECONDS):
            print(self._status().strip(), file=sys.stderr, flush=True)

    def _draw(self) -> None:
        if self._finished.wait(_DELAY_SECONDS):
            return
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        out = console(stderr=True)
        out.soft_wrap = False
        with Live(console=out, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            while not self._finished.is_set():
                done, width = self._fraction, min(out.width // 5, 30)
                status = Text(self._status())
                status.truncate(out.width - width - 2, overflow="ellipsis")
                line = Table.grid(padding=(0, 1))
                line.add_row(ProgressBar(None if done is None else 1, done or 0, width), status)
                live.update(line, refresh=True)
                self._finished.wait(_FRAME_SECONDS)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(min(seconds, 1e10))))
