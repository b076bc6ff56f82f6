#!/usr/bin/env python3
"""Measures `negzero fuzz`: how soon it finds a bug, where its time goes, what feedback gains, and its
memory; and the cargo-fuzz targets against it."""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LLC = "llc-22"
ROOT = Path(__file__).resolve().parent.parent
# The release whose `prove` target the present one is held against.
RELEASE = "4c9fe11"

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


def inputs_a_second(tree: Path, target: str, folder: Path, seconds: int) -> float:
    """The rate of a cargo-fuzz target from an empty corpus."""
    options = [tempfile.mkdtemp(dir=folder), "--", f"-max_total_time={seconds}", "-seed=1", f"-artifact_prefix={folder}/"]
    done = subprocess.run(["cargo", "fuzz", "run", "-s", "none", target, *options], cwd=tree, capture_output=True, text=True, check=False)
    counts = re.search(r"Done (\d+) runs in (\d+) second", done.stderr)
    if not counts:
        raise SystemExit(f"{target} in {tree} did not finish:\n{done.stderr[-3000:]}")
    return int(counts[1]) / int(counts[2])


def targets(binary: str, folder: Path, seconds: int) -> None:
    # Outside this tree, so that it has none of its settings for Cargo.
    release = Path(tempfile.gettempdir()) / f"negzero-{RELEASE}"
    if not release.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, release], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=release, check=True)
    for tree, target in ((ROOT, "lower"), (ROOT, "prove"), (release, "prove")):
        subprocess.run(["cargo", "fuzz", "build", "-s", "none", target], cwd=tree, check=True)
    with ThreadPoolExecutor() as pool:
        campaign = pool.submit(finished, fuzz(binary, folder, "--jobs", 1, "--time", seconds))
        lower = inputs_a_second(ROOT, "lower", folder, seconds)
        cases = campaign.result()["generated"]["total"]["cases"] / seconds
        now, then = pool.map(lambda tree: inputs_a_second(tree, "prove", folder, seconds), (ROOT, release))
    print(f"lower: {lower:.0f} inputs a second; negzero fuzz: {cases:.0f} cases; ratio {lower / cases:.2f}")
    print(f"prove: {now:.0f} inputs a second; at {RELEASE}: {then:.1f}; ratio {now / then:.0f}")


def feedback(binary: str, folder: Path, seconds: int) -> None:
    totals = [[0, 0], [0, 0]]
    for seed in (1, 2, 3):
        common = ["--llc", LLC, "--jobs", 1, "--time", seconds, "--seed", seed]
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(finished, [fuzz(binary, folder, *common), fuzz(binary, folder, *common, "--no-feedback")]))
        for total, run, name in zip(totals, runs, ("with", "without")):
            total[0] += len(run["modifiers"])
            total[1] += len(run["causes"])
            print(f"  seed {seed}, {name} feedback: {run['generated']['total']['cases']} cases, {len(run['modifiers'])} pairs, {len(run['causes'])} causes", flush=True)
    pairs, causes = (ours / theirs for ours, theirs in zip(*totals))
    print(f"feedback against none: {pairs:.2f} times the opcode and modifier pairs, {causes:.2f} times the causes")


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
    parser.add_argument("--only", nargs="+", choices=["faults", "rates", "targets", "feedback"], help="measure only these")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if args.memory:
            memory(args.binary, Path(name), args.memory)
            return
        parts = {
            "faults": lambda: faults(args.binary, Path(name)),
            "rates": lambda: rates(args.binary, Path(name), 90),
            "targets": lambda: targets(args.binary, Path(name), 60),
            "feedback": lambda: feedback(args.binary, Path(name), 600),
        }
        for part in args.only or parts:
            parts[part]()


if __name__ == "__main__":
    main()
