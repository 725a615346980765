"""Writes the headers of src/specs/ from specs/: ``python -m gpu_equity.kernels.generate``."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from gpu_equity.kernels import specs
from gpu_equity.kernels.source import SOURCE_FOLDER
from gpu_equity.kernels.specs.platform import WORD
from gpu_equity.kernels.specs.table import MOST_SLOTS

_HEADER_WORDS = 3  # the back ends put the lookup tables, the output and the first unit in front
_VECTOR_BYTES = 64


class _Expression(str):
    """C++ text. Arithmetic on it gives the text of that arithmetic."""

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its arguments")


def _operator(sign: str, reflected: bool) -> Callable[[str, object], str]:
    def apply(self: str, other: object) -> str:
        left, right = (other, self) if reflected else (self, other)
        return _Expression(f"({left} {sign} {right})")

    return apply


for _name, _sign in {"add": "+", "sub": "-", "mul": "*", "floordiv": "/"}.items():
    setattr(_Expression, f"__{_name}__", _operator(_sign, False))
    setattr(_Expression, f"__r{_name}__", _operator(_sign, True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge", "mod"):  # str would give a wrong answer
    setattr(_Expression, f"__{_name}__", lambda self, _: bool(self))


def headers() -> dict[Path, str]:
    """The path and text of every generated header."""
    return {
        SOURCE_FOLDER / "specs" / f"{name}.h": header(import_module(f"{specs.__name__}.{name}"))
        for _, name, _ in iter_modules(specs.__path__)
    }


def header(module: ModuleType) -> str:
    """The C++ form of one spec. What it imports from other specs comes from their headers."""
    imported = re.findall(rf"^from {specs.__name__}\.(\w+) import", inspect.getsource(module), re.M)
    others = [vars(import_module(f"{specs.__name__}.{name}")) for name in imported]
    file = Path(str(module.__file__)).name
    lines = [
        f"// Generated from specs/{file} by kernels/generate.py. Do not edit.",
        "#pragma once",
        '#include "platform/lanes.h"',
        *(f'#include "specs/{name}.h"' for name in imported),
    ]
    for name, value in vars(module).items():
        if not name.startswith("_") and not any(other.get(name) is value for other in others):
            lines += _declare(name, value)
    return "\n".join(lines) + "\n"


def _declare(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, int) and name.isupper():
        yield f"constexpr {'u64' if value >> 32 else 'u32'} {name} = {value}u;"
    elif isinstance(value, np.dtype) and value.names and not name.isupper():
        yield f"struct {name} {{"
        for field in value.names:
            length = "".join(f"[{size}]" for size in value[field].shape)
            yield f"    {_element(value[field])} {field}{length};"
        yield f'}};\nstatic_assert(sizeof({name}) == {value.itemsize}, "NumPy adds no padding");'
    elif inspect.isclass(value) and issubclass(value, IntEnum) and len(value):
        yield f"enum {name} : u32 {{ {', '.join(f'{x.name} = {x.value}' for x in value)} }};"
    elif hasattr(value, "_fields"):
        yield _fields(value)
    elif hasattr(value, "is_formula"):
        names = list(inspect.signature(value).parameters)
        parameters, result = ", ".join(f"u32 {x}" for x in names), value(*map(_Expression, names))
        yield f"FN constexpr u32 {name}({parameters}) {{ return {result}; }}"
    elif hasattr(value, "parts"):
        yield from _memory(name.title().replace("_", ""), value.parts)


def _element(kind: Any) -> str:
    base = np.dtype(kind).base
    return {"u1": "u8", "u2": "u16", "u4": "u32", "u8": "u64", "f4": "float", "f8": "double"}[
        f"{base.kind}{base.itemsize}"
    ]


def _members(record: Any) -> Iterator[tuple[str, int]]:
    """Each data member's declaration, and the 64-bit words that the back ends pack for it."""
    if hasattr(record, "output_type"):
        yield f"Header<{_element(record.output_type)}> header", _HEADER_WORDS
    for name, hint in get_type_hints(record, include_extras=True).items():
        if get_origin(hint) in (Union, UnionType):
            (hint,) = set(get_args(hint)) - {NoneType}
        if hint is int:
            yield f"u64 {name}", 1
        elif hasattr(hint, "_fields"):
            yield f"{hint.__name__} {name}", _words(hint)
        elif get_origin(hint) is tuple:  # one item per slot
            item = get_args(hint)[0]
            yield f"{item.__name__} {name}[{MOST_SLOTS}]", MOST_SLOTS * _words(item)
        else:
            written = get_origin(hint) is Annotated
            element = get_args(get_args(hint)[0] if written else hint)[-1]
            pointer = f"{_element((get_args(element) or [element])[0])}* {name}"
            yield pointer if written else f"const {pointer}", 1


def _words(record: Any) -> int:
    return sum(words for _, words in _members(record))


def _fields(record: Any) -> str:
    members = [f"{declaration};" for declaration, _ in _members(record)]
    members.append(f"static constexpr u32 PACKED_BYTES = {8 * _words(record)};")
    return f"#define FIELDS_OF_{record.__name__} {' '.join(members)}"


def _memory(name: str, parts: Callable[..., specs.Parts]) -> Iterator[str]:
    names = list(inspect.signature(parts).parameters)
    for count in (1, 2, 3):
        for part, kind, start in _starts(parts(*[count] * len(names))):
            if start % (_VECTOR_BYTES if kind == WORD else kind.itemsize):
                raise ValueError(f"{name}::{part} may be misaligned: put it earlier")
    starts = list(_starts(parts(*map(_Expression, names))))
    needed = [each for each in names if re.search(rf"\b{each}\b", str(starts[-1][2]))]
    yield f"struct {name} {{"
    yield "    " + " ".join(f"{_element(kind)}* {part};" for part, kind, _ in starts)
    yield f"    FN {name}({', '.join(['void* base', *(f'u64 {each}' for each in needed)])}) {{"
    for part, kind, start in starts:
        yield f"        this->{part} = ({_element(kind)}*)((u8*)base + {start});"
    yield "    }\n};"


def _starts(parts: specs.Parts) -> Iterator[tuple[str, np.dtype[Any], int]]:
    start = 0
    for name, (kind, length) in parts.items():
        yield name, np.dtype(kind), start
        start += np.dtype(kind).itemsize * length


def main() -> None:
    """Write the headers that have changed, so that the others are not compiled again."""
    for path, text in headers().items():
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main()
