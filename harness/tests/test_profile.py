# SPDX-License-Identifier: GPL-2.0
"""From a real guest to folded stacks, and what a profiler relies on."""

import re
from collections import Counter
from statistics import mode
from xml.etree import ElementTree

import pytest

from . import traces
from .. import flamegraph, profile, qemu, tree
from ..process import Failure, output
from ..qemu import TRACING

WITH_CHAINS = pytest.mark.arch("x86_64", "arm64")

DUMP = "write /proc/sysrq-trigger t"
OOPS = f"{qemu.ACTION} oops"
SHOW = f"cat {TRACING}/trace"
SWITCH = "write /proc/sys/kernel/unwind_user_stacks"
CAP = "write /proc/sys/kernel/perf_event_max_stack"

CHAINS = ["perf user", "perf user-loop", "perf user-unmapped",
          "perf user-kernel", "perf user-broken", "perf user-deep",
          f"{CAP} 20", "perf user-deep", f"{CAP} 300", "perf user-deep",
          f"{CAP} 127"]
SCRIPTS_WITH_CHAINS = {
    # A consumer that keeps the tables of init and of the vDSO.
    "chains": [f"write {TRACING}/options/userstacktrace 1",
               f"until {qemu.DEBUGFS}/unwind_user_stats tables: 2", *CHAINS],
    "chains by frame pointers": [f"{SWITCH} 0", *CHAINS, f"{SWITCH} 1"],
    "ftrace": [*(f"write {TRACING}/{file} 1" for file in (
                   "options/stacktrace", "options/userstacktrace",
                   "events/task/task_rename/enable")),
               "write /proc/self/comm cause", f"write {TRACING}/tracing_on 0",
               SHOW],
}


def stacks(folded):
    lines = (line.rpartition(" ") for line in folded.splitlines())
    return Counter({tuple(stack.split(";")): int(count)
                    for stack, _, count in lines})


def fold(text, *options):
    return stacks(output([flamegraph.build(tree.workspace() / "tools"),
                          *options], stdin=text))


def kernel_names(stack):
    return [name[:-4] for name in stack if name.endswith("_[k]")]


@pytest.mark.slow_except("x86_64")
@pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el")
def test_make_profile(kernel, tmp_path):
    folded, picture = profile.draw(kernel, profile.DEFAULT, tmp_path)
    found = stacks(folded.read_text())
    periods = re.findall(r"(\d+) cpu-clock",
                         folded.with_suffix(".txt").read_text())
    assert len(periods) > 200 and found.total() == sum(map(int, periods))

    root = traces.SYSCALL_ROOT[kernel.target.arch][::-1]
    for wrapper, callee in (("read", "get_random_bytes_user"),
                            ("write", traces.pipe("write"))):
        callees = [f"ksys_{wrapper}", f"vfs_{wrapper}", callee]
        chains = [stack for stack in found if stack[0] == "head"
                  and traces.in_order(callees, kernel_names(stack))]
        assert chains, callees
        for stack in chains:
            in_kernel = kernel_names(stack)
            assert in_kernel[:len(root)] == root, stack
            assert kernel_names(stack[-len(in_kernel):]) == in_kernel
            assert wrapper in stack[-len(in_kernel) - 1], stack
            assert any("libc_start_main" in name for name in stack), stack
    in_bash = ["main", "reader_loop", "execute_command"]
    assert [stack for stack in found
            if traces.in_order(in_bash, stack) and len(stack) > 20]

    colours = {frame.findtext("{*}title").split()[0]:
               frame.find("{*}rect").get("fill")
               for frame in ElementTree.parse(picture).findall(".//{*}g")
               if frame.findtext("{*}title")}
    kernel_colour, = {colour for name, colour in colours.items()
                      if name.startswith("vfs_")}
    assert colours["main"] == colours["reader_loop"] != kernel_colour


@pytest.mark.slow
@pytest.mark.targets("x86_64")
def test_a_command_stays_text(kernel):
    command = "echo '<a> & \"$b\"' $((6 * 7))\r\nexit 3"
    with pytest.raises(Failure, match=r'failed.*\n<a> & "\$b" 42\n'):
        profile.record(kernel, command)


@pytest.fixture(scope="module")
def consoles(kernel, module):
    more = {} if kernel.target.arch == "mips" else SCRIPTS_WITH_CHAINS
    return qemu.boot_for_all(
        kernel, "fold", {"tasks": [DUMP], **more, "oops": [qemu.LOAD, OOPS]},
        [module], cpus=1)


@pytest.fixture(params=["chains", "chains by frame pointers"])
def user_chains(request, consoles):
    console = consoles[request.param]
    assert not re.search("guest: error|WARNING|BUG|Oops", console.text)
    return console


def depth(console, event, nth=0):
    """The usual one: a preemption now and then gives a sample elsewhere."""
    return int(mode(re.findall(r"depth (\d+)",
                               console.after(f"perf {event}", nth))))


@WITH_CHAINS
def test_the_depth_cap_is_obeyed(user_chains):
    assert [depth(user_chains, "user-deep", nth) for nth in range(3)] == [
        127, 20, 200 + depth(user_chains, "user")]


@WITH_CHAINS
@pytest.mark.parametrize("damage", ["loop", "unmapped", "kernel", "broken"])
def test_a_bad_user_chain_ends(kernel, user_chains, damage):
    """The chain is sound up to outer(), whose own record is then not found."""
    whole, cut = (mode(map(tuple, traces.samples(
        kernel.dir / "guest-init", user_chains.after(f"perf {event}"))))
        for event in ("user", f"user-{damage}"))
    sound = whole.index("outer") + 1
    # arm64's CFI has no need of the frame pointer.
    if cut == whole and kernel.target.arch == "arm64":
        assert f"{SWITCH} 0" not in user_chains.text
        return
    assert cut[:sound] == whole[:sound] and "main" not in cut
    assert depth(user_chains, f"user-{damage}") <= (
        127 if damage == "loop" else sound + 1)


def test_sysrq_t_folds_to_one_count_a_task(consoles):
    log = consoles["tasks"].after(DUMP)
    found = fold(log)
    assert found.total() == len(re.findall("^task:", log, re.M)) > 15
    assert len(found) < found.total()
    assert sum(count for stack, count in found.items()
               if traces.in_order(["kthread", "rescuer_thread"], stack)
               ) == traces.FRAME.findall(log).count("rescuer_thread") > 0
    # The dump is preemptible, so its own parent may run meanwhile.
    cut = [stack[0] for stack in found.elements() if "unreliable" in stack[0]]
    assert cut == ["[unreliable:running]"] * log.count("unwind: unreliable")
    assert len(cut) <= 2


def test_an_oops_folds(kernel, consoles):
    (stack, count), = fold(consoles["oops"].after(OOPS)).items()
    frames = list(stack[::-1])
    traces.check_action(kernel, frames[frames.index("demo_leaf"):],
                        ["demo_leaf", "demo_oops"])
    assert count == 1


def check_one_joined_stack(text, user_heading):
    """`text` is ftrace's, of one task_rename with both of its stacks."""
    (stack, count), = fold(text, "-k", "--no-comm").items()
    user = text.partition(user_heading)[2].count("=>")
    assert count == 1 and user > 1
    assert len(stack) == user + len(kernel_names(stack[user:]))
    assert "comm_write" in kernel_names(stack)


@pytest.mark.arch("x86_64", "arm64")
def test_ftrace_joins_kernel_and_user_stacks(consoles):
    check_one_joined_stack(consoles["ftrace"].printed(SHOW),
                           "<user stack trace>")
