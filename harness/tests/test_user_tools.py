# SPDX-License-Identifier: GPL-2.0
"""User stacks as Debian's perf, trace-cmd and bpftrace show them."""

import re

import pytest

from . import traces
from .test_profile import fold
from .. import qemu, userland
from ..qemu import USER_STATS

pytestmark = [pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el"),
              pytest.mark.slow_except("x86_64")]

SCRIPT = ("bash echo 'f() { printf cause >/proc/self/comm; }; g() { f; }; g' "
          ">/tmp/rename")
PERF = "perf record -q -g -e task:task_rename bash rename"
RAW = "bash cd /tmp; perf script -D | grep -E 'RECORD_SAMPLE|^[.]{5} +[0-9]+:'"
SHOWN = "bash cd /tmp; perf script -F ip,sym"
TRACE_CMD = "trace-cmd record -O userstacktrace -e task:task_rename"
REPORT = "bash cd /tmp; trace-cmd report"

BUSY = "bash while :; do printf -v word %s $RANDOM; done & echo $! >/tmp/pid"
CALM = "bash kill $(</tmp/pid)"


def boot(kernel, name, script, *packages, **options):
    console = qemu.boot(kernel, name, script,
                        [userland.folder(kernel.target, *packages)],
                        limit=900, **options)
    assert not re.search("guest: error|WARNING|BUG|Oops", console.text)
    return console


def user_chains(text):
    """The addresses after each mark of user mode, in perf's raw dump."""
    return [[int(pc, 16) for pc in re.findall(r"\d: (\w+)", part)]
            for sample in text.split("RECORD_SAMPLE")
            for part in sample.split(": fffffffffffffe00")[1:]]


@pytest.fixture(scope="module")
def console(kernel):
    return boot(kernel, "user-tools", [
        SCRIPT, f"bash cd /tmp; {TRACE_CMD} {PERF}", RAW, SHOWN, REPORT])


def test_perf_shows_each_frame_once(console):
    """On arm64 it would add a leaf's caller, were that not there already."""
    text = console.after(SHOWN).rpartition("comm_write")[2]
    frames = re.findall(r"^guest:\s+[0-7]?\w{1,7} (\S+)$", text, re.M)
    assert len(frames) == len(user_chains(console.after(RAW))[-1]) > 15
    assert traces.in_order(["printf_builtin", "execute_command",
                            "reader_loop", "main"], frames)


def test_trace_cmd_has_the_same_chain(console):
    """It shows the frames after the eighth in decimal."""
    text = console.after(REPORT).rpartition("newcomm=cause")[2]
    words = " ".join(re.findall(r"=> (.*)", text)[:9]).split()
    chain = user_chains(console.after(RAW))[-1]
    assert [int(word, 0) for word in words] == chain

    report = console.printed(REPORT)
    assert tuple(map(hex, chain[::-1])) in fold(report, "--no-comm")


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64")
def test_bpftrace_has_the_same_chain(kernel):
    command = ("bash cd /tmp; bpftrace -e 'k:comm_write "
               "{ printf(\"%s\", ustack(perf)) }' "
               f"-c '/usr/bin/{PERF}'")
    # bpftrace dies if the process is gone before it has found the symbols.
    linger = "bash echo 'while ((SECONDS < 20)); do :; done' >>/tmp/rename"
    console = boot(kernel, "user-bpftrace", [SCRIPT, linger, command, RAW],
                   "bpftrace")
    frames = re.findall(r"^guest:\s+([0-9a-f]+) \S+ \(",
                        console.after(command), re.M)
    assert len(frames) > 15
    assert [int(pc, 16) for pc in frames] == user_chains(
        console.after(RAW))[-1]


@pytest.mark.slow
def test_programs_that_were_running(kernel, capsys):
    """The guest's one CPU runs an instruction a nanosecond, and is busy."""
    record = ("bash cd /tmp; perf record -q -a -g -e cpu-clock -F 499 bash -c "
              f"'sleep 1; {USER_STATS}; echo >wake; sleep 0.5; {USER_STATS}'")
    asleep = ("bash cd /tmp; mkfifo wake; "
              "mawk '{ for (i = 0; i < 1e6; i++) x += i }' wake &")
    console = boot(kernel, "user-running", [BUSY, asleep, record, CALM],
                   cpus=1, icount=True, icount_shift=0)
    lines = traces.guest_lines(console.after(record))
    first, second = (dict(line.split(": ") for line in half) for half in (
        lines[:len(lines) // 2], lines[len(lines) // 2:]))
    with capsys.disabled():
        print(f"\n{kernel.name}: {first['walks-no-table']} samples lacked a "
              f"table, and {first['walks-complete']} were complete, in 1 s")
    assert second["walks-no-table"] == first["walks-no-table"]
    assert int(second["walks-complete"]) > int(first["walks-complete"]) + 50


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64")
def test_in_an_nmi(kernel):
    """x86 has no counter here, so it samples the NMIs of a backtrace."""
    if kernel.target.arch == "arm64":
        event, work = "cycles -c 3000000", "sleep 4"
    else:
        event = "nmi:nmi_handler"
        work = ("taskset 2 bash -c 'sleep 3; for i in {1..40}; do "
                "echo l >/proc/sysrq-trigger; done'")
    pin = "bash taskset -p 1 $(</tmp/pid)"
    record = (f"bash cd /tmp; perf record -q -p $(</tmp/pid) -g -e {event} "
              f"-- {work}; perf script -F ip,sym")
    console = boot(kernel, "user-nmi", [BUSY, pin, record, CALM])
    text = "\n".join(line.strip() for line in re.findall(
        r"^guest:(.*)", console.after(record), re.M))
    samples = [sample for sample in text.split("\n\n") if sample][-20:]
    assert len(samples) == 20
    assert sum(" main\n" in sample for sample in samples) >= 18, samples
