# SPDX-License-Identifier: GPL-2.0
"""The stack traces in ftrace's buffer, each from its very first frame."""

import re

import pytest

from . import disassembly, traces
from .test_modules import SAVE
from .test_tracers import UNTRACE, return_probes, tracer
from .. import qemu
from ..qemu import TRACING

CAUSE = "write /proc/self/comm cause"
ON, OFF = (f"write {TRACING}/tracing_on {on}" for on in (1, 0))
SHOW = f"cat {TRACING}/trace"

EVENT = f"{TRACING}/events/task/task_rename"

# The tracer leaves these in on some architectures, whoever unwinds.
IN_EVENT = ["trace_event_raw_event_task_rename", "__traceiter_task_rename"]

# What CAUSE has on its stack in the event.
CHAIN = ["__set_task_comm", "comm_write", "vfs_write", "ksys_write"]

WITH_STACKS = f"write {TRACING}/options/stacktrace 1"

DEEPEST = f"cat {TRACING}/stack_trace"
STACK_TRACER = "write /proc/sys/kernel/stack_tracer_enabled"
OOPS = f"{qemu.ACTION} oops"


def frames_in(text):
    """A stray "[FTRACE TRAMPOLINE]" counts as a frame."""
    return re.findall(r"\s=> ([\w\[]+)", text)


def probe(place):
    return [f"append {TRACING}/kprobe_events {place}", WITH_STACKS,
            f"write {TRACING}/events/kprobes/enable 1"]


HOOKED = {
    "bare": [],
    "graph": tracer("function_graph", "comm_write ksys_write vfs_write"),
}

ON_THE_SAVER = {
    "graph": tracer("function_graph", "stack_trace_save"),
    "probe": return_probes(["stack_trace_save"]),
}
ON_THE_SAVER["both"] = ON_THE_SAVER["graph"] + ON_THE_SAVER["probe"]


def traced(*setup):
    """A script that shows what CAUSE leaves in the buffer, and tidies up."""
    # A trigger or a function's command is taken back with a "!" before it.
    undo = [" !".join(line.rsplit(" ", 1))
            for line in setup if line.endswith("stacktrace")]
    # Only briefly on, as the kernel renames each worker thread that it starts.
    return [OFF, *setup, ON, CAUSE, OFF, SHOW, *undo,
            f"write {TRACING}/options/stacktrace 0",
            f"write {TRACING}/options/func_stack_trace 0", *UNTRACE, ON]


FUNCTION = [*tracer("function", "comm_write"),
            f"write {TRACING}/options/func_stack_trace 1"]
# ftrace then calls the tracer through one more function.
FOR_ONE_PID = [f"write {TRACING}/options/function-fork 1",
               f"write {TRACING}/set_ftrace_pid 1", *traced(*FUNCTION),
               f"truncate {TRACING}/set_ftrace_pid"]


def probes_on_a_push(kernel):
    code = disassembly.instructions(kernel.target, kernel.vmlinux,
                                    f"--disassemble={CHAIN[0]}")
    push = next(at for at, insn, _ in code if re.match(r"push +%rb[xp]", insn))
    assert push > code[0][0]
    for optimised in 0, 1:
        setup = [f"write /proc/sys/debug/kprobes-optimization {optimised}",
                 f"append {TRACING}/kprobe_events "
                 f"p:push {CHAIN[0]}+{push - code[0][0]}"]
        # The optimiser starts after a delay, and holds a lock that this needs.
        settle = ["sleep 1", setup[0]] * optimised
        yield f"push-{optimised}", traced(
            *setup, WITH_STACKS, f"write {TRACING}/events/kprobes/enable 1",
            *settle)
        yield f"push-handler-{optimised}", traced(
            *setup, f"write {TRACING}/events/kprobes/push/trigger stacktrace",
            *settle)


def scripts(kernel):
    yield "option", traced(WITH_STACKS, f"write {EVENT}/enable 1")
    yield "trigger", traced(f"write {EVENT}/trigger stacktrace")
    yield "function", traced(*FUNCTION)
    yield "function-pid", FOR_ONE_PID
    yield "command", traced(
        f"write {TRACING}/set_ftrace_filter comm_write:stacktrace")
    for hooks, setup in HOOKED.items():
        yield f"probe-{hooks}", traced(*setup, *probe("p __set_task_comm"))
        yield f"return-{hooks}", traced(*setup, *probe("r __set_task_comm"))
    yield "nested", traced(
        *tracer("function_graph", " ".join(CHAIN[:3])),
        *return_probes(CHAIN[:3]),
        f"append {TRACING}/kprobe_events p:entry {CHAIN[0]}",
        *(f"write {TRACING}/events/kprobes/{name}/trigger stacktrace"
          for name in ("entry", CHAIN[0])))
    if kernel.target.arch == "x86_64":
        yield from probes_on_a_push(kernel)
    yield "deepest", [f"write {TRACING}/stack_trace_filter __set_task_comm",
                      f"{STACK_TRACER} 1", CAUSE, DEEPEST, f"{STACK_TRACER} 0"]
    yield "traceable", [f"grep {TRACING}/available_filter_functions mod"]
    yield "blacklist", ["grep /sys/kernel/debug/kprobes/blacklist arch_stack"]
    for hooks, setup in ON_THE_SAVER.items():
        yield f"save-{hooks}", [qemu.LOAD, *setup, SAVE, SHOW, *UNTRACE,
                                qemu.UNLOAD]
    yield "oops", [qemu.LOAD, *tracer("function_graph", "*nofault* vfs_write"),
                   OOPS]


