"""EquityService: each RPC, as a call of the engine's method of the same name."""

from __future__ import annotations

import contextvars
import dataclasses
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gpu_equity.limits import Limits
from gpu_equity.memory import keeping
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.results import Progress
from gpu_equity_client.threads import in_thread
from gpu_equity_client.v1 import rows_pb2
from gpu_equity_client.wire import codec
from gpu_equity_client.wire.arrays import view
from gpu_equity_client.wire.rpcs import RPCS, Rpc, message_types

if TYPE_CHECKING:
    from gpu_equity import Engine

_PROGRESS_SECONDS = 0.05
"""The least time between two progress messages on a stream."""


class Service:
    """Turns request messages into response messages. ``Handlers`` connects it to gRPC."""

    def __init__(self, engine: Engine, server_limits: Mapping[str, int]) -> None:
        self._engine = engine
        self._server_limits = server_limits
        self.answers: dict[str, Callable[[Any], Any]] = {}
        """The function that answers each RPC, by the RPC's name."""
        for rpc in RPCS.values():
            self.answers[rpc.name] = partial(self._pieces if rpc.in_pieces else self._unary, rpc)
            self.answers[f"Stream{rpc.name}"] = partial(self._with_progress, rpc)
        self.answers["EquityBatch"] = lambda one: self._batch(one, RangeTable(engine.limits))
        self.answers["StreamEquityBatch"] = self._batches
        self.answers["Info"] = self._info

    def _result(self, rpc: Rpc, request: Any, **more: Any) -> Any:
        return getattr(self._engine, rpc.call)(**rpc.read_request(request), **more)

    def _unary(self, rpc: Rpc, request: Any) -> Any:
        return rpc.write_response(self._result(rpc, request))

    def _pieces(self, rpc: Rpc, request: Any) -> Iterator[Any]:
        with ExitStack() as reserved:
            with keeping(reserved):
                result = self._result(rpc, request)
            yield from rpc.write_pieces(result)

    def _with_progress(self, rpc: Rpc, message: Any) -> Iterator[Any]:
        codec.require(message, "request")
        update = message_types(f"Stream{rpc.name}")[1]
        # The engine reports through a callback, so it needs a thread other than the one that
        # yields. Only the latest report is kept: a slow reader never holds up the work.
        latest: deque[Progress] = deque(maxlen=1)
        work = partial(self._result, rpc, message.request, progress=latest.append)
        answer = in_thread(contextvars.copy_context().run, work)
        try:
            while not answer.done() or latest:
                wait([answer], _PROGRESS_SECONDS)
                if latest:
                    yield codec.write(update(), {"progress": latest.pop()})
        finally:
            wait([answer])  # the call counts as running until its work has stopped
        yield update(result=rpc.write_response(answer.result()))

    def _batches(self, messages: Iterator[Any]) -> Iterator[Any]:
        table = RangeTable(self._engine.limits)
        for message in messages:
            codec.require(message, "request")
            yield rows_pb2.StreamEquityBatchResponse(result=self._batch(message.request, table))

    def _batch(self, request: rows_pb2.EquityBatchRequest, table: RangeTable) -> Any:
        if request.WhichOneof("seats") is None:
            raise InvalidInputError("the field hands or ranges of EquityBatchRequest is missing")
        rpc = RPCS["equity_batch"]
        arguments = rpc.read_request(request)
        if "ranges" in arguments:
            arguments["hands"] = table.rows(arguments.pop("ranges"))
        return rpc.write_response(self._engine.equity_batch(**arguments))

    def _info(self, request: Any) -> Any:
        info = self._engine.info()
        limits = {**info.limits, **self._server_limits}
        return RPCS["info"].write_response(dataclasses.replace(info, limits=limits))


class RangeTable:
    """The range texts of a batch, or of a stream of batches."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._texts: list[str] = []
        self._bytes = 0

    def rows(self, message: rows_pb2.RangeRows) -> list[list[str]]:
        """Add a message's texts, and return its rows as strings."""
        codec.require(message, "indices")
        self._bytes += sum(len(text) + 64 for text in message.texts)
        indices = view(message.indices, "indices")
        if indices.ndim != 2 or not indices.shape[1] or indices.dtype.kind not in "iu":
            raise InvalidInputError("indices must be integers of shape [N, P]")
        self._limits.require("max_rows", len(indices), "rows")
        needed = self._bytes + 48 * indices.size + 128 * len(indices)  # as Python's lists
        self._limits.require("host_memory", needed, "bytes for its range texts")
        texts = self._texts
        texts += message.texts
        if indices.size and not texts:
            raise InvalidInputError("the field texts of RangeRows is missing")
        if indices.size and not 0 <= np.min(indices) <= np.max(indices) < len(texts):
            raise InvalidInputError(f"indices must be below {len(texts)}, the number of texts sent")
        return [[texts[index] for index in row] for row in indices.tolist()]
