# SPDX-License-Identifier: GPL-2.0
"""An x86-64 vmlinux that has ORC's tables beside ours, to compare them."""

import re
from pathlib import Path

from . import tree
from .kernel import Kernel
from .process import output


def registers() -> dict[str, int]:
    """ORC's number for each register, which differs between the bases."""
    header = tree.synced() / "arch/x86/include/asm/orc_types.h"
    return {name: int(number) for name, number in re.findall(
        r"#define ORC_REG_(\w+)\s+(\d+)", header.read_text())}


def with_both_tables(kernel: Kernel, folder: Path) -> Path:
    """Make vmlinux.o once more, and link it.

    The result cannot boot. Its .debug_frame is still the compiler's, whereas
    a real vmlinux has a copy of our own CFI there.
    """
    folder.mkdir(exist_ok=True)
    command = (kernel.dir / ".vmlinux.o.cmd").read_text().splitlines()[0]
    output(["sh", "-c",
            re.sub(r" vmlinux\.o\b", f" {folder}/both.o",
                   command.partition(":= ")[2])
            .replace("--eh-frame", "--eh-frame --orc")], kernel.dir)
    output(["ld", "-T", kernel.dir / "arch/x86/kernel/vmlinux.lds",
            "--unresolved-symbols=ignore-all", "-o", folder / "vmlinux",
            folder / "both.o", kernel.dir / ".tmp_vmlinux1.unwind.o"])
    output([kernel.cficheck, folder / "vmlinux"])
    return folder / "vmlinux"