@pytest.fixture(scope="module")
def consoles(kernel, module):
    return qemu.boot_for_all(kernel, "ftrace", dict(scripts(kernel)), [module])


@pytest.fixture
def stack(kernel, consoles):
    def stack(name):
        """The one trace that CAUSE gives."""
        console = consoles[name]
        assert not re.search("guest: error|WARNING|BUG", console.text)
        text, = console.after(SHOW).split("<stack trace>")[1:]
        frames = frames_in(text)
        assert traces.ends_in_syscall(kernel, frames), frames
        return frames
    return stack


def starts(frames, *wanted):
    return frames[:len(wanted)] == list(wanted)


def is_from_the_event(frames):
    own = frames[:frames.index(CHAIN[0])]
    return (traces.in_order(own, IN_EVENT)
            and starts(frames[len(own):], *CHAIN))


def test_option(stack):
    frames = stack("option")
    assert is_from_the_event(frames), frames


def test_trigger(stack):
    frames = stack("trigger")
    assert is_from_the_event(frames), frames


@pytest.mark.parametrize("name", ["function", "function-pid"])
def test_func_stack_trace(stack, name):
    frames = stack(name)
    assert starts(frames, *CHAIN[1:]), frames


def test_function_command(stack):
    frames = stack("command")
    assert starts(frames, *CHAIN[1:]), frames


def test_stack_tracer(kernel, consoles):
    rows = re.findall(r"\d+\) +(\d+) +\d+ +(\w+)",
                      consoles["deepest"].after(DEEPEST))
    depths, frames = [int(row[0]) for row in rows], [row[1] for row in rows]
    if kernel.target.arch == "arm64":
        # Its stack tracer shifts the sizes by one, and so drops the last row.
        frames += traces.SYSCALL_ROOT["arm64"][-1:]
    assert starts(frames, *CHAIN) and traces.ends_in_syscall(kernel, frames)
    assert depths == sorted(depths, reverse=True)


def test_an_oops_under_function_graph(kernel, consoles):
    """On MIPS the tracer itself looks a rule up, for each call."""
    trace, = traces.parse(consoles["oops"].after(OOPS))
    traces.check_action(kernel, trace.starting_at("demo_leaf"),
                        ["demo_leaf", "demo_oops"])
    assert not trace.verdict


@pytest.mark.parametrize("hooks", HOOKED)
def test_probe_on_a_first_instruction(stack, hooks):
    frames = stack(f"probe-{hooks}")
    assert starts(frames, *CHAIN), frames


@pytest.mark.parametrize("hooks", HOOKED)
def test_return_probe(stack, hooks):
    frames = stack(f"return-{hooks}")
    assert starts(frames, *CHAIN[1:]), frames


def test_the_same_callers_on_entry_and_on_return(kernel, consoles):
    """Three deep, with both kinds of hook on each return address."""
    console = consoles["nested"]
    assert "guest: error" not in console.text
    on_entry, on_return = map(
        frames_in, console.after(SHOW).split("<stack trace>")[1:])
    for frames in on_entry, on_return:
        assert starts(frames[frames.index(CHAIN[1]):], *CHAIN[1:]), frames
        assert traces.ends_in_syscall(kernel, frames)


@pytest.mark.parametrize("hooks", ON_THE_SAVER)
def test_with_stack_trace_save_itself_hooked(kernel, consoles, hooks):
    console = consoles[f"save-{hooks}"]
    assert "guest: error" not in console.text
    assert "stack_trace_save" in console.after(SHOW)
    traces.check_action(kernel, traces.FRAME.findall(console.after(SAVE)),
                        ["demo_save"])


def test_arch_stack_save_cannot_be_probed(consoles):
    """It would take a return probe's hook for a sign of a tail call."""
    assert re.search(r"\sarch_stack_save\b", consoles["blacklist"].text)


@pytest.mark.arch("x86_64")
@pytest.mark.parametrize("optimised", [0, 1])
def test_probe_on_a_push(stack, optimised):
    """IP is one past the probe, and after a push that has another rule."""
    from_regs = stack(f"push-{optimised}")
    assert starts(from_regs, *CHAIN), from_regs
    from_handler = stack(f"push-handler-{optimised}")
    assert ("optimized_callback" in from_handler) == bool(optimised)
    assert starts(from_handler[from_handler.index(CHAIN[0]):], *CHAIN)


def test_the_search_for_a_module_cannot_be_traced(consoles):
    """A stacktrace command there would make a walk start another."""
    names = set(traces.guest_lines(consoles["traceable"].text))
    assert "load_module" in names
    assert not names & {"mod_find", "module_unwind_table"}
