"""The command as a process: on a terminal, interrupted, and into a closed pipe."""

import os
import select
import signal
import subprocess
import sys

import pytest

from devtools.server import environment

pty = pytest.importorskip("pty")
COMMAND = [sys.executable, "-m", "gpu_equity"]
# A background job inherits an ignored SIGINT. A `preexec_fn` could restore it, but gRPC's threads
# would start again in the fork, and abort it when its descriptors are closed.
INTERRUPTIBLE = [
    sys.executable,
    "-c",
    "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "os.execv(sys.argv[1], sys.argv[1:])",
    *COMMAND,
]


def read_until(terminal, wanted):
    """What the terminal shows, up to some text or its end."""
    shown = b""
    while wanted not in shown and select.select([terminal], [], [], 60)[0]:
        try:
            shown += (more := os.read(terminal, 4096))
        except OSError:
            break
        if not more:
            break
    return shown


@pytest.mark.parametrize("remote", [False, True])
def test_a_long_run_shows_progress_and_stops_cleanly(server, remote):
    flags = ["--game", "plo4", "--trials", "1e12", *(["--server", server.address] * remote)]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*INTERRUPTIBLE, "equity", "AA", "30%", "random", *flags],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=environment({"TERM": "xterm", "COLUMNS": "120"}),
    ) as process:
        os.close(theirs)
        try:
            assert b" left" in read_until(ours, b" left")
            process.send_signal(signal.SIGINT)
            ending = read_until(ours, b"interrupted")
            assert (process.wait(30), process.stdout.read()) == (130, b"")
        finally:
            process.kill()
            os.close(ours)
    assert b"so far" in ending
    assert b"Traceback" not in ending
    assert b"\x1b[?25h" in ending  # the cursor is back


def test_a_closed_pipe_is_no_error_to_report():
    command = [*COMMAND, "range", "random", "--game", "plo4", "--list"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"AsAhAdAc 1\n"
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() != 0


def test_a_quick_call_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "equity", "AsKs", "QdQh"]
    ran = subprocess.run([*command, "--backend", "cpu"], capture_output=True, text=True, check=True)
    modules = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "numpy" in modules
    assert not modules & {"grpc", "cupy", "pyarrow", "distributed", "matplotlib"}
