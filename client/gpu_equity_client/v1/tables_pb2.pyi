# mypy: ignore-errors
from gpu_equity_client.v1 import values_pb2 as _values_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class EquityRequest(_message.Message):
    __slots__ = ("ranges", "game", "board", "dead", "syntax", "seat_syntax", "options", "method", "seed", "trials", "target_stderr", "stakes", "second_board", "folded", "runs", "shares")
    RANGES_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    SEAT_SYNTAX_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    TARGET_STDERR_FIELD_NUMBER: _ClassVar[int]
    STAKES_FIELD_NUMBER: _ClassVar[int]
    SECOND_BOARD_FIELD_NUMBER: _ClassVar[int]
    FOLDED_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    ranges: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    game: str
    board: str
    dead: str
    syntax: str
    seat_syntax: _values_pb2.Strings
    options: _values_pb2.RangeOptions
    method: str
    seed: int
    trials: int
    target_stderr: float
    stakes: _containers.RepeatedScalarFieldContainer[float]
    second_board: str
    folded: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    runs: int
    shares: bool
    def __init__(self, ranges: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ..., game: _Optional[str] = ..., board: _Optional[str] = ..., dead: _Optional[str] = ..., syntax: _Optional[str] = ..., seat_syntax: _Optional[_Union[_values_pb2.Strings, _Mapping]] = ..., options: _Optional[_Union[_values_pb2.RangeOptions, _Mapping]] = ..., method: _Optional[str] = ..., seed: _Optional[int] = ..., trials: _Optional[int] = ..., target_stderr: _Optional[float] = ..., stakes: _Optional[_Iterable[float]] = ..., second_board: _Optional[str] = ..., folded: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ..., runs: _Optional[int] = ..., shares: bool = ...) -> None: ...

class EquityResponse(_message.Message):
    __slots__ = ("players", "exact", "trials", "seed", "backend", "warnings", "game", "algorithm", "starts", "sampler_version", "board_count", "board_size")
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    STARTS_FIELD_NUMBER: _ClassVar[int]
    SAMPLER_VERSION_FIELD_NUMBER: _ClassVar[int]
    BOARD_COUNT_FIELD_NUMBER: _ClassVar[int]
    BOARD_SIZE_FIELD_NUMBER: _ClassVar[int]
    players: _containers.RepeatedCompositeFieldContainer[Player]
    exact: bool
    trials: int
    seed: int
    backend: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    game: str
    algorithm: str
    starts: str
    sampler_version: int
    board_count: int
    board_size: int
    def __init__(self, players: _Optional[_Iterable[_Union[Player, _Mapping]]] = ..., exact: bool = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ..., game: _Optional[str] = ..., algorithm: _Optional[str] = ..., starts: _Optional[str] = ..., sampler_version: _Optional[int] = ..., board_count: _Optional[int] = ..., board_size: _Optional[int] = ...) -> None: ...

class Player(_message.Message):
    __slots__ = ("equity", "stderr", "win", "tie", "combos", "categories", "high", "low", "syntax", "chips", "chips_stderr", "boards", "shares", "shares_stderr")
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    WIN_FIELD_NUMBER: _ClassVar[int]
    TIE_FIELD_NUMBER: _ClassVar[int]
    COMBOS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    CHIPS_FIELD_NUMBER: _ClassVar[int]
    CHIPS_STDERR_FIELD_NUMBER: _ClassVar[int]
    BOARDS_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    SHARES_STDERR_FIELD_NUMBER: _ClassVar[int]
    equity: float
    stderr: float
    win: float
    tie: float
    combos: int
    categories: Categories
    high: float
    low: float
    syntax: str
    chips: float
    chips_stderr: float
    boards: Doubles
    shares: Shares
    shares_stderr: Shares
    def __init__(self, equity: _Optional[float] = ..., stderr: _Optional[float] = ..., win: _Optional[float] = ..., tie: _Optional[float] = ..., combos: _Optional[int] = ..., categories: _Optional[_Union[Categories, _Mapping]] = ..., high: _Optional[float] = ..., low: _Optional[float] = ..., syntax: _Optional[str] = ..., chips: _Optional[float] = ..., chips_stderr: _Optional[float] = ..., boards: _Optional[_Union[Doubles, _Mapping]] = ..., shares: _Optional[_Union[Shares, _Mapping]] = ..., shares_stderr: _Optional[_Union[Shares, _Mapping]] = ...) -> None: ...

