import csv
import sys

import numpy as np
import pyarrow.parquet as pq

from gpu_equity.jobs.input.situations import Situation
from gpu_equity_client.cards import format_cards
from tests.brute import random_rows

COMMAND = [sys.executable, "-m", "gpu_equity"]


def write_situations(path, count):
    """Rows that take sampling, with a bad one among them."""
    with open(path, "w", newline="") as file:
        rows = [["range1", "range2", "range3", "board"]]
        for cards in random_rows(np.random.default_rng(0), "plo4", count, 7):
            rows.append([format_cards(cards[:4]), "random", "random", format_cards(cards[4:])])
        rows[3][1] = "§"
        rows[5][1] = "30%"
        csv.writer(file).writerows(rows)
    return path


def read_rows(folder):
    return pq.read_table(folder).to_pylist()


def situations(file):
    rows = [row for table in file.tables() for row in table.to_pylist()]
    return [
        Situation(**row | {"ranges": tuple(row["ranges"]), "syntax": tuple(row["syntax"].split())})
        for row in rows
    ]


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
