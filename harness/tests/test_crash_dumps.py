# SPDX-License-Identifier: GPL-2.0
"""What drgn and crash make of the memory of a guest that has panicked."""

import re
from pathlib import Path

import pytest

from . import traces
from .. import qemu, trixie
from ..process import output

pytestmark = [pytest.mark.slow, pytest.mark.targets("x86_64", "arm64")]

# With SVE, QEMU 7.2 may put the memory at another offset than it says.
MACHINE = {"x86_64": [], "arm64": ["-cpu", "max,pauth-impdef=on,sve=off"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dump")


@pytest.fixture(scope="module")
def printed(kernel, module, folder):
    """Dump the guest. Return the PID that panicked, and each task's trace."""
    log = qemu.dump_after_panic(
        kernel, folder / "vmcore", [qemu.LOAD, f"{qemu.ACTION} panic_in_irq"],
        [module], "panic_print=1", MACHINE[kernel.target.arch])
    tasks = re.split(r"^(?=task:)", log, flags=re.M)[1:]
    return int(re.search(r"Kernel panic.*\n.* PID: (\d+)", log)[1]), {
        int(re.search(r" pid:(\d+)", task)[1]): traces.parse(task)[0]
        for task in tasks}


def drgn_stacks(dump, *files):
    # drgn's own reader cannot find the page tables in an arm64 dump of QEMU's.
    text = output(["env", "DRGN_USE_LIBKDUMPFILE_FOR_ELF=1",
                   *trixie.command("python3"),
                   Path(__file__).with_name("drgn_stacks.py"), dump, *files])
    # drgn passes over a label, which has no size.
    text = re.sub(r"\bentry_SYSCALL_64\b", r"\g<0>_after_hwframe", text)
    return {int(pid): [name.partition(".")[0] for name in names]
            for pid, *names in map(str.split, text.splitlines())}


def test_drgn(kernel, module, folder, printed):
    panicked, tasks = printed
    stacks = drgn_stacks(folder / "vmcore", kernel.vmlinux, module)

    panic, running = tasks[panicked], stacks.pop(panicked)
    assert traces.in_order(["demo_timer", "demo_spin", "demo_panic_in_irq"],
                           panic.frames)
    assert traces.ends_in_syscall(kernel, panic.frames) and not panic.verdict
    assert running[running.index("panic"):] == panic.starting_at("panic")

    assert len(stacks) > 10
    for pid, names in stacks.items():
        assert names == tasks[pid].frames


@pytest.mark.targets("x86_64")
def test_crash(kernel, folder, printed):
    """It reads no CFI, and so may show more frames than there are."""
    panicked, tasks = printed
    text = output([*trixie.command("crash"), "-s", "--kaslr", "auto",
                   kernel.vmlinux, folder / "vmcore"],
                  stdin=f"bt {panicked}\nquit\n")
    names = re.findall(r"(?:#\d+ \[\w+\]|exception RIP:) (\w+)", text)
    assert traces.in_order(tasks[panicked].starting_at("panic"), names), text
