# mypy: ignore-errors
from gpu_equity_client.v1 import tables_pb2 as _tables_pb2
from gpu_equity_client.v1 import values_pb2 as _values_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class QueryRequest(_message.Message):
    __slots__ = ("text", "method", "trials", "target_stderr", "seed", "ordering")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    TARGET_STDERR_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    text: str
    method: str
    trials: int
    target_stderr: float
    seed: int
    ordering: _values_pb2.Ordering
    def __init__(self, text: _Optional[str] = ..., method: _Optional[str] = ..., trials: _Optional[int] = ..., target_stderr: _Optional[float] = ..., seed: _Optional[int] = ..., ordering: _Optional[_Union[_values_pb2.Ordering, _Mapping]] = ...) -> None: ...

class QueryResponse(_message.Message):
    __slots__ = ("columns", "exact", "trials", "accepted", "seed", "backend", "warnings")
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    columns: _containers.RepeatedCompositeFieldContainer[QueryColumn]
    exact: bool
    trials: int
    accepted: float
    seed: int
    backend: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    def __init__(self, columns: _Optional[_Iterable[_Union[QueryColumn, _Mapping]]] = ..., exact: bool = ..., trials: _Optional[int] = ..., accepted: _Optional[float] = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ...) -> None: ...

class QueryColumn(_message.Message):
    __slots__ = ("name", "kind", "value", "stderr", "query", "exact", "trials", "accepted")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    value: QueryValue
    stderr: QueryValue
    query: int
    exact: bool
    trials: int
    accepted: float
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., value: _Optional[_Union[QueryValue, _Mapping]] = ..., stderr: _Optional[_Union[QueryValue, _Mapping]] = ..., query: _Optional[int] = ..., exact: bool = ..., trials: _Optional[int] = ..., accepted: _Optional[float] = ...) -> None: ...

class QueryValue(_message.Message):
    __slots__ = ("number", "label", "histogram")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    HISTOGRAM_FIELD_NUMBER: _ClassVar[int]
    number: float
    label: str
    histogram: Histogram
    def __init__(self, number: _Optional[float] = ..., label: _Optional[str] = ..., histogram: _Optional[_Union[Histogram, _Mapping]] = ...) -> None: ...

class Histogram(_message.Message):
    __slots__ = ("labels", "values")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedScalarFieldContainer[str]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, labels: _Optional[_Iterable[str]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class StreamQueryRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: QueryRequest
    def __init__(self, request: _Optional[_Union[QueryRequest, _Mapping]] = ...) -> None: ...

class StreamQueryResponse(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: _tables_pb2.Progress
    result: QueryResponse
    def __init__(self, progress: _Optional[_Union[_tables_pb2.Progress, _Mapping]] = ..., result: _Optional[_Union[QueryResponse, _Mapping]] = ...) -> None: ...
