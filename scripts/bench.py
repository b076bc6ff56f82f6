#!/usr/bin/env python3
"""Measures negzero against llc, Z3 and Bitwuzla, and prints each result as a ratio from this run."""

import argparse
import json
import os
import random
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Record = dict[str, Any]

LLC = "llc-22"
DECIDED = ("proved", "bounded", "miscompile")
FOLDS = Path(__file__).parent.parent / "corpus" / "folds.ll"
ARITHMETIC = re.compile(r"= (fadd|fsub|fmul|fdiv) |@llvm\.(fma|fmuladd)\.")


def run(command: list[str], stdin: str = "") -> tuple[str, float]:
    """A command's output, and the CPU seconds that it and its children used."""
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+", errors="replace") as output:
        source.write(stdin)
        source.seek(0)
        process = subprocess.Popen(command, stdin=source, stdout=output, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        return output.read(), usage.ru_utime + usage.ru_stime


def records(binary: str, *arguments: object, stdin: str = "") -> tuple[list[Record], float]:
    output, seconds = run([binary, *map(str, arguments), "--format", "json"], stdin)
    return [json.loads(line) for line in output.splitlines()], seconds


def llvm_seconds(found: list[Record]) -> float:
    """The CPU time of LLVM 22 on the first command of each RUN line that has a check."""
    seconds = 0.0
    for file, line in sorted({(record["file"], record["run_line"]) for record in found}):
        text = Path(file).read_text()
        rest = re.sub(r"\\\n.*?RUN:", " ", "\n".join(text.splitlines()[line - 1 :]))
        command = re.search(r"\b(llc|opt) ([^|\n]*)", rest.splitlines()[0])
        if command:
            words = shlex.split(re.sub(r"(< *)?%s| -o +\S+| \d?> *\S+", " ", command[2]))
            seconds += run([f"{command[1]}-22", *words, "-o", "-"], text)[1]
    return seconds


def against_llc(binary: str, folder: Path, rounds: int) -> list[Record]:
    """Gives the records of the folder's .ll tests."""
    tests = sorted(folder.rglob("*.ll"))
    # A timeout this short only lists the checks.
    listed = records(binary, "lit", *tests, "--timeout", 1e-6)[0]
    # Side by side, on one core each, so that whatever slows the machine slows both.
    with ThreadPoolExecutor() as pool:
        lit = pool.submit(lambda: [records(binary, "lit", *tests, "--jobs", 1) for _ in range(rounds)])
        passes = [llvm_seconds(listed)]
        while not lit.done():
            passes.append(llvm_seconds(listed))
    found = lit.result()[0][0]
    ours, theirs = statistics.mean(seconds for _, seconds in lit.result()), statistics.mean(passes)
    print(f"{folder.name}: lit takes {ours:.2f} s of CPU for {len(found)} checks; LLVM 22: {theirs:.2f} s; ratio {ours / theirs:.2f}")
    millis = sorted(record["millis"] for record in found)
    print(f"  a check: median {millis[len(millis) // 2]} ms, 95th percentile {millis[len(millis) * 95 // 100]} ms")
    everything = found + records(binary, "lit", *sorted(folder.rglob("*.mir")))[0]
    everything = [record for record in everything if "no complete recorded body" not in (record["reason"] or "")]
    decided = sum(record["verdict"] in DECIDED for record in everything)
    late = sum(bool(re.search("the timeout of|time limit", record["reason"] or "")) for record in everything)
    print(f"  decided: {decided} of {len(everything)} ({decided / len(everything):.1%}); timeouts: {late} ({late / len(everything):.2%})")
    return found


def with_cache(binary: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        first, second = (records(binary, "lit", *sorted(folder.rglob("*.ll")), "--cache", cache) for _ in range(2))
    assert [record["verdict"] for record in first[0]] == [record["verdict"] for record in second[0]]
    print(f"  --cache: {first[1]:.1f} s, then {second[1]:.1f} s; ratio {second[1] / first[1]:.3f}")


def has_arithmetic(record: Record) -> bool:
    pattern = rf"^define [^\n]*@{re.escape(record['function'])}\(.*?^}}"
    body = re.search(pattern, Path(record["file"]).read_text(), re.M | re.S)
    return body is not None and any(ARITHMETIC.search(line) for line in body[0].splitlines() if not line.startswith(";"))


def alone(record: Record, folder: Path) -> Path:
    """A copy of the record's test with no other RUN line."""
    lines = Path(record["file"]).read_text().splitlines()
    kept = ["" if "RUN:" in line and at != record["run_line"] else line for at, line in enumerate(lines, 1)]
    copy = folder / "test.ll"
    copy.write_text("\n".join(kept))
    return copy


def against_solvers(binary: str, found: list[Record], bitwuzla: str | None, count: int) -> None:
    sample = random.Random(0).sample([record for record in found if has_arithmetic(record)], count)
    provers = {"negzero": [], "Z3": ["--prover", "z3"]}
    if bitwuzla:
        provers["Bitwuzla"] = ["--prover", "z3", "--solver", bitwuzla]
    results: dict[str, list[Record]] = {name: [] for name in provers}
    with tempfile.TemporaryDirectory() as folder:
        for record in sample:
            test = alone(record, Path(folder))
            for name, flags in provers.items():
                results[name] += records(binary, "lit", test, "--function", record["function"], "--timeout", 10, *flags)[0]
    ours = results["negzero"]
    for name, theirs in results.items():
        seconds = sum(record["millis"] for record in theirs) / 1000
        pairs = [(a["verdict"], b["verdict"]) for a, b in zip(ours, theirs, strict=True) if b["verdict"] in DECIDED]
        missed = sum(a not in DECIDED for a, _ in pairs)
        contradicted = sum(a in DECIDED and (a == "miscompile") != (b == "miscompile") for a, b in pairs)
        # Times are cut to whole milliseconds, so ours are rounded up.
        ratio = seconds * 1000 / sum(record["millis"] + 1 for record in ours)
        print(f"{name}: {seconds:.2f} s, ratio {ratio:.0f}; decides {len(pairs)}, {missed} that we do not, {contradicted} otherwise")


def folds(binary: str) -> None:
    starts = []
    for _ in range(9):
        begin = time.perf_counter()
        run([LLC, "-mtriple=amdgcn", "-mcpu=gfx900"], "define void @f() { ret void }")
        starts.append((time.perf_counter() - begin) * 1000)
    start = sorted(starts)[len(starts) // 2]
    found = records(binary, "check", FOLDS, "--mcpu", "gfx900", "--llc", LLC)[0]
    narrow = [word for op in ("add", "mul") for word in ("--function", f"narrow_{op}_f16")]
    found += records(binary, "check", FOLDS, "--mcpu", "hawaii", "--llc", LLC, *narrow)[0]
    slowest = max(record["millis"] + 1 for record in found)
    proved = sum(record["verdict"] == "proved" for record in found)
    print(f"folds: {proved} of {len(found)} proved; slowest {slowest} ms; llc starts in {start:.0f} ms; ratio {slowest / start:.2f}")


def chain(name: str, length: int) -> str:
    dice = random.Random(name)
    values = ["%a", "%b", "%c"]
    lines = [f"define float @{name}(float %a, float %b, float %c) {{"]
    for at in range(length):
        operation = dice.choice(["fadd", "fmul", "fsub", "fneg"])
        other = "" if operation == "fneg" else f", {dice.choice(values[-4:])}"
        lines.append(f"  %v{at} = {operation} float {values[-1]}{other}")
        values.append(f"%v{at}")
    return "\n".join([*lines, f"  ret float {values[-1]}", "}", ""])


def scaling(binary: str) -> None:
    def seconds(functions: int, length: int) -> float:
        module = "".join(chain(f"f{at}", length) for at in range(functions))
        runs = [records(binary, "check", "-", "--mcpu", "gfx900", stdin=module) for _ in range(3)]
        assert [record["verdict"] for record in runs[0][0]] == ["proved"] * functions
        return min(used for _, used in runs)

    print(f"100 to 1000 functions of 8 instructions: ratio {seconds(1000, 8) / seconds(100, 8):.1f}")
    print(f"50 to 500 instructions in each of 20 functions: ratio {seconds(20, 500) / seconds(20, 50):.1f}")
    print(f"most memory of any command so far: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("tests", type=Path, help="a folder of LLVM's tests with autogenerated CHECK lines")
    parser.add_argument("--suite", type=Path, help="an archive of many more such tests")
    parser.add_argument("--bitwuzla", help="the command that runs Bitwuzla on a file")
    parser.add_argument("--sample", type=int, default=100, help="checks to give to the solvers, at up to 10 s each")
    args = parser.parse_args()
    tests = sorted(args.tests.glob("*.ll"))
    if not tests:
        parser.error(f"{args.tests} holds no .ll file")
    folds(args.binary)
    scaling(args.binary)
    found = against_llc(args.binary, args.tests, 5)
    if args.suite:
        with tempfile.TemporaryDirectory() as name:
            suite = Path(name) / "suite"
            shutil.unpack_archive(args.suite, suite)
            against_llc(args.binary, suite, 1)
            with_cache(args.binary, suite)
    if args.sample:
        against_solvers(args.binary, found, args.bitwuzla, args.sample)


if __name__ == "__main__":
    main()
