"""Finds what today's code no longer accepts of a stored surface. Additions are not breaks."""

import pkgutil
from typing import NamedTuple

from tests.compat import surface


def name_breaks(names):
    for path, old in names.items():
        try:
            value = pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            yield f"{path} is gone"
        else:
            yield from value_breaks(path, old, surface.describe(value))


def value_breaks(path, old, new):
    for key in ("value", "awaited"):
        if key in old and old[key] != new.get(key):
            yield f"{path}: {key} was {old[key]}, and is {new.get(key)}"
    for key in ("items", "bases"):
        if lost := set(old.get(key, ())) - set(new.get(key, ())):
            yield f"{path}: its {key} lack {', '.join(sorted(lost))}"
    if "parameters" in old and "parameters" not in new:
        yield f"{path} cannot be called"
    elif "parameters" in old:
        yield from (f"{path}: {x}" for x in parameter_breaks(old["parameters"], new["parameters"]))
    for name, member in old.get("members", {}).items():
        if name in new.get("members", {}):
            yield from value_breaks(f"{path}.{name}", member, new["members"][name])
        else:
            yield f"{path}.{name} is gone"


class Parameter(NamedTuple):
    name: str
    kind: str
    position: int | None
    default: str


def parsed(parameters):
    for position, text in enumerate(parameters):
        head, _, default = text.partition("=")
        kind, name = head.split()
        label = {"var_positional": "*args", "var_keyword": "**kwargs"}.get(kind, name)
        yield Parameter(label, kind, position if kind.startswith("positional") else None, default)


def parameter_breaks(old, new):
    unmatched = {each.name: each for each in parsed(new)}
    by_position = {each.position: each.name for each in unmatched.values()}
    for was in parsed(old):
        name = by_position.get(was.position) if was.kind == "positional_only" else was.name
        now = unmatched.pop(name, None)
        if now is None:
            yield f"{was.name} is gone"
        elif was.position is not None and now.position != was.position:
            yield f"{was.name} has moved"
        elif now.kind == "positional_only" != was.kind:
            yield f"{was.name} cannot be passed by name"
        elif was.default and now.default != was.default:
            yield f"the default of {was.name} was {was.default}, and is {now.default or 'gone'}"
    for now in unmatched.values():
        if not now.default and not now.kind.startswith("var"):
            yield f"{now.name} is new and required"


def command_breaks(old_commands, new_commands):
    for command, old_flags in old_commands.items():
        if command not in new_commands:
            yield f"{command} is gone"
            continue
        for flag, new in new_commands[command].items():
            if new["required"] and not old_flags.get(flag, {}).get("required"):
                yield f"{command}: {flag} is now required"
        for flag, old in old_flags.items():
            if (new := new_commands[command].get(flag)) is None:
                yield f"{command}: {flag} is gone"
                continue
            kept = ["switch", *(key for key in ("repeats", "default", "variable") if old[key])]
            for key in kept:
                if old[key] != new[key]:
                    yield f"{command}: {key} of {flag} was {old[key]}, and is {new[key]}"
