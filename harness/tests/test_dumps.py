# SPDX-License-Identifier: GPL-2.0
"""What the kernel prints: dump_stack(), warnings, oopses and sysrq."""

import re

import pytest

from . import traces
from .. import qemu
from ..qemu import ACTION, DEBUGFS, DUMP_NESTED, LOAD

UNWIND_TEST = f"write {DEBUGFS}/unwind_test 1"
SYSRQ_T = "write /proc/sysrq-trigger t"


@pytest.fixture(scope="module")
def console(kernel, module):
    return qemu.boot(
        kernel, "dumps",
        [UNWIND_TEST, DUMP_NESTED, LOAD,
         *(f"{ACTION} {name}"
           for name in ("dump", "warn", "oops", "null_call"))],
        [module], "unwind_test.dump_early")


def only_trace(console, command):
    trace, = traces.parse(console.after(command))
    return trace


def test_boot_line(console):
    line, = re.findall(r"^unwind: .*", console.boot, re.M)
    rows, rules, size = map(int, re.fullmatch(
        r"unwind: (\d+) rows, (\d+) rules, (\d+) bytes resident",
        line).groups())
    assert 100 < rules < rows < size


def test_early_in_boot(console):
    trace, = traces.parse(console.boot.partition("bytes resident")[0])
    assert traces.in_order(["dump_early", "do_early_param", "parse_args",
                            "parse_early_param", "start_kernel"], trace.frames)
    assert not trace.verdict


def test_unwind_test_file(kernel, console):
    process, tasklet = traces.parse(console.after(UNWIND_TEST))
    below = process.starting_at("test_write")
    assert traces.in_order(["vfs_write", "ksys_write"], below)
    assert traces.ends_in_syscall(kernel, below)
    assert traces.in_order(["tasklet_action_common", "handle_softirqs",
                            "test_write"], tasklet.frames)
    assert tasklet.starting_at("test_write") == below
    assert not process.verdict and not tasklet.verdict


def test_nested_interrupts_down_to_the_system_call(kernel, console):
    trace = only_trace(console, DUMP_NESTED)
    nmi = [] if kernel.target.arch == "mips" else ["on_nmi", "step_nmi"]
    assert traces.in_order(
        ["step_dump", *nmi,
         "on_timer", "__hrtimer_run_queues", "spin", "step_irq",
         "on_tasklet", "handle_softirqs", "spin", "step_irq_exit",
         "step_plain", "dump_nested", "vfs_write"], trace.frames), trace.text
    assert traces.ends_in_syscall(kernel, trace.frames)
    assert not trace.verdict


def test_dump_stack(kernel, console):
    trace = only_trace(console, f"{ACTION} dump")
    traces.check_action(kernel, trace.starting_at("demo_dump"), ["demo_dump"])
    assert not [name for name in trace.frames if "unwind" in name]
    assert not trace.verdict


def test_warning(kernel, console):
    trace = only_trace(console, f"{ACTION} warn")
    traces.check_action(kernel, trace.starting_at("demo_warn"), ["demo_warn"])
    assert not trace.verdict


def test_oops_in_a_leaf(kernel, console):
    trace = only_trace(console, f"{ACTION} oops")
    traces.check_action(kernel, trace.frames, ["demo_leaf", "demo_oops"])
    assert not trace.verdict


def test_call_through_null(kernel, console):
    trace = only_trace(console, f"{ACTION} null_call")
    traces.check_action(kernel, trace.frames, ["0x0", "demo_null_call"])
    assert trace.verdict.startswith("(wild-pc)")


def test_a_healthy_system_prints_no_verdict(kernel):
    # No other task then runs, which would be a true reason for doubt.
    console = qemu.boot(kernel, "sysrq", ["fifo", SYSRQ_T], cpus=1)
    tasks = traces.parse(console.after(SYSRQ_T))
    assert len(tasks) > 15
    assert all(len(task.frames) >= 3 for task in tasks)
    assert "unwind: unreliable" not in console.text


@pytest.fixture(scope="module")
def turned_off(kernel, module):
    return qemu.boot(kernel, "off",
                     [LOAD, f"{ACTION} dump", DUMP_NESTED],
                     [module], "stack_unwind=off")


def test_turned_off_at_boot(turned_off):
    trace = only_trace(turned_off, f"{ACTION} dump")
    assert "bytes resident" not in turned_off.boot
    assert "demo_action+0x" in trace.text
    assert trace.verdict.startswith("(disabled)")


@pytest.mark.arch("arm64")
def test_frame_records_alone(kernel, turned_off):
    trace = only_trace(turned_off, f"{ACTION} dump")
    traces.check_action(kernel, trace.starting_at("demo_dump"), ["demo_dump"])
    assert traces.in_order(["on_nmi", "on_timer", "on_tasklet", "dump_nested"],
                           only_trace(turned_off, DUMP_NESTED).frames)


@pytest.mark.arch("mips")
def test_prologues_alone_are_guesses(kernel, turned_off):
    trace = only_trace(turned_off, f"{ACTION} dump")
    assert trace.frames == ["show_stack"]
    traces.check_action(kernel,
                        trace.guesses[trace.guesses.index("demo_dump"):],
                        ["demo_dump"])
    assert traces.in_order(["on_timer", "on_tasklet", "dump_nested"],
                           only_trace(turned_off, DUMP_NESTED).guesses)
