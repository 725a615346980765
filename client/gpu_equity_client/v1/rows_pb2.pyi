# mypy: ignore-errors
from gpu_equity_client.v1 import errors_pb2 as _errors_pb2
from gpu_equity_client.v1 import values_pb2 as _values_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class EvaluateRequest(_message.Message):
    __slots__ = ("hole", "board", "game")
    HOLE_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    hole: _values_pb2.Cards
    board: _values_pb2.Cards
    game: str
    def __init__(self, hole: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., board: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., game: _Optional[str] = ...) -> None: ...

class EvaluateResponse(_message.Message):
    __slots__ = ("pokerval", "strength", "low")
    POKERVAL_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    pokerval: _values_pb2.Array
    strength: _values_pb2.Array
    low: _values_pb2.Array
    def __init__(self, pokerval: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., strength: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., low: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class EquityBatchRequest(_message.Message):
    __slots__ = ("hands", "ranges", "boards", "dead", "game", "syntax", "seat_syntax", "ordering", "method", "trials", "seed", "first_row", "row_numbers", "against", "present", "stakes")
    HANDS_FIELD_NUMBER: _ClassVar[int]
    RANGES_FIELD_NUMBER: _ClassVar[int]
    BOARDS_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    SEAT_SYNTAX_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    ROW_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    AGAINST_FIELD_NUMBER: _ClassVar[int]
    PRESENT_FIELD_NUMBER: _ClassVar[int]
    STAKES_FIELD_NUMBER: _ClassVar[int]
    hands: _values_pb2.Array
    ranges: RangeRows
    boards: _values_pb2.Cards
    dead: _values_pb2.Cards
    game: str
    syntax: str
    seat_syntax: _values_pb2.Strings
    ordering: _values_pb2.Ordering
    method: str
    trials: int
    seed: int
    first_row: int
    row_numbers: _values_pb2.Array
    against: _values_pb2.Ranges
    present: _values_pb2.Array
    stakes: _values_pb2.Array
    def __init__(self, hands: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., ranges: _Optional[_Union[RangeRows, _Mapping]] = ..., boards: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., dead: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., game: _Optional[str] = ..., syntax: _Optional[str] = ..., seat_syntax: _Optional[_Union[_values_pb2.Strings, _Mapping]] = ..., ordering: _Optional[_Union[_values_pb2.Ordering, _Mapping]] = ..., method: _Optional[str] = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., first_row: _Optional[int] = ..., row_numbers: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., against: _Optional[_Union[_values_pb2.Ranges, _Mapping]] = ..., present: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., stakes: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class RangeRows(_message.Message):
    __slots__ = ("texts", "indices")
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    indices: _values_pb2.Array
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., indices: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class EquityBatchResponse(_message.Message):
    __slots__ = ("equity", "stderr", "win", "tie", "exact", "errors", "seed", "backend", "warnings", "chips", "chips_stderr", "board_count", "board_size")
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    WIN_FIELD_NUMBER: _ClassVar[int]
    TIE_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CHIPS_FIELD_NUMBER: _ClassVar[int]
    CHIPS_STDERR_FIELD_NUMBER: _ClassVar[int]
    BOARD_COUNT_FIELD_NUMBER: _ClassVar[int]
    BOARD_SIZE_FIELD_NUMBER: _ClassVar[int]
    equity: _values_pb2.Array
    stderr: _values_pb2.Array
    win: _values_pb2.Array
    tie: _values_pb2.Array
    exact: _values_pb2.Array
    errors: _containers.RepeatedCompositeFieldContainer[RowError]
    seed: int
    backend: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    chips: _values_pb2.Array
    chips_stderr: _values_pb2.Array
    board_count: _values_pb2.Array
    board_size: _values_pb2.Array
    def __init__(self, equity: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., stderr: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., win: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., tie: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., exact: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., errors: _Optional[_Iterable[_Union[RowError, _Mapping]]] = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ..., chips: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., chips_stderr: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., board_count: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., board_size: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class RowError(_message.Message):
    __slots__ = ("rows", "error")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedScalarFieldContainer[int]
    error: _errors_pb2.Error
    def __init__(self, rows: _Optional[_Iterable[int]] = ..., error: _Optional[_Union[_errors_pb2.Error, _Mapping]] = ...) -> None: ...

class StreamEquityBatchRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: EquityBatchRequest
    def __init__(self, request: _Optional[_Union[EquityBatchRequest, _Mapping]] = ...) -> None: ...

class StreamEquityBatchResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: EquityBatchResponse
    def __init__(self, result: _Optional[_Union[EquityBatchResponse, _Mapping]] = ...) -> None: ...

class RangeEquitiesRequest(_message.Message):
    __slots__ = ("weights", "boards")
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    BOARDS_FIELD_NUMBER: _ClassVar[int]
    weights: _values_pb2.Array
    boards: _values_pb2.Cards
    def __init__(self, weights: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., boards: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ...) -> None: ...

class RangeEquitiesResponse(_message.Message):
    __slots__ = ("equity",)
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    equity: _values_pb2.Array
    def __init__(self, equity: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class ShowdownValuesRequest(_message.Message):
    __slots__ = ("reach", "board", "game", "hands", "dead")
    REACH_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    HANDS_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    reach: _values_pb2.Array
    board: str
    game: str
    hands: _values_pb2.Cards
    dead: str
    def __init__(self, reach: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., board: _Optional[str] = ..., game: _Optional[str] = ..., hands: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., dead: _Optional[str] = ...) -> None: ...

class ShowdownValuesResponse(_message.Message):
    __slots__ = ("values", "mass")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    MASS_FIELD_NUMBER: _ClassVar[int]
    values: _values_pb2.Array
    mass: _values_pb2.Array
    def __init__(self, values: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., mass: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class FeaturesRequest(_message.Message):
    __slots__ = ("hole", "board", "game", "bins", "names", "clusters", "trials", "seed", "first_row", "row_numbers", "opponents", "dtype", "blocked")
    HOLE_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    ROW_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    OPPONENTS_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    hole: _values_pb2.Cards
    board: _values_pb2.Cards
    game: str
    bins: int
    names: _values_pb2.Strings
    clusters: _values_pb2.Ranges
    trials: int
    seed: int
    first_row: int
    row_numbers: _values_pb2.Array
    opponents: int
    dtype: str
    blocked: str
    def __init__(self, hole: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., board: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., game: _Optional[str] = ..., bins: _Optional[int] = ..., names: _Optional[_Union[_values_pb2.Strings, _Mapping]] = ..., clusters: _Optional[_Union[_values_pb2.Ranges, _Mapping]] = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., first_row: _Optional[int] = ..., row_numbers: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., opponents: _Optional[int] = ..., dtype: _Optional[str] = ..., blocked: _Optional[str] = ...) -> None: ...

class FeaturesResponse(_message.Message):
    __slots__ = ("values", "stderr", "exact", "seed", "backend", "blocked")
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _values_pb2.Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...
    class StderrEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _values_pb2.Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    values: _containers.MessageMap[str, _values_pb2.Array]
    stderr: _containers.MessageMap[str, _values_pb2.Array]
    exact: bool
    seed: int
    backend: str
    blocked: _values_pb2.Array
    def __init__(self, values: _Optional[_Mapping[str, _values_pb2.Array]] = ..., stderr: _Optional[_Mapping[str, _values_pb2.Array]] = ..., exact: bool = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., blocked: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class SymbolsRequest(_message.Message):
    __slots__ = ("hole", "board", "names", "scope", "trials", "seed", "first_row")
    HOLE_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    hole: _values_pb2.Cards
    board: _values_pb2.Cards
    names: _containers.RepeatedScalarFieldContainer[str]
    scope: _values_pb2.FormulaScope
    trials: int
    seed: int
    first_row: int
    def __init__(self, hole: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., board: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ..., scope: _Optional[_Union[_values_pb2.FormulaScope, _Mapping]] = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., first_row: _Optional[int] = ...) -> None: ...

class SymbolsResponse(_message.Message):
    __slots__ = ("values",)
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _values_pb2.Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.MessageMap[str, _values_pb2.Array]
    def __init__(self, values: _Optional[_Mapping[str, _values_pb2.Array]] = ...) -> None: ...

class FormulaRequest(_message.Message):
    __slots__ = ("expression", "hole", "board", "scope", "trials", "seed", "first_row")
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    HOLE_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    expression: str
    hole: _values_pb2.Cards
    board: _values_pb2.Cards
    scope: _values_pb2.FormulaScope
    trials: int
    seed: int
    first_row: int
    def __init__(self, expression: _Optional[str] = ..., hole: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., board: _Optional[_Union[_values_pb2.Cards, _Mapping]] = ..., scope: _Optional[_Union[_values_pb2.FormulaScope, _Mapping]] = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., first_row: _Optional[int] = ...) -> None: ...

class FormulaResponse(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _values_pb2.Array
    def __init__(self, values: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...
