"""The most rows per second that the host allows the cuda back end. It is not a GPU's speed.

    python -m benchmarks.host_ceiling [WORD...]

The real Engine, cuda back end and CuPy run over the fake driver, which here reports 132
multiprocessors and does no work for a launch, a copy or a memset. Words select the rows that have
all of them in their names.

The engine plans its launches from the output of other kernels, such as the survey of a batch. So a
first, untimed call runs those kernels on the CPU, and the timed calls get the same answers back,
after making the launch as usual. The kernels that write the results never run: the status of a
batch's first row stands for its other rows, so that rows which leave the kernel do so here too.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from benchmarks.gpu_works import distinct_cards
from benchmarks.timing import print_header, print_row, processor, timed
from devtools import fake_driver
from devtools.device_arrays import to_device
from gpu_equity import Engine, Limits
from gpu_equity.backends.cpu import CpuDevice
from gpu_equity.backends.cuda import open_cuda
from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity_client.cards import format_cards

TARGET = 1e7
"""Rows per second, for batches of cards."""

_ROWS = 1 << 20
_FEW_ROWS = 512  # for batches whose rows leave the kernel
_STREETS = {"pre-flop": 0, "flop": 3, "turn": 4, "river": 5}
_WRITE_RESULTS = {"Convert", "Evaluate", "HandFeatures", "SampledFeatures", "ShowdownValues"}

Arguments = tuple[list[Any], dict[str, Any]]


class Work(NamedTuple):
    """A call of any number of rows."""

    name: str
    method: str
    arguments: Callable[[int], Arguments]
    rows: int = _ROWS
    has_target: bool = False


class Rehearsed:
    """Replaces ``CudaDevice.run``, to give launches that did nothing a likely output."""

    def __init__(self, run: Callable[[Sequence[Launch]], list[Output]]) -> None:
        self._run, self._cpu = run, CpuDevice()
        self.answers: dict[Hashable, Output] = {}
        self.leaves_kernel = False
        """Whether a batch's rows had to be solved as separate tables, or in pieces."""

    def __call__(self, launches: Sequence[Launch]) -> list[Output]:
        self._run(launches)
        return [self._answer(launch) for launch in launches]

    def _answer(self, launch: Launch) -> Output:
        key = launch.kernel, launch.first, launch.output_shape
        if (answer := self.answers.get(key)) is None:
            if launch.kernel in _WRITE_RESULTS:
                answer = np.zeros(launch.output_shape, launch.dtype)
            elif launch.kernel == "Batch":
                (status,) = self._cpu.run([replace(launch, units=1)])
                answer = np.repeat(status, launch.units)
                self.leaves_kernel |= bool(status[0])
            else:
                (answer,) = self._cpu.run([launch])
            self.answers[key] = answer
        return answer.copy()


def _batch(game: str, seats: int, board: int, rows: int, /, **options: Any) -> Arguments:
    hole = GAMES[game].hole
    cards = distinct_cards(rows, board + seats * hole)
    hands = np.ascontiguousarray(cards[:, board:]).reshape(rows, seats, hole)
    return [hands, np.ascontiguousarray(cards[:, :board])], {"game": game, "seed": 1, **options}


def _own_weights(rows: int) -> Arguments:
    weights = np.ones((rows, 1326), np.float32)
    return _batch("holdem", 1, 3, rows, method="sample", trials=1000, against=[weights])


def _strings(opponent: str | None, rows: int) -> Arguments:
    (hands, boards), options = _batch("holdem", 2, 3, rows, method="sample", trials=1000)
    texts = [[format_cards(a), opponent or format_cards(b)] for a, b in hands.tolist()]
    return [texts, boards], options


def _situations(game: str, board: int, rows: int, /, **options: Any) -> Arguments:
    hole = GAMES[game].hole
    cards = distinct_cards(rows, hole + board)
    return [cards[:, :hole].copy(), cards[:, hole:].copy()], {"game": game, **options}


def _reach(board: str, rows: int) -> Arguments:
    return [np.ones((rows, 1326), np.float32), board], {}


