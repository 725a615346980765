"""Describes the public surface of whichever gpu_equity is first on the path.

``python surface.py CHECKOUT`` prints the description as JSON. The docs in that checkout decide
which names count as documented. The file imports nothing else from tests/, so that it can run
against an old release.
"""

import argparse
import ast
import dataclasses
import dis
import importlib.util
import inspect
import io
import json
import pkgutil
import re
import runpy
import sys
from collections.abc import Collection
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import typer.core

PACKAGES = ("gpu_equity", "gpu_equity_client")
ENTRIES_WITH_FLAGS = ("gpu_equity", "gpu_equity.server", "gpu_equity.orders")
PROTOCOLS = ("__enter__", "__exit__", "__aenter__", "__aexit__", "__len__", "__iter__")


def describe_checkout(checkout):
    pages = [*checkout.glob("*.md"), *checkout.glob("*/*.md"), *checkout.glob("examples/*.py")]
    docs = "\n".join(page.read_text("utf-8") for page in pages)
    entries = {
        *ENTRIES_WITH_FLAGS,
        *re.findall(r"python -m ((?:gpu_equity|benchmarks)[\w.]*)", docs),
    }
    return {
        "names": {path: describe(pkgutil.resolve_name(path)) for path in public_names(docs)},
        "entries": sorted(entries),
        "commands": commands(),
        "variables": sorted(set(variables())),
    }


def public_names(docs):
    """``module:name`` for what a package exports, and for what the docs name in other modules."""
    modules = {*PACKAGES, "gpu_equity_client.v1.service_pb2_grpc"}
    for package in (*PACKAGES, "gpu_equity_client.v1"):
        for found in pkgutil.iter_modules(importlib.import_module(package).__path__, package + "."):
            if found.ispkg or found.name.endswith("_pb2") or found.name in docs:
                modules.add(found.name)
    exported = {name for x in map(importlib.import_module, PACKAGES) for name in x.__all__}
    for module in map(importlib.import_module, sorted(modules)):
        mentions = " ".join(line for line in docs.splitlines() if module.__name__ in line)
        words = {*re.findall(r"\w+", mentions), *exported}
        names = getattr(module, "__all__", None) or [
            name
            for name, value in vars(module).items()
            if not name.startswith("_")
            and not inspect.ismodule(value)
            and getattr(value, "__module__", module.__name__) == module.__name__
            and (name in words or ".v1." in module.__name__)
        ]
        yield from (f"{module.__name__}:{name}" for name in sorted(names))
    yield "gpu_equity:__version__"


def describe(value):
    """What a program can rely on in a class, a function or a constant."""
    if inspect.isclass(value):
        return describe_class(value)
    if callable(value):
        return {"parameters": parameters(value), "awaited": inspect.iscoroutinefunction(value)}
    if isinstance(value, int):
        return {"value": value}
    listed = isinstance(value, Collection) and not isinstance(value, str)
    return {"items": sorted(value)} if listed and all(isinstance(x, str) for x in value) else {}


def describe_class(kind):
    if ".v1." in kind.__module__:  # buf checks the fields and methods of generated classes
        return {}
    ours = [base for base in kind.__mro__ if base.__module__.startswith(PACKAGES)]
    members = {name: {} for base in ours for name in instance_attributes(base)}
    if dataclasses.is_dataclass(kind):
        members |= {field.name: {} for field in dataclasses.fields(kind)}
    for name in {name for base in ours for name in vars(base)}:
        value = getattr(kind, name, None)
        members[name] = describe(value) if inspect.isroutine(value) else {}
    found = {"members": {k: v for k, v in members.items() if k[0] != "_" or k in PROTOCOLS}}
    if issubclass(kind, BaseException):
        found["bases"] = sorted(base.__name__ for base in kind.__mro__[1:])
    with suppress(ValueError):  # a constructor written in C has no signature
        found["parameters"] = parameters(kind)
    return found


