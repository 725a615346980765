"""Seeded batch files, in every format and layout, with clean rows and all kinds of others."""

import csv
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq

from gpu_equity_client.cards import card_name, format_cards

FORMATS = ("parquet", "csv", "jsonl")
ODD_TEXTS = [
    *(None, "", " ", "NA", "n/a", " None ", "-", "\\N", "nan", "nb", "#N/A", "# note", "random"),
    *("any", "Random", "AsAs", "As??", "????", "??", "As", "kd", "SA", "asKS", "As Ks", " AhKh "),
    *("A♠K♠", "\xa0QdQh", "QdQh\u2003", "JsJh\x1f", "JsJh\t", "é", "77", "QQ+,AKs", "AA vs KK"),
    *("AA VS. KK", "AA vs vs KK", "AA vs  vs KK", "AA\tvs KK vs QQ", '["AA","KK"]', 'a"b', "a\nb"),
    *("2c2c3d", "2c3c4c5c6c7c", "2c??4c", "2c3d4h", "Ks7h2", "AKQ", "22+:0", "AA,AA", "@TOPPAIR"),
    *("\ufeffAsKs", "x\0", "holdem", "plo4", "stud", "short_deck", "pio", "PIO, pio", "a;b|c"),
    *("['AhKh', 'QsQd']", "['Ah' 'Kh']", "[51 47]", "[23]", "[]", "('AA', 'KK')", "['AA', ',']"),
    *("['Ah'", "['As','Ks'] vs AA", "[Kc Qh]", "Qh,9c", "10♥ 9♥", "AKs:0.5", "KK**", "15%", "2c"),
]
ODD_NUMBERS = [None, [], [52], [-1, 3], [255, 255], [0, 0], [4, 255, 9], [None, 3], [300, 1], [7]]
ODD_NAMES = [None, [], ["As", None], ["as", "Kd"], ["AsKs"], ["??", "2c"], ["10h", "9h"], ["N/A"]]
ODD_JSON = [77, 77.0, 1.5, -0.0, True, 10**30, {"a": 1}, [[1]], [0, "As"], "\ud800", float("nan")]
ODD_LINES = [
    *("", " ", "# a vs b", ",,,", '"open', 'x,"a', ' "AA", "KK"', "AA,KK,QQ,JJ,TT,99,88,77,66,55"),
    *("\x1a", "{", "[1]", "// note", "{}", '{"p1": "AA", "p2": "KK", "late": 1}', "AA,K\udcff"),
]


def messy_file(kind, seed, rows=90):
    """The bytes of a file."""
    rng = random.Random(f"{kind} {seed}")
    records = _records(rng, rows, kind)
    if kind == "parquet":
        return _parquet(rng, records)
    if kind == "csv":
        dialect = {"delimiter": rng.choice(",,;\t|"), "quoting": rng.choice([0, 0, csv.QUOTE_ALL])}
        end = [""] * rng.choice([0, 0, 1])
        head = _csv_line([*records[0], *end * rng.randint(0, 1)], dialect)
        lines = [head, *(_csv_line([*row.values(), *end], dialect) for row in records)]
    else:
        style = {"separators": rng.choice([None, (",", ":")])}
        lines = [json.dumps(row, ensure_ascii=rng.random() < 0.5, **style) for row in records]
        head = lines[0]
    for _ in range(rng.choice([0, 8])):
        odd = rng.choice([*ODD_LINES, head, head, "\ufeff" + head, rng.choice(lines) + "\x1a"])
        lines.insert(rng.randrange(1, len(lines)), odd)
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines + [""] * rng.randint(0, 1))
    return ("\ufeff" + text.replace("\ud800", "\\ud800")).encode(errors="surrogateescape")


def _records(rng, count, kind):
    forms = ["text"] if kind == "csv" else ["text", "text", "numbers", "names"]
    seat_form, board_form, noise = rng.choice(forms), rng.choice(forms), rng.choice([0, 0.03, 0.15])
    layouts = ["columns", "columns", "versus", "both"] + ["list"] * 2 * (kind != "csv")
    layout, hole = rng.choice(layouts), rng.choice([2, 2, 2, 4])
    others = [x for x in ("id", "dead", "game", "syntax", "note") if rng.random() < 0.5]
    streets = rng.choice([["board"], ["flop", "turn", "river"], ["board", "flop", "turn"]])
    shared, numbered = rng.choice([[], [], ["QQ+"], ["AA,AA", "KK"], ["§"]]), rng.random() < 0.5

    def text(value):
        if rng.random() >= noise:
            return value
        return rng.choice(ODD_JSON if kind == "jsonl" and rng.random() < 0.3 else ODD_TEXTS)

    def cards(dealt, form):
        if form == "text":
            return text(format_cards(dealt))
        if rng.random() < noise:
            return rng.choice(ODD_NUMBERS if form == "numbers" else ODD_NAMES)
        return dealt if form == "numbers" else list(map(card_name, dealt))

    records = []
    for number in range(count):
        deck, row = rng.sample(range(52), 22), {}
        hands = [deck[6 + seat * hole :][:hole] for seat in range(rng.choice([2, 2, 3, 4]))]
        if rng.random() < 0.1:
            hands[rng.randrange(len(hands))] = []
        form = "text" if layout == "versus" else seat_form
        seats = [cards(hand, form) for hand in hands]
        if shared and form == "text":
            seats = seats[:2] + shared
        if layout == "versus":
            row["ranges"] = text(" vs ".join(map(str, seats)))
        elif layout == "list":
            row["hands"] = None if rng.random() < noise else seats
        else:
            row |= {f"Seat {at}": seats[at] if at < len(seats) else None for at in range(4)}
            row |= {"ranges": text(None)} if layout == "both" else {}
        board = deck[: rng.choice([0, 1, 3, 3, 4, 5, 5])]
        dealt = {"board": board, "flop": board[:3], "turn": board[3:4], "river": board[4:]}
        if len(streets) == 3 and "board" in streets:
            dealt |= rng.choice([{"board": []}, {"flop": [], "turn": []}])
        row |= {street: cards(dealt[street], board_form) for street in streets}
        values = {"id": number if numbered else text(f"r{number}"), "note": text("x")}
        values |= {"dead": cards(deck[5:6] * rng.randint(0, 1), board_form), "syntax": text("")}
        row |= {name: values[name] for name in others if name != "game"}
        row |= {"game": text("plo4" if hole == 4 else "")} if hole == 4 or "game" in others else {}
        records.append(row)
    return records


def _csv_line(cells, dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def _parquet(rng, records):
    columns = pa.Table.from_pylist(records)
    columns = {name: _retyped(rng, columns[name].combine_chunks()) for name in columns.schema.names}
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=rng.choice([25, 1000]))
    return file.getvalue()


def _retyped(rng, column):
    """The same values, in one of the types that programs store them in."""
    kind = column.type
    if kind == pa.string():
        coded = pa.dictionary(pa.int32(), kind)
        return column.cast(rng.choice([kind, kind, pa.large_string(), pa.binary(), coded]))
    if kind == pa.int64():
        return column.cast(rng.choice([kind, kind, pa.uint16(), pa.float64()]))
    if kind == pa.list_(pa.int64()):
        kinds = [kind, pa.large_list(pa.int16()), pa.list_(pa.uint8()), pa.list_(pa.int8())]
        return column.cast(rng.choice([*kinds, pa.list_(pa.float64())]), safe=False)
    if kind == pa.list_(pa.string()):
        kinds = [kind, kind, pa.large_list(pa.large_string()), pa.list_(pa.binary())]
        return column.cast(rng.choice(kinds))
    return column
