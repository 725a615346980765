"""Rows as people type them and as pandas prints them: shifted, with lists, with spaced cards."""

import csv
import io
import json
import random

import numpy as np
import pyarrow as pa
import pytest

from gpu_equity.jobs import batch_part, run_batch
from gpu_equity.jobs.card_texts import respell
from gpu_equity.jobs.input import csv_rows
from gpu_equity.jobs.input.batch_file import BatchFile
from gpu_equity.jobs.input.shifts import SHIFT_CODES
from gpu_equity_client.cards import SINGLE_CARDS, card_name, format_cards, parse_cards
from tests.brute import equities, random_rows
from tests.jobs.helpers import read_rows, situations

PLAIN = "id,range1,range2,board"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.csv"


def shifts(path, text):
    path.write_text(text + "\n", "utf-8")
    file = BatchFile(path)
    situations(file)
    return [each for each in file.warnings.found if each.code in SHIFT_CODES]


@pytest.mark.parametrize("before", [1, 60])  # the first rows are read singly, the rest by column
@pytest.mark.parametrize(
    ("header", "row"),
    [
        *(
            (PLAIN, f"a,QQ+,AK,{board}")
            for board in [
                *("77", " JJ+ ", "AKs", "a5s-a2s", "KQo:0.5", "15%", "7h7d", "7h 7d", "random"),
                *("5", '"77,88"', "22+ A2s+", "Ax"),
            ]
        ),
        (PLAIN, "Smith, J,AA,KK"),
        (PLAIN, '"a,b",AA**,KK**,QQ**'),
        (PLAIN, "a,As,Ks,QdQh"),
        ("range1;range2;flop", "QQ+;AK;77"),
        ("ranges,board", "QQ+ vs AK,77"),
        ("range1,range2,note", "QQ+,AK,JJ+"),
        ("range1,range2,id", "QQ+,AK,77"),
        ("range1,range2,range3", "As,Ks,QQ"),
        ("range1,range2,board,dead,note", "AA,KK,2c,7d,9h"),
        ("range1,range2,board,note,more", "AA,KK,['2c', '7d', '9h']"),
    ],
)
def test_a_shifted_row_is_named(path, header, row, before):
    good = {PLAIN: "x,AA,KK,", "ranges,board": "AA vs KK,"}.get(header, "AA,KK")
    good = good.replace(",", ";") if ";" in header else good
    (found,) = shifts(path, "\n".join([header, *[good] * before, row, good]))
    assert found.code == "shifted_row"
    assert found.message.startswith(f"line {before + 2}: ")


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{PLAIN}\na,QQ+,AK,{board}"
            for board in [
                *("", "2c7s9s", "2c 7s 9s", "AsKs 2d3d", "K72r", "K 7 2", "752", "77*", "AK**"),
                *("BBB{ts}", "Ks7h*", "Kc", '"2c,7s,9s"', "NA", "AKQJ"),
            ]
        ),
        f'{PLAIN}\na,"QQ+","AK",77',
        f'{PLAIN}\n"a""",AK,"QQ+,AKs",77',
        f"{PLAIN}\na,QQ+,AK,77".replace(",", "\t"),
        "board,range1,range2\n77,QQ+,AK",
        "p1,p2,flop,turn,river\nAA,KK,2c3c4c,5d,6d",
        "p1,p2,board,dead\nAAKK2,QQJJ3,2c,3d",
        "p1,p2,board,dead\nAA,KK,2c7s9s,AsKs",
        "p1,p2,class\nAsKs,QdQh,AKs",
        "p1,p2,name\nAKs,QQ,AKs",
        "p1,p2,group\nAKs,QQ,JJ+\nAQs,QQ,TT+",
        "p1,p2,pot\nAA,KK,55",
        "p1,p2,pot\nAA,KK\nAA,KK,120\nAA,KK,55",
        "p1,p2,id\nAA,KK\nAA,KK,A2\nAA,KK,k\nAA,KK,at",
        "p1,p2,id\n" + "\n".join(f"AA,KK,{n}" for n in range(120)),
        "p1,p2,board\nAA,KK,,\nAA,QQ,2c7s9s,",
        "p1,p2,p3\nAA,KK,QQ,\nAA,QQ,,",
        "p1,p2,p3\nAsKs,2c2d,3c3d,\nAsKs,2c2d,4c4d,",
        "p1,p2,p3,board\nAA,KK,QQ,2c7s9s,\nAA,KK,JJ,,",
    ],
)
def test_a_harmless_file_does_not_warn(path, text):
    assert shifts(path, text) == []


def test_a_last_separator_that_may_come_from_a_range(path):
    (found,) = shifts(path, "p1,p2,p3\nQQ+,AK,77,\nJJ+,AQ,88,")
    assert (found.code, found.message[:7]) == ("extra_cells", "line 2 ")
    found = shifts(path, "p1,p2,board\nQQ+,AK,77,\nJJ+,AQ,88,")
    assert [each.code for each in found] == ["shifted_row"] * 2


def test_no_unquoted_range_passes_in_silence(path, monkeypatch):
    monkeypatch.setattr(csv_rows, "_LOOK_AHEAD", 2)
    rng = random.Random(0)
    items = ["QQ+", "AK", "77", "A5s-A2s", "KQo", "T9s:0.5", "AsKs", "22-55", "10%", "K9s+"]
    for _ in range(150):
        seats = [",".join(rng.sample(items, count)) for count in rng.sample([1, 2, 3], 2)]
        row = ",".join([*seats, *rng.choice([[], [""], ["2c7s9s"]])])
        path.write_text("p1,p2,board,dead\n" + "AA,KK,,\n" * 4 + row + ",\n" * rng.randint(0, 1))
        file = BatchFile(path)
        assert situations(file)[-1].error or "line 6:" in file.warnings.found[0].message, row


