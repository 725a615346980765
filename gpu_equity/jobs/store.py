"""A job's folder of parts. Each is written atomically, and checked whenever it is read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from gpu_equity.jobs.folder import LockedFolder
from gpu_equity.jobs.manifest import MANIFEST, Manifest, read_manifest
from gpu_equity.jobs.part_files import open_part, part_name, write_parquet
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.paths import local_path

_FILE_NAMES = (".csv", ".tsv", ".json", ".jsonl", ".xls", ".xlsx", ".ods")


class Store(LockedFolder):
    """The manifest and the Parquet parts."""

    _checksums = True

    def manifest(self) -> Manifest | None:
        """The manifest of the job that is here, or ``None`` if the folder is empty."""
        if stored := stored_manifest(self.folder):
            self._checksums = stored.checksums
        else:
            self.require_empty("job")
        return stored

    def write_manifest(self, manifest: Manifest) -> None:
        """Write or replace the manifest."""
        with self.atomically(self.folder / MANIFEST) as file:
            file.write(manifest.as_json().encode())

    def write_part(self, number: int, data: pa.Table) -> None:
        """Write or replace a part."""
        with self.atomically(self.folder / part_name(number)) as file:
            write_parquet(data, file, part_name(number))

    def part_numbers(self) -> list[int]:
        """The numbers of the parts that have a file, whole or damaged."""
        names = (path.stem.removeprefix("part-") for path in self.folder.glob("part-*.parquet"))
        return sorted({int(name) for name in names if name.isdecimal()})

    def read_part(self, number: int, rows: int, columns: list[str]) -> pa.Table | None:
        """Read those of ``columns`` that a part has. ``None`` if it is missing or damaged."""
        file = open_part(self.folder / part_name(number), self._checksums)
        if file is None or file.metadata.num_rows != rows:
            return None
        return file.read([name for name in columns if name in file.schema_arrow.names])


def stored_manifest(folder: Path) -> Manifest | None:
    """A folder's manifest, if it has one."""
    return read_manifest(folder) if (folder / MANIFEST).exists() else None


def job_folder(folder: str | os.PathLike[str], advice: str = "") -> Path:
    """The path of a job's output. A new folder may not have a name that promises a file."""
    path = local_path(folder)
    like_a_file = path.name.lower().removesuffix(".gz").endswith(_FILE_NAMES)
    if like_a_file and not path.exists() and not os.fspath(folder).endswith(("/", os.sep)):
        raise InvalidInputError(
            f"{path} is named like a file, and a job writes a folder of Parquet parts; "
            f"name a folder{advice}, or write {path}/ if you do mean a folder"
        )
    return path


def read_parts(
    folder: str | os.PathLike[str], columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """Read the parts of a finished job in order, and verify each one's checksum.

    Args:
        folder: The folder of a ``batch`` or ``table`` job.
        columns: The columns to read. Default: all.

    Yields:
        A table for each part.

    Raises:
        InvalidInputError: The job is unfinished, a part is missing or damaged, or there is no
            column of such a name.
    """
    path = local_path(folder)
    manifest = read_manifest(path)
    if not manifest.complete:
        raise InvalidInputError(f"the job in {path} is unfinished; run it again to finish it")
    for number in range(manifest.parts):
        if (file := open_part(path / part_name(number), manifest.checksums)) is None:
            raise InvalidInputError(
                f"{path / part_name(number)} is missing or damaged; run its job again to repair it"
            )
        if unknown := [name for name in columns or () if name not in file.schema_arrow.names]:
            raise InvalidInputError(f"the parts in {path} have no column {unknown[0]!r}")
        yield file.read(columns).replace_schema_metadata()
