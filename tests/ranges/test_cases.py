import json
from pathlib import Path

import numpy as np
import pytest

from gpu_equity.cards import masks_of
from tests.ranges.helpers import expand, weights_of

PRIME = 1_000_000_007


def cases(name):
    lines = (Path(__file__).parents[1] / "cases" / name).read_text("utf-8").splitlines()
    rows = [*map(json.loads, lines)]
    return pytest.mark.parametrize("case", rows, ids=lambda case: ascii(case["text"]))


def check(case, masks, weights):
    base = hashes = masks % PRIME
    for _ in range(4):
        hashes = hashes * hashes % PRIME
    hashes = hashes * base % PRIME
    assert len(masks) == case["combos"]
    assert hashes.sum() % PRIME == case["checksum"]
    assert weights.sum() == pytest.approx(case["weight"], abs=1e-6)
    assert weights @ hashes / PRIME == pytest.approx(case["weighted"], abs=1e-6)
    assert (masks[1:] > masks[:-1]).all()


@cases("ranges.jsonl")
def test_reference_case(case):
    found = expand(case["text"], case["game"], case["syntax"], case["board"], size=case["size"])
    check(case, found.masks, weights_of(found))


@cases("typed.jsonl")
def test_typed_case(api, case):
    found = api.expand(
        case["text"], **{key: case[key] for key in ("game", "syntax", "board", "size")}
    )
    check(case, masks_of(found.cards), np.asarray(found.weights))
