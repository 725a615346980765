"""One query, from its syntax tree to a program and its columns."""

from __future__ import annotations

from dataclasses import dataclass

from gpu_equity.kernels.specs.query import Program
from gpu_equity.query.checker import Checker
from gpu_equity.query.columns import Column
from gpu_equity.query.compiler import Compiler, Reads
from gpu_equity.query.parser import Statement
from gpu_equity.query.setting import Setting
from gpu_equity.query.terms import Fault, Type

DEALT, PASSED = 0, 1
"""Every program's first sums: the weight of its deals, and of those that pass WHERE."""


@dataclass
class Compiled:
    """All that the engine needs to run a query."""

    setting: Setting
    program: Program
    columns: list[Column]
    reads: Reads
    faults: list[Fault]
    """By the kernel's number for each, less 1."""
    cost: float
    """Of the program, per deal."""
    filtered: bool
    """Whether the program drops some deals."""
    weighted: bool
    """Whether it changes their weights."""
    where_at: int | None


def compile_statement(statement: Statement, setting: Setting) -> Compiled:
    """Check a query, and compile it."""
    checker, compiler = Checker(setting.text, setting), Compiler(setting.game, len(setting.players))
    where, weight = statement.where, setting.board_weight
    weighted = weight is not None and weight.type is not Type.BOOLEAN
    if weight is not None:
        compiler.weigh(weight) if weighted else compiler.keep(weight)
    compiler.take(counted=False)
    if where is not None:
        compiler.keep(checker.check(where, Type.BOOLEAN, "WHERE"))
    compiler.take(counted=True)
    columns = [Column.compile(each, checker, compiler, setting) for each in statement.selectors]
    found = compiler.reads, compiler.faults, compiler.cost
    filtered = not (where is None and weight is None)
    at = None if where is None else where.token.at
    return Compiled(setting, compiler.program(), columns, *found, filtered, weighted, at)
