# SPDX-License-Identifier: GPL-2.0
"""BPF's own uses of the unwinder. They need a kernel with BTF."""

import re

import pytest

from . import traces
from .test_damage import boot
from .test_ftrace import CHAIN, starts
from .. import kernel as kernels, qemu, userland

pytestmark = [pytest.mark.slow, pytest.mark.targets("x86_64", "arm64")]


@pytest.fixture(scope="module")
def kernel(target):
    return kernels.built(target, "debug")


@pytest.fixture(scope="module")
def log(kernel):
    """Of guest/bpf_tracing.c's program on the task_rename tracepoint."""
    return boot(kernel, "bpf", ["bpf"], cmdline="nokaslr").after("bpf")


def test_bpf_get_stack(kernel, log):
    frames, = traces.samples(kernel.vmlinux, log)
    # Before these come the helper, at times, and the program, with no symbol.
    own = frames.index("bpf_trace_run2")
    site = frames.index("__set_task_comm")
    assert own <= 3 and len(set(frames[own:])) == len(frames[own:]), frames
    assert all("task_rename" in name for name in frames[own + 1:site]), frames
    assert "prctl" in frames[site + 1]
    assert traces.ends_in_syscall(kernel, frames), frames


def test_bpf_exception(log):
    """bpf_throw() jumps with the SP and FP that the unwinder found."""
    assert "thrown 1, returned 0" in log


@pytest.mark.arch("x86_64")
def test_no_exceptions_without_the_tables(kernel):
    """bpf_throw() would not find its caller, and crash."""
    log = qemu.boot(kernel, "off", ["bpf"], cmdline="stack_unwind=off").text
    assert re.search("guest: error: .* 524", log), log     # ENOTSUPP


def test_bpftrace(kernel):
    show = 'printf("%s%s", probe, kstack)'
    command = (f"bash bpftrace -e 'k:{CHAIN[0]}, kr:{CHAIN[0]} "
               f'/comm == "bash" || comm == "cause"/ {{ {show} }}\' '
               "-c '/bin/bash /rename'")
    rename = "bash echo 'printf cause >/proc/self/comm' >/rename"
    log = boot(kernel, "bpftrace", [rename, command],
               [userland.folder(kernel.target, "bpftrace")],
               limit=900).after(command)

    found = {probe: re.findall(r"^guest: +(\w+)\+", text, re.M)
             for probe, text in re.findall(
                 r"guest: (k\w*probe):.*\n((?:guest:  +\S+\n)+)", log)
             if "comm_write" in text}
    assert starts(found["kprobe"], *CHAIN), log
    assert starts(found["kretprobe"], *CHAIN[1:]), log
    assert all(traces.ends_in_syscall(kernel, frames)
               for frames in found.values()), log
