# SPDX-License-Identifier: GPL-2.0
"""stackfold on what Debian's tools and the kernel really print."""

import re
from collections import Counter

import pytest

from . import traces
from .test_profile import check_one_joined_stack, fold, kernel_names, stacks
from .test_user_tools import boot
from .. import flamegraph, qemu, userland
from ..process import output
from ..qemu import TRACING
from ..user import programs

pytestmark = [pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el"),
              pytest.mark.slow_except("x86_64")]

RECORD = ("bash cd /tmp; for how in -g ''; do perf record -q $how -o data$how "
          "-k mono -e cpu-clock -F 99 -d -W --phys-data --code-page-size "
          "--sample-cpu $regs -- bash -c "
          "'echo -n \"a b\" >/proc/self/comm; for i in {1..9000}; do :; done';"
          " done")
# With each of these, a sample folds as it does with the usual fields.
MORE = ["+misc,+tod", "+addr,+data_src,+weight,+flags", "+insn,+insnlen",
        "+phys_addr", "+code_page_size,+uregs", "-symoff", "-time",
        "comm,period,ip,sym,dso", "comm,pid,tid,misc,period,ip,sym,dso"]

STACKS = "bash cat /proc/[0-9]*/stack"
HEADED = "bash tail -n+1 /proc/[0-9]*/stack"
BACKTRACES = "bash cat /proc/[0-9]*/backtrace"
TRACE = f"cat {TRACING}/trace"
GRAPH = [f"write {TRACING}/{setting}" for setting in (
    "set_ftrace_filter comm_write", "current_tracer function_graph",
    "options/stacktrace 1", "options/userstacktrace 1",
    "events/task/task_rename/enable 1")]


def script(data, fields="+comm"):
    return f"bash cd /tmp; perf script -i {data} -F {fields} 2>&1"


def more_fields(kernel):
    """MIPS has no sampling of registers."""
    return [fields.replace(",+uregs", "") if kernel.target.arch == "mips"
            else fields for fields in MORE]


@pytest.fixture(scope="module")
def console(kernel):
    regs = "" if kernel.target.arch == "mips" else "--user-regs=sp"
    return boot(kernel, "fold-real", [
        RECORD.replace("$regs", regs),
        *(script(data, fields) for data in ("data-g", "data")
          for fields in ("+comm", *more_fields(kernel))),
        STACKS, HEADED, BACKTRACES, *GRAPH, "write /proc/self/comm cause",
        f"write {TRACING}/tracing_on 0", TRACE], cpus=1)


@pytest.mark.parametrize("data", ["data-g", "data"])
def test_perf_with_any_fields(kernel, console, data):
    text = console.printed(script(data))
    usual = fold(text, "-k")
    assert usual.total() == sum(map(int, re.findall(r"(\d+) cpu-clock", text)))
    assert any(stack[0] == "a_b" and len(stack) > 1 for stack in usual)
    for fields in more_fields(kernel):
        text = console.printed(script(data, fields))
        assert fold(text, "-k") == usual, fields


def test_the_stacks_in_proc(console):
    headed = console.printed(HEADED)
    expected = Counter(
        tuple(re.findall(r"^\[<0>\] ([\w.]+)\+", part, re.M)[::-1])
        for part in headed.split("==> "))
    del expected[()]
    assert fold(headed) == expected and expected.total() > 15

    # With nothing between them, these are parted by their first functions.
    joined = fold(console.printed(STACKS))
    rescuers = [stack for stack in expected if "rescuer_thread" in stack]
    assert rescuers and all(joined[stack] == expected[stack]
                            for stack in rescuers)


def test_the_backtraces_in_proc(console):
    text = console.printed(BACKTRACES)
    found = fold(text, "-k")
    assert found.total() == len(re.findall("^kernel: ", text, re.M)) > 15
    assert [stack for stack in found if stack[0].startswith("init+0x")
            and "do_wait" in kernel_names(stack)]


@pytest.mark.arch("x86_64", "arm64")
def test_under_function_graph(console):
    check_one_joined_stack(console.printed(TRACE), "/* <user stack trace>")


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64")
def test_bpftrace_piped_into_stackfold(kernel):
    """It prints while the program waits, to find the program's symbols."""
    probes = kernel.dir / "probes"
    probes.write_text("""
        k:hrtimer_nanosleep, k:do_sys_poll /comm == "sleeper"/ {
            @[kstack, ustack, comm] = count();
            @perf[comm, ustack(perf), kstack(perf)] = count();
            if (++@calls == 6) {
                print(@); clear(@); print(@perf); clear(@perf);
            }
        }""")
    folder = kernel.dir / "user/static"
    output(["make", f"O={folder}", f"CC={kernel.target.cross}gcc",
            "LDFLAGS=-static"], flamegraph.SOURCE)
    piped = ("bash bpftrace /probes -c '/sleeper 10 50 30000' | tee /tmp/out |"
             " /stackfold -k 2>/dev/null")
    perf_mode = "bash /stackfold -k --event=@perf /tmp/out 2>/dev/null"
    console = qemu.boot(
        kernel, "fold-bpftrace", [piped, perf_mode],
        [userland.folder(kernel.target, "bpftrace"), probes,
         programs.sleeper(kernel), folder / "stackfold"], limit=900)

    found = stacks(console.printed(piped))
    assert found == stacks(console.printed(perf_mode))
    root = traces.SYSCALL_ROOT[kernel.target.arch][::-1]
    summary = {}
    for stack, count in found.items():
        in_kernel = kernel_names(stack)
        in_user = stack[:-len(in_kernel)]
        assert in_user[:2] == ("sleeper", "_start"), stack
        assert in_kernel[:len(root)] == root and not kernel_names(in_user)
        summary[in_user[in_user.index("main") + 1], in_kernel[-1]] = count
    assert len(found) == 2 and summary == {
        ("sleep_once", "hrtimer_nanosleep"): 1,
        ("poll_often", "do_sys_poll"): 5}
