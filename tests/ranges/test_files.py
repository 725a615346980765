"""Range files as their users saved them, and saved again in other ways."""

import pytest

from gpu_equity.cards import cards_of
from gpu_equity.games import get_game
from gpu_equity.ranges import decode_text, write_range
from gpu_equity_client.errors import RangeError
from tests.ranges.helpers import expand, same, weights_of

SAVED_AGAIN = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.replace(" ", "\xa0").replace("-", "–").encode("cp1252"),
    "crlf": lambda text: (text + "\n").replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text + "\n").replace("\n", "\n \n").encode(),
    "upper case": lambda text: text.upper().encode(),
    "lower case": lambda text: text.lower().encode(),
    "trailing commas": lambda text: (text.strip() + "\n").replace("\n", ",\n").encode(),
    "trailing semicolons": lambda text: (text.strip() + "\n").replace("\n", ";\n").encode(),
    "indented": lambda text: ("\t" + text.replace("\n", " \n\t")).encode(),
    "an item a line": lambda text: text.replace(",", "\r\n").encode(),
    "semicolons": lambda text: text.replace(",", "; ").encode(),
    "tens": lambda text: text.replace("T", "10").encode(),
}
OURS = [
    ("holdem", "AA,KK:0.5,ATs-A8s,Th9h: 0.25,[40.0]T8s,76s[/40.0]"),
    ("holdem", "AA\n1.0;293.5\nATs\n0.012;-811.8\nATo\n0.0;-2609.5\n"),
    ("plo4", "AATT\n1.0;-1000.0\n(TA)(2A)\n0.25;1.5E-4\nAA(2A)\n0.0;-1000.0\n"),
]
PUBLISHED = [
    ("monker_plo4.rng", "plo4", "monker", None, 26_028.76),
    ("gtoplus_brackets.txt", "holdem", "stove", 544, 352.28),
    ("combo_list_gtowizard_style.txt", "holdem", "stove", 622, 577.34),
    ("pio_range.txt", "holdem", "stove", 530, 293.25),
    ("monker_holdem.rng", "holdem", "monker", 324, 9.728),
]


def check_every_way(text, game):
    original = expand(text, game)
    for way, save in SAVED_AGAIN.items():
        assert same(expand(decode_text(save(text)), game), original), way


@pytest.mark.parametrize(("game", "text"), OURS)
def test_our_files_saved_again(game, text):
    check_every_way(text, game)


@pytest.mark.parametrize(("name", "game", "syntax", "combos", "weight"), PUBLISHED)
def test_published_files(published, name, game, syntax, combos, weight):
    text = decode_text(published(f"range-files/{name}"))
    found = expand(text, game)
    # The published totals are of the weights as written; ours are scaled to a largest of 1.
    lines = text.split()[1::2] if syntax == "monker" else ["1"]
    largest = max(float(line.split(";")[0]) for line in lines)
    assert (found.syntax, found.count) == (syntax, combos or found.count)
    assert weights_of(found).sum() * largest == pytest.approx(weight, abs=0.006)
    check_every_way(text, game)
    written, dialect = write_range(cards_of(found.masks, found.size), found.weights, get_game(game))
    assert same(expand(written, game, dialect), found)


def test_the_published_omaha_file_covers_every_hand(published):
    classes = decode_text(published("range-files/monker_plo4.rng")).split()[::2]
    assert expand("".join(f"{name}\n1.0;0\n" for name in classes), "plo4").everything


@pytest.mark.parametrize("data", [b"PK\x03\x04\x14\0\0\0\x08\0", "AA,KK".encode("utf-16")[:-1]])
def test_a_file_that_is_no_text(data):
    with pytest.raises(RangeError, match="not text"):
        decode_text(data)
