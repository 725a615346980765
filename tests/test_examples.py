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
