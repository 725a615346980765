import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_training_loop_learns_the_same_with_any_number_of_workers(server):
    command = [sys.executable, EXAMPLES / "train.py", "--server", server.address, "--steps", "200"]
    one, three = (subprocess.check_output([*command, "--workers", n], text=True) for n in "13")
    before, after = (float(line.split()[-1]) for line in one.splitlines())
    assert after < 0.7 * before
    assert three == one


def test_the_river_solvers_exploitability_falls():
    lines = subprocess.check_output([sys.executable, EXAMPLES / "river_cfr.py"], text=True)
    percents = [float(line.split()[-1].rstrip("%")) for line in lines.splitlines()]
    assert len(percents) == 5
    assert percents == sorted(percents, reverse=True)
    assert percents[0] > 10
    assert 0 < percents[-1] < 0.5


def test_stronger_buckets_win_more_in_self_play():
    folder = Path(__file__).parent / "buckets/stored/shortdeck-1"
    command = [sys.executable, EXAMPLES / "self_play_buckets.py", folder, "--hands", "5000"]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert [line.split()[0] for line in lines] == ["preflop"] * 3 + ["flop"] * 3
    won = [float(line.split()[-1].rstrip("%")) for line in lines]
    assert won[3] < won[0] < won[1] < won[2] < won[5]
    assert won[3] + 15 < won[4] < won[5] - 15
