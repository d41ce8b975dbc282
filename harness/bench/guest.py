# SPDX-License-Identifier: GPL-2.0
"""What a guest measures, with a clock that counts instructions."""

import re
from pathlib import Path

from .. import elf, kernel, qemu, tree
from ..process import Failure
from ..settings import HARNESS

NR_MODULES = 200

FRAME = "Instructions a frame"
SHORT = "Instructions for a short trace"
INTERRUPT = "Instructions for a trace across an interrupt"
MODULE = "Instructions for a short trace in a module"
SLUB_DEBUG = "Instructions to allocate and free, slub_debug=U"
RESIDENT = "Resident bytes"
SHARE = "  share of the text, %"
BOOT = "Instructions from the first tick to init"
INSMOD = "Instructions to load a module"
PROGRAM = "Instructions to load one of 10,000 BPF programs"
FRAME_BESIDE_JIT = "  a frame of compiled code then"
JIT_FRAME = "  a frame of a program"

Figures = dict[str, float]


def result(log: str, name: str, shift: int = qemu.ICOUNT_SHIFT) -> Figures:
    """A line of the guest's, with its times as instructions."""
    line = re.search(f"benchmark {name}: (.*)", log)
    if not line:
        raise Failure(f"the guest did not measure '{name}':\n{log[-2000:]}")
    return {key: int(value) / (1 << shift if key[-2:] == "ns" else 1)
            for key, value in re.findall(r"(\w+)=(\d+)", line[1])}


def _per_frame(log: str, place: str, key: str = "ns") -> float:
    short, long = (result(log, f"{place}-{depth}") for depth in (8, 40))
    if long["frames"] - short["frames"] != 32:
        raise Failure(f"the benchmark did not walk its chains in {place}")
    return (long[key] - short["ns"]) / 32


def boot(built: kernel.Kernel, name: str, script: list[str],
         files: list[Path], cmdline: str = "",
         shift: int = qemu.ICOUNT_SHIFT) -> str:
    log = qemu.boot(built, f"bench-{name}", script, files, cmdline, cpus=1,
                    icount=True, icount_shift=shift, limit=900).text
    if "guest: error" in log:
        raise Failure(f"a command failed: see {built.log(f'bench-{name}')}")
    return log


def _text_bytes(built: kernel.Kernel) -> int:
    """What the tables cover."""
    at = {name: address for address, name in elf.symbols(built.vmlinux)}
    return at["_etext"] - at["_stext"] + at["_einittext"] - at["_sinittext"]


def in_vmlinux(built: kernel.Kernel) -> Figures:
    log = boot(built, "vmlinux", [], [], "stacktrace_benchmark.run=1")
    short, crossing, samples = (result(log, name) for name in (
        "vmlinux-8", "interrupt-8", "samples"))
    ours = re.search(r"unwind: .* (\d+) bytes resident", log)
    resident = int(ours[1]) if ours else sum(
        section.size for name, section in elf.sections(built.vmlinux).items()
        if name.startswith(".orc_"))
    text = _text_bytes(built)

    return {
        FRAME: _per_frame(log, "vmlinux"),
        "  at call sites never seen before":
            _per_frame(log, "vmlinux", "first_ns"),
        SHORT: short["ns"],
        "  frames in it": short["frames"],
        INTERRUPT: crossing["ns"],
        "  frames in that": crossing["frames"],
        RESIDENT: resident,
        "  bytes of text": text,
        SHARE: 100 * resident / text,
    } | {f"{title}, %": 100 * samples[key] / samples["all"]
         for key, title in (
             ("from_regs", "Exact from an interrupt's registers"),
             ("exact", "Exact from inside its handler"),
             ("reliable", "Exact and reported reliable"),
             ("wrong", "Reported reliable but wrong"))}


def _in_a_module(built: kernel.Kernel) -> Figures:
    folder = built.build_modules("bench", sources=HARNESS / "guest/bench")
    filler = (folder / "filler_000.ko").read_bytes()
    fillers = [folder / f"copy-{nth}" for nth in range(NR_MODULES)]
    for nth, file in enumerate(fillers):
        file.write_bytes(filler.replace(b"filler_000", b"filler_%03d" % nth))

    alone, crowded = (
        boot(built, f"modules-{len(files)}",
             [f"insmod /{file.name}" for file in files], files)
        for files in ([folder / "bench_chain.ko"],
                      [*fillers, folder / "bench_chain.ko"]))
    many = f"  with {NR_MODULES} others loaded"
    return {"Instructions a frame in a module": _per_frame(alone, "module"),
            many: _per_frame(crowded, "module"),
            MODULE: result(alone, "module-8")["ns"],
            many + " ": result(crowded, "module-8")["ns"]}


def _with_programs(built: kernel.Kernel) -> Figures:
    module = built.build_modules(
        "bench", sources=HARNESS / "guest/bench") / "bench_jit.ko"
    log = boot(built, "jit", [qemu.USE_JIT, f"insmod /{module.name}"],
               [module])
    figures = {PROGRAM: result(log, "programs")["ns"],
               FRAME_BESIDE_JIT: _per_frame(log, "module"),
               "  a short trace in a module then":
                   result(log, "module-8")["ns"]}

    def sixteen_levels(name: str, key: str) -> float:
        return result(log, f"{name}-20")[key] - result(log, f"{name}-4")[key]

    # A stock unwinder may not get past a program.
    if sixteen_levels("jit", "frames") == 32:
        figures[JIT_FRAME] = (sixteen_levels("jit", "ns")
                              - sixteen_levels("helpers", "ns")) / 16
    return figures


def _allocations(built: kernel.Kernel) -> Figures:
    return {f"Instructions to allocate and free, {option}": result(
        boot(built, option, ["allocations"], [], option), "allocations")["ns"]
        for option in ("slub_debug=-", "slub_debug=U")}


def autofs(built: kernel.Kernel) -> Path:
    """A module of middling size."""
    sources = tree.synced() / "fs/autofs"
    # A copy is built, which on 7.3 must still find "../mount.h".
    return built.build_modules(
        "autofs", "CONFIG_AUTOFS_FS=m", f"KCPPFLAGS=-I{sources}",
        sources=sources) / "autofs4.ko"


def _start_up(built: kernel.Kernel) -> Figures:
    log = boot(built, "boot", ["allocations", "grep /proc/meminfo MemTotal"],
               [])
    module = autofs(built)
    loads = boot(built, "load", [f"time-insmod /{module.name} {module.stem}"],
                 [module])
    return {BOOT: result(log, "allocations")["start_ns"],
            "KiB of memory that the kernel has left then":
                int(re.findall(r"MemTotal: +(\d+)", log)[0]),
            INSMOD: result(loads, "insmod")["ns"]}


def measure(built: kernel.Kernel) -> Figures:
    return (in_vmlinux(built) | _in_a_module(built) | _allocations(built)
            | _start_up(built) | _with_programs(built))
