# SPDX-License-Identifier: GPL-2.0
"""What drgn and crash make of the memory of a guest that has panicked."""

import re
from pathlib import Path

import pytest

from . import traces
from .. import qemu, trixie
from ..process import output

pytestmark = [pytest.mark.slow, pytest.mark.targets("x86_64", "arm64")]

# A panic then shows every task too.
CMDLINE = "panic_print=1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dump")


@pytest.fixture(scope="module")
def printed(kernel, module, folder):
    """Dump the guest. Return the traces of its panic and of its tasks."""
    log = qemu.dump_after_panic(
        kernel, folder / "vmcore", [qemu.LOAD, f"{qemu.ACTION} panic_in_irq"],
        [module], CMDLINE)
    panic, *tasks = re.split(r"^(?=task:)", log.partition("Kernel panic")[2],
                             flags=re.M)
    return traces.parse(panic)[0], {
        int(re.search(r" pid:(\d+)", task)[1]): traces.parse(task)[0]
        for task in tasks}


def debug_file(kernel, file, folder):
    """As distributions split it off."""
    output([f"{kernel.target.cross}objcopy", "--only-keep-debug", file,
            folder / file.name])
    return folder / file.name


def drgn_stacks(dump, *files):
    text = output([*trixie.command("python3"),
                   Path(__file__).with_name("drgn_stacks.py"), dump, *files])
    return {int(pid): [name.partition(".")[0] for name in names]
            for pid, *names in map(str.split, text.splitlines())}


def test_drgn(kernel, module, folder, printed):
    panic, tasks = printed
    stacks = drgn_stacks(folder / "vmcore", kernel.vmlinux, module)

    assert traces.in_order(["demo_timer", "demo_spin", "demo_panic_in_irq"],
                           panic.frames)
    assert traces.ends_in_syscall(kernel, panic.frames) and not panic.verdict
    running = stacks.pop(1)
    assert running[running.index("panic"):] == panic.starting_at("panic")

    assert len(stacks) > 10
    for pid, names in stacks.items():
        assert names == tasks[pid].frames
