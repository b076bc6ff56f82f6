#!/usr/bin/env python3
"""Holds every code of each narrow format against ml_dtypes, in both directions.

    narrow_references.py NEGZERO

Widening is tried on every code. Narrowing is tried on every value, every midpoint between two, and
the floats next to those. An instruction is compiled by llc-22 and emulated. LLVM's generic
conversions have no instruction, so their IR is run against code that copies ml_dtypes' answers.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

# %x is the input and %y the result, both as i32. %f and %g are the same as floats.
KERNEL = """define amdgpu_kernel void @f(ptr addrspace(1) %in, ptr addrspace(1) %answers, ptr addrspace(1) %out) {{
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 6
  %at = add i32 %first, %item
  %from = getelementptr i32, ptr addrspace(1) %{source}, i32 %at
  %x = load i32, ptr addrspace(1) %from
  %f = bitcast i32 %x to float
  {body}
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %at
  store i32 %y, ptr addrspace(1) %to
  ret void
}}
"""
AS_BITS = "\n%y = bitcast float %g to i32"
GENERIC = "Float8E5M2 Float8E5M2FNUZ Float8E4M3 Float8E4M3FN Float8E4M3FNUZ Float8E4M3B11FNUZ Float8E3M4 Float6E3M2FN Float6E2M3FN Float4E2M1FN"


def instructions() -> Iterator[tuple[str, str, str, str]]:
    """A processor, a format of ml_dtypes, and the IR that widens and that narrows it."""
    call = "call {} @llvm.amdgcn.cvt.{}"
    for cpu in ["gfx942", "gfx950", "gfx1200", "gfx1250"]:
        formats = ["float8_e4m3fnuz", "float8_e5m2fnuz"] if cpu == "gfx942" else ["float8_e4m3fn", "float8_e5m2"]
        for code, name in zip(["fp8", "bf8"], formats):
            widen = "%g = " + call.format("float", f"f32.{code}(i32 %x, i32 0)") + AS_BITS
            yield cpu, name, widen, "%y = " + call.format("i32", f"pk.{code}.f32(float %f, float 0.0, i32 0, i1 false)")
    widen = "%v = " + call.format("<2 x float>", "scalef32.pk.f32.fp4(i32 %x, float 1.0, i32 0)")
    narrow = "%y = " + call.format("i32", "scalef32.pk.fp4.f32(i32 0, float %f, float 0.0, float 1.0, i32 0)")
    yield "gfx950", "float4_e2m1fn", widen + "\n%g = extractelement <2 x float> %v, i32 0" + AS_BITS, narrow
    for code, name in [("fp6", "float6_e2m3fn"), ("bf6", "float6_e3m2fn")]:
        widen = "%u = insertelement <6 x i32> zeroinitializer, i32 %x, i32 0\n%v = "
        widen += call.format("<32 x float>", f"scalef32.pk32.f32.{code}(<6 x i32> %u, float 1.0)")
        narrow = "%u = insertelement <16 x float> zeroinitializer, float %f, i32 0\n%v = "
        narrow += call.format("<6 x i32>", f"scalef32.2xpk16.{code}.f32(<16 x float> %u, <16 x float> zeroinitializer, float 1.0)")
        widen += "\n%g = extractelement <32 x float> %v, i32 0" + AS_BITS
        yield "gfx950", name, widen, narrow + "\n%y = extractelement <6 x i32> %v, i32 0"


def generic(name: str, bits: int) -> tuple[str, str]:
    widen = f'%c = trunc i32 %x to i{bits}\n%g = call float @llvm.convert.from.arbitrary.fp.f32.i{bits}(i{bits} %c, metadata !"{name}")'
    narrow = f'%c = call i{bits} @llvm.convert.to.arbitrary.fp.i{bits}.f32(float %f, metadata !"{name}", metadata !"round.tonearest", i1 false)'
    return widen + AS_BITS, narrow + f"\n%y = zext i{bits} %c to i32"


def tables(name: str) -> list[tuple[NDArray, NDArray]]:
    """The inputs and the answers of widening and of narrowing. NaNs are left out, since their bits are free."""
    kind = getattr(ml_dtypes, name)
    codes = np.arange(1 << ml_dtypes.finfo(kind).bits, dtype=np.uint8)
    values = codes.view(kind).astype(np.float32)
    codes, values = codes[~np.isnan(values)], values[~np.isnan(values)]
    finite = np.sort(values[np.isfinite(values)])
    points = np.concatenate([finite, (finite[1:] + finite[:-1]) / 2, finite[[0, -1]] * 4])
    points = np.concatenate([points, *(np.nextafter(points, np.float32(end)) for end in (-np.inf, np.inf))])
    points = points[~np.isnan(points.astype(kind).astype(np.float32))]
    pairs = [(codes, values.view(np.uint32)), (points.view(np.uint32), points.astype(kind).view(np.uint8))]
    return [tuple(np.resize(it, -(-len(it) // 64) * 64).astype(np.uint32) for it in pair) for pair in pairs]


def agrees(negzero: str, cpu: str, body: str, inputs: NDArray, answers: NDArray, folder: Path) -> bool:
    """Whether the code gives the answers, and the IR allows them."""
    for name, array in [("in", inputs), ("answers", answers)]:
        np.save(folder / f"{name}.npy", array)
    buffers = [{"name": name, "buffer": "u32", "count": len(inputs), "file": f"{name}.npy"} for name in ["in", "answers"]]
    buffers.append({"name": "out", "buffer": "u32", "count": len(inputs)})
    launch = {"function": "f", "workgroup": [64, 1, 1], "grid": [len(inputs) // 64, 1, 1], "args": buffers}
    (folder / "launch.json").write_text(json.dumps(launch))
    (folder / "f.ll").write_text(KERNEL.format(source="in", body=body))
    compiled = KERNEL.format(source="answers", body="%y = or i32 %x, 0") if "arbitrary" in body else (folder / "f.ll").read_text()
    llc = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-o", folder / "f.s"]
    subprocess.run(llc, input=compiled, text=True, check=True)
    command = [Path(negzero).resolve(), "run", "f.ll", "--asm", "f.s", "--launch", "launch.json", "--outputs", "out"]
    status = subprocess.run(command, cwd=folder, check=False, stdout=subprocess.DEVNULL).returncode
    return status == 0 and np.array_equal(np.load(folder / "out/out.npy"), answers)


def main() -> int:
    cases = list(instructions())
    for name in GENERIC.split():
        cases.append(("gfx1200", f"{name[:6]}_{name[6:]}".lower(), *generic(name, int(name[5]))))
    failed = 0
    for cpu, name, *bodies in cases:
        for direction, body, (inputs, answers) in zip(["widening", "narrowing"], bodies, tables(name)):
            with tempfile.TemporaryDirectory() as scratch:
                is_right = agrees(sys.argv[1], cpu, body, inputs, answers, Path(scratch))
                # One wrong answer must show.
                answers[1] ^= 1
                if not is_right or agrees(sys.argv[1], cpu, body, inputs, answers, Path(scratch)):
                    failed += 1
                    print(f"{direction} {name} on {cpu} fails: {body}")
    print(f"{2 * len(cases) - failed} of {2 * len(cases)} conversions agree with ml_dtypes")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
