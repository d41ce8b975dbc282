# SPDX-License-Identifier: GPL-2.0
"""The deepest chain of the unwinder's own functions, from the built code."""

import functools
import math
import re

from .disassembly import instructions, whole_kernel
from .test_decoder import by_readelf
from .. import elf, patchset, tree

LIMIT, USER_LIMIT = 768, 1280
SP = {"x86_64": "r7", "arm64": "r31", "mips": "r29"}

WAYS_IN = ("arch_stack_walk", "arch_stack_walk_reliable", "unwind_cfi_show",
           "unwind_init_running", "unwind_init_blocked",
           "unwind_init_frame_info", "unwind", "arch_stack_save",
           "unwind_explain_task", "unwind_find_cfa")


# The rest is tests, what makes tables, what only registers rules, and ftrace.
UNWINDER = (r"(kernel|lib|arch/{})/"
            r"(?!.*(test|lies|dwarf/|compile/|elf/|kprobes/|net/|ftrace_))"
            r".*\.[cS]")


def own_objects(kernel):
    """One for each source file that the series adds, whatever its name."""
    ours = re.compile(UNWINDER.format(kernel.target.arch.removesuffix("_64")))
    return [name[:-1] + "o" for name in
            patchset.new_files(tree.patches())
            if ours.fullmatch(name)]


def functions_of(kernel, program, name):
    return {address for _, symbol in elf.symbols(kernel.dir / name)
            for address in program.addresses[symbol]}


def realigned_size(kernel, fde):
    """On x86, the CFI does not give the size of such a frame."""
    size = 8
    for _, insn, _ in instructions(kernel.target, kernel.vmlinux,
                                   f"--start-address={fde['start']}",
                                   f"--stop-address={fde['end']}"):
        if insn.startswith("push"):
            size += 8
        elif found := re.fullmatch(r"(sub|add|and) +(.*),%rsp", insn):
            amount = int(found[2].removeprefix("$"), 16)
            amount -= amount >> 63 << 64
            size += max(0, amount if found[1] == "sub" else -amount)
    return size


def frame_sizes(kernel, program, functions):
    def owner(fde):
        return program.function_at(fde["end"] - 1)

    sizes = dict.fromkeys(functions, 0)
    for fde in by_readelf(kernel.vmlinux,
                          wanted=lambda fde: owner(fde) in sizes):
        function = owner(fde)
        cfas = [cfa.partition("+") for _, (cfa, _) in fde["rows"]]
        if {register for register, *_ in cfas} == {SP[kernel.target.arch]}:
            size = max(int(offset) for *_, offset in cfas)
        elif kernel.target.arch == "x86_64":
            size = realigned_size(kernel, fde)
        else:
            size = math.inf
        sizes[function] = max(sizes[function], size)
    return sizes


def test_the_deepest_chain(kernel, capsys):
    program = whole_kernel(kernel.target, kernel.vmlinux)
    objects = {name: functions_of(kernel, program, name)
               for name in own_objects(kernel)}
    own = set().union(*objects.values())
    sizes = frame_sizes(kernel, program, own)
    reached = set()

    @functools.cache
    def deepest(function):
        assert function not in reached, f"{program.names[function]} recurses"
        reached.add(function)
        below = [deepest(callee) for callee in program.calls[function] & own]
        size, chain = max(below, default=(0, []))
        here = size + sizes[function], [
            f"{program.names[function]}:{sizes[function]}", *chain]
        # A tail call gives up its frame first.
        return max([here, *map(deepest,
                               program.jumps[function] & own - {function})])

    for ways_in, limit in (WAYS_IN, LIMIT), (["ustack_save"], USER_LIMIT):
        size, chain = max(deepest(address) for name in ways_in
                          for address in program.addresses[name] & own)
        with capsys.disabled():
            print(f"\n{kernel.name}: {size} bytes of stack:", *chain)
        assert size < limit
    assert program.addresses["unwind_cfi_evaluate"] & reached
    # A walk is all that an architecture's code is for. If one of its objects
    # is not among the direct calls, then its frames have not been counted.
    assert not [name for name, functions in objects.items()
                if name.startswith("arch/") and not functions & reached]
