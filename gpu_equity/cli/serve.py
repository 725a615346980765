"""``gpu-equity serve``.

Each field of ``Settings`` and ``Limits`` becomes a flag and an environment variable, with the
field's type and default, and its docstring as the help.
"""

from __future__ import annotations

import ast
import inspect
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from gpu_equity.cli.connection import EngineOptions
from gpu_equity.cli.options import amount, flag_name, option, set_parameters
from gpu_equity.limits import Limits
from gpu_equity.server.settings import Settings, environment_variable
from gpu_equity_client.errors import EquityError

__all__ = ["amount", "serve"]

LogLevel = StrEnum("LogLevel", ["debug", "info", "warning", "error"])


@dataclass
class Logging:
    """What the server logs."""

    log_level: LogLevel = LogLevel.info
    """debug, info, warning or error. At debug, every call is logged."""


def serve(**values: Any) -> None:
    """Serve the engine over gRPC, on loopback by default."""
    from gpu_equity.server import logs
    from gpu_equity.server.process import run

    logs.configure(_build(Logging, values).log_level)
    try:
        settings, limits = _build(Settings, values), _build(Limits, values)
        with _build(EngineOptions, values).engine(limits) as engine:
            status = run(engine, settings)
    except EquityError as error:
        logs.log(logging.ERROR, "cannot start", cause=str(error))
        status = 2
    raise typer.Exit(status)


def _build(group: Any, values: dict[str, Any]) -> Any:
    """Make a dataclass from the flags. A secret has no flag, and comes from the environment."""
    names = [field.name for field in fields(group)]
    return group(
        **{name: values.get(name, os.getenv(environment_variable(name))) for name in names}
    )


def _flags(group: Any) -> Iterator[inspect.Parameter]:
    """A typer parameter per field, except for secrets (``repr=False``), as ``ps`` shows flags."""
    parameters, docs = inspect.signature(group, eval_str=True).parameters, _docstrings(group)
    for field in fields(group):
        if field.repr:
            name, kind = field.name, parameters[field.name].annotation
            if field.metadata:  # a flag that other commands share
                flag = option(flag_name(name), **field.metadata)
            else:
                flag = option(flag_name(name), docs[name], _metavar(name, kind), group.__name__)
            flag.envvar = environment_variable(name)
            default = "auto" if name == "backend" else parameters[name].default
            yield parameters[name].replace(annotation=Annotated[kind, flag], default=default)


def _metavar(name: str, kind: Any) -> str | None:
    """The placeholder for a field's value in the help, which also selects its parser."""
    kind = (get_args(kind) or [kind])[0]  # without its "| None"
    if kind is int:
        return "BYTES" if name.endswith(("bytes", "memory")) else "COUNT"
    return {bool: None, float: "NUMBER", Path: "PATH"}.get(kind, "TEXT")


def _docstrings(group: type) -> dict[str, str]:
    """The docstring below each field. Python discards these, so they are read from the source."""
    found = {}
    for pair in pairwise(ast.iter_child_nodes(ast.parse(inspect.getsource(group)).body[0])):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.replace("``", "").split())
    return found


_GROUPS = (Settings, EngineOptions, Limits, Logging)
set_parameters(serve, [flag for group in _GROUPS for flag in _flags(group)])
