# SPDX-License-Identifier: GPL-2.0
"""Debian's own perf and trace-cmd, in the guest."""

import re

import pytest

from . import traces
from .test_ftrace import frames_in, is_from_the_event
from .test_profile import fold
from .. import bases, qemu, userland

pytestmark = [pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el"),
              pytest.mark.slow_except("x86_64")]

RENAME = "bash -c 'echo cause >/proc/self/comm'"
# For a second or more, however fast the host is.
COPY = ("bash -c 'while ((SECONDS < 2)); do "
        "dd if=/dev/zero of=/dev/null bs=1M count=300; done'")
SCRIPT = "perf script -F ip,sym"

TIMER = f"bash cd /tmp; perf record -g -e cpu-clock:k -F 99 {COPY}; {SCRIPT}"
TRACEPOINT = (f"bash cd /tmp; perf record -g -e task:task_rename {RENAME}; "
              f"{SCRIPT}")
TRACE_CMD = (f"bash cd /tmp; trace-cmd record -T -e task:task_rename {RENAME};"
             " trace-cmd report")


@pytest.fixture(scope="module")
def console(kernel):
    return qemu.boot(kernel, "debian-tools", [TIMER, TRACEPOINT, TRACE_CMD],
                     [userland.folder(kernel.target)], limit=400)


def kernel_part(kernel, frames):
    last = traces.SYSCALL_ROOT[kernel.target.arch][-1]
    assert last in frames, frames
    return frames[:frames.index(last) + 1]


def samples(console, command):
    assert "guest: error" not in console.after(command)
    text = "\n".join(line.strip()
                     for line in re.findall(r"^guest:(.*)",
                                            console.after(command), re.M))
    return [re.findall(r"^[0-9a-f]+ (\S+)$", sample, re.M)
            for sample in text.split("\n\n")]


def test_perf_from_a_timer(kernel, console):
    reading = [frames for frames in samples(console, TIMER)
               if "read_zero" in frames]
    assert len(reading) > 5
    for frames in reading:
        below = kernel_part(kernel, frames[frames.index("read_zero"):])
        assert below[:3] == ["read_zero", "vfs_read", "ksys_read"]
        assert traces.ends_in_syscall(kernel, below)


def test_perf_from_a_tracepoint(kernel, console):
    frames, = (frames for frames in samples(console, TRACEPOINT)
               if "comm_write" in frames)
    frames = kernel_part(kernel, frames)
    assert is_from_the_event(frames), frames
    assert traces.ends_in_syscall(kernel, frames)


@pytest.mark.base(bases.MAINLINE)
@pytest.mark.arch("x86_64", "arm64")
def test_perf_from_the_exit_of_an_fprobe(kernel):
    """Its registers are only those that return_to_handler has saved."""
    record = (f"bash cd /tmp; perf record -g -e fprobes:exit {RENAME}; "
              f"{SCRIPT}")
    stats = f"cat {qemu.DEBUGFS}/unwind_stats"
    console = qemu.boot(kernel, "fprobe", [
        f"bash echo f:exit comm_write%return >>{qemu.TRACING}/dynamic_events",
        record, stats],
        [userland.folder(kernel.target)], limit=400)

    frames, = filter(None, samples(console, record))
    frames = kernel_part(kernel, frames)
    # Whatever the unwinder, x86's perf starts above the frame that has the SP.
    first = int(kernel.target.arch == "x86_64")
    assert frames[:2 - first] == ["vfs_write", "ksys_write"][first:]
    assert traces.ends_in_syscall(kernel, frames)
    assert traces.statistics(console.after(stats))["fallbacks"] == "0"


def test_trace_cmd(kernel, console):
    text, = (text for text in console.after(TRACE_CMD).split("<stack trace")
             if "comm_write" in text)
    frames = frames_in(text)
    assert is_from_the_event(frames), frames
    assert traces.ends_in_syscall(kernel, frames)

    report = console.printed(TRACE_CMD)
    names = re.findall(r"=> (\S+)", text)
    assert tuple(names[::-1]) in fold(report, "--no-comm")
