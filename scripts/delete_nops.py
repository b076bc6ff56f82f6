#!/usr/bin/env python3
"""Delete each `s_nop` of some kernels in turn, and count how often that blocks the proof.

Usage: delete_nops.py NEGZERO KERNELS [PATTERN]

KERNELS holds NAME.CPU.ll, .s and .json (a launch). PATTERN picks builds by name. Only a verdict that
names a hazard counts, so a build that was not proved to begin with gains nothing.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LEAST_SHARE = 0.9


def names_hazard(binary: str, launch: Path, lines: list[str]) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".s") as code:
        code.writelines(lines)
        code.flush()
        command = [binary, "check", launch.with_suffix(".ll"), "--asm", code.name, "--launch", launch]
        command += ["--mcpu", launch.suffixes[0][1:], "--format", "json"]
        record = json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
    return record["verdict"] == "tested" and "a hazard" in record["reason"]


def main() -> int:
    binary, folder, pattern = (*sys.argv[1:], "gfx942|gfx950")[:3]
    blocked = total = 0
    for launch in sorted(it for it in Path(folder).glob("*.gfx*.json") if re.search(pattern, it.stem)):
        lines = launch.with_suffix(".s").read_text().splitlines(keepends=True)
        if names_hazard(binary, launch, lines):
            print(f"{launch.stem} has a hazard as it is")
            return 1
        sites = [at for at, line in enumerate(lines) if line.split()[:1] == ["s_nop"]]
        with ThreadPoolExecutor(2) as pool:
            results = pool.map(lambda at: names_hazard(binary, launch, lines[:at] + lines[at + 1 :]), sites)
            for at, is_blocked in zip(sites, results):
                total += 1
                blocked += is_blocked
                if not is_blocked:
                    print(f"{launch.stem}:{at + 1}: " + " / ".join(it.strip() for it in lines[at - 1 : at + 2]))
    print(f"{blocked} of {total} deletions block the proof")
    return 0 if total and blocked >= LEAST_SHARE * total else 1


if __name__ == "__main__":
    sys.exit(main())
