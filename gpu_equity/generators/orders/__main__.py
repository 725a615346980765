"""The command that generates the orders. A seed gives the same files on cuda and on cpu."""

from __future__ import annotations

import argparse
import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path

from gpu_equity import Engine
from gpu_equity.games import Game, get_game
from gpu_equity.generators.orders import recipes
from gpu_equity.ranges.classes import game_classes
from gpu_equity.ranges.orders.shipped import decode_scores, encode_scores, order_file
from gpu_equity_client.errors import EquityError


def main(argv: Sequence[str] | None = None) -> None:
    """Write the chosen orders, and their entries in ``manifest.json``, to a folder."""
    known = [".".join(key) for key in recipes.TRIALS]
    parser = argparse.ArgumentParser("python -m gpu_equity.generators.orders", description=__doc__)
    parser.add_argument("orders", nargs="*", metavar="GAME.NAME", help="default: all")
    parser.add_argument("--out", type=Path, default=Path("orders"), help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=recipes.SEED, help="default: %(default)s")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the trials")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args(argv)
    if unknown := set(options.orders) - set(known):
        parser.error(f"unknown order {min(unknown)!r}; the orders are {', '.join(known)}")
    if not (0 < options.scale < 1e6 and 0 <= options.seed < 2**64):
        parser.error("--scale must be positive, and --seed from 0 to 2**64 - 1")
    chosen = set(options.orders or known)
    if "holdem.malmuth" in chosen and not (options.out / "holdem.pokerstove.order").exists():
        chosen.add("holdem.pokerstove")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        for game, name in recipes.TRIALS:
            if f"{game}.{name}" in chosen:
                _generate(get_game(game), name, options)
    except (EquityError, OSError) as error:
        parser.exit(1, f"error: {error}\n")


def _generate(game: Game, name: str, options: argparse.Namespace) -> None:
    started = time.monotonic()
    measure = _measure(game, name, options)
    scores = recipes.scores_of(measure)
    path = order_file(game, name, options.out)
    partial = path.with_suffix(".partial")
    partial.write_bytes(encode_scores(scores))
    partial.replace(path)

    entry = {"sha256": hashlib.sha256(scores.astype("<u2").tobytes()).hexdigest()}
    sampling = {"seed": options.seed, "trials": measure.trials} if measure.trials else {}
    summary = sampling | recipes.precision(measure, game_classes(game).sizes)
    manifest = options.out / "manifest.json"
    entries = json.loads(manifest.read_text()) if manifest.exists() else {}
    entries[path.stem] = summary | entry
    manifest.write_text(json.dumps(entries, indent=1, sort_keys=True) + "\n")
    print(f"{path.stem}: {summary or 'exact'} in {time.monotonic() - started:.0f} s", flush=True)


def _measure(game: Game, name: str, options: argparse.Namespace) -> recipes.Measure:
    if name == "malmuth":
        pokerstove = order_file(game, "pokerstove", options.out).read_bytes()
        return recipes.malmuth(game, decode_scores(pokerstove))
    trials = int(recipes.TRIALS[game.name, name] * options.scale)
    with Engine(options.backend, options.threads) as engine:
        if name == "headsup":
            return recipes.headsup(engine, game)
        if name == "chubukov":
            return recipes.chubukov(engine, game)
        return recipes.sampled(engine, game, name, trials, options.seed)


if __name__ == "__main__":
    main()
