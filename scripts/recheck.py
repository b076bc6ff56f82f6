#!/usr/bin/env python3
"""Solves a seeded sample of the files that `--dump-smt` wrote again, with other solvers.

CaDiCaL gets the DIMACS files, and Bitwuzla the SMT-LIB ones, so run this with a Python that has
the `bitwuzla` module. The exit status is 1 if a solver contradicts a file's expected answer or
cannot read the file, or if too few files of either kind were confirmed.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

SOLVERS: dict[str, list[str]] = {
    ".cnf": ["cadical", "-q", "-n"],
    ".smt2": [sys.executable, str(Path(__file__).with_name("bitwuzla.py"))],
}
ANSWERS = {"s UNSATISFIABLE": "unsat", "s SATISFIABLE": "sat", "unsat": "unsat", "sat": "sat"}


def expected(path: Path) -> str:
    """The answer in the file's opening comment."""
    with path.open(errors="replace") as file:
        words = file.readline().split()
    if words[1:] not in (["expected:", answer] for answer in ("sat", "unsat", "unknown")):
        sys.exit(f"{path}: the first line does not say what answer is expected")
    return words[2]


def solve(path: Path, seconds: float) -> str | None:
    """The solver's answer or its complaint, or None if it ran out of time."""
    command = [*SOLVERS[path.suffix], str(path)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return None
    except FileNotFoundError:
        sys.exit(f"{command[0]} is not installed")
    # After `unsat`, an SMT solver complains about being asked for values.
    answer = ANSWERS.get(done.stdout.partition("\n")[0])
    return answer or f"no answer: {(done.stdout + done.stderr).strip()[-300:]}"


def recheck(suffix: str, options: argparse.Namespace) -> bool:
    """Whether enough files of one kind are confirmed, and none is contradicted."""
    files = sorted(options.folder.glob(f"*{suffix}"))
    most_bytes = options.smt_bytes if suffix == ".smt2" else float("inf")
    eligible = [f for f in files if expected(f) != "unknown" and f.stat().st_size <= most_bytes]
    random.Random(options.seed).shuffle(eligible)
    counts: Counter[str] = Counter()
    deadline = time.monotonic() + options.seconds
    for path in eligible[: options.sample]:
        # A slow machine gets a smaller sample, but not one too small to pass.
        if time.monotonic() > deadline and counts["confirmed"] >= options.least:
            break
        answer = solve(path, options.timeout)
        if answer is None:
            counts["timed out"] += 1
        elif answer == expected(path):
            counts["confirmed"] += 1
        else:
            counts["wrong"] += 1
            print(f"{path}: expected {expected(path)}, but got {answer}")
    print(
        f"{suffix}: {counts['confirmed']} confirmed, {counts['wrong']} wrong, "
        f"{counts['timed out']} timed out, of {len(files)} files"
    )
    if counts["confirmed"] < options.least:
        print(f"{suffix}: fewer than {options.least} were confirmed")
    return counts["wrong"] == 0 and counts["confirmed"] >= options.least


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="what was given to --dump-smt")
    parser.add_argument("--seed", type=int, default=0, help="picks the sample")
    parser.add_argument("--sample", type=int, default=100, help="files of each kind to try")
    parser.add_argument("--least", type=int, default=10, help="files of each kind to confirm")
    parser.add_argument("--timeout", type=float, default=2, help="seconds for one file")
    parser.add_argument("--seconds", type=float, default=10, help="seconds for each kind")
    parser.add_argument("--smt-bytes", type=int, default=8000, help="the largest SMT-LIB file")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    passed = [recheck(suffix, options) for suffix in SOLVERS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