class Doubles(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class Shares(_message.Message):
    __slots__ = ("labels", "values")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedScalarFieldContainer[str]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, labels: _Optional[_Iterable[str]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class Categories(_message.Message):
    __slots__ = ("high_card", "pair", "two_pair", "trips", "straight", "flush", "full_house", "quads", "straight_flush")
    HIGH_CARD_FIELD_NUMBER: _ClassVar[int]
    PAIR_FIELD_NUMBER: _ClassVar[int]
    TWO_PAIR_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    STRAIGHT_FIELD_NUMBER: _ClassVar[int]
    FLUSH_FIELD_NUMBER: _ClassVar[int]
    FULL_HOUSE_FIELD_NUMBER: _ClassVar[int]
    QUADS_FIELD_NUMBER: _ClassVar[int]
    STRAIGHT_FLUSH_FIELD_NUMBER: _ClassVar[int]
    high_card: float
    pair: float
    two_pair: float
    trips: float
    straight: float
    flush: float
    full_house: float
    quads: float
    straight_flush: float
    def __init__(self, high_card: _Optional[float] = ..., pair: _Optional[float] = ..., two_pair: _Optional[float] = ..., trips: _Optional[float] = ..., straight: _Optional[float] = ..., flush: _Optional[float] = ..., full_house: _Optional[float] = ..., quads: _Optional[float] = ..., straight_flush: _Optional[float] = ...) -> None: ...

class StreamEquityRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: EquityRequest
    def __init__(self, request: _Optional[_Union[EquityRequest, _Mapping]] = ...) -> None: ...

class StreamEquityResponse(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: EquityResponse
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[EquityResponse, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("fraction", "trials", "equity", "stderr")
    FRACTION_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    fraction: float
    trials: int
    equity: _containers.RepeatedScalarFieldContainer[float]
    stderr: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, fraction: _Optional[float] = ..., trials: _Optional[int] = ..., equity: _Optional[_Iterable[float]] = ..., stderr: _Optional[_Iterable[float]] = ...) -> None: ...

class ExpandRequest(_message.Message):
    __slots__ = ("range", "game", "board", "dead", "syntax", "options", "size")
    RANGE_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    range: _values_pb2.Range
    game: str
    board: str
    dead: str
    syntax: str
    options: _values_pb2.RangeOptions
    size: int
    def __init__(self, range: _Optional[_Union[_values_pb2.Range, _Mapping]] = ..., game: _Optional[str] = ..., board: _Optional[str] = ..., dead: _Optional[str] = ..., syntax: _Optional[str] = ..., options: _Optional[_Union[_values_pb2.RangeOptions, _Mapping]] = ..., size: _Optional[int] = ...) -> None: ...

class ExpandResponse(_message.Message):
    __slots__ = ("total", "cards", "weights", "syntax", "warnings", "reading", "clauses")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CARDS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    CLAUSES_FIELD_NUMBER: _ClassVar[int]
    total: int
    cards: _values_pb2.Array
    weights: _values_pb2.Array
    syntax: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    reading: str
    clauses: _containers.RepeatedCompositeFieldContainer[ClauseShare]
    def __init__(self, total: _Optional[int] = ..., cards: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., weights: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., syntax: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ..., reading: _Optional[str] = ..., clauses: _Optional[_Iterable[_Union[ClauseShare, _Mapping]]] = ...) -> None: ...

class ClauseShare(_message.Message):
    __slots__ = ("street", "filter", "combos", "share", "remaining")
    STREET_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    COMBOS_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    street: str
    filter: str
    combos: int
    share: float
    remaining: float
    def __init__(self, street: _Optional[str] = ..., filter: _Optional[str] = ..., combos: _Optional[int] = ..., share: _Optional[float] = ..., remaining: _Optional[float] = ...) -> None: ...

class HandEquitiesRequest(_message.Message):
    __slots__ = ("ranges", "game", "board", "dead", "syntax", "seat_syntax", "options", "method", "seed", "trials", "folded")
    RANGES_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    SEAT_SYNTAX_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    FOLDED_FIELD_NUMBER: _ClassVar[int]
    ranges: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    game: str
    board: str
    dead: str
    syntax: str
    seat_syntax: _values_pb2.Strings
    options: _values_pb2.RangeOptions
    method: str
    seed: int
    trials: int
    folded: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    def __init__(self, ranges: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ..., game: _Optional[str] = ..., board: _Optional[str] = ..., dead: _Optional[str] = ..., syntax: _Optional[str] = ..., seat_syntax: _Optional[_Union[_values_pb2.Strings, _Mapping]] = ..., options: _Optional[_Union[_values_pb2.RangeOptions, _Mapping]] = ..., method: _Optional[str] = ..., seed: _Optional[int] = ..., trials: _Optional[int] = ..., folded: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ...) -> None: ...

class HandEquitiesResponse(_message.Message):
    __slots__ = ("total", "cards", "equity", "stderr", "weights", "opposing", "exact", "trials", "seed", "backend", "warnings", "board_count", "board_size")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CARDS_FIELD_NUMBER: _ClassVar[int]
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    OPPOSING_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    BOARD_COUNT_FIELD_NUMBER: _ClassVar[int]
    BOARD_SIZE_FIELD_NUMBER: _ClassVar[int]
    total: int
    cards: _values_pb2.Array
    equity: _values_pb2.Array
    stderr: _values_pb2.Array
    weights: _values_pb2.Array
    opposing: _values_pb2.Array
    exact: bool
    trials: int
    seed: int
    backend: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    board_count: int
    board_size: int
    def __init__(self, total: _Optional[int] = ..., cards: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., equity: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., stderr: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., weights: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., opposing: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., exact: bool = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ..., board_count: _Optional[int] = ..., board_size: _Optional[int] = ...) -> None: ...

class NextCardEquitiesRequest(_message.Message):
    __slots__ = ("ranges", "game", "board", "dead", "syntax", "seat_syntax", "options", "method", "seed", "trials", "target_stderr", "folded")
    RANGES_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    SEAT_SYNTAX_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    TARGET_STDERR_FIELD_NUMBER: _ClassVar[int]
    FOLDED_FIELD_NUMBER: _ClassVar[int]
    ranges: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    game: str
    board: str
    dead: str
    syntax: str
    seat_syntax: _values_pb2.Strings
    options: _values_pb2.RangeOptions
    method: str
    seed: int
    trials: int
    target_stderr: float
    folded: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    def __init__(self, ranges: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ..., game: _Optional[str] = ..., board: _Optional[str] = ..., dead: _Optional[str] = ..., syntax: _Optional[str] = ..., seat_syntax: _Optional[_Union[_values_pb2.Strings, _Mapping]] = ..., options: _Optional[_Union[_values_pb2.RangeOptions, _Mapping]] = ..., method: _Optional[str] = ..., seed: _Optional[int] = ..., trials: _Optional[int] = ..., target_stderr: _Optional[float] = ..., folded: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ...) -> None: ...

class NextCardEquitiesResponse(_message.Message):
    __slots__ = ("cards", "probability", "equity", "stderr", "exact", "seed", "backend", "warnings", "board_count", "board_size")
    CARDS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    BOARD_COUNT_FIELD_NUMBER: _ClassVar[int]
    BOARD_SIZE_FIELD_NUMBER: _ClassVar[int]
    cards: _values_pb2.Array
    probability: _values_pb2.Array
    equity: _values_pb2.Array
    stderr: _values_pb2.Array
    exact: bool
    seed: int
    backend: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    board_count: int
    board_size: int
    def __init__(self, cards: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., probability: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., equity: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., stderr: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., exact: bool = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ..., board_count: _Optional[int] = ..., board_size: _Optional[int] = ...) -> None: ...

class FlopEquitiesRequest(_message.Message):
    __slots__ = ("ranges", "game", "board", "dead", "syntax", "seat_syntax", "options", "method", "seed", "trials", "target_stderr", "folded")
    RANGES_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    SEAT_SYNTAX_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    TARGET_STDERR_FIELD_NUMBER: _ClassVar[int]
    FOLDED_FIELD_NUMBER: _ClassVar[int]
    ranges: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    game: str
    board: str
    dead: str
    syntax: str
    seat_syntax: _values_pb2.Strings
    options: _values_pb2.RangeOptions
    method: str
    seed: int
    trials: int
    target_stderr: float
    folded: _containers.RepeatedCompositeFieldContainer[_values_pb2.Range]
    def __init__(self, ranges: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ..., game: _Optional[str] = ..., board: _Optional[str] = ..., dead: _Optional[str] = ..., syntax: _Optional[str] = ..., seat_syntax: _Optional[_Union[_values_pb2.Strings, _Mapping]] = ..., options: _Optional[_Union[_values_pb2.RangeOptions, _Mapping]] = ..., method: _Optional[str] = ..., seed: _Optional[int] = ..., trials: _Optional[int] = ..., target_stderr: _Optional[float] = ..., folded: _Optional[_Iterable[_Union[_values_pb2.Range, _Mapping]]] = ...) -> None: ...

class FlopEquitiesResponse(_message.Message):
    __slots__ = ("flops", "probability", "probability_stderr", "equity", "stderr", "exact", "trials", "seed", "backend", "warnings", "board_count", "board_size")
    FLOPS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_STDERR_FIELD_NUMBER: _ClassVar[int]
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    BOARD_COUNT_FIELD_NUMBER: _ClassVar[int]
    BOARD_SIZE_FIELD_NUMBER: _ClassVar[int]
    flops: _values_pb2.Array
    probability: _values_pb2.Array
    probability_stderr: _values_pb2.Array
    equity: _values_pb2.Array
    stderr: _values_pb2.Array
    exact: bool
    trials: int
    seed: int
    backend: str
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    board_count: int
    board_size: int
    def __init__(self, flops: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., probability: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., probability_stderr: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., equity: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., stderr: _Optional[_Union[_values_pb2.Array, _Mapping]] = ..., exact: bool = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ..., backend: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ..., board_count: _Optional[int] = ..., board_size: _Optional[int] = ...) -> None: ...

class StreamFlopEquitiesRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: FlopEquitiesRequest
    def __init__(self, request: _Optional[_Union[FlopEquitiesRequest, _Mapping]] = ...) -> None: ...

class StreamFlopEquitiesResponse(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: FlopEquitiesResponse
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[FlopEquitiesResponse, _Mapping]] = ...) -> None: ...

class EquityMatrixRequest(_message.Message):
    __slots__ = ("board",)
    BOARD_FIELD_NUMBER: _ClassVar[int]
    board: str
    def __init__(self, board: _Optional[str] = ...) -> None: ...

class EquityMatrixResponse(_message.Message):
    __slots__ = ("total", "equity")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    EQUITY_FIELD_NUMBER: _ClassVar[int]
    total: int
    equity: _values_pb2.Array
    def __init__(self, total: _Optional[int] = ..., equity: _Optional[_Union[_values_pb2.Array, _Mapping]] = ...) -> None: ...

class FormulaAverageRequest(_message.Message):
    __slots__ = ("expression", "range", "board", "dead", "street", "syntax", "ordering", "scope", "method", "trials", "seed")
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    STREET_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    expression: str
    range: _values_pb2.Range
    board: str
    dead: str
    street: str
    syntax: str
    ordering: _values_pb2.Ordering
    scope: _values_pb2.FormulaScope
    method: str
    trials: int
    seed: int
    def __init__(self, expression: _Optional[str] = ..., range: _Optional[_Union[_values_pb2.Range, _Mapping]] = ..., board: _Optional[str] = ..., dead: _Optional[str] = ..., street: _Optional[str] = ..., syntax: _Optional[str] = ..., ordering: _Optional[_Union[_values_pb2.Ordering, _Mapping]] = ..., scope: _Optional[_Union[_values_pb2.FormulaScope, _Mapping]] = ..., method: _Optional[str] = ..., trials: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class FormulaAverageResponse(_message.Message):
    __slots__ = ("mean", "stderr", "exact", "situations", "seed", "warnings")
    MEAN_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    SITUATIONS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    mean: float
    stderr: float
    exact: bool
    situations: int
    seed: int
    warnings: _containers.RepeatedCompositeFieldContainer[_values_pb2.Warning]
    def __init__(self, mean: _Optional[float] = ..., stderr: _Optional[float] = ..., exact: bool = ..., situations: _Optional[int] = ..., seed: _Optional[int] = ..., warnings: _Optional[_Iterable[_Union[_values_pb2.Warning, _Mapping]]] = ...) -> None: ...
