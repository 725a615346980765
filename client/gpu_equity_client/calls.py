"""Sending a request: as one message, with progress, in parts, or for an answer in pieces."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from gpu_equity_client.batches import Batch
from gpu_equity_client.errors import EquityError
from gpu_equity_client.parts import Joiner, renumber_error
from gpu_equity_client.requests.base import Request, RowRequest
from gpu_equity_client.requests.rows import EquityBatchRequest
from gpu_equity_client.results import Progress
from gpu_equity_client.transport import Call, ended_early
from gpu_equity_client.wire import codec
from gpu_equity_client.wire.rpcs import RPCS, Rpc, message_types
from gpu_equity_client.wire.status import text_finder, texts_in

PART_BYTES = 8 << 20
"""The approximate limit on the size of one part's request and response together."""


def send(call: Call, request: Request[Any], part_rows: int | None) -> Any:
    """Ask the servers, and return the method's result."""
    rpc = RPCS[request.call]
    if isinstance(request, RowRequest):
        size = part_rows or max(min(PART_BYTES // request.row_bytes(), request.part_rows), 1)
        if isinstance(request, EquityBatchRequest) and isinstance(request.hands, list):
            values = Batch(request, size).run(call)
        else:
            values = _in_parts(call, rpc, request, size)
    elif (progress := getattr(request, "progress", None)) is not None:
        name = f"Stream{rpc.name}"
        message = message_types(name)[0](request=rpc.write_request(request))
        values = call.stream(name, message, partial(_read_updates, progress))
    elif rpc.in_pieces:
        values = call.stream(rpc.name, rpc.write_request(request), _read_pieces)
    else:
        values = codec.read(call.unary(rpc.name, rpc.write_request(request)))
    return rpc.read_result(values, request)


def _in_parts(call: Call, rpc: Rpc, request: RowRequest[Any], size: int) -> dict[str, Any]:
    rows = request.row_count()
    if rows is None or rows <= size:
        joiner, message = Joiner(None), rpc.write_request(request)
        joiner.add(call.unary(rpc.name, message), text_finder(partial(texts_in, message)))
        return joiner.values
    joiner, starts = Joiner(rows), range(0, rows, size)
    messages = (rpc.write_request(request.part(slice(start, start + size))) for start in starts)
    with closing(call.pipeline(rpc.name, messages)) as answers:
        for start in starts:
            try:
                message, response = next(answers)
            except EquityError as error:
                raise renumber_error(error, start) from None
            joiner.add(response, text_finder(partial(texts_in, message)))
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
    joiner = None
    for piece in pieces:
        joiner = joiner or Joiner(piece.total)
        joiner.add(piece, lambda checksum: None)
    if joiner is None or joiner.done != piece.total:
        raise ended_early()
    return joiner.values
