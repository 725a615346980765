"""A job's folder. Files are written atomically, so a part that exists is complete."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from gpu_equity.jobs.folder import LockedFolder
from gpu_equity.jobs.manifest import MANIFEST, Manifest, read_manifest

_DISTINCT = ("row", "line", "id", "index")  # a dictionary makes these larger, and slower to write


def write_parquet(data: pa.Table, file: BinaryIO) -> None:
    """Encode a part."""
    repeating = [
        f"{field.name}.list.element" if pa.types.is_nested(field.type) else field.name
        for field in data.schema
        if field.name not in _DISTINCT
    ]
    pq.write_table(data, file, compression="zstd", use_dictionary=repeating)


class Store(LockedFolder):
    """The manifest and the Parquet parts."""

    def manifest(self) -> Manifest | None:
        """The manifest of the job that is here, or ``None`` if the folder is empty."""
        if (self.folder / MANIFEST).exists():
            return read_manifest(self.folder)
        self.require_empty("job")
        return None

    def write_manifest(self, manifest: Manifest) -> None:
        """Write or replace the manifest."""
        with self.atomically(self.folder / MANIFEST) as file:
            file.write(manifest.as_json().encode())

    def write_part(self, number: int, data: pa.Table) -> None:
        """Write or replace a part."""
        with self.atomically(self._part(number)) as file:
            write_parquet(data, file)

    def part_numbers(self) -> list[int]:
        """The numbers of the parts that have a file, whole or damaged."""
        names = (path.stem.removeprefix("part-") for path in self.folder.glob("part-*.parquet"))
        return sorted({int(name) for name in names if name.isdecimal()})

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
