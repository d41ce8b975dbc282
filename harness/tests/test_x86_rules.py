# SPDX-License-Identifier: GPL-2.0
"""Our rules for x86-64, beside ORC's and beside the compiler's CFI."""

import bisect
import re
import struct
from collections import Counter

import pytest

from . import disassembly
from .test_decoder import by_readelf
from .. import bases, elf, tree
from ..orc import registers, with_both_tables
from ..process import output

pytestmark = pytest.mark.arch("x86_64")

NO_RULE = ("unknown",)
SP, BP = 7, 6
# ORC is false for a few bytes of each. The first has a pushf only on CPUs with
# SMAP, and the second clears its caller's frame pointer. On 6.12, the third
# has an ENDBR before its hint. On mainline, it overwrites its return address
# in order to jump to a BPF trampoline.
UNPROVEN = {
    base: {("__stack_chk_fail", NO_RULE),
           ("rewind_stack_and_make_dead", NO_RULE), third}
    for base, third in [
        (bases.STABLE, ("warn_thunk_thunk", NO_RULE)),
        (bases.MAINLINE, ("ftrace_regs_caller_end", ("unknown-signal",)))]}
NON_STANDARD = "machine_real_restart", "handle_interrupted_saferet"


class Ranges:
    """Values that hold from their address up to the next."""

    def __init__(self, pairs):
        self.addresses, self.values = zip(*pairs)

    def __getitem__(self, address):
        rank = bisect.bisect(self.addresses, address)
        return self.values[rank - 1] if rank else NO_RULE


def our_rules(host_programs, file):
    """Kind, and then where the CFA, PC, SP and FP are."""
    def rule(kind, *places):
        return ((kind, *places) if kind.startswith(("call", "regs"))
                else NO_RULE if kind == "none" else (kind,))

    lines = output([host_programs / "unwind-dump", "--rules", file])
    return Ranges((int(line.split()[0], 16), rule(*line.split()[1:]))
                  for line in lines.splitlines())


def from_orc(names, sp_offset, bp_offset, bits):
    """What unwind_orc.c does with an entry, in the words of unwind-dump."""
    sp_reg, bp_reg, kind = bits & 15, bits >> 4 & 15, bits >> 8 & 7
    if kind < 2:
        return ("end",) if kind else NO_RULE

    cfa = {"AX": "r0{:+}", "DX": "r1{:+}", "DI": "r5{:+}", "BP": "r6{:+}",
           "SP": "r7{:+}", "R10": "r10{:+}", "R13": "r13{:+}",
           "BP_INDIRECT": "[r6{:+}]", "SP_INDIRECT": "[r7]{:+}"}[names[sp_reg]]
    cfa = cfa.format(sp_offset)
    signal = "-signal" if bits >> 11 & 1 else ""
    if kind == 2:
        bp = {"UNDEFINED": "same", "PREV_SP": "[cfa{:+}]",
              "BP": "[r6{:+}]"}[names[bp_reg]]
        return "call" + signal, cfa, "[cfa-8]", "same", bp.format(bp_offset)
    if kind == 3:
        return "regs" + signal, cfa, "[cfa+128]", "[cfa+152]", "[cfa+32]"
    return "regs" + signal, cfa, "[cfa+0]", "[cfa+24]", "same"


