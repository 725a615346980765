"""A bucket folder while it is built: its finished files, and the saved parts of the others."""

from __future__ import annotations

import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from gpu_equity.abstraction.spaces import Rows
from gpu_equity.jobs.folder import LockedFolder
from gpu_equity_client.buckets.manifest import MANIFEST, Manifest, checksum, read_manifest

WORK = "_work"


class BucketStore(LockedFolder):
    """Every file is written atomically, so one that exists is complete."""

    def manifest(self) -> Manifest | None:
        """The manifest that is here, or ``None`` if the folder is empty."""
        if (self.folder / MANIFEST).exists():
            return read_manifest(self.folder)
        self.require_empty("buckets")
        return None

    def write_manifest(self, manifest: Manifest) -> None:
        """Write or replace the manifest."""
        self.write(MANIFEST, [manifest.as_json().encode()])

    def write(self, name: str, blocks: Iterable[bytes]) -> str:
        """Write a finished file, and return its checksum."""
        with self.atomically(self.folder / name) as file:
            file.writelines(blocks)
        return checksum(self.folder / name)

    def save(self, street: str, name: str, arrays: Mapping[str, Rows]) -> None:
        """Keep a part until its street is finished."""
        path = self._part(street, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.atomically(path) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]

    def load(self, street: str, name: str) -> dict[str, Rows] | None:
        """A saved part, or ``None`` if it is missing or fails the archive's own checksums."""
        try:
            with self._part(street, name).open("rb") as file, np.load(file) as arrays:
                return dict(arrays)
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def saved(self, street: str) -> set[str]:
        """The names of a street's saved parts, which may be damaged."""
        return {path.stem for path in (self.folder / WORK / street).glob("*.npz")}

    def discard(self, street: str = "") -> None:
        """Delete the saved parts of one street, or of all."""
        if (path := self.folder / WORK / street).exists():
            shutil.rmtree(path)

    def _part(self, street: str, name: str) -> Path:
        return self.folder / WORK / street / f"{name}.npz"
