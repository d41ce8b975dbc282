# SPDX-License-Identifier: GPL-2.0
"""ORC's walker and ours as host programs, on the code of one x86-64 kernel."""

import re
from pathlib import Path

from .. import kernel, orc, tree
from ..process import output
from .guest import Figures

WARM = "Nanoseconds a frame on this host, warm"
COLD = "Nanoseconds a frame on this host, cold"


def _program(built: kernel.Kernel, name: str) -> Path:
    output(["make", f"O={built.dir}", built.dir / name],
           tree.synced() / "tools/testing/unwind")
    return built.dir / name


def _return_addresses(vmlinux: Path) -> str:
    """Calls of ftrace's hook are left out: a running kernel has nops there."""
    code = output(["objdump", "-d", "-j", ".text", "--no-show-raw-insn",
                   vmlinux])
    return "\n".join(re.findall(r"\tcall (?!.*<__fentry__>).*\n(?=(\w+):)",
                                code))


def _cache_misses(built: kernel.Kernel, vmlinux: Path, sites: str) -> float:
    counts = built.dir / "cachegrind.out"
    frames = output(["valgrind", "--tool=cachegrind", "--cache-sim=yes",
                     "--D1=32768,8,64", f"--cachegrind-out-file={counts}",
                     _program(built, "unwind-walks"), vmlinux],
                    stdin=sites).split()[0]

    text = counts.read_text()
    events = re.findall(r"events: (.*)", text)[0].split()
    rows = [line.split()[1:] for lines in re.findall(
        r"^fn=(?:unwind_cfi_fast_steps|unwind_rows_step|scan_rows).*\n"
        r"((?:\d.*\n)+)", text, re.M) for line in lines.splitlines()]
    return sum(int(row[events.index(event)])
               for row in rows for event in ("D1mr", "D1mw")) / int(frames)


def measure(built: kernel.Kernel) -> tuple[Figures, Figures]:
    """ORC's figures, and ours."""
    vmlinux = orc.with_both_tables(built, built.dir / "both")
    sites = _return_addresses(vmlinux)
    lines = output([_program(built, "unwind-times"), vmlinux], stdin=sites)
    theirs, ours = ({WARM: float(warm), COLD: float(cold)} for warm, cold in
                    re.findall(r"warm=(\S+) cold=(\S+)", lines))
    ours["Cold data misses a frame"] = _cache_misses(built, vmlinux, sites)
    return theirs, ours
