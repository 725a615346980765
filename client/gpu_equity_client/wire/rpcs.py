"""The RPC of each method, and its requests and results as that RPC's messages.

The method ``hand_equities`` is the RPC ``HandEquities``. With ``progress``, a method uses the RPC
whose name has ``Stream`` in front.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from gpu_equity_client.api import Api
from gpu_equity_client.errors import EquityError
from gpu_equity_client.requests import METHODS, Request
from gpu_equity_client.results import FEATURES, BatchResult, Features, Info
from gpu_equity_client.v1 import service_pb2
from gpu_equity_client.wire import codec
from gpu_equity_client.wire.status import write_error

CONTRACT = service_pb2.DESCRIPTOR.services_by_name["EquityService"]

PIECE_BYTES = 1 << 20
"""The size of a streamed answer's pieces: well under the 4 MiB that gRPC accepts by default."""


def message_types(rpc: str) -> tuple[Any, Any]:
    """The classes of an RPC's request and response."""
    described = CONTRACT.methods_by_name[rpc]
    return GetMessageClass(described.input_type), GetMessageClass(described.output_type)


class Rpc:
    """One method's messages. The client and the server use the two halves of the same object."""

    def __init__(self, kind: type[Request[Any]]) -> None:
        self.call, self.name = kind.call, kind.call.title().replace("_", "")
        self._request_type, self._response_type = message_types(self.name)
        self._result_type = kind.result_type
        self._renamed = {name: each.proto for name, each in kind.arguments.items() if each.proto}
        fields = [field.name for field in self._response_type.DESCRIPTOR.fields]
        self.in_pieces = "total" in fields
        """Whether the answer is a stream of pieces, which have ``total`` rows together."""
        # A result that is an array or a dict is the last field of its response.
        self._only_field = None if is_dataclass(kind.result_type) else fields[-1]
        blank, parameters = self._request_type(), inspect.signature(getattr(Api, kind.call))
        self._required: list[str] = []
        self._empty: dict[str, Any] = {}
        """proto3 does not send an empty string or list, even for an argument with no default."""
        for name in kind.arguments:
            if parameters.parameters[name].default is inspect.Parameter.empty:
                field = blank.DESCRIPTOR.fields_by_name[self._renamed.get(name, name)]
                # No board is an empty one, and the server fills in a batch's hands from its ranges.
                if field.has_presence and not field.containing_oneof and name != "board":
                    self._required.append(field.name)
                else:
                    self._empty[name] = [] if hasattr(getattr(blank, name), "extend") else ""

    def write_request(self, request: Request[Any]) -> Any:
        """A request as a message. Defaults are left out, because the server has the same ones."""
        unread, renamed = request.unread.get, self._renamed.get
        values = {
            renamed(name, name): x for name, x in vars(request).items() if x is not unread(name)
        }
        return codec.write(self._request_type(), values)

    def read_request(self, message: Message) -> dict[str, Any]:
        """A message as the keywords of the method, not yet validated."""
        codec.require(message, *self._required)
        arguments = self._empty | codec.read_arguments(message)
        for name, field in self._renamed.items():
            if field in arguments:
                arguments[name] = arguments.pop(field)
        return arguments

    def write_response(self, result: Any) -> Any:
        """A result as one message."""
        response, values = self._response_type(), self._values(result)
        if isinstance(result, BatchResult):
            _write_row_errors(response, result.errors)
        return codec.write(response, values)

    def write_pieces(self, result: Any) -> Iterator[Any]:
        """A result as at least one message. Arrays are cut, and other fields are repeated."""
        values = self._values(result)
        values = values if isinstance(values, dict) else _attributes(values)
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        total = len(next(iter(arrays.values())))
        step = max(PIECE_BYTES // max(sum(array[:1].nbytes for array in arrays.values()), 1), 1)
        for start in range(0, max(total, 1), step):
            piece = {name: array[start : start + step] for name, array in arrays.items()}
            yield codec.write(self._response_type(total=total), values | piece)

    def read_result(self, values: dict[str, Any], request: Any) -> Any:
        """Build the result from the fields of a response, or of several that were joined."""
        if self._only_field is not None:
            only = values[self._only_field]  # a proto map has no order
            return {name: only[name] for name in request.names} if type(only) is dict else only
        if self._result_type is Features:
            found, stderr = values.pop("values"), values["stderr"]
            values |= {name: found.get(name) for name in FEATURES}
            values["stderr"] = {name: stderr[name] for name in FEATURES if name in stderr}
        elif self._result_type is Info:
            limits = values["limits"].items()
            values["limits"] = {name: int(x) if x.is_integer() else x for name, x in limits}
        return self._result_type(**values)

    def _values(self, result: Any) -> Any:
        if self._only_field is not None:
            return {self._only_field: result}
        if isinstance(result, Features):
            values = _attributes(result)
            found = {name: values[name] for name in FEATURES if values[name] is not None}
            return values | {"values": found}
        return _attributes(result) | {"errors": None} if isinstance(result, BatchResult) else result


def _attributes(result: Any) -> dict[str, Any]:
    return {name: getattr(result, name) for name in result.__dataclass_fields__}


def _write_row_errors(response: Any, errors: dict[int, EquityError]) -> None:
    """One bad range may spoil thousands of rows, so each distinct error is sent once."""
    entries: dict[tuple[object, ...], Any] = {}
    for row, error in errors.items():
        key = (error.code, error.cause, error.seat, error.text, error.position)
        if key not in entries:
            entries[key] = response.errors.add(error=write_error(error))
        entries[key].rows.append(row)


RPCS = {call: Rpc(kind) for call, kind in METHODS.items()}
"""By the name of the method."""
