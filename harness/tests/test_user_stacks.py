# SPDX-License-Identifier: GPL-2.0
"""User stacks of our own programs, whose calls are known from their source."""

import bisect
import re

import pytest

from . import failslab, traces
from .. import bases, elf, qemu
from ..process import output
from ..qemu import TRACING, USER_STATS
from ..user import programs

# A function's name, or in brackets a file's. MIPS's __start has no size.
ROOT = r"main \[libc\] __libc_start_main (_start|\[\w+\])"
SIGNAL = r"leaf middle handler \[(libc|linux)\] faulting_leaf"

# The frames above the scenario's own function.
SCENARIOS = {
    "plain": "leaf middle",
    "with_alloca": "leaf middle",
    "realigned": "leaf middle with_alloca",
    "large_frame": "leaf middle",
    "deep": r"leaf recurse recurse\*99",
    "child": "leaf middle",
    "old_signal": SIGNAL,
    "rt_signal": SIGNAL,
    "signal_stack": SIGNAL,
    "vdso": r"\[linux\]",
    "system_call": "getcwd",
    "loaded": "leaf middle in_library",
    "reused": "leaf middle in_library",
    "stub": r"(\[scenarios\]|bound_lazily)",
    "binder": r"\[ld\]( \[ld\])+",
    "after_longjmp": "leaf",
    "tail_call": "leaf middle",
}
OTHERS = {"too_deep": r"stopped: leaf recurse recurse\*125",
          "thread": r"complete: leaf middle thread_start \[libc\] \[libc\]"}
WITH_FRAME_RECORDS = {
    "jit": rf"no-cfi: leaf middle \? jit {ROOT}",
    "own_restorer": r"complete: leaf middle handler \[scenarios\] "
                    f"faulting_leaf own_restorer {ROOT}",
}

# Each gets a uretprobe, and a uprobe on its first instruction.
PROBED = ("leaf", "middle", "plain", "with_alloca", "recurse", "jumper",
          "jumps_back", "tail_caller", "handler")

# The verdict of a stack through a file, after each change to it.
CHANGES = {
    "at first": "complete", "overwritten": "no-table",
    "overwritten, later": "complete", "open for writing": "refused",
    "closed again": "complete", "written through a mapping": "complete",
    "moved": "complete", "replaced by memory": "no-cfi",
    "made executable": "complete", "in a memfd": "no-cfi",
    "in a sealed memfd": "complete", "past the quota": "refused",
    "within it again": "complete",
}

SWITCH = "write /proc/sys/kernel/unwind_user_stacks"
# Tables outlast their last consumer by two seconds.
AWAIT_NONE = f"until {qemu.DEBUGFS}/unwind_user_stats files: 0"


def expected(kernel):
    return {name: f"complete: {frames} {name} {ROOT}"
            for name, frames in SCENARIOS.items()} | OTHERS | (
        {} if kernel.target.arch == "mips" else WITH_FRAME_RECORDS)


def run(folder, *names):
    return f"run /{folder.name}/scenarios {' '.join(names)}"


def file_offsets(program):
    text = elf.sections(program)[".text"]
    return [(address - text.address + text.offset, name)
            for address, name in elf.symbols(program)]


def probes(folder, functions=PROBED, kinds="pr"):
    offsets = {name: at for at, name in file_offsets(folder / "scenarios")}
    return [*(f"append {TRACING}/uprobe_events {kind}:{kind}_{name} "
              f"/{folder.name}/scenarios:{offsets[name]:#x}"
              for name in functions for kind in kinds),
            f"write {TRACING}/events/uprobes/enable 1"]


