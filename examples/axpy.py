"""Leaves in the current folder what the reporter of a Triton kernel has. It needs no GPU."""

import json
import shutil
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def axpy(x: tl.tensor, y: tl.tensor, a: tl.float32, n: tl.int32) -> None:
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + i, a * tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


source = ASTSource(axpy, {"x": "*fp32", "y": "*fp32", "a": "fp32", "n": "i32"})
for folder, fuses in (("fused", True), ("unfused", False)):
    kernel = triton.compile(source, GPUTarget("hip", "gfx942", 64), {"enable_fp_fusion": fuses})
    shutil.copytree(Path(kernel.metadata_group["axpy.llir"]).parent, folder, dirs_exist_ok=True)

x, y = np.random.default_rng(0).normal(size=(2, 500)).astype(np.float32)
for name, array in (("x", x), ("y", y), ("numpy", np.float32(0.3) * x + y)):
    np.save(name, array)
arguments = [
    {"name": "x", "buffer": "f32", "file": "x.npy"},
    {"name": "y", "buffer": "f32", "file": "y.npy", "observed": "numpy.npy"},
    {"name": "a", "scalar": "f32", "value": 0.3},
    {"name": "n", "scalar": "i32", "value": 500},
]
Path("launch.json").write_text(json.dumps({"grid": [2], "args": arguments}))
