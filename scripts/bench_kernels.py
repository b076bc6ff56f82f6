#!/usr/bin/env python3
"""Measures launches against a scalar loop and against llc, and prints each result as a ratio from this run."""

import argparse
import json
import os
import random
import re
import statistics
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

LLC = "llc-22"
STEPS = 200
GROUP = 250


@dataclass
class Cost:
    status: int
    seconds: float
    kibibytes: int


def cost(*command: object) -> Cost:
    """The least CPU time of three runs, with that run's peak memory."""
    runs = []
    for _ in range(3):
        process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        runs.append(Cost(process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    return min(runs, key=lambda run: run.seconds)


def polynomial() -> str:
    steps = [f"  %s{at + 1} = call float @llvm.fma.f32(float %s{at}, float %s0, float {at}.0)" for at in range(STEPS)]
    return "\n".join([
        "define amdgpu_kernel void @polynomial(ptr addrspace(1) %x) {",
        "  %group = call i32 @llvm.amdgcn.workgroup.id.x()",
        "  %item = call i32 @llvm.amdgcn.workitem.id.x()",
        f"  %first = mul i32 %group, {GROUP}",
        "  %index = add i32 %first, %item",
        "  %at = getelementptr float, ptr addrspace(1) %x, i32 %index",
        "  %s0 = load float, ptr addrspace(1) %at",
        *steps,
        f"  store float %s{STEPS}, ptr addrspace(1) %at",
        "  ret void",
        "}",
    ])  # fmt: skip


def emulation(binary: str, folder: Path) -> None:
    ir, code, launch, inputs = (folder / name for name in ("k.ll", "k.s", "launch.json", "x.bin"))
    ir.write_text(polynomial())
    subprocess.run([LLC, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", ir, "-o", code], check=True)
    dice = random.Random(0)
    thousand = struct.pack("<1000f", *(dice.uniform(-1, 1) for _ in range(1000)))

    def launched(command: str, items: int, *flags: object) -> Cost:
        buffer = {"name": "x", "buffer": "f32", "count": items}
        if command == "run":
            inputs.write_bytes(thousand * (items // 1000))
            buffer["file"] = inputs.name
        launch.write_text(json.dumps({"workgroup": [GROUP], "grid": [items // GROUP], "args": [buffer]}))
        return cost(binary, command, ir, "--asm", code, "--launch", launch, "--timeout", 600, *flags)

    tenth, million = (launched("run", items, "--outputs", folder / "out") for items in (100_000, 1_000_000))
    subprocess.run(["rustc", "-O", Path(__file__).with_name("fma_loop.rs"), "-o", folder / "loop"], check=True)
    loop = [folder / "loop", str(STEPS), inputs, folder / "loop.bin"]
    scalar = min(float(subprocess.check_output(loop)) for _ in range(3))
    assert million.status == 0 and (folder / "out" / "x.npy").read_bytes().endswith((folder / "loop.bin").read_bytes())
    print(f"{STEPS} fmas on a million work-items: {million.seconds:.2f} s; a scalar loop: {scalar:.2f} s; ratio {million.seconds / scalar:.1f}")
    for name, (small, large) in {"run": (tenth, million), "check": [launched("check", items) for items in (2_000, 20_000)]}.items():
        assert (small.status, large.status) == (0, 0)
        print(f"{name}, ten times the launch: time ratio {large.seconds / small.seconds:.1f}, memory ratio {large.kibibytes / small.kibibytes:.1f}")
    refused = launched("check", 1_000_000_000)
    assert refused.status == 2
    print(f"a billion work-items are refused in {refused.seconds / tenth.seconds:.3f} times the run of 100,000")


def against_llc(binary: str, builds: list[Path]) -> None:
    ratios = []
    for build in builds:
        ir, flags = build.with_suffix(".ll"), ["-fp-contract=fast"] * build.name.startswith("tri_")
        ours = cost(binary, "check", ir, "--asm", build.with_suffix(".s"), "--launch", build, "--", *flags)
        level = "-O0" if "_O0" in build.name else "-O3"
        # Triton's LLVM spells the triple in a way that llc-22 does not know.
        theirs = cost(LLC, ir, "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={build.suffixes[0][1:]}", level, "-o", "-", *flags)
        if theirs.status == 0:
            ratios.append(ours.seconds / theirs.seconds)
    print(f"the {len(ratios)} of {len(builds)} builds that {LLC} reads, against it: median ratio {statistics.median(ratios):.2f}, worst {max(ratios):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("kernels", type=Path, help="a folder with NAME.CPU.ll, .s and .json for each build")
    parser.add_argument("--skip", default="^$", help="leave out the builds whose name matches")
    args = parser.parse_args()
    builds = [build for build in sorted(args.kernels.glob("*.gfx*.json")) if not re.search(args.skip, build.stem)]
    if not builds:
        parser.error(f"{args.kernels} holds no launch file")
    with tempfile.TemporaryDirectory() as folder:
        emulation(args.binary, Path(folder))
    against_llc(args.binary, builds)


if __name__ == "__main__":
    main()
