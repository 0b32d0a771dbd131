"""Reads the kernels that hipcc has left in an object file."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ARCHITECTURES = ("gfx90a", "gfx942")


@dataclass(frozen=True)
class AmdKernel:
    name: str
    code: list[str]
    # The registers that did not fit, and the bytes of a thread's private memory.
    spills: int
    private_bytes: int


def llvm(tool: str, *arguments: str | Path) -> str:
    folder = Path(subprocess.check_output(["hipconfig", "--hipclangpath"], text=True).strip())
    clang = (folder / "clang++").resolve()
    return subprocess.check_output([clang.with_name(tool), *arguments], text=True)


def amd_kernels_in(path: Path, architecture: str) -> list[AmdKernel]:
    with tempfile.TemporaryDirectory() as folder:
        bundle, code = Path(folder, "bundle"), Path(folder, "code")
        llvm("llvm-objcopy", "-O", "binary", "--only-section=.hip_fatbin", path, bundle)
        if bundle.stat().st_size == 0:
            return []
        target = f"--targets=hipv4-amdgcn-amd-amdhsa--{architecture}"
        llvm(
            "clang-offload-bundler",
            "--unbundle",
            "--type=o",
            target,
            f"--input={bundle}",
            f"--output={code}",
        )
        listing, notes = llvm("llvm-objdump", "-d", code), llvm("llvm-readelf", "--notes", code)
    bodies = dict(
        re.findall(r"^\w+ <(\w+)>:\n(.*?)(?=^\w+ <|\Z)", listing, re.DOTALL | re.MULTILINE)
    )
    found = re.findall(
        r"^    \.name: +(\w+)\n(.*?)\.wavefront_size", notes, re.DOTALL | re.MULTILINE
    )
    names = llvm("llvm-cxxfilt", *(name for name, _ in found)).splitlines() if found else []
    return [
        AmdKernel(
            re.sub(r"(kindling|detail|scalar|\(anonymous namespace\))::", "", readable),
            re.findall(r"^\t(\w+)", bodies[name], re.MULTILINE),
            sum(map(int, re.findall(r"gpr_spill_count: +(\d+)", report))),
            int(re.findall(r"private_segment_fixed_size: +(\d+)", report)[0]),
        )
        for (name, report), readable in zip(found, names, strict=True)
    ]