def boot(kernel, folder):
    everything = run(folder, *expected(kernel))
    consoles = qemu.boot_for_all(kernel, f"user-{folder.name}", {
        "idle": [USER_STATS],
        "scenarios": [everything],
        "changes": [f"run /{folder.name}/changes", AWAIT_NONE, USER_STATS],
        "stuck": [run(folder, "stuck")],
        "crash": [run(folder, "crash"),
                  "write /proc/sys/kernel/print-fatal-signals 1",
                  run(folder, "crash")],
        "off": [f"{SWITCH} 0", run(folder, "plain"), USER_STATS,
                "sleeper backtrace", f"{SWITCH} 1"],
        "probed": [*probes(folder), everything,
                   f"cat {TRACING}/uprobe_profile",
                   f"write {TRACING}/events/uprobes/enable 0"],
        "ftrace": [f"write {TRACING}/options/userstacktrace 1",
                   f"write {TRACING}/options/sym-userobj 1",
                   f"mkdir {TRACING}/instances/heir",
                   f"rmdir {TRACING}/instances/heir",
                   f"write {TRACING}/events/task/task_rename/enable 1",
                   run(folder, "renames"), run(folder, "long_path"),
                   f"write {TRACING}/options/userstacktrace 0", AWAIT_NONE],
    }, [folder])
    for console in consoles.values():
        assert not re.search("WARNING|BUG|Oops", console.text)
    return consoles


@pytest.fixture(scope="module")
def folder(kernel):
    return programs.scenarios(kernel)


@pytest.fixture(scope="module")
def consoles(kernel, folder):
    return boot(kernel, folder)


def stacks(console):
    assert "guest: error" not in console.text, console.parts
    return dict(re.findall(r"^guest: (\w[^:\n]*), (\S+: .*)$", console.text,
                           re.M))


def check_scenarios(kernel, console):
    found = stacks(console)
    for name, pattern in expected(kernel).items():
        assert re.fullmatch(pattern, found[name]), (name, found[name])


def boot_and_check(kernel, abi=""):
    """The scenarios, with and without uprobes, for another kernel or ABI."""
    consoles = boot(kernel, programs.scenarios(kernel, abi))
    check_scenarios(kernel, consoles["scenarios"])
    check_scenarios(kernel, consoles["probed"])


def test_scenarios(kernel, consoles):
    check_scenarios(kernel, consoles["scenarios"])


def test_under_uprobes(kernel, consoles):
    check_scenarios(kernel, consoles["probed"])
    hits = dict(re.findall(r"([pr]_\w+) +(\d+)$", consoles["probed"].text,
                           re.M))
    assert len(hits) == 2 * len(PROBED) and "0" not in hits.values(), hits


@pytest.mark.arch("x86_64")
@pytest.mark.base(bases.MAINLINE)
def test_within_an_optimized_uprobe(kernel, folder):
    """SP has moved there, and the program's CFI does not know."""
    console = qemu.boot(kernel, "user-optimized",
                        [*probes(folder, ["long_nop"], "p"),
                         run(folder, "optimized_probe")], [folder])
    assert stacks(console)["optimized_probe"].startswith("changing: long_nop")


@pytest.mark.slow
@pytest.mark.targets("mips64el")
@pytest.mark.parametrize("abi", ["o32", "n32"])
def test_32_bit_tasks(kernel, abi):
    boot_and_check(kernel, abi)


@pytest.mark.arch("arm64")
def test_return_addresses_are_signed(kernel, folder):
    assert "paciasp" in output([f"{kernel.target.cross}objdump",
                                "--disassemble=middle", folder / "scenarios"])


def test_a_file_that_changes(consoles):
    found = stacks(consoles["changes"])
    for change, verdict in CHANGES.items():
        frames = rf" sample_through show_\w+ {ROOT}" * (verdict == "complete")
        assert re.match(rf"{verdict}: leaf \?{frames}", found[change]), change


def test_no_tables_without_a_consumer(consoles):
    before, after = (traces.statistics(consoles[when].after(USER_STATS))
                     for when in ("idle", "changes"))
    assert set(before.values()) == {"0"}
    assert after["tables"] == after["bytes"] == "0" != after["walks-complete"]


def test_the_switch(consoles):
    console = consoles["off"]
    assert "middle plain" not in console.text
    assert traces.statistics(console.after(USER_STATS))["files"] == "0"
    assert "kernel: reliable\nguest: user: disabled" in console.text


def test_without_memory_for_a_map(kernel, folder):
    """The task tries again now and then, but not for each of 1,000 samples."""
    sample, count = run(folder, "many_samples"), f"cat {failslab.FOLDER}/times"
    console = qemu.boot(
        kernel, "user-no-memory",
        [*failslab.within(kernel, "ustack_make_map"), sample, count,
         failslab.STOP, run(folder, "plain")], [folder], "nokaslr",
        cpus=1, icount=True)
    found = stacks(console)
    assert found["many_samples"].startswith("no-table: leaf")
    assert re.fullmatch(expected(kernel)["plain"], found["plain"])
    left, = traces.guest_lines(console.after(count))
    assert 0 < failslab.TIMES - int(left) < 100