def test_only_the_first_shifted_rows_are_named(path):
    found = shifts(path, PLAIN + "\na,QQ+,AK,77" * 500)
    assert len(found) == 11
    assert "further such rows" in found[-1].message


def test_a_shifted_row_fails_strict_on_every_run(cli, path):
    path.write_text(f"{PLAIN}\nz,AA,KK,\na,QQ+,AK,77\n")
    ran = cli("batch", path, "out")
    assert ran.status == 0
    assert "line 3: '77' is in the column 'board'" in ran.err
    assert cli("batch", path, "out", "--strict").status == 2
    path.write_text(f'{PLAIN}\nz,AA,KK,\na,"QQ+,AK",77\n')
    assert cli("batch", path, "mended", "--strict").status == 0


def arrays_in_an_array(rows):
    held = np.empty(len(rows), object)
    held[:] = [np.array(row, object) for row in rows]
    return str(held)


PRINTERS = {
    "JSON": json.dumps,
    "Python": str,
    "tuple": lambda items: str(tuple(items)),
    "NumPy": lambda items: str(np.array(items)),
    "narrow NumPy": lambda items: np.array2string(np.array(items), max_line_width=12),
    "NumPy's repr": lambda items: repr(np.array(items)),
    "NumPy's items": lambda items: str(list(np.array(items))),
}


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("card", [card_name, int])
def test_printed_lists(path, printer, card):
    deals = np.array(random_rows(np.random.default_rng(1), "holdem", 70, 7)).tolist()
    printed = PRINTERS[printer if card is card_name or printer != "tuple" else "Python"]

    def names(cards):
        return list(map(card, cards))

    layouts = {
        ("p1", "p2"): lambda one, two: [printed(names(one)), printed(names(two))],
        ("ranges",): lambda one, two: [printed([format_cards(one), format_cards(two)])],
        ("hands",): lambda one, two: [printed([names(one), names(two)])],
        ("Hands",): lambda one, two: [arrays_in_an_array([names(one), names(two)])],
    }
    for header, seats in layouts.items():
        text = io.StringIO()
        rows = [[*seats(x[:2], x[2:4]), printed(names(x[4:])), "[]"] for x in deals]
        csv.writer(text).writerows([[*header, "board", "dead"], *rows])
        assert shifts(path, text.getvalue()) == []
        assert [(*x.ranges, x.board, x.dead) for x in situations(BatchFile(path))] == [
            (format_cards(x[:2]), format_cards(x[2:4]), format_cards(x[4:]), "") for x in deals
        ]


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ("['QQ+,AKs', '15%', None, \"77\"]", ("QQ+,AKs", "15%", "", "77")),
        ("['99', 'KQs'] vs [23]", ("99,KQs", "[23]")),
        ("[50]AA[/50] vs (22,33)", ("[50]AA[/50]", "(22,33)")),
        ("['AA', 'KK'", "begins like a list"),
        ("['AA', 'KK')", "begins like a list"),
        ("['AA' ... 'KK']", "begins like a list"),
        ("[[51, 99], [1, 2]]", "not a card"),
        ("[" * 10**5 + "]" * 10**5, "at least 2 seats"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_cells_in_brackets(path, cell, read):
    path.write_text(json.dumps({"ranges": cell}))
    (row,) = situations(BatchFile(path))
    assert read in row.error if isinstance(read, str) else row.ranges == read


def test_every_spelling_of_a_card():
    texts = [f"{x}{gap}{x}" for x in SINGLE_CARDS for gap in ("", " ", ", ")]
    found = respell(pa.array(["", *texts])[1:], 2).to_pylist()
    for text, spelt in zip(texts, found, strict=True):
        if spelt != text:
            assert spelt == format_cards(parse_cards(text[: len(text) // 2])) * 2
    assert sum(len(spelt) == 4 for spelt in found) > len(texts) // 2


@pytest.mark.parametrize(("game", "hole"), [("holdem", 2), ("plo4", 4)])
def test_typed_hands_go_as_arrays(api, engine, path, tmp_path, monkeypatch, game, hole):
    cards = np.array(random_rows(np.random.default_rng(0), game, 60, 2 * hole + 3), np.uint8)
    rng = random.Random(0)

    def typed(some):
        text = rng.choice([" ", ",", ", ", ""]).join(map(card_name, some))
        return rng.choice([text, text.lower(), f"[{text}]", text.replace("T", "10")])

    with path.open("w", newline="") as file:
        rows = [[typed(x[:hole]), typed(x[hole:-3]), typed(x[-3:])] for x in cards]
        csv.writer(file).writerows([["p1", "p2", "board"], *rows])
    monkeypatch.delattr(batch_part._Group, "_as_strings")
    run_batch(path, tmp_path / "out", on=api, game=game)
    expected = engine.equity_batch(cards[:, :-3].reshape(-1, 2, hole), cards[:, -3:], game=game)
    assert [row["equity"] for row in read_rows(tmp_path / "out")] == expected.equity.tolist()


def test_a_named_syntax_keeps_its_comma(engine, path, tmp_path):
    path.write_text('p1,p2,board,syntax\n"As,Ks",QdQh,2c7s9s,ppt\n"As,Ks",QdQh,2c7s9s,\n')
    run_batch(path, tmp_path / "out", on=engine, method="exact")
    for row, hero in zip(read_rows(tmp_path / "out"), ["As,Ks", "AsKs"], strict=True):
        expected = engine.equity([hero, "QdQh"], board="2c7s9s", syntax="ppt")
        assert row["equity"] == pytest.approx(equities(expected).tolist())
