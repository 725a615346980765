"""What happens around every call: admission, its deadline, its errors, its metrics and its log."""

from __future__ import annotations

import functools
import logging
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import wait
from contextlib import nullcontext, suppress
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from gpu_equity.control import Control
from gpu_equity.memory import SMALL, MemoryBudget
from gpu_equity.server.admission import LONG_SECONDS, Gate, Ticket
from gpu_equity.server.logs import log, logger
from gpu_equity.server.metrics import Metrics
from gpu_equity.server.service import Service
from gpu_equity_client.errors import (
    BackendError,
    CancelledError,
    DeadlineError,
    EquityError,
    InvalidInputError,
    LimitError,
)
from gpu_equity_client.threads import in_thread
from gpu_equity_client.wire import heartbeats
from gpu_equity_client.wire.rpcs import CONTRACT
from gpu_equity_client.wire.status import DETAILS_KEY, status_code, write_status

_HEADERS = (heartbeats.HEADER, heartbeats.QUICK_HEADER)
_COPIES = 3  # of a request: its bytes, its message and its arrays
_EARLY_SECONDS = 0.05
"""A cancellation this close to the deadline counts as the deadline, which the caller saw first."""


class Handlers(grpc.GenericRpcHandler):
    """Wraps a ``Service`` for gRPC.

    Every method is registered as taking a stream of bytes, which is the same on the wire as one
    message. That way a request is read only after its call has been admitted, so ``max_queue``
    bounds the memory and the threads that callers can hold.
    """

    def __init__(
        self, service: Service, gate: Gate, metrics: Metrics, memory: MemoryBudget
    ) -> None:
        self._memory = memory
        self._service = service
        self._gate = gate
        self._metrics = metrics
        self._handlers = {
            (f"/{CONTRACT.full_name}/{method.name}", header): self._handler(method, header)
            for method in CONTRACT.methods
            for header in (None, *_HEADERS)
        }

    def service(self, details: Any) -> grpc.RpcMethodHandler[Any, Any] | None:
        """The handler of a call, which depends on whether it asks for heartbeats."""
        header = next(filter(_HEADERS.__contains__, details.invocation_metadata), None)
        return self._handlers.get((details.method, header))

    def refusal(self, path: str, error: EquityError) -> grpc.RpcMethodHandler[Any, Any]:
        """A handler that answers a call of any kind with ``error``."""
        name = path.removeprefix(f"/{CONTRACT.full_name}/")
        label = name if name in CONTRACT.methods_by_name else "other"

        def refuse(_: object, context: grpc.ServicerContext) -> NoReturn:
            self._record(label, context, 0.0, error)
            _abort(context, error)

        return grpc.stream_stream_rpc_method_handler(refuse)

    def _handler(self, method: MethodDescriptor, header: object) -> grpc.RpcMethodHandler[Any, Any]:
        answer, beating = self._service.answers[method.name], header == heartbeats.HEADER
        parse = functools.partial(_parse, GetMessageClass(method.input_type))
        if beating and not method.server_streaming:
            answer = functools.partial(_as_stream, answer)

        def start(requests: Iterator[bytes]) -> Any:
            if method.client_streaming:
                return answer(map(parse, requests))
            return answer(parse(next(requests, None)))

        if method.server_streaming or beating:
            return grpc.stream_stream_rpc_method_handler(
                functools.partial(self._stream, method, beating, start)
            )
        return grpc.stream_unary_rpc_method_handler(
            functools.partial(self._unary, method.name, header == heartbeats.QUICK_HEADER, start)
        )

    def _unary(
        self,
        name: str,
        quick_only: bool,
        start: Callable[[Iterator[bytes]], Message],
        requests: Iterator[bytes],
        context: grpc.ServicerContext,
    ) -> bytes:
        ticket, error, counted = _ticket(context), None, self._counted(requests)
        dropped = False
        try:
            self._gate.admit(ticket)
            with ticket.control:
                if not quick_only:
                    return start(counted).SerializeToString()
                with suppress(DeadlineError), Control(heartbeats.QUICK_SECONDS):
                    return start(counted).SerializeToString()
                ticket.control.check()
                dropped = True
        except Exception as failure:
            error = _explain(failure, ticket, context)
            _abort(context, error)
        finally:
            counted.close()
            if dropped:  # it is recorded when it comes back
                self._gate.release(ticket)
            else:
                self._end(name, ticket, context, error)
        return _drop(context)

    def _stream(
        self,
        method: MethodDescriptor,
        beating: bool,
        start: Callable[[Iterator[bytes]], Generator[Message, None, None]],
        requests: Iterator[bytes],
        context: grpc.ServicerContext,
    ) -> Iterator[bytes]:
        ticket, error, responses = _ticket(context), None, None
        counted = self._counted(requests)
        try:
            self._gate.admit(ticket)
            responses = start(counted)
            step = functools.partial(_next_response, responses, ticket.control)
            while True:
                response = (yield from _beating(step, ticket.control)) if beating else step()
                if response is not None:
                    yield response
                if response is None or not method.server_streaming:
                    break
        except GeneratorExit:
            error = _explain(CancelledError("the call was cancelled"), ticket, context)
            raise
        except Exception as failure:
            error = _explain(failure, ticket, context)
            _abort(context, error)
        finally:
            ticket.control.cancel()
            if responses is not None:
                responses.close()
            counted.close()
            self._end(method.name, ticket, context, error)

    def _counted(self, requests: Iterator[bytes]) -> Generator[bytes, None, None]:
        """A large request counts against the memory budget until the next is read."""
        for data in requests:
            with self._memory.request(_COPIES * len(data)) if len(data) > SMALL else nullcontext():
                yield data

    def _end(
        self, name: str, ticket: Ticket, context: grpc.ServicerContext, error: EquityError | None
    ) -> None:
        self._gate.release(ticket)
        self._record(name, context, time.monotonic() - ticket.began, error)

    def _record(
        self, name: str, context: grpc.ServicerContext, seconds: float, error: EquityError | None
    ) -> None:
        code = "OK" if error is None else status_code(error).name
        self._metrics.record(name, code, seconds, None if error is None else error.limit)
        level = logging.DEBUG if error is None and seconds < LONG_SECONDS else logging.INFO
        if isinstance(error, BackendError):
            level = logging.ERROR
        if logger.isEnabledFor(level):
            fault = {} if error is None else {"error": error.code, "cause": error.cause[:300]}
            fields = {"method": name, "code": code, "seconds": round(seconds, 6), **fault}
            log(level, "call", exc_info=None, peer=context.peer(), **fields)


