"""Sending a request: as one message, with progress, in parts, or for an answer in pieces."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from gpu_equity_client.batches import Cutter
from gpu_equity_client.errors import EquityError
from gpu_equity_client.parts import Joiner, renumber_error
from gpu_equity_client.requests.base import Request, RowRequest
from gpu_equity_client.results import Progress
from gpu_equity_client.transport import Call, ended_early
from gpu_equity_client.wire import codec
from gpu_equity_client.wire.rpcs import RPCS, Rpc, message_types
from gpu_equity_client.wire.status import SIZE_LIMITS, text_finder, texts_in


def send(call: Call, request: Request[Any], part_rows: int | None) -> Any:
    """Ask the servers, and return the method's result."""
    rpc = RPCS[request.call]
    if isinstance(request, RowRequest):
        values = _in_parts(call, rpc, Cutter(request, part_rows))
    elif (progress := getattr(request, "progress", None)) is not None:
        name = f"Stream{rpc.name}"
        message = message_types(name)[0](request=rpc.write_request(request))
        values = call.stream(name, message, partial(_read_updates, progress))
    elif rpc.in_pieces:
        values = call.stream(rpc.name, rpc.write_request(request), _read_pieces)
    else:
        values = codec.read(call.unary(rpc.name, rpc.write_request(request)))
    return rpc.read_result(values, request)


def _in_parts(call: Call, rpc: Rpc, cutter: Cutter) -> dict[str, Any]:
    """Send every row. When a part is refused for its size, go on from there in smaller parts."""
    transport, joiner, start, probe = call.transport, None, 0, False
    while True:
        parts = cutter.parts(start, transport.refused_bytes, probe)
        with closing(call.pipeline(rpc.name, parts)) as sent:
            for part, answer in sent:
                try:
                    response = answer()
                except EquityError as error:
                    if part.rows < 2 or error.limit not in SIZE_LIMITS:
                        raise renumber_error(error, part.start) from None
                    size = part.message.ByteSize()
                    transport.refused_bytes = min(size, transport.refused_bytes or size)
                    start, probe = part.start, True
                    break
                joiner = joiner or Joiner(None if part.rows == cutter.total else cutter.total)
                joiner.add(response, text_finder(partial(texts_in, part.message)))
            else:
                assert joiner is not None
                return joiner.values


def _read_updates(progress: Any, updates: Iterator[Any]) -> dict[str, Any]:
    values = None
    for update in updates:
        if update.HasField("result"):
            values = codec.read(update.result)
        elif update.HasField("progress"):
            now = update.progress
            progress(Progress(now.fraction, now.trials, tuple(now.equity), tuple(now.stderr)))
    if values is None:
        raise ended_early()
    return values


def _read_pieces(pieces: Iterator[Any]) -> dict[str, Any]:
    joiner, total = None, 0
    for piece in pieces:
        if not piece.ListFields():  # a heartbeat
            continue
        joiner, total = joiner or Joiner(piece.total), piece.total
        joiner.add(piece, lambda checksum: None)
    if joiner is None or joiner.done != total:
        raise ended_early()
    return joiner.values
