"""The files of a batch's input, which is one file or a folder of Parquet shards."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import error as GzipError

import pyarrow as pa

from gpu_equity.jobs.manifest import FORMAT, MANIFEST
from gpu_equity.jobs.store import read_parts
from gpu_equity_client.errors import InvalidInputError

PARQUET = b"PAR1"


class SourceFile:
    """A file as it was when the job began."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _readable(path):
            self._stamp = self._stat()
            if not path.is_file():
                raise InvalidInputError(f"{path} must be a file, so that the job can be resumed")
            with path.open("rb") as file:
                self.head = file.read(4)
                file.seek(0)
                self.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        self.size = self._stamp[0]

    def check_unchanged(self) -> None:
        """Raise an error if the file has changed since its digest was taken."""
        with _readable(self.path):
            if self._stat() != self._stamp:
                raise InvalidInputError(f"{self.path} changed while the job was reading it")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name this file in any error."""
        try:
            yield
        except InvalidInputError as error:
            raise InvalidInputError(f"{self.path}: {error}") from None
        except (pa.ArrowException, OSError, EOFError, GzipError, UnicodeError) as error:
            raise InvalidInputError(f"{self.path} is damaged or cut short: {error}") from None

    def _stat(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


def source_files(path: Path) -> tuple[list[SourceFile], dict[str, Any]]:
    """The files in the order in which they are read, and what a manifest records of them."""
    if not path.is_dir():
        only = SourceFile(path)
        return [only], {"name": path.name, "bytes": only.size, "sha256": only.sha256}
    files, digest = _shards(path), hashlib.sha256()
    for file in files:
        digest.update(os.fsencode(f"{file.sha256} {file.path.relative_to(path).as_posix()}\0"))
    size, name = sum(file.size for file in files), path.resolve().name
    return files, {"name": name, "bytes": size, "sha256": digest.hexdigest(), "files": len(files)}


def _shards(folder: Path) -> list[SourceFile]:
    if (folder / "_delta_log").is_dir():
        raise InvalidInputError(
            f"{folder} is a Delta table, whose files may hold deleted rows; export it as Parquet"
        )
    files = []
    with _readable(folder):
        if (folder / MANIFEST).is_file() and FORMAT.encode() in (folder / MANIFEST).read_bytes():
            for _ in read_parts(folder, []):  # another job's output, which must be whole
                pass
        for path in _visible(folder):
            files.append(SourceFile(path))
            if files[-1].head != PARQUET:
                raise InvalidInputError(
                    f"{path} is not Parquet, as every file in a folder of shards must be; "
                    "move it, or start its name with _ or a dot"
                )
    if not files:
        raise InvalidInputError(f"{folder} holds no Parquet files")
    return files


def _visible(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=_numerically):
        if not path.name.startswith(("_", ".")):
            yield from _visible(path) if path.is_dir() else [path]


def _numerically(path: Path) -> tuple[list[int | str], str]:
    """Sorts ``part.9`` before ``part.10``."""
    pieces = re.split("([0-9]+)", path.name)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path.name


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"cannot read {error.filename or path}: {error.strerror}") from None
