"""Names and formulas, linked into one flat list of instructions.

Each name is linked once, however often it is used, and nothing here or in the runner recurses. So
a chain or a diamond of ``f$`` references costs time in proportion to its text.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gpu_equity.control import checkpoint
from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols.operators import Operator
from gpu_equity.symbols.parser import Formula, FormulaSource
from gpu_equity.symbols.vocabulary import Action, Definition, Lookup, Vocabulary
from gpu_equity.text import shorten
from gpu_equity_client.errors import FormulaError

Place: TypeAlias = "tuple[FormulaSource, int] | None"
"""A position in the caller's text, if there is one."""


class Instruction(NamedTuple):
    """An action, and the earlier instructions whose values it takes."""

    action: Action
    operands: tuple[int, ...]
    place: Place


@dataclass(frozen=True)
class Program:
    """What to compute for each row."""

    instructions: list[Instruction]
    outputs: list[int]
    names: frozenset[str]
    """Every name that the outputs use, directly or not."""
    certain: frozenset[int]
    """The instructions that no short circuit can skip."""
    last_use: list[int]
    """For each instruction, the last one that uses its value."""
    width: int
    """The most values that are held at once."""

    @property
    def tasks(self) -> set[Task | None]:
        """The tallies that some row may need."""
        return {action.task for action, _, _ in self.instructions if isinstance(action, Lookup)}


def error_at(place: Place, cause: str) -> FormulaError:
    """An error that points at a place."""
    return FormulaError(cause) if place is None else place[0].error(cause, place[1])


def link(wanted: Sequence[str | Formula], vocabulary: Vocabulary) -> Program:
    """Build the program whose outputs are these names or formulas."""
    instructions: list[Instruction] = []
    slots: dict[str, int] = {}

    def emit(steps: Iterable[tuple[str | Action, Place]]) -> int:
        stack: list[int] = []
        for item, place in steps:
            if isinstance(item, str):
                stack.append(slots[item])
                continue
            first = len(stack) - (0 if isinstance(item, float) else item.arity)
            instructions.append(Instruction(item, tuple(stack[first:]), place))
            stack[first:] = [len(instructions) - 1]
        return stack[0]

    roots = [_steps((root,) if isinstance(root, str) else root, None) for root in wanted]
    references = (use for steps in roots for use in _names(steps))
    for name, steps in _in_order(references, vocabulary):
        slots[name] = emit(steps)
    outputs = [emit(steps) for steps in roots]
    last_use, width = _lifetimes(instructions, outputs)
    certain = _certain(instructions, outputs)
    return Program(instructions, outputs, frozenset(slots), certain, last_use, width)


_Steps: TypeAlias = list[tuple[str | Action, Place]]


def _steps(meaning: Formula | Definition, used_at: Place) -> _Steps:
    """A built-in symbol has no text of its own, so its errors point to its use."""
    if isinstance(meaning, Formula):
        return [(item, (meaning.source, at)) for item, at in meaning.steps] or [(0.0, used_at)]
    return [(item, used_at) for item in meaning]


def _names(steps: _Steps) -> Iterator[tuple[str, Place]]:
    return ((item, place) for item, place in steps if isinstance(item, str))


def _in_order(
    roots: Iterator[tuple[str, Place]], vocabulary: Vocabulary
) -> Iterator[tuple[str, _Steps]]:
    """Each name that the roots lead to, with its steps, after the names that it uses."""
    done: set[str] = set()
    path: dict[str, _Steps] = {}
    pending = [roots]
    while pending:
        for name, place in pending[-1]:
            if name in done:
                continue
            checkpoint()
            if name in path:
                raise error_at(place, f"a cycle of formulas: {_cycle(list(path), name)}")
            if (meaning := vocabulary.define(name)) is None:
                raise error_at(place, _unknown(name, list(path), vocabulary))
            path[name] = _steps(meaning, place)
            pending.append(_names(path[name]))
            break
        else:
            pending.pop()
            if path:
                name, steps = path.popitem()
                done.add(name)
                yield name, steps


def _cycle(path: list[str], name: str) -> str:
    names = [shorten(other) for other in [*path[path.index(name) :], name]]
    return " -> ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-3:]])


def _unknown(name: str, path: list[str], vocabulary: Vocabulary) -> str:
    user = next((other for other in reversed(path) if not other.startswith("<")), None)
    if user is None or user.startswith("f$"):
        return vocabulary.explain_unknown(name)
    return f"{user} needs the {'formula or ' * name.startswith('f$')}variable {name!r}"


def _lifetimes(instructions: list[Instruction], outputs: list[int]) -> tuple[list[int], int]:
    last_use = [len(instructions)] * len(instructions)
    for index, instruction in enumerate(instructions):
        for operand in instruction.operands:
            last_use[operand] = index
    for output in outputs:
        last_use[output] = len(instructions)
    held = width = 0
    for index, (action, operands, _) in enumerate(instructions):
        held += not isinstance(action, float)
        width = max(width, held)
        held -= sum(
            last_use[operand] == index and not isinstance(instructions[operand].action, float)
            for operand in set(operands)
        )
    return last_use, width


def _certain(instructions: list[Instruction], outputs: list[int]) -> frozenset[int]:
    certain = set(outputs)
    for index in reversed(range(len(instructions))):
        if index in certain:
            action, operands, _ = instructions[index]
            certain.update(
                operands[:1] if isinstance(action, Operator) and action.needs else operands
            )
    return frozenset(certain)
