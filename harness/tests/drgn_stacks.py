# SPDX-License-Identifier: GPL-2.0
"""For Debian 13's Python: print the stacks that drgn finds in a dump.

The arguments are the dump, and the files of the kernel and its modules.
"""

import itertools
import mmap
import re
import sys

import drgn
from drgn.helpers.linux.pid import for_each_task

# Our x86 kernel has no PCI, and so no ACPI, and cannot hand this to QEMU.
with open(sys.argv[1], "rb") as file:
    memory = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    note = re.search(rb"OSRELEASE=\d[^\0]*KERNELOFFSET=[^\0]*", memory)[0]

program = drgn.Program(vmcoreinfo=note)
program.set_core_dump(sys.argv[1])
program.load_debug_info(sys.argv[2:])


def is_in_kernel(frame):
    try:
        return frame.pc >> 63
    except LookupError:
        return False


for task in for_each_task(program):
    frames = itertools.takewhile(is_in_kernel, program.stack_trace(task))
    print(int(task.pid),
          *(frame.symbol().name for frame in frames if not frame.is_inline))
