"""A job's folder. Files are written atomically, so a part that exists is complete."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from gpu_equity.jobs.manifest import MANIFEST, Manifest, read_manifest
from gpu_equity_client.errors import InvalidInputError

_UNFINISHED = ".gpu-equity-unfinished"
_DISTINCT = ("row", "line", "id")  # columns that a dictionary makes larger, and slower to write


class Store:
    """A folder that this process alone writes to, until its ``with`` block ends."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._lock: int | None = None
        if self.folder.exists() and not self.folder.is_dir():
            raise InvalidInputError(f"{folder} is a file, and a job writes a folder of parts")

    def __enter__(self) -> Store:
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

    def manifest(self) -> Manifest | None:
        """The manifest of the job that is here, or ``None`` if the folder is empty."""
        if (self.folder / MANIFEST).exists():
            return read_manifest(self.folder)
        if any(not path.name.startswith(".") for path in self.folder.iterdir()):
            raise InvalidInputError(
                f"{self.folder} is not empty and holds no job; use a new folder"
            )
        return None

    def write_manifest(self, manifest: Manifest) -> None:
        """Write or replace the manifest."""
        with self._atomically(self.folder / MANIFEST) as file:
            file.write(manifest.as_json().encode())

    def write_part(self, number: int, data: pa.Table) -> None:
        """Write or replace a part."""
        repeating = [
            f"{field.name}.list.element" if pa.types.is_nested(field.type) else field.name
            for field in data.schema
            if field.name not in _DISTINCT
        ]
        with self._atomically(self._part(number)) as file:
            pq.write_table(data, file, compression="zstd", use_dictionary=repeating)

    def read_part(self, number: int, rows: int, columns: list[str]) -> pa.Table | None:
        """Read those of ``columns`` that a part has. ``None`` if it is missing or damaged."""
        try:
            with pq.ParquetFile(self._part(number)) as file:
                if file.metadata.num_rows == rows:
                    return file.read([name for name in columns if name in file.schema_arrow.names])
        except PermissionError:
            raise
        except (OSError, pa.ArrowInvalid):
            pass
        return None

    def _part(self, number: int) -> Path:
        return self.folder / f"part-{number:08}.parquet"

    @contextmanager
    def _atomically(self, path: Path) -> Iterator[BinaryIO]:
        unfinished = self.folder / f"{_UNFINISHED}-{os.getpid()}"
        try:
            with unfinished.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave an empty file
            unfinished.replace(path)
        finally:
            with suppress(OSError):
                unfinished.unlink()
