"""A folder that one run at a time writes to, and whose files are written atomically."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from gpu_equity_client.errors import InvalidInputError

_UNFINISHED = ".gpu-equity-unfinished"


class LockedFolder:
    """A folder that this process alone writes to, until its ``with`` block ends."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._lock: int | None = None
        if self.folder.exists() and not self.folder.is_dir():
            raise InvalidInputError(f"{folder} is a file, and a job writes a folder of parts")

    def __enter__(self) -> Self:
        self._made = not self.folder.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        if sys.platform != "win32":
            import fcntl

            self._lock = os.open(self.folder, os.O_RDONLY)
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # a kill releases it
            except BlockingIOError:
                os.close(self._lock)
                raise InvalidInputError(f"another run is writing to {self.folder}") from None
            except OSError:  # some network file systems cannot lock a folder
                pass
        for leftover in self.folder.glob(f"{_UNFINISHED}-*"):
            leftover.unlink()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._made:
            with suppress(OSError):
                self.folder.rmdir()  # succeeds only if it is empty, because the job was refused
        if self._lock is not None:
            os.close(self._lock)

    def require_empty(self, contents: str) -> None:
        """Refuse a folder that has other files, given that it has no manifest of ``contents``."""
        if any(not path.name.startswith(".") for path in self.folder.iterdir()):
            raise InvalidInputError(
                f"{self.folder} is not empty and holds no {contents}; use a new folder"
            )

    def atomically(self, path: Path) -> AbstractContextManager[BinaryIO]:
        """Open a file in this folder, or below it, that appears only once it is whole."""
        return write_atomically(path, self.folder)


@contextmanager
def write_atomically(path: Path, scratch: Path) -> Iterator[BinaryIO]:
    """Open a file in the folder ``scratch``, and rename it to ``path`` once it is whole.

    An ``OSError`` from writing it has ``path`` as its ``filename``.
    """
    unfinished = scratch / f"{_UNFINISHED}-{os.getpid()}-{threading.get_native_id()}"
    try:
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file
        unfinished.replace(path)
    except OSError as error:
        if error.filename not in (None, str(unfinished)):
            raise
        raise OSError(error.errno, f"cannot write: {error.strerror or error}", str(path)) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()
