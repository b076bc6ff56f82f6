#!/usr/bin/env python3
"""Asks whether two versions of llc give the same bits for twenty functions of ROCm's math library."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# Those of C's <math.h> that models use most, in single precision.
FUNCTIONS = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp expm1 hypot log log1p sin sinh tanh".split()
# What LLVM 22 prints and LLVM 19 cannot read. Each only states a promise, so it can go.
NEWER_SYNTAX = r"(?m)^target datalayout.*|^.*@llvm\.lifetime.*| captures\([^)]*\)| nocreateundeforpoison| samesign|, (errnomem|target_mem\d): \w+"
# The library's switches, as clang sets them by default.
CONTROLS = {"unsafe_math_opt": 0, "finite_only_opt": 0, "correctly_rounded_sqrt32": 1, "daz_opt": 0}


def piped(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def module(library: Path, cpu: str) -> str:
    """The functions with all that they call inlined, in IR that both versions read."""
    major, minor, step = cpu[3:-2], int(cpu[-2], 16), int(cpu[-1], 16)
    controls = CONTROLS | {"ISA_version": int(major) * 1000 + minor * 100 + step}
    text = re.sub(NEWER_SYNTAX, "", piped(["llvm-dis-22", str(library), "-o", "-"]))
    external = r"(?m)^@__oclc_(\w+) = external (.* constant i\d+)"
    text = re.sub(external, lambda found: f"@__oclc_{found[1]} = internal {found[2]} {controls[found[1]]}", text)
    text = re.sub(rf"(?m)^define linkonce_odr hidden(.*@__ocml_({'|'.join(FUNCTIONS)})_f32\()", r"define\1", text)
    return piped(["opt-19", "-S", "-passes=default<O3>", "-inline-threshold=100000", f"-mcpu={cpu}"], text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("library", type=Path, help="ocml.bc, which Triton has in backends/amd/lib")
    parser.add_argument("--mcpu", default="gfx942")
    parser.add_argument("--llc", nargs=2, default=["llc-19", "llc-22"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ir = Path(folder, "ocml.ll")
        ir.write_text(module(args.library, args.mcpu))
        command = [args.binary, "diff", "--ir", ir, "--mcpu", args.mcpu, "--format", "json", *(f"--llc={llc}" for llc in args.llc)]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    answers = [json.loads(line) for line in output.splitlines()]
    for answer in answers:
        print(answer["function"], answer["answer"], answer["reason"] or "")
    print(dict(Counter(answer["answer"] for answer in answers)))
    return int(len(answers) != len(FUNCTIONS))


if __name__ == "__main__":
    sys.exit(main())
