"""A part's file: Parquet that carries a checksum of itself.

Parquet's own checksums cover only the pages' data. So the footer's metadata also holds
``sha256:DIGEST`` under the key ``gpu_equity.checksum``. The digest is of the file's name and then
its bytes, with zeros in place of the digest. A part and its checksum thus appear in one rename.
"""

from __future__ import annotations

import hashlib
import io
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

_KEY, _PREFIX, _BLANK = b"gpu_equity.checksum", b"sha256:", b"0" * 64
_DISTINCT = ("row", "line", "id", "index")  # a dictionary makes these larger, and slower to write


def part_name(number: int) -> str:
    """The name of a part's file."""
    return f"part-{number:08}.parquet"


def write_parquet(data: pa.Table, file: BinaryIO, name: str = "") -> None:
    """Encode a part, for a file of this name."""
    repeating = [
        f"{field.name}.list.element" if pa.types.is_nested(field.type) else field.name
        for field in data.schema
        if field.name not in _DISTINCT
    ]
    with pq.ParquetWriter(
        encoded := io.BytesIO(),
        data.schema,
        compression="zstd",
        use_dictionary=repeating,
        write_page_checksum=True,
    ) as writer:
        writer.write_table(data)
        writer.add_key_value_metadata({_KEY: _PREFIX + _BLANK})
    content = encoded.getvalue()
    at = _digest_place(content)
    assert at is not None
    view = memoryview(content)
    file.writelines([view[:at], _digest(name, content, at), view[at + len(_BLANK) :]])


def open_part(path: Path, needs_checksum: bool) -> pq.ParquetFile | None:
    """A part, read into memory and checked. ``None`` if it is missing or damaged.

    Unless ``needs_checksum``, a part that has none passes if all its columns can be decoded.
    """
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    at = _digest_place(content)
    if at is None and needs_checksum:
        return None
    if at is not None and content[at : at + len(_BLANK)] != _digest(path.name, content, at):
        return None
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        if at is None:
            file.read(use_threads=False).validate(full=True)
    except (OSError, pa.ArrowException, UnicodeError):
        return None
    return file


def _digest_place(content: bytes) -> int | None:
    key = content.rfind(_KEY)  # the last, as the rows and their statistics come before it
    prefix = content.find(_PREFIX, key) if key >= 0 else -1
    return prefix + len(_PREFIX) if prefix >= 0 else None


def _digest(name: str, content: bytes, at: int) -> bytes:
    digest, view = hashlib.sha256(name.encode()), memoryview(content)
    for piece in view[:at], _BLANK, view[at + len(_BLANK) :]:
        digest.update(piece)
    return digest.hexdigest().encode()
