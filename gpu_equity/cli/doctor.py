"""``gpu-equity doctor``."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from functools import partial
from importlib import metadata

import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import ServerOptions
from gpu_equity.cli.destinations import Destinations
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.output import print_json, print_line
from gpu_equity.cli.tables import Column, Part, Table
from gpu_equity.version import VERSION
from gpu_equity_client.results import Info

_EXTRAS = {
    "plot": ("matplotlib", "--plot"),
    "parquet": ("pyarrow", "batch and table"),
    "dask": ("distributed", "--scheduler"),
}
"""Each extra's package, and what needs it."""


def doctor(
    *, destinations: Destinations, timeout: options.Timeout = None, server_options: ServerOptions
) -> None:
    """Check which back ends work here, and why others do not. With --server, describe a server."""
    if client := server_options.client(retries=1):
        with client, Meter():
            info = client.info(timeout=timeout)
        destinations.send(_server(str(server_options.server), info), lambda: print_json(info))
        return
    from gpu_equity.backends import probe

    with Meter():
        report = probe()
    chosen = next((name for name, works, _ in report if works), None)
    extras = {extra: _version(package) for extra, (package, _) in _EXTRAS.items()}
    keys = "name", "works", "detail"
    facts = {"version": VERSION, "python": platform.python_version(), "backend": chosen}
    backends = [dict(zip(keys, row, strict=True)) for row in report]
    parts: list[Part] = [
        partial(_print_local, report, chosen, extras),
        Table("backends", list(map(Column, keys, zip(*report, strict=True))), printed=False),
        Table(
            "extras",
            [Column("Extra", [*extras]), Column("Version", [*extras.values()])],
            printed=False,
        ),
    ]
    destinations.send(parts, lambda: print_json(**facts, backends=backends, extras=extras))
    if chosen is None:
        raise typer.Exit(1)


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _print_local(
    report: list[tuple[str, bool, str]], chosen: str | None, extras: dict[str, str | None]
) -> None:
    machine = f"{platform.system()} {platform.machine()}"
    print_line(f"gpu-equity {VERSION}, Python {platform.python_version()}, {machine}")
    print_line()
    print_line("Back ends", "bold")
    for name, works, detail in report:
        state = "works (the default)" if name == chosen else "works" if works else "unavailable"
        print_line(f"  {name:8} {state}: {detail}", "green" if works else "yellow")
    print_line()
    print_line("Extras", "bold")
    for extra, (package, use) in _EXTRAS.items():
        if extras[extra]:
            print_line(f"  {extra:8} installed: {package} {extras[extra]}", "green")
        else:
            print_line(f"  {extra:8} missing: install gpu-equity[{extra}] for {use}", "yellow")


def _server(address: str, info: Info) -> Iterator[Part]:
    yield f"{address} runs gpu-equity {info.version}, sampler version {info.sampler_version}"
    devices = [f"{info.devices.count(name)} x {name}" for name in dict.fromkeys(info.devices)]
    yield f"Back end {info.backend}: {', '.join(devices)}"
    yield ""
    names = sorted(info.limits)
    values = Column("Value", [info.limits[name] for name in names], ",.15g")
    yield Table("limits", [Column("Limit", names), values])
