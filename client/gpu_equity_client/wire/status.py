"""Errors as messages and as gRPC statuses, and back again as the same classes."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from gpu_equity_client import errors
from gpu_equity_client.errors import EquityError
from gpu_equity_client.v1.errors_pb2 import Error, Status

DETAILS_KEY = "grpc-status-details-bin"

PROXY_BODY_SIZE, PROXY_TIMEOUT = "proxy_body_size", "proxy_timeout"
"""The ``limit`` of an error that a proxy caused."""
SIZE_LIMITS = ("max_message_bytes", PROXY_BODY_SIZE)
"""The limits that a smaller request might meet."""

# Peers drop trailers past 8 KiB, and with them the error. The message is percent-encoded (up to
# three bytes per byte) and the details are in base64, so these bounds keep it all under 7 KiB.
_MESSAGE_BYTES = 600
_CAUSE_BYTES = 1500
_TEXT_BYTES = 1200

_CLASSES = {
    kind.code: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, EquityError)
}
_STATUS_CODES = (
    (errors.InvalidInputError, grpc.StatusCode.INVALID_ARGUMENT),
    (errors.LimitError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (errors.AuthenticationError, grpc.StatusCode.UNAUTHENTICATED),
    (errors.UnavailableError, grpc.StatusCode.UNAVAILABLE),
    (errors.DeviceLostError, grpc.StatusCode.UNAVAILABLE),
    (errors.DeadlineError, grpc.StatusCode.DEADLINE_EXCEEDED),
    (errors.CancelledError, grpc.StatusCode.CANCELLED),
)
_HANDSHAKE_FAULTS = ("certificate", "hostname verification", "peer name", "unknown_ca")

TextFinder = Callable[[int], "str | None"]
"""Finds, by its checksum, a text that was too long for the server to send back."""


def status_code(error: EquityError) -> grpc.StatusCode:
    """The gRPC status that carries this error."""
    codes = (code for kind, code in _STATUS_CODES if isinstance(error, kind))
    return next(codes, grpc.StatusCode.INTERNAL)


def write_error(error: EquityError) -> Error:
    """An error as a message of bounded size."""
    message = Error(
        code=error.code,
        cause=_clip(error.cause, _CAUSE_BYTES),
        seat=error.seat,
        position=None if error.position is None else max(error.position, 0),
        limit=error.limit,
    )
    if error.text is not None:
        data = error.text.encode(errors="replace")
        if len(data) <= _TEXT_BYTES:
            message.text = data.decode()
        else:
            message.text_crc32 = zlib.crc32(data)
    return message


def read_error(message: Error, find_text: TextFinder) -> EquityError:
    """The error that a message stands for. A code from a newer server gives the base class."""
    fields: dict[str, Any] = {field.name: value for field, value in message.ListFields()}
    return _CLASSES.get(message.code, EquityError)(
        message.cause,
        seat=fields.get("seat"),
        text=find_text(message.text_crc32) if "text_crc32" in fields else fields.get("text"),
        position=fields.get("position"),
        limit=fields.get("limit"),
    )


def write_status(error: EquityError) -> tuple[grpc.StatusCode, str, bytes]:
    """The status code, the status message and the ``DETAILS_KEY`` trailer of an error."""
    code, message = status_code(error), _clip(str(error), _MESSAGE_BYTES)
    status = Status(code=code.value[0], message=message)
    status.details.add().Pack(write_error(error))
    return code, message, status.SerializeToString()


def read_status(failure: grpc.RpcError, address: str, request: Message) -> EquityError:
    """The error behind a failed call, whether our server refused it or the transport did."""
    if (detail := _detail(failure)) is not None:
        return read_error(detail, text_finder(lambda: texts_in(request)))
    code, words = failure.code(), failure.details() or ""
    if "status: 413" in words:  # gRPC gives an HTTP status only in its message
        return errors.LimitError(
            f"a proxy at {address} refused a request of {request.ByteSize():,} bytes as too large "
            "(HTTP 413), and it cannot be split; raise the proxy's limit on the size of a body, "
            "which in nginx is client_max_body_size",
            limit=PROXY_BODY_SIZE,
        )
    if "status: 504" in words:
        return errors.UnavailableError(
            f"a proxy at {address} stopped waiting for the server (HTTP 504); if the server is up, "
            "upgrade it or raise the proxy's timeout, which in nginx is grpc_read_timeout",
            limit=PROXY_TIMEOUT,
        )
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return errors.DeadlineError("the deadline passed before the work was done")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in words:
        cause = f"the request passes the limit max_message_bytes: {words}"
        return errors.LimitError(cause, limit="max_message_bytes")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED:
        return errors.LimitError(f"{address} is out of resources: {words}")
    if code is grpc.StatusCode.INVALID_ARGUMENT:
        return errors.InvalidInputError(words)
    if code is grpc.StatusCode.UNIMPLEMENTED:
        return errors.BackendError(f"{address} is no gpu-equity server, or too old for this call")
    if code in (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED):
        return errors.AuthenticationError(f"{address} refused the credentials: {words}")
    if any(fault in words.lower() for fault in _HANDSHAKE_FAULTS):
        return errors.AuthenticationError(f"the TLS handshake with {address} failed: {words}")
    if "last error" in words and "Socket closed" in words:  # it hung up before any call began
        words += " (a server hangs up like this if it wants TLS, or another client certificate)"
    # A server that dies or stops in mid-call shows as UNAVAILABLE, CANCELLED, UNKNOWN or
    # INTERNAL, by timing and by gRPC release.
    return errors.UnavailableError(f"no answer from {address}: {words}")


def text_finder(texts: Callable[[], Iterable[str]]) -> TextFinder:
    """A finder over the texts that were sent, and their lines. They are read only if need be."""

    @functools.cache
    def by_checksum() -> dict[int, str]:
        pieces = (piece for text in texts() for piece in (text, *text.splitlines()))
        long = (piece for piece in pieces if 4 * len(piece) > _TEXT_BYTES)
        return {zlib.crc32(piece.encode()): piece for piece in long}

    return lambda checksum: by_checksum().get(checksum)


def texts_in(value: object) -> Iterator[str]:
    """Every string in a message, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Message):
        for _, field in value.ListFields():
            yield from texts_in(field)
    elif hasattr(value, "__len__") and not isinstance(value, bytes):  # a repeated field
        for item in value:  # type: ignore[attr-defined]
            yield from texts_in(item)


def _detail(failure: grpc.RpcError) -> Error | None:
    trailers: Any = failure.trailing_metadata() or ()
    detail = Error()
    try:
        status = Status.FromString(dict(trailers).get(DETAILS_KEY, b""))
        return detail if any(packed.Unpack(detail) for packed in status.details) else None
    except DecodeError:
        return None


def _clip(text: str, size: int) -> str:
    data = text.encode(errors="replace")
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "..."
