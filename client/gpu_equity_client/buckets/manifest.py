"""A bucket folder's manifest, and the checks of the files that it describes.

This is a stored format, which docs/buckets.md describes. A later release may add fields and files;
any other change needs a new ``FORMAT_VERSION``, and the old ones must still open.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from gpu_equity_client.buckets.distances import EMD, FEATURE_OF, OCHS, POTENTIAL
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.indexing import HandIndexer

FORMAT, FORMAT_VERSION = "gpu-equity-buckets", 1
MANIFEST = "manifest.json"
STREETS = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}
"""The size of each street's board."""
MAX_BUCKETS = 1 << 16

_JSON_TYPES = {"int": int, "str": str, "bool": bool, "list": list, "dict": dict}


@dataclass(frozen=True)
class Street:
    """One street's entry."""

    buckets: int
    distance: str
    """``emd``, ``ochs`` or ``potential``."""
    columns: int
    """The length of a centroid."""
    classes: int
    """The length of the table, or 0 if there is none."""
    bucket_bytes: int
    """The size of one of the table's items."""
    samples: int


@dataclass
class Manifest:
    """The contents of a bucket folder's ``manifest.json``."""

    game: str
    hole_cards: int
    deck: str
    bins: int
    clusters: list[str]
    trials: int
    """0 where features are exact."""
    seed: int
    streets: dict[str, Street]
    sampler: str
    sampler_version: int
    written_by: str
    complete: bool
    sha256: dict[str, str]
    """By the name of each file that is finished."""

    def as_json(self) -> str:
        """The file's text."""
        header = {"format": FORMAT, "format_version": FORMAT_VERSION}
        return json.dumps(header | asdict(self), indent=2) + "\n"

    def indexer(self, street: str) -> HandIndexer:
        """The index that orders a street's table."""
        return street_indexer(self.hole_cards, self.deck, street)

    def feature_options(self, street: str) -> dict[str, Any]:
        """The keywords of ``features`` that give what a street's centroids were fitted on."""
        distance = self.streets[street].distance
        options: dict[str, Any] = {"game": self.game, "names": []}
        if distance != POTENTIAL:
            options["names"] = [FEATURE_OF[distance]]
            options |= {"bins": self.bins} if distance == EMD else {"clusters": self.clusters[:]}
        return options | ({"trials": self.trials} if self.trials else {})

    def fault(self, folder: Path, street: str, checksums: bool = True) -> str | None:
        """What is wrong with a street's files, if anything."""
        entry = self.streets[street]
        sizes = {
            report_file(street): None,
            centroids_file(street): 4 * entry.buckets * entry.columns,
        }
        if entry.classes:
            sizes[table_file(street)] = entry.classes * entry.bucket_bytes
        for name, size in sizes.items():
            if not (folder / name).is_file():
                return f"{name} is missing"
            if size not in (None, found := (folder / name).stat().st_size):
                return f"{name} has {found:,} bytes instead of {size:,}"
            if checksums and checksum(folder / name) != self.sha256.get(name):
                return f"{name} does not match its checksum"
        return None


def table_file(street: str) -> str:
    """The name of the file with each class's bucket."""
    return f"{street}.buckets.bin"


def centroids_file(street: str) -> str:
    """The name of the file with each bucket's centroid."""
    return f"{street}.centroids.bin"


def report_file(street: str) -> str:
    """The name of the report of a street's quality."""
    return f"{street}.report.json"


def street_indexer(hole_cards: int, deck: str, street: str) -> HandIndexer:
    """The index of a hand and a street's whole board, whose order of dealing does not count."""
    size = STREETS[street]
    return HandIndexer([hole_cards, size] if size else [hole_cards], deck=deck)


def checksum(path: Path) -> str:
    """A file's SHA-256, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest of a folder, finished or not.

    Raises:
        InvalidInputError: It is missing or damaged, or its format is too new.
    """
    path = folder / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        cause = f"cannot read {MANIFEST}: {error.strerror}"
        raise InvalidInputError(f"{folder} holds no buckets: {cause}") from None
    except (ValueError, RecursionError):
        stored = None
    ours = isinstance(stored, dict) and stored.get("format") == FORMAT
    version = stored.get("format_version") if ours else None
    if not isinstance(version, int) or version < 1:
        raise InvalidInputError(f"{path} is damaged, or is not the manifest of gpu-equity buckets")
    if version > FORMAT_VERSION:
        raise InvalidInputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade gpu-equity or gpu-equity-client"
        )
    manifest = Manifest(**_fields(Manifest, stored, path))
    manifest.streets = {x: Street(**_fields(Street, y, path)) for x, y in stored["streets"].items()}
    if not _is_consistent(manifest):
        raise InvalidInputError(f"{path} is damaged: its game and its streets do not agree")
    return manifest


def _fields(record: type[Any], stored: object, path: Path) -> dict[str, Any]:
    """A dataclass's fields from a JSON object, checking their types and ignoring other keys."""
    given = stored if isinstance(stored, dict) else {}
    for each in fields(record):
        if type(given.get(each.name)) is not _JSON_TYPES[str(each.type).partition("[")[0]]:
            raise InvalidInputError(f"{path} is damaged: its field {each.name} is missing or wrong")
    return {each.name: given[each.name] for each in fields(record)}


def _is_consistent(manifest: Manifest) -> bool:
    if manifest.hole_cards not in (2, 4, 5, 6) or manifest.deck not in ("full", "short"):
        return False
    columns = {EMD: manifest.bins, OCHS: len(manifest.clusters)}
    if "turn" in manifest.streets:
        columns[POTENTIAL] = manifest.streets["turn"].buckets
    return all(
        name in STREETS
        and street.bucket_bytes in (1, 2)
        and 1 <= street.buckets <= 256**street.bucket_bytes
        and 0 < street.columns == columns.get(street.distance)
        and street.classes == (manifest.indexer(name).size if manifest.hole_cards == 2 else 0)
        for name, street in manifest.streets.items()
    )
