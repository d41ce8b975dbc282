# SPDX-License-Identifier: GPL-2.0
"""make run: boot a kernel, and show one trace of each kind."""

import re

from . import kernel, qemu
from .process import log_failure
from .targets import Target

SHOWN = {
    f"write {qemu.DEBUGFS}/unwind_test 1":
        "From process context, and from a tasklet on top of it",
    qemu.DUMP_NESTED:
        "From nested interrupts, across to the task's stack",
    "sleeper stack": "A sleeping task, from /proc/PID/stack",
    qemu.LOAD: "Through a module's core and init text",
    f"{qemu.ACTION} oops": "A real oops, in a leaf function",
    qemu.STATS: "How these walks ended",
}

# Dumps of registers and stacks, the x86 scan's clues, and counters still at 0.
NOISE = re.compile(r" \? |(R[A-Z0-9]{2}|CR\d|[CFG]S|x\d+ ?|Code): (?!.*\+0x)"
                   r"|\$ ?\d+ +:|(Hi|Lo|Stack) +:| {8}|$"
                   r"|guest: walks-.*: 0$")


def run(target: Target) -> None:
    built = kernel.built(target)
    console = qemu.boot(built, "run", list(SHOWN), [qemu.demo_module(built)])
    if "guest: error" in console.text:
        raise log_failure("a command failed in the guest", built.log("run"))

    print("\n== At boot\n")
    print(*re.findall(r"^unwind: .*", console.boot, re.M), sep="\n")
    for command, title in SHOWN.items():
        print(f"\n== {title}\n")
        for line in console.after(command).splitlines():
            if not NOISE.match(line):
                print(line.removeprefix("guest: "))
    print(f"\nThe whole log, registers and '?' lines too: {built.log('run')}")
