"""A job's manifest: what the folder holds, and what a run must match to add to it.

This is a stored format, which docs/jobs.md describes. A later release may add fields; any other
change needs a new ``FORMAT_VERSION``, and the old ones must still open.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.paths import local_path

FORMAT, FORMAT_VERSION = "gpu-equity-job", 2
MANIFEST = "_manifest.json"
"""Readers of Parquet folders skip names that begin with an underscore or a dot."""

_LONGEST_TEXT = 1000

T = TypeVar("T")


@dataclass(frozen=True)
class PartSpan:
    """Consecutive parts, made by another version of the sampler than the one that began the job."""

    first: int
    last: int
    """Inclusive."""
    sampler_version: int
    written_by: str


@dataclass
class Manifest:
    """The contents of a job folder's ``_manifest.json``."""

    kind: str
    """``batch`` or ``table``."""
    options: dict[str, Any]
    input: dict[str, Any]
    """A batch file's ``name``, ``bytes`` and ``sha256``. Empty for a table."""
    seed: int | None
    """``None`` if the options rule sampling out."""
    part_rows: int
    sampler: str
    """``kernels`` for the cuda and cpu back ends, which give the same bits; or ``numpy``."""
    sampler_version: int
    """Like ``written_by``, it describes the run that began the job."""
    written_by: str
    complete: bool = False
    rows: int = 0
    """``rows``, ``parts`` and ``bad_rows`` are 0 until the job is complete."""
    parts: int = 0
    bad_rows: int = 0
    other_samplers: list[PartSpan] = field(default_factory=list)
    """The parts that ``sampler_version`` did not make, in order."""
    checksums: bool = True
    """Whether every part must have a checksum. A job that an earlier release began has none."""

    def sampler_version_of(self, part: int) -> int:
        """The version of the sampler that made the part with this number."""
        for span in self.other_samplers:
            if span.first <= part <= span.last:
                return span.sampler_version
        return self.sampler_version

    def with_part(self, part: int, run: Manifest) -> Manifest:
        """A copy of this manifest that credits the part with this number to ``run``'s sampler."""
        if self.seed is None or self.sampler_version_of(part) == run.sampler_version:
            return self
        pieces = [replace(span, last=min(span.last, part - 1)) for span in self.other_samplers]
        if run.sampler_version != self.sampler_version:
            pieces.append(PartSpan(part, part, run.sampler_version, run.written_by))
        pieces += [replace(span, first=max(span.first, part + 1)) for span in self.other_samplers]
        spans: list[PartSpan] = []
        for piece in pieces:
            if piece.first > piece.last:
                continue
            if spans and replace(spans[-1], first=spans[-1].last + 1, last=piece.last) == piece:
                spans[-1] = replace(spans[-1], last=piece.last)
            else:
                spans.append(piece)
        return replace(self, other_samplers=spans)

    def as_json(self) -> str:
        """The file's text."""
        header = {"format": FORMAT, "format_version": FORMAT_VERSION}
        return json.dumps(header | asdict(self), indent=2) + "\n"

    def require_same_job(self, asked: Manifest, folder: Path) -> None:
        """Refuse to mix another job's rows with this one's. A missing option counts as null."""
        stored, wanted = self._identity(), asked._identity()
        differing = [name for name in wanted | stored if stored.get(name) != wanted.get(name)]
        if differing:
            name = differing[0]
            there, now = (json.dumps(each.get(name)) for each in (stored, wanted))
            cause = f"{name} is {there} there, and {now} now"
            if name == "input":
                cause = f"the input is not the {self.input.get('name')} that it began with"
            raise InvalidInputError(
                f"{folder} holds a different job: {cause}; use another folder, or delete that one"
            )

    def require_same_sampler(self, asked: Manifest, folder: Path) -> None:
        """Refuse to mix the ``numpy`` back end's samples with those of the kernels."""
        if self.seed is not None and self.sampler != asked.sampler:
            raise InvalidInputError(
                f"{folder} was begun with the sampler {self.sampler}, and this run has "
                f"{asked.sampler}; finish it on its first back end, or use another folder"
            )

    def _identity(self) -> dict[str, Any]:
        first = {"kind": self.kind, "input": self.input.get("sha256")}
        return first | self.options | {"seed": self.seed, "part_rows": self.part_rows}


def read_manifest(folder: str | Path) -> Manifest:
    """Read a job's manifest.

    Args:
        folder: The folder of a job, finished or not.

    Returns:
        The ``Manifest``. Check its ``complete`` before reading the parts.

    Raises:
        InvalidInputError: The manifest is missing or damaged, or its format is too new.
    """
    path = local_path(folder) / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        stored = None
    ours = isinstance(stored, dict) and stored.get("format") == FORMAT
    version = stored.get("format_version") if ours else None
    if not isinstance(version, int) or version < 1:
        raise InvalidInputError(f"{path} is damaged, or is not the manifest of a gpu-equity job")
    if version > FORMAT_VERSION:
        raise InvalidInputError(
            f"{path} has format version {version}, and this release "
            f"reads up to {FORMAT_VERSION}; upgrade gpu-equity"
        )
    if version == 1:  # one sampler made every part
        stored["other_samplers"] = []
    stored.setdefault("checksums", False)
    manifest = _read_fields(Manifest, stored, path)
    manifest.other_samplers = [_read_fields(PartSpan, x, path) for x in stored["other_samplers"]]
    return manifest


def _read_fields(record: type[T], stored: object, path: Path) -> T:
    """Build a dataclass from a JSON object, checking its fields' types and ignoring other keys."""
    given, kinds = stored if isinstance(stored, dict) else {}, get_type_hints(record)
    for name, kind in kinds.items():
        wanted = get_origin(kind) if get_origin(kind) in (dict, list) else kind
        if name not in given or not isinstance(given[name], wanted):
            raise InvalidInputError(f"{path} is damaged: its field {name} is missing or wrong")
    return record(**{name: given[name] for name in kinds})


def recorded(text: str | None) -> str | None:
    """How a manifest records a text: unchanged or, if it is long, as its digest."""
    if text is None or len(text) <= _LONGEST_TEXT:
        return text
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()