def _as_stream(answer: Callable[[Message], Message], request: Message) -> Iterator[Message]:
    yield answer(request)


def _next_response(responses: Iterator[Message], control: Control) -> bytes | None:
    with control:  # not held across a yield, since gRPC may never resume the handler
        control.check()
        response = next(responses, None)
    return None if response is None else response.SerializeToString()


def _beating(
    step: Callable[[], bytes | None], control: Control
) -> Generator[bytes, None, bytes | None]:
    """Yield heartbeats while ``step`` runs or waits on another thread, and return its result."""
    outcome = in_thread(step)
    try:
        while not wait([outcome], heartbeats.SECONDS).done:
            yield b""
    except GeneratorExit:
        control.cancel()
        wait([outcome])  # the call counts as running until its work has stopped
        raise
    return outcome.result()


def _ticket(context: grpc.ServicerContext) -> Ticket:
    """A ticket whose work stops at the call's deadline, or as soon as the caller is gone."""
    control = Control(context.time_remaining())
    if not context.add_callback(control.cancel):
        control.cancel()
    return Ticket(control, context.cancel)


def _parse(kind: type[Message], data: bytes | None) -> Message:
    if data is None:
        raise InvalidInputError("the call brought no request, or one past max_message_bytes")
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InvalidInputError(f"the request is not a valid {kind.DESCRIPTOR.name}") from None


def _explain(failure: Exception, ticket: Ticket, context: grpc.ServicerContext) -> EquityError:
    """What to tell the caller about any exception."""
    if isinstance(failure, CancelledError | grpc.RpcError):
        left = context.time_remaining()
        if left is not None and left < _EARLY_SECONDS:
            return DeadlineError("the deadline passed before the work was done")
        return ticket.verdict or CancelledError("the call was cancelled")
    if isinstance(failure, EquityError):
        return failure
    if isinstance(failure, MemoryError):
        return LimitError("the server ran out of memory (host_memory)", limit="host_memory")
    log(logging.ERROR, "unexpected exception", exc_info=failure)
    return BackendError(f"the server failed with {type(failure).__name__}; its log has the rest")


def _drop(context: grpc.ServicerContext) -> NoReturn:
    context.abort(grpc.StatusCode.ABORTED, "the call is not quick; ask again with heartbeats")


def _abort(context: grpc.ServicerContext, error: EquityError) -> NoReturn:
    code, message, details = write_status(error)
    context.set_trailing_metadata(((DETAILS_KEY, details),))
    context.abort(code, message)
