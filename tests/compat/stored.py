"""The stored releases. ``python -m tests.compat.stored COMMIT`` adds one from git's history.

Each folder of releases/ holds ``surface.json``, which surface.py writes from a checkout of the
release, and ``contract.zip``, the release's protos and light client as git has them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from devtools import ROOT

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("releases/*/surface.json"))


def run_against(folders, script, *arguments):
    """Run a script of this folder with an old release's packages first. Returns what it prints."""
    # -S skips the import hook of an editable install, which would win over the path.
    path = os.pathsep.join(map(str, [*folders, *sys.path]))
    command = [sys.executable, "-S", HERE / script, *arguments]
    environment = {**os.environ, "PYTHONPATH": path}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout


def store(commit):
    folder = HERE / "releases" / commit
    folder.mkdir(exist_ok=True)
    archive = ["git", "-C", ROOT, "archive", commit]
    contract = ["--output", folder / "contract.zip", "protos", "client/gpu_equity_client"]
    subprocess.run([*archive, *contract], check=True)
    with tempfile.TemporaryDirectory() as checkout:
        files = subprocess.run(archive, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-x", "-C", checkout], input=files, check=True)
        surface = json.loads(run_against([checkout, f"{checkout}/client"], "surface.py", checkout))
    (folder / "surface.json").write_text(json.dumps(surface, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    store(sys.argv[1])
