# SPDX-License-Identifier: GPL-2.0
"""Other people's tools, on our traces and our .eh_frame."""

import re

import pytest

from . import gdb, traces
from .test_profile import fold
from .. import qemu
from ..process import output


def check_decoded(kernel, module, linux, action):
    command = f"{qemu.ACTION} {action}"
    console = qemu.boot(kernel, "decode", [qemu.LOAD, command],
                        [module], "oops=panic", panics=True)
    log = console.after(command)
    trace = traces.parse(log)[-1 if action == "overflow" else 0]
    decoded = output(
        [linux / "scripts/decode_stacktrace.sh", kernel.vmlinux, "auto",
         module.parent],
        env={"ARCH": kernel.target.arch, "CROSS_COMPILE": kernel.target.cross},
        stdin=log)

    assert traces.ends_in_syscall(kernel, trace.frames)
    # The last instruction of arm64's handle_bad_stack() is a call, and the
    # script asks for the line of the padding after it, whoever unwinds.
    for name in set(trace.frames) - {"0x0", "handle_bad_stack"}:
        assert re.search(rf"\b{name}[\w.]* \(\S+\.[chS]:\d+", decoded), name
    assert fold(decoded, "--modules") == fold(log, "--modules")


@pytest.mark.parametrize("action", [
    "oops", pytest.param("null_call", marks=pytest.mark.slow)])
def test_decode_stacktrace(kernel, module, linux, action):
    check_decoded(kernel, module, linux, action)


@pytest.mark.slow
@pytest.mark.arch("x86_64", "arm64")
def test_decode_stacktrace_of_an_overflow(kernel, module, linux):
    check_decoded(kernel, module, linux, "overflow")


@pytest.mark.arch("x86_64")
def test_gdb_crosses_the_irq_stack(kernel, tmp_path):
    # gdb would prefer .debug_frame.
    vmlinux = tmp_path / "vmlinux"
    output([f"{kernel.target.cross}objcopy", "--strip-debug", kernel.vmlinux,
            vmlinux])
    log = gdb.session(
        kernel, "gdb", vmlinux,
        ["hbreak tick if *(char *)&sampling", "continue", "backtrace"],
        tmp_path, "stacktrace_benchmark.run=1")

    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+|<signal)", log, re.M)
    assert traces.in_order(["tick", "__hrtimer_run_queues", "<signal",
                            "sampled_loop"], frames), log
    assert frames[-4:] == ["sampler_thread", "kthread", "ret_from_fork",
                           "ret_from_fork_asm"], log
    assert "Backtrace stopped" not in log
