"""The ``gpu-equity`` command."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

INTERRUPTED = 130
_BROKEN_PIPE = 141


def main() -> NoReturn:
    """Run the command line, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # imports create many objects but no garbage, so collect less often
    status = run(sys.argv[1:])
    gc.freeze()  # skips the collection at exit
    try:
        print(end="", flush=True)
    except OSError:  # already reported; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status. A failure is a message, not a traceback."""
    try:
        from gpu_equity.cli.app import invoke

        status = invoke(arguments)
        print(end="", flush=True)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except Exception as error:
        if os.environ.get("GPU_EQUITY_TRACEBACK"):
            raise
        from gpu_equity.cli.failures import report

        return report(error)
    if status == INTERRUPTED:
        print("interrupted", file=sys.stderr)
    return status
