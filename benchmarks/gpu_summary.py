"""Prints the report of gpu_check.py as a few short tables."""

from __future__ import annotations

from typing import Any

from benchmarks.timing import duration, print_header, print_row

Section = dict[str, Any]

VERDICTS = {True: "passed", False: "FAILED", None: "not fully checked"}


def print_summary(report: Section, steps: list[str]) -> None:
    """The figures, and then each step's verdict with whatever went wrong."""
    sections = {step: report[step] for step in steps if step in report}
    measured = {
        step: {name: row for name, row in section.get("rows", {}).items() if "error" not in row}
        for step, section in sections.items()
    }
    timed = (measured.get(step, {}).items() for step in ("workloads", "arrays", "tensors"))
    if speeds := {name: row for rows in timed for name, row in rows if "cuda" in row}:
        _print_speeds(speeds)
    if waits := measured.get("latency"):
        _print_waits(waits)
    if sweeps := measured.get("shapes"):
        _print_shapes(sweeps)
    print()
    for step, section in sections.items():
        cause = section.get("error") or section.get("why") or ""
        print(f"{step}: {VERDICTS[section['ok']]} in {section.get('seconds', '?')} s", cause)
        rows = section.get("rows", {}).items()
        faults = {name: row.get("error", "the bits differ") for name, row in rows if not row["ok"]}
        for name, fault in list((faults | section.get("faults", {})).items())[:12]:
            print(f"  {name}: {fault[:160]}")


def _print_speeds(rows: Section) -> None:
    print("\nPer second, or the time of a call. cuda is the GPU alone; default also uses the CPU.")
    columns = "Goal", "Busy", "Launches", "Longest", "Kernel", "Registers", "Units/warps/wave"
    print_header("Work", "cuda", "default", "cpu", *columns)
    for name, row in rows.items():
        speeds = [_speed(row.get(engine), row["unit"]) for engine in ("cuda", "default", "cpu")]
        goal = f"{row['goal']:.0e}" if "goal" in row else ""
        goal += {True: " met", False: " MISSED", None: ""}[row.get("goal_met")]
        gpu, kernel = row["cuda"], [""] * 6
        if "busy" in gpu:
            kernel = [f"{gpu['busy']:.0%}", str(gpu["launches"]), duration(gpu["longest_launch"])]
            kernel += [gpu["kernel"], str(gpu["registers"])]
            kernel += [f"{gpu['units']}/{gpu['warps']}/{gpu['wave']}"]
        print_row(name, *speeds, goal, *kernel)


def _speed(figures: Section | None, unit: str) -> str:
    if figures is None:
        return ""
    return duration(figures["seconds"]) if unit == "calls" else f"{figures['per_second']:.3g}"


def _print_waits(rows: Section) -> None:
    print("\nA call's median time when idle; its median and longest beside a long call.")
    sizes = [key for key, value in next(iter(rows.values())).items() if isinstance(value, dict)]
    print_header("Engine", *sizes, "Cancel")
    for name, row in rows.items():
        times = [(row[size]["idle"]["median"], *row[size]["beside"].values()) for size in sizes]
        cells = ["{}; {}, {}".format(*map(duration, each)) for each in times]
        print_row(name, *cells, duration(row["cancel_seconds"]))


def _print_shapes(rows: Section) -> None:
    print("\nTrials per second (busy, wave). The first row is the default.")
    print_header("Warps per block, per multiprocessor, shared %, slice length", *rows)
    for variants in zip(*(row["variants"] for row in rows.values()), strict=True):
        shape = ", ".join(f"{value:g}" for value in list(variants[0].values())[:4])
        cells = (f"{x['per_second']:.3g} ({x['busy']:.0%}, {x['wave']})" for x in variants)
        print_row(shape, *cells)
