"""The list of commands, and the dispatch to one of them."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from gpu_equity.cli.options import with_groups
from gpu_equity.version import VERSION

_COMMANDS = {
    "equity": ("equity", "equity"),
    "range": ("ranges", "show_range"),
    "query": ("query", "query"),
    "eval": ("evaluate", "evaluate"),
    "batch": ("jobs", "batch"),
    "table": ("jobs", "table"),
    "buckets": ("buckets", "buckets"),
    "serve": ("serve", "serve"),
    "doctor": ("doctor", "doctor"),
}
"""Each command's module and function."""


class _Command(TyperCommand):
    def get_help_option(self, ctx: Any) -> Any:
        return _as_switch(super().get_help_option(ctx))


class _Group(TyperGroup):
    def get_help_option(self, ctx: Any) -> Any:
        return _as_switch(super().get_help_option(ctx))


def _as_switch(help_option: Any) -> Any:
    help_option.metavar = ""  # with None, newer typers show it as taking a <bool>
    return help_option


def invoke(arguments: Sequence[str]) -> int:
    """Parse the arguments and run their command. Only that command's module is imported."""
    arguments = list(arguments) or ["--help"]
    app = typer.Typer(
        cls=_Group, add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_top)
    for name in arguments[:1] if arguments[0] in _COMMANDS else _COMMANDS:
        module, function = _COMMANDS[name]
        callback = getattr(import_module(f"{__package__}.{module}"), function)
        app.command(name, cls=_Command)(with_groups(callback))
    command = typer.main.get_command(app)
    return int(command.main(arguments, "gpu-equity", standalone_mode=False) or 0)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gpu-equity {VERSION}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            help="Print the version.",
            metavar="",
            callback=_print_version,
            is_eager=True,
        ),
    ] = False,
) -> None:
    """Poker equity for Hold'em and Omaha ranges, on GPUs and CPUs."""
