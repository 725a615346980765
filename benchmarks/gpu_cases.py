"""Prints the fingerprint of each case in devtools/gpu_cases.py.

python -m benchmarks.gpu_cases BACKEND [SECONDS]
"""

import sys
import time

from devtools.gpu_cases import CASES, by_turns, fingerprint
from gpu_equity import Engine


def main(backend: str, seconds: str = "inf") -> None:
    """Print the fingerprints, until the time is up.

    The exit status is 0 even then, because compute-sanitizer reports its errors only in place of 0.
    """
    end = time.monotonic() + float(seconds)
    with Engine(backend) as engine:
        for name in by_turns():
            if time.monotonic() > end:
                return
            print(name, "=", fingerprint(CASES[name](engine)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
