# SPDX-License-Identifier: GPL-2.0
"""Traces as the kernel prints them, and what their ends must look like."""

import bisect
import re
from dataclasses import dataclass

from .. import bases, elf, qemu, tree

# The last frames of a task that is in a system call.
SYSCALL_ROOT = {
    "x86_64": ["do_syscall_64", "entry_SYSCALL_64_after_hwframe"],
    "arm64": ["el0_svc", "el0t_64_sync_handler", "el0t_64_sync"],
    "mips": ["syscall_common"],
}


def pipe(operation):
    """The function that reads or writes a pipe that has no name."""
    return "anon_" * (tree.base() == bases.MAINLINE) + f"pipe_{operation}"


HEADER = re.compile(r"^Call [Tt]race:$", re.M)
END = re.compile(r"^(?:---\[ end|Modules linked in|task:|Oops: "
                 r"|Code: (?!\w\w |Un))", re.M)
FRAME = re.compile(r"^(?: +|RIP: 0010:|\[<\w+>\] )(\w+)(?:[\w.]*\+0x|$)",
                   re.M)
GUESS = re.compile(r"^(?: +|\[<\w+>\] )\? (\w+)", re.M)
X86_PC = re.compile(r"^RIP: 0010:(\w+)", re.M)


@dataclass
class Trace:
    frames: list[str]       # innermost first, without guesses
    verdict: str | None     # the text after "unreliable "
    text: str

    @property
    def guesses(self):
        return GUESS.findall(self.text)

    def starting_at(self, function):
        assert function in self.frames, self.text
        return self.frames[self.frames.index(function):]


def parse(log):
    traces = []
    before, *parts = HEADER.split(log)
    for part in parts:
        text = END.split(part)[0]
        # x86 prints the faulting PC only among the registers.
        first = X86_PC.findall(before)[-1:] if "RSP: " in before else []
        verdict = re.search(r"^unwind: unreliable (.*)", part, re.M)
        traces.append(Trace(first + FRAME.findall(text),
                            verdict and verdict[1], text))
        before = part[len(text):]
    return traces


def in_order(wanted, frames):
    rest = iter(frames)
    return all(name in rest for name in wanted)


def ends_in_syscall(kernel, frames):
    root = SYSCALL_ROOT[kernel.target.arch]
    return frames[-len(root):] == root


def check_action(kernel, frames, own):
    """`frames` are of a write to the demo module's file.

    The module has no tail calls, so `own` must be its very frames.
    """
    assert frames[:len(own) + 2] == [*own, "demo_action", "full_proxy_write"]
    assert frames[len(own) + 2:][:2] == ["vfs_write", "ksys_write"]
    assert ends_in_syscall(kernel, frames), frames
    assert len(set(frames)) == len(frames), frames


def check_oops(kernel, module):
    oops = f"{qemu.ACTION} oops"
    console = qemu.boot(kernel, "oops", [qemu.LOAD, oops], [module])
    trace, = parse(console.after(oops))
    check_action(kernel, trace.frames, ["demo_leaf", "demo_oops"])
    assert not trace.verdict


def guest_lines(log):
    return re.findall(r"^guest: (.*)", log, re.M)


def samples(file, log):
    """The functions of `file` in each list of addresses that a guest said."""
    symbols = elf.symbols(file)

    def name(pc):
        after = bisect.bisect(symbols, int(pc, 16), key=lambda row: row[0])
        return symbols[after - 1][1].partition(".")[0]

    return [list(map(name, line.split()))
            for line in re.findall(r"^guest: sample(.*)", log, re.M)]


def statistics(log):
    return dict(line.split(": ") for line in guest_lines(log))
