"""The one description of each kernel: its arguments, constants, memory and output.

``python -m gpu_equity.kernels.generate`` turns each module here into a header of the same name in
src/specs/, which the C++ includes:

- An upper-case integer becomes a constant, and an ``IntEnum`` an enum.
- A named tuple ``Name`` becomes the macro ``FIELDS_OF_Name``, the data members of ``struct Name``.
  A field is an integer, an array (passed by address), ``None`` (null) or another named tuple.
  An array is read-only unless it is an ``Out``.
- A ``@formula`` becomes a constexpr function, and a ``@memory`` function a struct of pointers.

A kernel's ``launch`` method sizes its output and memory, so that no caller has to.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

U8 = NDArray[np.uint8]
U32 = NDArray[np.uint32]
U64 = NDArray[np.uint64]
F32 = NDArray[np.float32]
F64 = NDArray[np.float64]

_Element = TypeVar("_Element", bound=np.generic)
Out = Annotated[NDArray[_Element], "written"]
"""An array that the kernel fills. The caller wraps it in ``launch.written``."""

Parts = dict[str, tuple[DTypeLike, int]]
"""Arrays that lie end to end, without padding: each one's name, element type and length."""

_T = TypeVar("_T")


def kernel(output_type: type[np.generic]) -> Callable[[_T], _T]:
    """Mark a named tuple as the arguments of a kernel whose output has this element type."""

    def mark(arguments: Any) -> Any:
        arguments.output_type = output_type
        return arguments

    return mark


def formula(function: _T) -> _T:
    """Share a function of integers with the C++. It may use ``+``, ``-``, ``*`` and ``//``."""
    vars(function)["is_formula"] = True
    return function


def memory(parts: Callable[..., Parts]) -> Callable[..., int]:
    """Share a layout of memory with the C++. Lengths are computed as in a ``formula``.

    In Python, the decorated function returns the size in bytes. In C++, ``some_name`` is the struct
    ``SomeName``, made from the memory's address and those arguments that move an array's start.
    """

    @lru_cache(maxsize=256)
    def size(*counts: int) -> int:
        return sum(np.dtype(kind).itemsize * length for kind, length in parts(*counts).values())

    vars(size)["parts"] = parts
    return size
