# SPDX-License-Identifier: GPL-2.0
"""The unwinder works from the start, and needs no memory but its table."""

import bisect
import dataclasses
import re

import pytest

from . import gdb
from .. import elf, kernel as kernels, qemu
from ..process import Failure

ARGUMENTS = {"x86_64": ("$rdi", "$rsi", "$rdx"),
             "arm64": ("$x0", "$x1", "$x2"), "mips": ("$a0", "$a1", "$a2")}
RESULT = {"x86_64": "$eax", "arm64": "$w0", "mips": "$v0"}


def saved_trace(kernel, commands, folder):
    """`commands` stop at the entry of stack_trace_save().

    It must save the callers that gdb finds there. Return their names.
    """
    store, _, skip = ARGUMENTS[kernel.target.arch]
    log = gdb.session(kernel, "first-trace", kernel.vmlinux, [
        *commands, "delete",
        f"set $store = (unsigned long *){store}", f"print (int){skip}",
        "set backtrace past-entry on", "backtrace",
        "up-silently", "hbreak *$pc", "continue",
        f"print/x *$store@{RESULT[kernel.target.arch]}"], folder)

    skipped = int(re.search(r"^\$1 = (\d+)", log, re.M)[1])
    callers = re.findall(r"^#[1-9]\d* +(0x\w+) in", log, re.M)
    assert re.search(r"^\$2 = {(.*)}", log,
                     re.M)[1].split(", ") == callers[skipped:]
    return re.findall(r"^#[1-9]\d* +(?:0x\w+ in )?(\w+)", log, re.M)


def test_the_first_call_of_start_kernel(kernel, tmp_path):
    """Nothing takes a trace so early, so gdb changes whom it calls."""
    store, size, skip = ARGUMENTS[kernel.target.arch]
    callers = saved_trace(kernel, [
        "hbreak *set_task_stack_end_magic", "continue",
        "set $pc = stack_trace_save", f"set {store} = (long)$sp - 4096",
        f"set {size} = 16", f"set {skip} = 0"], tmp_path)
    assert callers[0] == "start_kernel" and len(callers) > 1


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64", "mips64")
def test_lockdeps_first_trace(target, tmp_path):
    callers = saved_trace(kernels.built(target, "debug"),
                          ["hbreak *stack_trace_save", "continue"], tmp_path)
    assert {"save_trace", "lock_acquire", "start_kernel"} <= set(callers)


def boots_in(kernel, size):
    """The initramfs is unpacked while the initcalls run. In real time, that
    would leave the peak to chance."""
    target = dataclasses.replace(kernel.target, memory=f"{size >> 10}k")
    try:
        qemu.boot(dataclasses.replace(kernel, target=target), "memory",
                  cpus=1, icount=True, limit=30)
    except Failure:
        return False
    return True


def image_size(kernel):
    addresses = {name: at for at, name in elf.symbols(kernel.vmlinux)}
    return addresses["_end"] - addresses["_text"]


@pytest.mark.slow
@pytest.mark.targets("mipsel")
def test_the_least_memory(target, capsys):
    """The option needs no memory beyond what it adds to the image."""
    stock, ours = (kernels.built(target, name) for name in ("stock", "option"))
    sizes = range(8 << 20, 40 << 20, 32 << 10)
    least = sizes[bisect.bisect(sizes, False,
                                key=lambda size: boots_in(stock, size))]
    more = image_size(ours) - image_size(stock)
    with capsys.disabled():
        print(f"\nThe stock kernel needs {least >> 10} KiB. "
              f"Ours gets {more >> 10} more.")
    assert least > sizes[0] and boots_in(ours, least + more)