def orc_rules(file):
    data = file.read_bytes()
    ips, entries = (elf.sections(file)[name]
                    for name in (".orc_unwind_ip", ".orc_unwind"))
    names = {number: name for name, number in registers().items()}
    pairs = []
    for nth in range(ips.size // 4):
        offset, = struct.unpack_from("<i", data, ips.offset + 4 * nth)
        pairs.append((ips.address + 4 * nth + offset, from_orc(
            names,
            *struct.unpack_from("<hhH", data, entries.offset + 6 * nth))))
    # As in the kernel, the end of one section yields to the start of the next.
    pairs.sort(key=lambda pair: (pair[0], pair[1] != NO_RULE))
    return Ranges(pairs)


@pytest.fixture(scope="module")
def with_both(kernel, tmp_path_factory):
    return with_both_tables(kernel, tmp_path_factory.mktemp("orc"))


def test_the_same_as_orc_wherever_it_is_proven(host_programs, with_both):
    ours, orc = our_rules(host_programs, with_both), orc_rules(with_both)
    functions = Ranges(elf.symbols(with_both))
    differences = [(functions[address], ours[address], orc[address])
                   for address in sorted({*ours.addresses, *orc.addresses})
                   if ours[address] != orc[address]]
    assert len(orc.addresses) > 100_000
    assert {(function, rule) for function, rule, _ in differences} \
        == UNPROVEN[tree.base()], differences[:20]


def alternatives(file):
    """The addresses that each may replace, and the code that it has."""
    data, sections = file.read_bytes(), elf.sections(file)
    table, code = (sections[name]
                   for name in (".altinstructions", ".altinstr_replacement"))
    entry = struct.Struct("<ii4xBB")
    for at in range(0, table.size, entry.size):
        old, new, room, size = entry.unpack_from(data, table.offset + at)
        old += table.address + at
        new += table.address + at + 4 - code.address + code.offset
        yield range(old, old + room), data[new:new + size]


def test_no_rule_in_the_fixup_for_a_safe_ret(kernel, linux, host_programs):
    """It changes the saved SP and PC one at a time. Older 6.12.y lack it."""
    safe_ret, = (struct.pack("<I", address % 2**32)
                 for address, name in elf.symbols(kernel.vmlinux)
                 if name == "srso_safe_ret")
    fixups = [place for place, code in alternatives(kernel.vmlinux)
              if safe_ret in code]
    entry_code = (linux / "arch/x86/entry/entry_64.S").read_text()
    assert len(fixups) == len(re.findall("FIXUP_.*SAFERET.*%rsp", entry_code))

    ours = our_rules(host_programs, kernel.vmlinux)
    for place in fixups:
        assert {ours[address][0] for address in place} == {"unknown"}
        assert not ours[place.stop][0].startswith("unknown")


def compilers_rules(vmlinux, folder):
    """With debug information, GCC writes its CFI into .debug_frame."""
    copy = folder / "frames"
    output(["objcopy", "--only-section=.debug_frame", vmlinux, copy])
    for fde in by_readelf(copy, ".debug_frame"):
        rows = [(address, (cfa, rules.get(BP, "same")))
                for address, (cfa, rules) in fde["rows"]]
        if rows:
            yield fde["start"], fde["end"], Ranges(rows)


def as_readelf(rule):
    _, cfa, _, _, bp = rule
    return ("exp" if "[" in cfa else cfa,
            "exp" if "r6" in bp else re.sub(r"\[cfa(.*)\]", r"c\1", bp))


def kind_of_difference(function, rule, theirs, code, nth, agreed):
    """The two last agreed at instruction `agreed`, and differ at `nth`."""
    cause, here = code[agreed][1], code[nth][1]
    if rule == NO_RULE and function in (None, *NON_STANDARD):
        return ("STACK_FRAME_NON_STANDARD" if function
                else "a weak function that was replaced")
    if rule == NO_RULE:
        is_filler = re.match(disassembly.SYNTAX["x86_64"].filler, here)
        return "never runs" if is_filler else None
    if cause.startswith("pushf"):
        return "the compiler misses pushf"
    if cause == "nop" and rule[1] == f"r7+{int(theirs[0][3:]) + 8}":
        return "the compiler misses pushf in an alternative"
    if cause == "mov    %r11,%rsp" and rule[1].startswith("[r7]"):
        return "the compiler misses a switch of stacks"
    if any(insn == "iretq" for _, insn, _ in code[nth:nth + 8]):
        return "the compiler misses iret_to_self()"
    if re.fullmatch(r"lea +0x\w+\(%rsp\),%r1[03]", cause) and \
            re.fullmatch(r"r1[03]\+0", theirs[0]) and nth == agreed + 1:
        return "both right, before the stack is realigned"
    return None


def test_beside_the_compiler(kernel, with_both, host_programs, tmp_path,
                             capsys):
    ours = our_rules(host_programs, with_both)
    code = disassembly.instructions(kernel.target, with_both)
    addresses = [address for address, *_ in code]
    names = dict(elf.symbols(with_both))
    kinds, strange = Counter(), []

    for start, end, theirs in compilers_rules(with_both, tmp_path):
        agreed = first = bisect.bisect_left(addresses, start)
        for nth in range(first, bisect.bisect_left(addresses, end)):
            rule, their_rule = ours[addresses[nth]], theirs[addresses[nth]]
            if len(rule) > 1 and as_readelf(rule) == their_rule:
                kinds["the same"] += 1
                agreed = nth
                continue
            kind = kind_of_difference(names.get(start), rule, their_rule, code,
                                      nth, agreed)
            kinds[kind] += 1
            if not kind:
                strange.append((hex(addresses[nth]), rule, their_rule,
                                code[agreed][1], code[nth][1]))

    with capsys.disabled():
        for kind, count in kinds.most_common():
            print(f"\n{count:9} {kind}", end="")
    assert not strange[:20] and kinds["the same"] > 1_000_000
    # If there is no such difference, we have been compared with ourselves.
    assert kinds["the compiler misses pushf"]
