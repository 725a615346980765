"""``gpu-equity doctor``."""

from __future__ import annotations

import platform
from importlib import metadata

import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import ServerOptions
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.output import print_columns, print_json, print_line
from gpu_equity.version import VERSION
from gpu_equity_client.results import Info

_EXTRAS = {
    "plot": ("matplotlib", "equity --plot"),
    "parquet": ("pyarrow", "batch and table"),
    "dask": ("distributed", "--scheduler"),
}
"""Each extra's package, and what needs it."""


def doctor(
    *, as_json: options.Json = False, timeout: options.Timeout = None, server_options: ServerOptions
) -> None:
    """Check which back ends work here, and why others do not. With --server, describe a server."""
    if client := server_options.client(retries=1):
        with client, Meter():
            info = client.info(timeout=timeout)
        print_json(info) if as_json else _print_server(str(server_options.server), info)
        return
    from gpu_equity.backends import probe

    with Meter():
        report = probe()
    chosen = next((name for name, works, _ in report if works), None)
    extras = {extra: _version(package) for extra, (package, _) in _EXTRAS.items()}
    if as_json:
        backends = [dict(zip(("name", "works", "detail"), row, strict=True)) for row in report]
        python = platform.python_version()
        print_json(version=VERSION, python=python, backend=chosen, backends=backends, extras=extras)
    else:
        _print_local(report, chosen, extras)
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


def _print_server(address: str, info: Info) -> None:
    print_line(f"{address} runs gpu-equity {info.version}, sampler version {info.sampler_version}")
    devices = [f"{info.devices.count(name)} x {name}" for name in dict.fromkeys(info.devices)]
    print_line(f"Back end {info.backend}: {', '.join(devices)}")
    print_line()
    names = sorted(info.limits)
    values = [f"{info.limits[name]:,.15g}" for name in names]
    print_columns({"Limit": names, "Value": values}, left=["Limit"])
