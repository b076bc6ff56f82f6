#!/usr/bin/env python3
"""Measures `negzero fuzz`: how soon it finds a bug, where its time goes, and its memory."""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LLC = "llc-22"

# Only the modules of a campaign's own batches define `@case_N`; reduction renames its candidates.
TIMED_LLC = """#!/bin/bash
module=$(cat)
TIMEFORMAT='%3U %3S'
[[ $module == *@case_* ]] && log={log} || log=/dev/null
{{ time {llc} "$@" <<<"$module" 2>&3; }} 3>&2 2>>"$log"
"""


def fuzz(binary: str, folder: Path, *options: object) -> list[str]:
    return [binary, "fuzz", "--out", tempfile.mkdtemp(dir=folder), "--format", "json", *map(str, options)]


def finished(command: list[str]) -> dict[str, Any]:
    """The statistics of a whole campaign."""
    subprocess.run(command, capture_output=True, check=False)
    return json.loads((Path(command[3]) / "run.json").read_text())["campaign"]["statistics"]


def faults(binary: str, folder: Path) -> None:
    names = subprocess.run([binary, "compile", "--list-faults"], capture_output=True, text=True, check=True).stdout.split()
    seconds: dict[str, float] = {}
    for name in names:
        start = time.perf_counter()
        command = fuzz(binary, folder, "--inject", name, "--time", 60)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout
            seconds[name] = time.perf_counter() - start if process.stdout.readline() else float("inf")
            process.kill()
    slowest = ", ".join(f"{name} {seconds[name]:.1f} s" for name in sorted(names, key=seconds.__getitem__)[:-6:-1])
    print(f"{len(names)} faults: the first finding after a median of {statistics.median(seconds.values()):.2f} s; slowest: {slowest}")


def rates(binary: str, folder: Path, seconds: int) -> None:
    log, llc = folder / "llc.log", folder / "llc"
    llc.write_text(TIMED_LLC.format(log=shlex.quote(str(log)), llc=LLC))
    llc.chmod(0o755)
    # The limit on time lets familiar failures go unreduced, and they are no part of these figures.
    commands = [fuzz(binary, folder, *compiler, "--jobs", 1, "--time", seconds) for compiler in (["--llc", llc], [])]
    # Side by side, so that whatever slows the machine slows both.
    with ThreadPoolExecutor() as pool:
        theirs, ours = pool.map(finished, commands)
    lines = (line.split() for line in log.read_text().splitlines())
    inside = sum(float(words[0]) + float(words[1]) for words in lines if len(words) == 2)
    slow, fast = (run["generated"]["total"]["cases"] / run["checking_seconds"] for run in (theirs, ours))
    print(f"{LLC}: {slow:.0f} cases a second on one core, {inside / theirs['checking_seconds']:.0%} of the time inside llc")
    print(f"built-in: {fast:.0f} cases a second; ratio {fast / slow:.1f}")


def memory(binary: str, folder: Path, minutes: int) -> None:
    command = fuzz(binary, folder, "--llc", LLC, "--time", minutes * 60, "--jobs", 1)
    mebibytes: list[int] = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        for _ in range(minutes * 6 - 1):
            time.sleep(10)
            status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
            mebibytes.append(int(status["VmRSS"].split()[0]) // 1024)
    peaks = [max(mebibytes[at : at + minutes]) for at in range(0, len(mebibytes), minutes)]
    print(f"resident MiB, the most in each sixth of {minutes} minutes: {peaks}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--memory", type=int, metavar="MINUTES", help="only watch the memory of a campaign this long")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if args.memory:
            memory(args.binary, Path(name), args.memory)
        else:
            faults(args.binary, Path(name))
            rates(args.binary, Path(name), 90)


if __name__ == "__main__":
    main()
