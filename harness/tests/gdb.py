# SPDX-License-Identifier: GPL-2.0
"""A guest under gdb, from its first instruction on."""

import time

from .. import qemu
from ..process import background, step


def session(kernel, name, vmlinux, commands, folder, cmdline=""):
    """Return what gdb prints for `commands`."""
    socket = folder / "gdb"
    machine = qemu.qemu_command(
        kernel, cmdline=f"nokaslr {kernel.target.real_time} {cmdline}", cpus=1)
    commands = [f"target remote {socket}", *commands, "disconnect"]

    with background([*machine, "-S", "-gdb",
                     f"unix:{socket},server=on,wait=off"], kernel.log(name)):
        for _ in range(100):
            if not socket.exists():
                time.sleep(0.1)
        return step("Running gdb",
                    ["gdb-multiarch", "-batch", "-nx", vmlinux,
                     *(f"-ex={command}" for command in commands)],
                    kernel.log(f"{name}-session"), limit=qemu.TIME_LIMIT)
