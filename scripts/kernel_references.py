#!/usr/bin/env python3
"""Holds the emulator's outputs for the public kernels against NumPy.

    kernel_references.py NEGZERO FOLDER [SKIP]

FOLDER holds NAME.CPU.ll, .s and .json for each build. Each reference is written from the kernel's
source. It is exact where the source fixes every rounding. Where a sum's order, a contraction or an
approximation is the compiler's choice, it is computed in doubles and has a tolerance.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace as Arguments

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "u8": np.uint8, "u32": np.uint32, "i32": np.int32}
TYPES |= {"f8e4m3fn": ml_dtypes.float8_e4m3fn, "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz}


@dataclass
class Near:
    """Values that the output must be within so many epsilons of, relative to the largest one."""

    values: NDArray
    epsilons: float


Outputs = dict[str, NDArray | Near]


def wide(array: NDArray) -> NDArray:
    return np.asarray(array).astype(np.float64)


def rms_scaled(x: NDArray, columns: int, eps: float) -> NDArray:
    rows = wide(x).reshape(-1, columns)
    return rows / np.sqrt((rows * rows).mean(axis=1, keepdims=True) + eps)


def stencil(a: Arguments) -> Outputs:
    padded = np.pad(wide(getattr(a, "in")), 1)
    return {"out": Near(padded[1:-1] + a.k * np.diff(padded, 2), 2)}


def momentum(a: Arguments) -> Outputs:
    m = a.beta * wide(a.m) + a.g
    return {"m": Near(m, 2), "w": Near(a.w - a.rate * m, 2)}


def huber(a: Arguments) -> Outputs:
    size = np.abs(wide(a.x) - a.y)
    return {"out": Near(np.where(size <= a.delta, size * size / 2, a.delta * (size - a.delta / 2)), 2)}


def e2m1_table(a: Arguments) -> Outputs:
    nibbles = np.stack([a.codes & 15, a.codes >> 4], axis=1)
    return {"out": Near(wide(nibbles.view(ml_dtypes.float4_e2m1fn)) * a.scale, 0.5)}


def sigmoid_gelu(a: Arguments) -> Outputs:
    x = wide(a.x)
    return {"out": Near(x / (1 + np.exp(-1.5957691 * (x + 0.044715 * x**3))), 2)}


def rope(a: Arguments) -> Outputs:
    low, high = wide(a.x).reshape(-1, 2, 128).transpose(1, 0, 2)
    cos, sin = wide(a.cos).reshape(-1, 128), wide(a.sin).reshape(-1, 128)
    return {"out": Near(np.stack([low * cos - high * sin, low * sin + high * cos], axis=1), 1)}


def softmax(a: Arguments) -> Outputs:
    powers = np.exp(wide(a.x).reshape(-1, a.cols))
    return {"out": Near(powers / powers.sum(axis=1, keepdims=True), 8)}


def fp8_roundtrip(a: Arguments) -> Outputs:
    clamped = np.clip(a.x * a.inv_scale, -127, 127)
    if a.cpu == "gfx1100":
        codes = np.rint(clamped).astype(np.int8)
    else:
        codes = clamped.astype(TYPES["f8e4m3fnuz" if a.cpu == "gfx942" else "f8e4m3fn"])
    return {"packed": codes, "back": codes.astype(np.float32) * a.scale}


REFERENCES: dict[str, Callable[[Arguments], Outputs]] = {
    "cl_rms_norm": lambda a: {"out": Near(rms_scaled(a.x, a.cols, a.eps), 4)},
    "cl_stencil": stencil,
    "hip_atomic_dot": lambda a: {"sum": Near(a.sum + wide(a.x) @ wide(a.y), 200)},
    "hip_bf16_round": lambda a: dict.fromkeys(["by_hand", "by_cast"], a.x.astype(ml_dtypes.bfloat16)),
    "hip_block_reduce": lambda a: {"out": Near(wide(a.x).reshape(-1, 128).sum(axis=1), 16)},
    "hip_fp8_roundtrip": fp8_roundtrip,
    "hip_gelu": sigmoid_gelu,
    "hip_grid_stride": momentum,
    "hip_noinline": huber,
    "hip_saxpy": lambda a: {"y": Near(a.a * wide(a.x) + a.y, 1)},
    "hip_table": e2m1_table,
    "tri_add": lambda a: {"out": a.x + a.y},
    "tri_cast_bf16": lambda a: {"out": (a.x * a.scale).astype(ml_dtypes.bfloat16)},
    "tri_cumsum": lambda a: {"out": Near(wide(a.x).reshape(-1, 128).cumsum(axis=1), 8)},
    "tri_fp8_quant": lambda a: {"out": np.clip(a.x * a.inv_scale, -240, 240).astype(a.out.dtype)},
    "tri_gelu": lambda a: {"out": Near(np.array([x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in wide(a.x)]), 2)},
    "tri_matmul": lambda a: {"c": Near(wide(a.a).reshape(-1, a.k) @ wide(a.b).reshape(a.k, -1), 0.51)},
    "tri_rms_norm": lambda a: {"out": Near(rms_scaled(a.x, 256, a.eps) * wide(a.w), 0.51)},
    "tri_rope": rope,
    "tri_softmax": softmax,
}


def agrees(got: NDArray, expected: NDArray | Near) -> bool:
    if not isinstance(expected, Near):
        return got.tobytes() == expected.tobytes()
    values = expected.values.ravel()
    tolerance = expected.epsilons * float(ml_dtypes.finfo(got.dtype).eps) * np.abs(values).max()
    return bool(np.all(np.abs(wide(got) - values) <= tolerance))


def disagreements(negzero: str, build: Path, folder: Path) -> list[str]:
    """The names of the outputs of one build that are not what NumPy computes."""
    launch = json.loads(build.read_text())
    random = np.random.default_rng(1)
    inputs = {}
    for argument in launch["args"]:
        name = argument["name"]
        if "buffer" in argument:
            kind, count = argument["buffer"], argument["count"]
            values = random.integers(0, 256, count) if kind == "u8" else random.normal(0.25, 1, count)
            inputs[name] = values.astype(TYPES[kind])
            np.save(folder / f"{name}.npy", inputs[name])
            argument["file"] = f"{name}.npy"
        elif argument["scalar"] != "ptr":
            inputs[name] = TYPES[argument["scalar"]](argument["value"])
    (folder / "launch.json").write_text(json.dumps(launch))
    command = [negzero, "run", build.with_suffix(".ll"), "--asm", build.with_suffix(".s")]
    command += ["--launch", folder / "launch.json", "--outputs", folder / "out"]
    command += ["--", "-fp-contract=fast"] if build.name.startswith("tri_") else []
    # The status 3 says that the IR's freedoms leave the verdict open. The outputs are there all the same.
    if subprocess.run(command, check=False, stdout=subprocess.DEVNULL).returncode not in (0, 3):
        return ["the verdict"]
    expected = REFERENCES[launch["function"]](Arguments(cpu=build.suffixes[0][1:], **inputs))
    written = {path.stem: np.load(path).view(inputs[path.stem].dtype) for path in (folder / "out").glob("*.npy")}
    both = written.keys() & expected.keys()
    return sorted(written.keys() ^ expected.keys()) + [name for name in both if not agrees(written[name], expected[name])]


def main() -> int:
    negzero, folder, skip = sys.argv[1], Path(sys.argv[2]), (sys.argv[3:] or ["^$"])[0]
    builds = [build for build in sorted(folder.glob("*.gfx*.json")) if not re.search(skip, build.stem)]
    failed = 0
    for build in builds:
        with tempfile.TemporaryDirectory() as scratch:
            if wrong := disagreements(negzero, build, Path(scratch)):
                failed += 1
                print(f"{build.stem}: NumPy disagrees on {', '.join(wrong)}")
    print(f"{len(builds) - failed} of {len(builds)} builds agree with NumPy")
    return int(failed > 0 or not builds)


if __name__ == "__main__":
    sys.exit(main())
