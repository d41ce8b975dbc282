# SPDX-License-Identifier: GPL-2.0
"""For Debian 13's Python: print the stacks that drgn finds in a dump.

The arguments are the dump, and the files of the kernel and its modules.
"""

import sys

import drgn
from drgn.helpers.linux.pid import for_each_task

program = drgn.Program()
program.set_core_dump(sys.argv[1])
program.load_debug_info(sys.argv[2:])
for task in for_each_task(program):
    print(int(task.pid), *(frame.symbol().name
                           for frame in program.stack_trace(task)
                           if not frame.is_inline and frame.pc >> 63))
