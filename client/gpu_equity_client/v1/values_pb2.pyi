# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Dtype(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DTYPE_UNSPECIFIED: _ClassVar[Dtype]
    DTYPE_UINT8: _ClassVar[Dtype]
    DTYPE_UINT16: _ClassVar[Dtype]
    DTYPE_UINT32: _ClassVar[Dtype]
    DTYPE_UINT64: _ClassVar[Dtype]
    DTYPE_INT8: _ClassVar[Dtype]
    DTYPE_INT16: _ClassVar[Dtype]
    DTYPE_INT32: _ClassVar[Dtype]
    DTYPE_INT64: _ClassVar[Dtype]
    DTYPE_FLOAT32: _ClassVar[Dtype]
    DTYPE_FLOAT64: _ClassVar[Dtype]
    DTYPE_BOOL: _ClassVar[Dtype]
DTYPE_UNSPECIFIED: Dtype
DTYPE_UINT8: Dtype
DTYPE_UINT16: Dtype
DTYPE_UINT32: Dtype
DTYPE_UINT64: Dtype
DTYPE_INT8: Dtype
DTYPE_INT16: Dtype
DTYPE_INT32: Dtype
DTYPE_INT64: Dtype
DTYPE_FLOAT32: Dtype
DTYPE_FLOAT64: Dtype
DTYPE_BOOL: Dtype

class Array(_message.Message):
    __slots__ = ("dtype", "shape", "data")
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    dtype: Dtype
    shape: _containers.RepeatedScalarFieldContainer[int]
    data: bytes
    def __init__(self, dtype: _Optional[_Union[Dtype, str]] = ..., shape: _Optional[_Iterable[int]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Cards(_message.Message):
    __slots__ = ("text", "texts", "array")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    text: str
    texts: _containers.RepeatedScalarFieldContainer[str]
    array: Array
    def __init__(self, text: _Optional[str] = ..., texts: _Optional[_Iterable[str]] = ..., array: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...

class Strings(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...

class Numbers(_message.Message):
    __slots__ = ("value", "array")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    value: float
    array: Array
    def __init__(self, value: _Optional[float] = ..., array: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...

class Range(_message.Message):
    __slots__ = ("text", "combos")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    COMBOS_FIELD_NUMBER: _ClassVar[int]
    text: str
    combos: Combos
    def __init__(self, text: _Optional[str] = ..., combos: _Optional[_Union[Combos, _Mapping]] = ...) -> None: ...

class Combos(_message.Message):
    __slots__ = ("cards", "weights")
    CARDS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    cards: Cards
    weights: Array
    def __init__(self, cards: _Optional[_Union[Cards, _Mapping]] = ..., weights: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...

class Ranges(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Range]
    def __init__(self, values: _Optional[_Iterable[_Union[Range, _Mapping]]] = ...) -> None: ...

class Ordering(_message.Message):
    __slots__ = ("text", "classes")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    text: str
    classes: Strings
    def __init__(self, text: _Optional[str] = ..., classes: _Optional[_Union[Strings, _Mapping]] = ...) -> None: ...

class Strategy(_message.Message):
    __slots__ = ("actions", "cards", "weights")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    CARDS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[Action]
    cards: Cards
    weights: Array
    def __init__(self, actions: _Optional[_Iterable[_Union[Action, _Mapping]]] = ..., cards: _Optional[_Union[Cards, _Mapping]] = ..., weights: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...

class Action(_message.Message):
    __slots__ = ("kind", "frequency", "ev", "monker")
    KIND_FIELD_NUMBER: _ClassVar[int]
    FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    EV_FIELD_NUMBER: _ClassVar[int]
    MONKER_FIELD_NUMBER: _ClassVar[int]
    kind: str
    frequency: Array
    ev: Array
    monker: str
    def __init__(self, kind: _Optional[str] = ..., frequency: _Optional[_Union[Array, _Mapping]] = ..., ev: _Optional[_Union[Array, _Mapping]] = ..., monker: _Optional[str] = ...) -> None: ...

class RangeOptions(_message.Message):
    __slots__ = ("ordering", "strategy", "pot", "versus")
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    POT_FIELD_NUMBER: _ClassVar[int]
    VERSUS_FIELD_NUMBER: _ClassVar[int]
    ordering: Ordering
    strategy: Strategy
    pot: float
    versus: Range
    def __init__(self, ordering: _Optional[_Union[Ordering, _Mapping]] = ..., strategy: _Optional[_Union[Strategy, _Mapping]] = ..., pot: _Optional[float] = ..., versus: _Optional[_Union[Range, _Mapping]] = ...) -> None: ...

class Warning(_message.Message):
    __slots__ = ("code", "message", "seat", "row")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    seat: int
    row: int
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., seat: _Optional[int] = ..., row: _Optional[int] = ...) -> None: ...

class FormulaScope(_message.Message):
    __slots__ = ("opponents", "formulas", "variables")
    class VariablesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Numbers
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Numbers, _Mapping]] = ...) -> None: ...
    OPPONENTS_FIELD_NUMBER: _ClassVar[int]
    FORMULAS_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    opponents: Numbers
    formulas: str
    variables: _containers.MessageMap[str, Numbers]
    def __init__(self, opponents: _Optional[_Union[Numbers, _Mapping]] = ..., formulas: _Optional[str] = ..., variables: _Optional[_Mapping[str, Numbers]] = ...) -> None: ...
