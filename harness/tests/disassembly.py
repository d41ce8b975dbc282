# SPDX-License-Identifier: GPL-2.0
"""Where each function can jump and call, by objdump. No CFI is read."""

import bisect
import functools
import re
from collections import defaultdict
from typing import NamedTuple

from .. import shared
from ..process import output

ANYWHERE = "*"


class Syntax(NamedTuple):
    call: str
    jump: str               # direct, conditional or not
    indirect_jump: str      # other than a return
    last: str               # nothing runs on from it
    filler: str


SYNTAX = {
    "x86_64": Syntax(r"(cs )?call", r"(cs )?j\w+ +[^* ]",
                     r"(notrack )?jmp +\*",
                     r"(cs )?jmp|l?ret|iret|sysret|ud2|int3|(cs )?call",
                     r"(data16 |cs )*nop|xchg +%ax,%ax|int3"),
    "arm64": Syntax(r"bl\s", r"(b|b\.\w+|[ct]bn?z)\s", r"br\s",
                    r"(b|bl|br|brk|e?ret)(\s|$)", r"nop|udf"),
    "mips": Syntax(r"(jal|balc?)\s", r"(j|b(?!al|reak)\w*)\s",
                   r"(jr|jr\.hb|jrc|jic)\s+(?!ra)",
                   r"(j|jr|jr\.hb|jrc|b|bc|jal|balc|eret|break)(\s|$)", "nop"),
}

# The kernel writes these jumps when it runs.
PATCHED = re.compile(r"__SCT__|__x86_indirect_")


@functools.cache
def instructions(target, file, *options):
    """Address, text and section of each instruction, in order.

    All of vmlinux takes seconds. objdump's `options` can choose a part.
    """
    found = []
    text = output([f"{target.cross}objdump", "-d", "--no-show-raw-insn",
                   *options, file])
    for part in text.split("\nDisassembly of section ")[1:]:
        section = part.partition(":")[0]
        found += [(int(address, 16), insn, section) for address, insn in
                  re.findall(r"^ *([0-9a-f]+):\t(.*)", part, re.M)]
    return found


class Program:
    """A linked file. A function is what follows a symbol, as for kallsyms."""

    def __init__(self, target, file):
        self.addresses = defaultdict(set)
        self.names = {}
        for address, name in re.findall(r"^(\w+) [tTwW] ([^$.]\S*)$",
                                        output(["nm", file]), re.M):
            self.addresses[name].add(int(address, 16))
            self.names[int(address, 16)] = name
        self.starts = sorted(self.names)
        self.jumps, self.calls = defaultdict(set), defaultdict(set)
        self.runs_on = defaultdict(set)
        # On x86, the functions that an indirect call or jump may lead into.
        self.landings = set()
        self._read_code(target, instructions.__wrapped__(target, file))
        for name, addresses in self.addresses.items():
            for address in addresses if PATCHED.match(name) else ():
                self.jumps[address].add(ANYWHERE)

    def function_at(self, address):
        return self.starts[bisect.bisect(self.starts, address) - 1]

    def _read_code(self, target, code):
        call, jump, indirect_jump, last, filler = (
            re.compile(pattern).match for pattern in SYNTAX[target.arch])

        @functools.cache
        def effect(insn):
            """The edge that it adds, and whether it is last or a filler."""
            edges = to = None
            if indirect_jump(insn):
                edges, to = self.jumps, ANYWHERE
            elif (is_call := call(insn)) or jump(insn):
                if found := re.search(r"\b([0-9a-f]+) <", insn):
                    edges = self.calls if is_call else self.jumps
                    to = self.function_at(int(found[1], 16))
            return edges, to, bool(last(insn)), bool(filler(insn))

        function, runs_on, in_slot = None, False, False
        has_slots = target.arch == "mips"
        for address, insn, _ in code:
            if address in self.names:
                if runs_on:
                    self.runs_on[function].add(address)
                function, runs_on = address, True

            if insn == "endbr64":
                self.landings.add(function)
            edges, to, is_last, is_filler = effect(insn)
            if edges is not None:
                edges[function].add(to)
            if not in_slot and not is_filler:
                runs_on = not is_last
            in_slot = has_slots and is_last

    @functools.cache
    def reachable(self, start):
        """The functions that `start` can turn into by tail calls."""
        found, todo = {start}, [start]
        while todo:
            function = todo.pop()
            new = (self.jumps[function] | self.runs_on[function]) - found
            found |= new
            todo += new
        return found


@shared.once
def whole_kernel(target, file):
    """The Program of a kernel that has been built, read once in a run."""
    return Program(target, file)