def instance_attributes(kind):
    """The attributes that a class declares, or that its constructor sets."""
    yield from inspect.get_annotations(kind)
    if inspect.isfunction(constructor := vars(kind).get("__init__")):
        steps = dis.get_instructions(constructor)
        yield from (step.argval for step in steps if step.opname == "STORE_ATTR")


def parameters(function):
    """``"kind name"`` or ``"kind name=default"`` for each parameter, in order."""
    return [
        f"{each.kind.name.lower()} {each.name}"
        + ("" if each.default is each.empty else "=" + re.sub(" at 0x\\w+", "", repr(each.default)))
        for each in inspect.signature(function).parameters.values()
    ]


def is_runnable(module):
    """Whether ``python -m`` would run something. The module is not run."""
    try:
        spec = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        return False
    if spec and spec.submodule_search_locations:
        return importlib.util.find_spec(f"{module}.__main__") is not None
    return spec is not None and '__name__ == "__main__"' in Path(spec.origin).read_text("utf-8")


def commands():
    """The flags and positional arguments of every command line."""
    found = {}
    for entry in filter(is_runnable, ENTRIES_WITH_FLAGS):
        parser = parser_of(entry)
        found[entry] = flags(parser)
        for name in getattr(parser, "commands", ()):
            found[f"{entry} {name}"] = flags(parser_of(entry, name))
    return found


def parser_of(entry, *arguments):
    """Run ``python -m ENTRY ARGUMENT... --help``, and return the parser that was to print help."""
    asked = []

    def capture(parser, *_):
        asked.append(parser)

    with (
        mock.patch.multiple(sys, argv=[entry, *arguments, "--help"], excepthook=sys.excepthook),
        mock.patch.object(argparse.ArgumentParser, "print_help", capture),
        mock.patch.object(typer.core.TyperGroup, "format_help", capture),
        mock.patch.object(typer.core.TyperCommand, "format_help", capture),
        mock.patch.multiple("gc", freeze=mock.DEFAULT, set_threshold=mock.DEFAULT),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        suppress(SystemExit),
    ):
        runpy.run_module(entry, run_name="__main__")
    return asked[0]


def flags(parser):
    """Each flag by its spelling, and each positional argument by its number."""
    if isinstance(parser, argparse.ArgumentParser):
        listed = [(x.option_strings, x, x.nargs == 0, x.nargs == "*") for x in parser._actions]
        listed = [each for each in listed if each[1].dest != "help"]
    else:
        listed = [
            (
                [name for name in (*x.opts, *x.secondary_opts) if name.startswith("-")],
                x,
                getattr(x, "is_flag", False),
                x.multiple or x.nargs == -1,
            )
            for x in parser.params
        ]
    found, position = {}, 0
    for names, each, switch, repeats in listed:
        position += not names
        for name in names or [f"argument {position}"]:
            default = getattr(each.default, "value", each.default)  # an enum's text
            found[name] = {
                "required": each.required and not repeats,
                "switch": switch,
                "repeats": repeats,
                "default": None if default is None else str(default),
                "variable": getattr(each, "envvar", None),
            }
    return found


def variables():
    """The environment variables that the source names. A flag's own is listed with the flag."""
    for package in map(importlib.import_module, PACKAGES):
        for path in Path(package.__file__).parent.rglob("*.py"):
            if "GPU_EQUITY_" in (text := path.read_text("utf-8")):
                constants = (x.value for x in ast.walk(ast.parse(text)) if type(x) is ast.Constant)
                yield from (x for x in constants if re.fullmatch(r"GPU_EQUITY_\w+", str(x)))


if __name__ == "__main__":
    checkout = Path(sys.argv[1])
    for package in map(importlib.import_module, PACKAGES):
        assert Path(package.__file__).is_relative_to(checkout), package.__file__
    print(json.dumps(describe_checkout(checkout)))