def names(folder, frames):
    """Of frames that are files and offsets. Those in libraries have none."""
    symbols = file_offsets(folder / "scenarios")

    def name(offset):
        return symbols[bisect.bisect(symbols, int(offset, 16) - 1,
                                     key=lambda row: row[0]) - 1][1]

    return [name(offset) if file.endswith("/scenarios") else "[libc]"
            for file, offset in frames]


def backtrace(folder, text):
    kernel_part, verdict, user_part = re.search(
        r"((?:\[<0>\] .*\n)+)kernel: (\S+)\n((?:.*\n)*?)user: complete\n",
        text.replace("guest: ", "")).groups()
    assert verdict == "reliable"
    frames = names(folder, re.findall(r"\[<u>\] (\S+)\+(\w+)", user_part))
    assert re.fullmatch(r"__?start", frames[-1])
    return re.findall(r"\] (\w+)", kernel_part), frames[:-1]


def test_where_a_task_is_stuck(kernel, folder, consoles):
    text = consoles["stuck"].text
    in_kernel, in_user = backtrace(folder, text)
    assert "do_nanosleep" in in_kernel
    assert traces.ends_in_syscall(kernel, in_kernel)
    assert in_user[0] == "[libc]"
    assert in_user[-5:] == ["sleeper", "stuck", "main", "[libc]", "[libc]"]
    assert "without privilege: Permission denied" in text


def test_a_crash_is_logged_on_request(folder, consoles):
    quiet, logged = (consoles["crash"].after(run(folder, "crash"), nth)
                     for nth in range(2))
    assert "[<u>]" not in quiet
    in_kernel, in_user = backtrace(folder, logged)
    assert "get_signal" in in_kernel
    # The first frame is exact, and may be its function's first instruction.
    assert in_user[1:] == ["middle", "crash", "main", "[libc]", "[libc]"]


def last_event(consoles, command):
    return consoles["ftrace"].after(command).rpartition("newcomm=renamed")[2]


def test_ftrace_has_more_than_eight_frames(folder, consoles):
    assert "guest: error" not in consoles["ftrace"].text
    frames = re.findall(r"=> (\S+)\[\+(\w+)\]",
                        last_event(consoles, run(folder, "renames")))
    assert [file.rpartition("/")[2] for file, _ in frames[-37:]] == [
        "libc.so.6", *["scenarios"] * 33, "libc.so.6", "libc.so.6",
        "scenarios"]
    # All calls of rename_at() but one have the same return address.
    assert len(set(frames[-35:-5])) == 1


def test_ftrace_prints_a_stack_whose_paths_do_not_fit(folder, consoles):
    frames = re.findall(r"=> +(\S+)",
                        last_event(consoles, run(folder, "long_path")))
    assert frames[-106].startswith(f"/{'0' * 200}[")
    assert re.fullmatch(r"<\w+>", frames[-1])
    assert len(set(frames[-40:-5])) == 1


@pytest.mark.arch("arm64")
def test_the_start_of_sigreturn(kernel, folder):
    """The PC is past the trampoline, and in_syscall() is not yet true."""
    event = f"{TRACING}/events/kprobes/call"
    console = qemu.boot(kernel, "user-sigreturn", [
        f"append {TRACING}/kprobe_events p:call do_el0_svc x8=+64(%x0):u64",
        f"write {event}/filter x8==139", f"write {event}/enable 1",
        f"write {TRACING}/options/userstacktrace 1",
        f"write {TRACING}/options/sym-userobj 1",
        run(folder, "signalled")], [folder])
    stack = console.text.rpartition("x8=139")[2]
    in_files = re.findall(r"=> (\S+)\[\+(\w+)\]", stack)
    assert names(folder, in_files) == [
        "faulting_leaf", "rt_signal", "signalled", "main", "[libc]", "[libc]",
        "_start"]
    # The vDSO is no file.
    assert stack.count("=>") == len(in_files) + 1