def works() -> Iterator[Work]:
    """The batches of cards, which have the target, and then the other calls."""
    ways: dict[str, Any] = {
        "sampled": {"method": "sample", "trials": 1000},
        "exact": {"method": "exact"},
    }
    for game, seats in product(("holdem", "plo4"), (2, 6)):
        for (way, options), (street, board) in product(ways.items(), _STREETS.items()):
            arguments = partial(_batch, game, seats, board, **options)
            yield Work(
                f"{game}, {seats} hands, {street}, {way}", "equity_batch", arguments, _ROWS, True
            )
    for game, others in product(("holdem", "plo4"), (1, 2, 5)):
        for (way, options), (street, board) in product(ways.items(), _STREETS.items()):
            if way == "sampled" or (others == 1 and board >= (3 if game == "holdem" else 5)):
                arguments = partial(_batch, game, 1, board, against=["30%"] * others, **options)
                name = f"{game}, against {others} x 30%, {street}, {way}"
                yield Work(name, "equity_batch", arguments, _ROWS, True)
    yield Work("own 1,326 weights, flop", "equity_batch", _own_weights, 1 << 15)
    yield Work("strings of cards", "equity_batch", partial(_strings, None), 1 << 16)
    yield Work("strings with a range", "equity_batch", partial(_strings, "30%"), 1 << 16)
    yield Work("evaluate, holdem", "evaluate", partial(_situations, "holdem", 5), 1 << 22)
    for game, names in ("holdem", ["ehs", "ehs2"]), ("holdem", None), ("plo4", ["ehs", "ehs2"]):
        arguments = partial(_situations, game, 3, names=names, dtype="float32")
        yield Work(
            f"features, {game} flop, {'ehs and ehs2' if names else 'all'}",
            "features",
            arguments,
            1 << 17,
        )
    for street, cards in ("river", "Ks7h2d9cTc"), ("flop", "Ks7h2d"):
        yield Work(f"showdown_values, {street}", "showdown_values", partial(_reach, cards), 1 << 13)


class Ceiling:
    """An engine over a driver that does nothing."""

    def __init__(self) -> None:
        self._controls = fake_driver.install().controls
        self._controls.multiprocessors = 132
        backend = open_cuda(None, Limits().device_memory, gpu_only=True)
        device: Any = backend.devices[0]
        device.run = self._rehearsed = Rehearsed(device.run)
        self._controls.dry = self._controls.no_copies = 1
        self._engine = Engine(backend, limits=Limits(max_exact_work=1e9))

    def measure(self, work: Work) -> list[str]:
        """The cells of its row in the table."""
        method, rehearsed = getattr(self._engine, work.method), self._rehearsed
        rehearsed.leaves_kernel = False
        for rows in _FEW_ROWS, work.rows:
            rehearsed.answers.clear()
            arguments, options = work.arguments(rows)
            result = method(*arguments, **options)
            assert not getattr(result, "errors", None)
            if rehearsed.leaves_kernel:
                break
        result = _bytes_of(result)
        rate, launches, copied = self._time(partial(method, *arguments, **options), rows)
        cells = [f"{rate / 1e6:.3g}", f"{rows / launches:,.0f}", f"{copied:,.1f}"]
        cells.append(f"{result / rows:,.0f}")
        verdict = "" if not work.has_target else "met" if rate >= TARGET else "MISSED"
        if rehearsed.leaves_kernel:
            return [*cells, "", "", f"{verdict}: the host finishes these rows"]
        if isinstance(arguments[0], list):
            return [*cells, "", "", verdict]
        call = partial(method, *to_device(arguments), **to_device(options), output="device")
        rate, _, copied = self._time(call, rows)
        return [*cells, f"{rate / 1e6:.3g}", f"{copied:,.1f}", verdict]

    def _time(self, call: Callable[[], object], rows: int) -> tuple[float, int, float]:
        """The best of five in rows per CPU second, the launches, and the bytes back per row."""
        seconds = []
        for _ in range(5):
            self._controls.downloaded, before = 0, self._engine.stats().launches
            seconds.append(timed(call)[0])
        launches = self._engine.stats().launches - before
        return rows / min(seconds), launches, self._controls.downloaded / rows


def _bytes_of(result: Any) -> int:
    values = [getattr(result, each.name) for each in fields(result)]
    values += [x for each in values if isinstance(each, dict) for x in each.values()]
    return sum(each.nbytes for each in values if isinstance(each, np.ndarray))


def main(*words: str) -> None:
    """Print the table."""
    ceiling = Ceiling()
    print(f"A CEILING, NOT A GPU'S SPEED: no kernel ran. The host is one core of {processor()}.")
    print("Rates are millions of rows per CPU second, over all threads. Bytes are per row.\n")
    host = "Ceiling", "Rows per launch", "Bytes back", "Result bytes"
    print_header("Call", *host, "Ceiling, device arrays", "Bytes back", f"{TARGET / 1e6:g} million")
    for work in works():
        if all(word in work.name for word in words):
            print_row(work.name, *ceiling.measure(work))


if __name__ == "__main__":
    main(*sys.argv[1:])
