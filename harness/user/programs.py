# SPDX-License-Identifier: GPL-2.0
"""The programs in guest/, built for a target."""

import re
import shutil
from pathlib import Path

from .. import shared, userland
from ..kernel import Kernel
from ..process import output
from ..targets import Target

SOURCES = Path(__file__).parent / "guest"
# As a distribution builds. There is no frame pointer, even on arm64.
FLAGS = "-O2", "-fomit-frame-pointer", "-Wall", "-Werror", "-D_GNU_SOURCE"


def debian(target: Target) -> Path:
    """A userland that has all that guest/workloads.sh runs."""
    return userland.folder(target, "libpython3.11-minimal", "ninja-build",
                           "python3-minimal", "python3.11-minimal")


def compiler(target: Target, abi: str = "") -> list[str]:
    """`abi` is another than the kernel's own: o32 or n32."""
    if abi == "o32":
        return ["mipsel-linux-gnu-gcc"]
    return [f"{target.cross}gcc", *([f"-mabi={abi}"] if abi else [])]


def build(gcc: list[str], program: Path, *args: str | Path) -> None:
    program.parent.mkdir(parents=True, exist_ok=True)
    output([*gcc, *FLAGS, "-o", program, *args], SOURCES)


def _with_c_library(gcc: list[str], folder: Path) -> list[str]:
    """Copy that into `folder`. Return the flags for a program to use it."""
    plan = output(["sh", "-c", '"$@" -### -x c /dev/null 2>&1', "sh", *gcc])
    cross = gcc[0].removesuffix("gcc").rstrip("-")
    loader = Path(f"/usr/{cross}" * bool(cross)
                  + re.findall(r'-dynamic-linker"? "?([^ "]+)', plan)[0])
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(loader, folder)
    shutil.copy(output([*gcc, "-print-file-name=libc.so.6"]).strip(), folder)
    return [f"-Wl,-dynamic-linker,/{folder.name}/{loader.name}",
            f"-Wl,-rpath,/{folder.name}", "-rdynamic"]


@shared.once
def sleeper(kernel: Kernel) -> Path:
    """Each of its functions keeps its frame and its name."""
    program = kernel.dir / "user/sleeper"
    build(compiler(kernel.target), program, "sleeper.c", "-static",
          "-fno-inline", "-fno-ipa-sra", "-fno-optimize-sibling-calls")
    return program


@shared.once
def scenarios(kernel: Kernel, abi: str = "") -> Path:
    """A folder for the guest that needs no userland."""
    folder = kernel.dir / f"user/scenarios{abi}"
    gcc = [*compiler(kernel.target, abi), *kernel.target.guest_flags]
    flags = _with_c_library(gcc, folder)
    for name, room in ("linked", 200), ("first", 300), ("second", 400), (
            "third", 500):
        build(gcc, folder / f"lib{name}.so", "library.c", "-shared", "-fPIC",
              f"-DROOM={room}")
    stubs = ".MIPS.stubs" if kernel.target.arch == "mips" else ".plt"
    build(gcc, folder / "scenarios", "sampler.c", "scenarios.c", *flags,
          f"-L{folder}", "-llinked", "-Wl,-z,lazy",
          f"-Wl,--defsym=stubs_start=ADDR({stubs})")
    shared_sources = "sampler.c", "files.c", *flags
    build(gcc, folder / "changes", "changes.c", *shared_sources)
    if "CONFIG_FUSE_FS" in kernel.options:
        build(gcc, folder / "hostile", "hostile.c", "hanging_fs.c",
              *shared_sources)
    return folder


@shared.once
def judge(kernel: Kernel) -> Path:
    """A folder for the guest, with what compares stacks, and the workloads."""
    folder, gcc = kernel.dir / "user/judge", compiler(kernel.target)
    if kernel.target.arch == "mips":
        build(gcc, folder / "compare", "compare.c", "by_emulator.c")
    else:
        libraries, = debian(kernel.target).glob("usr/lib/*-linux-gnu")
        build(gcc, folder / "compare", "compare.c", "by_libdw.c",
              "-idirafter", "/usr/include", libraries / "libdw.so.1",
              libraries / "libelf.so.1", f"-Wl,-rpath-link,{libraries}")
        for name in "with_stack", "touch_stack":
            build(gcc, folder / f"{name}.so", f"{name}.c", "-shared",
                  "-fPIC")
    shutil.copy(SOURCES / "workloads.sh", folder)
    return folder


def _large_library(gcc: list[str], file: Path, nr_functions: int) -> None:
    """Each function has 10 rows in 512 bytes, as libLLVM has on average."""
    rows = "".join(f".skip 48; .cfi_adjust_cfa_offset {change}\n"
                   for change in (8, 8, 8, 32, -32, -8, -8, -8, 56))
    output([*gcc, "-shared", "-nostdlib", "-o", file, "-x", "assembler", "-"],
           stdin=f".rept {nr_functions}; .cfi_startproc\n{rows}"
                 ".skip 80; .cfi_endproc; .endr\n")


def benchmarks(kernel: Kernel, sizes_mb: tuple[int, ...]) -> Path:
    """A folder for the guest, with a library for each size of text."""
    folder, gcc = kernel.dir / "user/bench", compiler(kernel.target)
    flags = _with_c_library(gcc, folder)
    build(gcc, folder / "costs", "bench_costs.c", *flags)
    build(gcc, folder / "frames", "bench_frames.c", *flags)
    build(gcc, folder / "frames-fp", "bench_frames.c", *flags,
          "-fno-omit-frame-pointer")
    build(gcc, folder / "frames.so", "bench_frames.c", "-DPRELOADED",
          "-shared", "-fPIC")
    for size in sizes_mb:
        _large_library(gcc, folder / f"{size}.so", size * 2048)
    return folder
