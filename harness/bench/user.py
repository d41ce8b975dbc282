# SPDX-License-Identifier: GPL-2.0
"""What user stacks cost, with a clock that counts instructions."""

import re
from pathlib import Path

from .. import elf, kernel, qemu, shared, tree, userland
from ..process import output
from ..targets import Target
from ..user import programs
from .guest import Figures, boot, result

SIZES_MB = 5, 50
LARGE_TEXT = 500_000

FRAME = "Instructions a user frame"
FRAME_BY_CFI = "  a frame with no frame pointer"
FRAME_OF_BASH = "  a frame of Debian's bash"
SHARE = "Largest table for 500 KB of text, %"
CALLS = {name: f"Instructions for {what}, no consumer" for name, what in (
    ("fork", "a fork"), ("exec", "an exec"), ("mmap", "an mmap"))}
MEMORY = "Bytes of tables and files then"

NESTED = ("bash LD_PRELOAD=/frames.so bash -c "
          "'f() { if (($1)); then f $(($1 - 1)); else umask 0; fi; }; f 20'")


def _per_frame(log: str, title: str) -> Figures:
    """A stock walker may not get so far."""
    found = result(log, "frames")
    return {title: found["ns"] / found["frames"]} if found["frames"] else {}


def _frames(built: kernel.Kernel, folder: Path, has_tables: bool) -> Figures:
    runs = {FRAME: "run /bench/frames-fp"}
    if has_tables:
        runs[FRAME_BY_CFI] = "run /bench/frames"
    log = qemu.Console(boot(built, "user-frames", list(runs.values()),
                            [folder]))
    return {name: value for title, run in runs.items()
            for name, value in _per_frame(log.after(run), title).items()}


def _costs(built: kernel.Kernel, folder: Path, has_tables: bool) -> Figures:
    """At an instruction a nanosecond, most forks see no tick of the timer."""
    libraries = " ".join(f"/bench/{size}.so" for size in SIZES_MB)
    ours = [qemu.USER_STATS,
            "write /proc/sys/kernel/unwind_user_max_kb 200000"]
    costs = f"run /bench/costs {libraries}"
    log = qemu.Console(boot(
        built, "user-costs", [*(ours if has_tables else ()), costs],
        [folder], "norandmaps", shift=0))

    def count(name: str) -> float:
        return result(log.after(costs), name, shift=0)["ns"]

    figures = {title: count(f"{name}-alone") for name, title in CALLS.items()}
    if has_tables:
        figures[MEMORY] = sum(map(int, re.findall(
            r"(?:files|bytes): (\d+)", log.after(qemu.USER_STATS))))
    figures |= {title.replace("no consumer", "with one"):
                count(f"{name}-watched") for name, title in CALLS.items()}
    figures["  an exec among 1,000 processes"] = count("exec-crowded")
    if has_tables:
        figures |= {f"K instructions to start, with {nr:,} processes":
                    count(f"sweep-{nr}") / 1000 for nr in (0, 250, 500, 1000)}
        figures |= {f"Instructions a KiB of text, in a file of {size} MiB":
                    count(f"file-{nth}") / size / 1024
                    for nth, size in enumerate(SIZES_MB, 1)}
    return figures


def _in_debian(built: kernel.Kernel, folder: Path,
               has_tables: bool) -> Figures:
    """Those of the stock kernel have a copy of the stack, and no chain."""
    mode = "-g" if has_tables else "--call-graph dwarf"
    record = (f"bash cd /tmp; perf record -q {mode} -e cpu-clock -c 20000000 "
              "bash /workloads.sh bash 400; perf script -D | "
              "grep -o '[[]0x.*PERF_RECORD_SAMPLE'")
    log = qemu.Console(boot(
        built, "user-debian", [record, *([NESTED] if has_tables else ())],
        [userland.folder(built.target), programs.SOURCES / "workloads.sh",
         folder / "frames.so"],
        # Or perf's DWARF mode asks for a register that a timer's event lacks.
        "arm64.nosve"))
    sizes = [int(size, 16)
             for size in re.findall(r"\[(0x\w+)\]", log.after(record))]
    figures = {"Bytes a sample of bash; stock: --call-graph dwarf":
               sum(sizes) / len(sizes)}
    if has_tables:
        figures |= _per_frame(log.after(NESTED), FRAME_OF_BASH)
        figures[SHARE] = max(table_shares(built.target).values())
    return figures


def table_shares(target: Target) -> dict[str, float]:
    """Of each large file in the guest's userland."""
    folder = tree.workspace() / "host"
    folder.mkdir(exist_ok=True)
    with shared.locked(folder):
        output(["make", f"O={folder}", folder / "ustack-dump"],
               tree.synced() / "tools/testing/unwind")

    shares = {}
    for file in userland.folder(target).rglob("*"):
        if (file.is_symlink() or file.stat().st_size < LARGE_TEXT
                or file.read_bytes()[:4] != b"\x7fELF"):
            continue
        text = elf.sections(file)[".text"].size
        if text >= LARGE_TEXT:
            size = output([folder / "ustack-dump", file]).split()[0]
            shares[file.name] = 100 * int(size) / text
    return shares


def measure(built: kernel.Kernel) -> Figures:
    has_tables = "CONFIG_STACK_UNWIND_USER" in built.options
    folder = programs.benchmarks(built, SIZES_MB)
    figures = (_frames(built, folder, has_tables)
               | _costs(built, folder, has_tables))
    if built.target.debian:
        figures |= _in_debian(built, folder, has_tables)
    return figures
