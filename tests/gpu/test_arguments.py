"""Nothing checks a kernel's arguments at run time, so the compiler checks them here."""

from importlib import import_module
from pkgutil import iter_modules
from types import NoneType, UnionType
from typing import NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np
import pytest

from devtools.cxx import compile_cxx
from gpu_equity.kernels import specs
from gpu_equity.kernels.source import SOURCE_FOLDER, kernel_files, kernels
from gpu_equity.kernels.specs.evaluate import Versus

KERNELS = {name for name, _ in kernels()}
MODULES = [import_module(f"{specs.__name__}.{each.name}") for each in iter_modules(specs.__path__)]
TUPLES = {each for module in MODULES for each in vars(module).values() if hasattr(each, "_fields")}
ELEMENTS = {
    np.uint8: "u8",
    np.uint16: "u16",
    np.uint32: "u32",
    np.uint64: "u64",
    np.float32: "float",
    np.float64: "double",
}


def cxx_type(hint):
    if get_origin(hint) in (Union, UnionType):
        (hint,) = set(get_args(hint)) - {NoneType}
    if hint is int:
        return "u64"
    if hint in TUPLES:
        return hint.__name__
    if get_origin(hint) is tuple:
        return f"{cxx_type(get_args(hint)[0])}[MOST_SLOTS]"
    element = get_args(hint)[-1]
    return f"const {ELEMENTS[(get_args(element) or [element])[0]]}*"


def check_against_structs(tuples, folder):
    lines = ["#include <cstddef>", "#include <type_traits>"]
    lines += [f'#include "{name}"\n#undef KERNELS' for name in kernel_files()]
    for mirror in tuples:
        name = mirror.__name__
        fields = {"header": "Header"} if name in KERNELS else {}
        fields |= {field: cxx_type(hint) for field, hint in get_type_hints(mirror).items()}
        offset = "0"
        for field, kind in fields.items():
            lines.append(f"static_assert(std::is_same_v<decltype({name}::{field}), {kind}>);")
            lines.append(f"static_assert(offsetof({name}, {field}) == {offset});")
            offset += f" + sizeof({kind})"
        lines.append(f"static_assert(sizeof({name}) == {offset});")
    lines.append("static_assert(sizeof(Header) == 24);")
    (folder / "check.cpp").write_text("\n".join(lines))
    compile_cxx("-fsyntax-only", f"-I{SOURCE_FOLDER}", folder / "check.cpp")


def test_each_named_tuple_has_the_fields_and_types_of_its_struct(tmp_path):
    assert {each.__name__ for each in TUPLES} >= KERNELS
    check_against_structs(TUPLES, tmp_path)


def test_swapped_fields_would_be_noticed(tmp_path):
    fields = list(get_type_hints(Versus).items())
    swapped = NamedTuple("Versus", [fields[1], fields[0], *fields[2:]])
    with pytest.raises(RuntimeError, match="offsetof"):
        check_against_structs([swapped], tmp_path)
