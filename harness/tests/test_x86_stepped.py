# SPDX-License-Identifier: GPL-2.0
"""objtool's rules for random functions, beside what the processor does.

Each function is stepped on the host. Wherever it has a rule, that must give
the true CFA, return address and frame pointer.
"""

import random
import re
import struct
import subprocess

import pytest

from .test_x86_rules import NO_RULE
from .x86_assembly import Assembled
from ..settings import HARNESS

pytestmark = pytest.mark.arch("x86_64")

# %rsi holds 16, and %rdi points at the top of another stack.
AROUND = [
    "push %rbx; {}; pop %rbx",
    "push %rbp; {}; pop %rbp",
    "push %rbp; xor %ebp, %ebp; {}; pop %rbp",
    "push %rbp; mov %rsp, %rbp; {}; pop %rbp",
    "push %rbp; mov %rsp, %rbp; {}; leave",
    "push %rbp; mov %rsp, %rbp; and $-32, %rsp; {}; leave",
    "sub $24, %rsp; {}; add $24, %rsp",
    "sub $8, %rsp; mov %rbp, (%rsp); {}; mov (%rsp), %rbp; add $8, %rsp",
    "pushf; {}; lea 8(%rsp), %rsp",
    "mov %rsp, %rdx; {}; mov %rdx, %rsp",
    "push %rbp; mov %rsp, %rbp; mov %rsp, %rdx; sub %rsi, %rdx;"
    "and $-16, %rdx; {}; mov %rdx, %rsp; push %rax; leave",
    "lea 8(%rsp), %r10; and $-32, %rsp; push -8(%r10); push %rbp;"
    "mov %rsp, %rbp; push %r10; {}; pop %r10; pop %rbp; lea -8(%r10), %rsp",
    "mov %rsp, (%rdi); mov %rdi, %rsp; {}; pop %rsp",
    "sub sixteen(%rip), %rsp; {}; add sixteen(%rip), %rsp",
    "neg %rsi; lea (%rsp,%rsi), %rsp; neg %rsi; {}; lea (%rsp,%rsi), %rsp",
    "pushw %ax; {}; popw %ax",
    "enter $16, $0; {}; leave",
    "xchg %rbp, %r8; {}; xchg %rbp, %r8",
    "pop %r9; {}; push %r9",
    "notq (%rsp); {}; notq (%rsp)",
    "test %rsi, %rsi; jz {label}; {}; {label}:",
    "test %rsi, %rsi; jnz {label}; {}; {label}:",
    "mov $2, %ecx; {label}: {}; dec %ecx; jg {label}",
]
ALONE = [
    "nop", "nop", "nop", "inc %rax", "sub $8, %rdx", "add $8, %r10",
    "inc %rbp", "sub $8, %spl", "mov %rsp, %rax", "mov %rsp, %rbp",
    "lea 8(%rsp), %rdx", "mov %rax, (%rsp)", "mov %eax, 12(%rsp)",
    "movups %xmm0, -8(%rsp)", "mov 8(%rsp), %rbp", "push %rax; pop (%rsp)",
    "call harmless", "call lowers_sp", "call changes_fp",
]
CALLEES = """
FUNC harmless; ret; END harmless
FUNC lowers_sp; push (%rsp); ret; END lowers_sp
FUNC changes_fp; inc %rbp; ret; END changes_fp
"""

SAMPLE = struct.Struct("<5Q17Q1024s")


def code(rng, depth):
    if not depth:
        return rng.choice(ALONE)
    inside = "; ".join(code(rng, rng.randrange(depth))
                       for _ in range(rng.randint(1, 2)))
    return rng.choice(AROUND).format(inside, label=f".L{rng.getrandbits(64)}")


def follow(rule, regs, stack_address, stack):
    """The CFA, return address and frame pointer that `rule` gives."""
    def load(address):
        offset = address - stack_address
        return (int.from_bytes(stack[offset:offset + 8], "little")
                if 0 <= offset < len(stack) else None)

    def value(place):
        indirect, base, inner, outer = re.fullmatch(
            r"(\[)?(cfa|r\d+)([-+]\d+)?\]?([-+]\d+)?", place).groups()
        found = ((cfa if base == "cfa" else regs[int(base[1:])])
                 + int(inner or 0))
        return ((load(found) or 0) if indirect else found) + int(outer or 0)

    cfa = value(rule[1])
    return (cfa, value(rule[2]),
            regs[6] if rule[4] == "same" else value(rule[4]))


@pytest.mark.parametrize("count", [
    2000, pytest.param(20_000, marks=pytest.mark.slow)])
def test_every_rule_is_true(kernel, host_programs, tmp_path, count, capsys):
    rng = random.Random(count)
    bodies = [code(rng, 3) for _ in range(count)]
    program = Assembled(
        kernel, host_programs, tmp_path,
        CALLEES + "".join(f"FUNC f{n}; {body}; ret; END f{n}; end{n}:\n"
                          for n, body in enumerate(bodies))
        + ".data; .globl functions, nr_functions\n"
        + f"nr_functions: .quad {count}; functions:\n"
        + "".join(f".quad f{n}\n" for n in range(count)),
        link=("gcc", "-O2", "-no-pie", HARNESS / "tests/x86/step.c"))
    samples = subprocess.run([program.file], check=True,
                             capture_output=True).stdout

    right, unknown, wrong = 0, 0, []
    for n, stack_address, *rest, stack in SAMPLE.iter_unpack(samples):
        truth, regs = tuple(rest[:3]), rest[3:]
        offset, rule = (regs[16] - program.labels[f"f{n}"],
                        program.rules[regs[16]])
        if offset < 0 or regs[16] >= program.labels[f"end{n}"]:
            continue
        if rule == NO_RULE:
            unknown += 1
        elif follow(rule, regs, stack_address, stack) == truth:
            right += 1
        else:
            wrong.append((bodies[n], offset, rule))

    with capsys.disabled():
        print(f"\n{right} steps right, {unknown} unknown, {len(wrong)} wrong")
    assert not sorted(wrong, key=lambda case: len(case[0]))[:5]
    assert right > count
