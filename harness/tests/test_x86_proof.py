# SPDX-License-Identifier: GPL-2.0
"""objtool gives a rule only to the instructions for which it can prove one.

In these samples, a label that starts with "yes" must have a rule, and one
that starts with "no" must not.
"""

import functools
import re

import pytest

from .x86_assembly import Assembled
from ..process import output

pytestmark = pytest.mark.arch("x86_64")

# Each writes the register that is given as {q}, {d}, {w} or {b}, by size.
WRITES = """
sub sixteen(%rip), {q}; add (%rdi), {q}; and (%rdi), {q}; or %rax, {q};
xor $8, {q}; adc $0, {q}; sbb %rax, {q}; sub $linked, {q}; sub $8, {d};
sub $8, {w}; and $0xf0, {b}; mov %eax, {d}; mov %ax, {w}; mov %al, {b};
mov $1, {b}; mov $1, {d}; movabs $1, {q}; mov (%rdi), {q};
mov %gs:(%rdi), {q}; mov sixteen(%rip), {q}; {{load}} mov %rax, {q};
xchg %rax, {q}; xchg {q}, %rdx; xchg {q}, (%rdi); xadd {q}, (%rdi);
xadd %rax, {q}; cmpxchg %rdx, {q}; cmove %rax, {q}; sete {b}; shl {q};
shr $4, {q}; rol %cl, {q}; shld $1, %rax, {q}; inc {q}; dec {q}; neg {q};
not {q}; imul %rax, {q}; imul $3, %rax, {q}; bswap {q}; movzwl %ax, {d};
movslq %eax, {q}; lea (%rsp,%rax), {q}; lea sixteen(%rip), {q};
lea 8(%rsp), {d}; lea linked(%rsp), {q}; bts $3, {q}; bsf %rax, {q};
popcnt %rax, {q}; crc32 %eax, {d}; movbe (%rdi), {q}; adcx %rax, {q};
andn %rax, %rdx, {q}; mulx %rax, {q}, %rdx; mulx %rax, %rdx, {q};
blsr %rax, {q}; rorx $1, %rax, {q}; shlx %rax, %rdx, {q};
pdep %rax, %rdx, {q}; kmovq %k1, {q}; movq %xmm0, {q}; vmovq %xmm0, {q};
vmovq %xmm16, {q}; pextrb $0, %xmm0, {d}; vpextrq $0, %xmm0, {q};
pmovmskb %xmm0, {d}; cvttsd2si %xmm0, {q}; vcvtsd2usi %xmm0, {q};
mov %cr3, {q}; mov %dr0, {q}; mov %ds, {d}; rdrand {q}; rdseed {q};
rdpid {q}; rdgsbase {q}; rdsspq {q}; sldt {d}; smsw {q}; lsl %eax, {d};
lss (%rdi), {d}; vmread %rax, {q}
"""
SP = dict(q="%rsp", d="%esp", w="%sp", b="%spl")
FP = dict(q="%rbp", d="%ebp", w="%bp", b="%bpl")
DRAP = dict(q="%r10", d="%r10d", w="%r10w", b="%r10b")

# Each reaches the word at {at}, or the one that is 8 bytes above {below}.
STORES = """
mov %rax, {at}; movb $0, {at}; addq $5, {at}; incl {at}; notw {at};
xchg %rax, {at}; lock cmpxchg %rdx, {at}; sete {at}; btsl $1, {at};
movnti %rax, {at}; movups %xmm0, {below}; vmovdqu %ymm0, {below};
vmovdqu64 %zmm0, {below}; vpextrd $0, %xmm0, {at}; kmovw %k1, {at};
fstpt {below}; sgdt {below}; fxsave {below}; xsave {below}; stmxcsr {at};
cmpxchg16b {below}; push %rax & pop {after_pop};
lea {at}, %rdi & stosb; lea {below}, %rdx & mov %rax, 8(%rdx)
"""

FRAME = "push %rbp; mov %rsp, %rbp"
REALIGN = "lea 8(%rsp), %r10; and $-64, %rsp"


def each(forms, **names):
    return [form.strip().format(**names).replace(" &", ";")
            for form in forms.split(";")]


@pytest.fixture
def assemble(kernel, host_programs, tmp_path):
    return functools.partial(Assembled, kernel, host_programs, tmp_path)


def check(assembled):
    found = {name: assembled.has_rule(name) for name in assembled.labels
             if re.match("yes|no", name)}
    assert found
    assert found == {name: name.startswith("yes") for name in found}, \
        assembled.warnings


def with_a_rule(assemble, before, forms, after="ud2"):
    """Those forms after which the next instruction has a rule."""
    assembled = assemble("".join(
        f"FUNC f{n}; {before}; {form}; at{n}: nop; {after}; END f{n}\n"
        for n, form in enumerate(["nop", *forms])))
    assert assembled.has_rule("at0")
    return [form for n, form in enumerate(forms, 1)
            if assembled.has_rule(f"at{n}")]


@pytest.mark.parametrize("before, register", [
    ("nop", SP), ("nop", FP), (FRAME, FP), (REALIGN, DRAP),
    ("HINT_REGS", SP), ("mov %rsp, (%rsi); mov %rsi, %rsp", SP)],
    ids=["SP", "unsaved FP", "FP", "DRAP", "pt_regs", "other stack"])
def test_a_write_to_a_register_that_the_rule_needs(assemble, before, register):
    assert not with_a_rule(assemble, before, each(WRITES, **register))


@pytest.mark.parametrize("before, register, after", [
    ("nop", DRAP, "ret"),
    ("push %rbp; push %rax", FP, "pop %rax; pop %rbp; ret")],
    ids=["scratch", "saved FP"])
def test_a_write_to_one_that_it_does_not(assemble, before, register, after):
    forms = each(WRITES, **register)
    assert with_a_rule(assemble, before, forms, after) == forms


def test_a_frame_pointer_allows_sp_only_to_fall(assemble):
    """If SP may have risen, an interrupt may overwrite the frame."""
    falls = ["sub %rax, %rsp", "sub sixteen(%rip), %rsp",
             "sub %rax, %rsp; and $-32, %rsp; push %rax; call elsewhere",
             "jz 1f; sub %rax, %rsp; 1: push %rax"]
    others = [form for form in each(WRITES, **SP) if form not in falls]
    others += ["sub %rax, %rsp; mov %rax, (%rsp)", "sub %rax, %rsp; pop %rax"]
    assert with_a_rule(assemble, FRAME, falls + others, "leave; ret") == falls


def test_sp_may_fall_by_way_of_another_register(assemble):
    """clang's alloca() works out the new SP, and then moves it there."""
    size = "mov %rsp, %rax; sub %rcx, %rax"
    falls = [size, f"{size}; and $-16, %rax", f"and $-16, %rsp; {size}",
             "lea -8(%rsp), %rax; and $-32, %rax",
             f"{size}; mov %rax, %rsp; {size}"]
    others = [f"{size}; add $8, %rax", f"{size}; and $-16, %eax",
              f"{size}; jz 1f; mov %rdx, %rax; 1:", f"{size}; call elsewhere",
              "lea 8(%rsp), %rax; sub %rcx, %rax",
              "mov %rdi, %rax; sub %rcx, %rax",
              # The frame pointer is saved only after the sum is made.
              f"leave; {size}; {FRAME}"]
    forms = [f"{form}; mov %rax, %rsp" for form in falls + others]
    assert with_a_rule(assemble, FRAME, forms,
                       "leave; ret") == forms[:len(falls)]


def test_a_callee_that_returns_from_an_undefined_state(assemble):
    check(assemble("""
        FUNC grab; HINT_UNDEFINED
        pop %rax; sub $16, %rsp; push %rax; ret; END grab
        FUNC f; yes: call grab; no: call elsewhere; ud2; END f"""))


def test_other_ways_to_move_sp(assemble):
    assert not with_a_rule(assemble, "push %rax", [
        "pushw %ax", "popw %ax", "pushw $1", "pushfw", "pushw %fs", "pop %rsp",
        "popw (%rdi)", "enter $16, $0", "lcall *(%rdi)", "leave",
        # These are pop %rsp and push (%rdi), in encodings that are not usual.
        ".byte 0x8f, 0xc4", ".byte 0x44, 0xff, 0x37",
        "mov %rsp, %rax; inc %rax; mov %rax, %rsp",
        "mov %rsp, %rax; call elsewhere; mov %rax, %rsp"])


@pytest.mark.parametrize("before, base, offset", [
    ("sub $8, %rsp", "%rsp", 8), ("push %rbp; push %rax", "%rsp", 8),
    (FRAME, "%rbp", 8), (FRAME, "%rbp", 0),
    (f"{REALIGN}; push -8(%r10); {FRAME}; push %r10", "%rbp", -8),
    ("HINT_REGS", "%rsp", 128)],
    ids=["return address", "saved FP", "return address by FP", "FP by FP",
         "saved DRAP", "pt_regs"])
def test_a_store_to_a_saved_slot(assemble, before, base, offset):
    def stores(offset):
        return each(STORES, at=f"{offset}({base})",
                    after_pop=f"{offset}({base})",
                    below=f"{offset - 8}({base})")

    assert not with_a_rule(assemble, before, stores(offset))
    # xsave has no fixed size.
    lower = [form for form in stores(offset - 1024) if "xsave " not in form]
    assert with_a_rule(assemble, before, lower) == lower


def test_an_encoding_that_is_not_understood(assemble):
    assert not with_a_rule(assemble, "nop", [
        ".byte 0xd6", ".byte 0x0f, 0x04", "xbegin 1f; 1:",
        ".byte 0xd5, 0x08, 0x89, 0xc0",                 # APX: REX2
        ".byte 0x62, 0xf4, 0xdc, 0x18, 0x01, 0xc0"])    # APX: to %rsp


SAMPLES = {
    "a frame pointer brings the rule back": """
        FUNC f; push %rbp; mov %rsp, %rbp; sub (%rdi), %rsp
        yes1: call g; leave; yes2: ret; END f""",
    "but a pop does not": """
        FUNC f; push %rbp; mov %rsp, %rbp; sub (%rdi), %rsp
        yes: pop %rbp; no: ret; END f""",
    "one path of two": """
        FUNC f; jz no1; yes: mov (%rdi), %rsp; no1: nop; no2: ret; END f""",
    "the second time round a loop": """
        FUNC f; yes: nop; no: nop; xchg %rax, %rsp; jz no; ret; END f""",
    "an alternative": """
        FUNC f; yes: nop; ALTERNATIVE "nop", "xchg %rax, %rsp"
        no: ret; END f""",
    "an alternative that objtool skips": """
        FUNC f; yes: nop; ALTERNATIVE "xchg %rax, %rsp", "nop", 4*32+23
        no: ret; END f""",
    "a harmless alternative": """
        FUNC f; yes1: ALTERNATIVE "nop", "xchg %rax, %rdx"
        yes2: ret; END f""",
    "a slot below SP": """
        FUNC f; yes: pop %rax; no1: push %rdx; no2: ret; END f""",
    "a return address that is put back": """
        FUNC f; mov (%rsp), %rax; push %rax; call g; pop %rax
        mov %rax, (%rsp); yes: ret; END f""",
    "a return address that a hint vouches for": """
        FUNC f; mov %rdi, (%rsp); no: nop; HINT_FUNC; yes: ret; END f""",
    "a hint keeps what agrees with it": """
        FUNC f; mov %rbp, %rax; HINT_FUNC; inc %rbp; no: mov %rax, %rbp
        yes: ret; END f""",
    "a switch to a stack of the same shape": """
        FUNC f; push %rbp; HINT_SAVE; mov (%rdi), %rsp; HINT_RESTORE
        yes1: pop %rbp; yes2: ret; END f""",
    "a restore of a state that was not proven": """
        FUNC f; mov (%rdi), %rsp; HINT_SAVE; nop; HINT_RESTORE
        no: ret; END f""",
    "a call while the CFA is in another register": """
        FUNC f; lea 8(%rsp), %r13; and $-16, %rsp; yes: nop
        no: call g; ud2; END f""",
    "a callee that pops more": """
        FUNC f; yes: call g; no: ret; END f
        FUNC g; ret $8; END g""",
    "a callee that tail-calls one": """
        FUNC f; yes: call g; no: ret; END f
        FUNC g; jmp h; END g
        FUNC h; ret $8; END h""",
    "a callee that may move SP": """
        FUNC e; call f; yes1: ret; END e
        FUNC f; yes2: call g; no: ret; END f
        FUNC g; xchg %rax, %rsp; ret; END g""",
    "a callee that changes FP": """
        FUNC d; push %rbp; call e; yes1: pop %rbp; yes2: ret; END d
        FUNC e; call f; no1: ret; END e
        FUNC f; call g; no2: ret; END f
        FUNC g; xor %ebp, %ebp; ret; END g""",
    "a tail call with SP moved": """
        FUNC f; xchg %rax, %rsp; jmp g; END f
        FUNC g; no: ret; END g""",
    "a call into the middle of a frame": """
        FUNC f; call no; ret; END f
        FUNC g; yes: push %rax; .globl no; no: pop %rax; ret; END g""",
}

WARNED = {
    "a fall-through": """
        FUNC f; no1: push %rbx; no2: call elsewhere; END f
        .balign 16
        FUNC g; no3: nop; no4: ret; END g
        FUNC h; yes: ret; END h""",
    "the end of the section": """
        FUNC f; yes: ret; END f
        FUNC g; no1: push %rbx; no2: call elsewhere; END g""",
    "in the parent of a cold part": """
        FUNC f; no1: jnz no2; jz 1f; push %rax; 1: ret; END f
        .section .text.unlikely, "ax"
        .type f.cold, @function; f.cold: no2: call elsewhere; ud2; END f.cold
        """,
    "in a cold part": """
        FUNC f; no1: jnz no3; no2: ret; END f
        .section .text.unlikely, "ax"
        .type f.cold, @function; f.cold: no3: push %rax; ret; END f.cold""",
    "a jump into another function": """
        FUNC g; yes: nop; 1: no1: ret; END g
        FUNC f; no2: push %rax; jmp 1b; END f""",
    "a tail call with a frame": """
        FUNC f; no1: push %rax; jmp g; END f
        FUNC g; no2: ret; END g""",
    "a tail call that is sound": """
        FUNC f; no: jz g; push %rax; ret; END f
        FUNC g; yes: ret; END g""",
    "in an alternative": """
        FUNC f; no1: nop; no2: ALTERNATIVE "nop", "push %rax"
        no3: ret; END f""",
    "in code that has no symbol": """
        HINT_REGS; yes1: jz no1; push %rax; no1: nop; no2: nop
        HINT_REGS; yes2: ud2""",
    "an unsupported write to SP": """
        FUNC f; no1: sub sixteen(%rip), %rsp; no2: call elsewhere
        add sixteen(%rip), %rsp; ret; END f""",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_without_a_warning(assemble, name):
    assembled = assemble(SAMPLES[name])
    assert not assembled.warnings
    check(assembled)


@pytest.mark.parametrize("name", WARNED)
def test_with_a_warning(assemble, name):
    assembled = assemble(WARNED[name])
    assert "warning" in assembled.warnings
    check(assembled)


@pytest.mark.parametrize("name", ["a fall-through", "the end of the section"])
def test_with_the_warning_turned_off(assemble, name):
    assembled = assemble(WARNED[name], "--no-unreachable")
    assert not assembled.warnings
    check(assembled)


def test_verbose_says_why(assemble):
    assembled = assemble("FUNC f; xor %ebp, %ebp; ret; END f", "--verbose")
    assert ("f+0x2: no unwind rule: cannot prove the caller's frame pointer"
            in assembled.warnings)


@pytest.mark.parametrize("form", [
    "sub (%rdi), %rsp", "and (%rdi), %rsp", "or %rax, %rsp", "xor $8, %rsp",
    "shl $4, %rsp", "neg %rsp", "dec %rsp", "imul $1, %rax, %rsp"])
def test_orc_has_no_entry_after_arithmetic_on_sp(kernel, assemble, tmp_path,
                                                 form):
    def entries(text):
        warnings = assemble(f"FUNC f; {text}; END f", "--orc").warnings
        return warnings, re.findall(r"type:(\S+)", output(
            [kernel.dir / "tools/objtool/objtool", "--dump=orc",
             tmp_path / "part.o"]))

    warnings, kinds = entries(f"{form}; push %rax; call g; pop %rax; ret")
    assert "unsupported stack register modification" in warnings
    assert kinds.count("call") == 1

    warnings, kinds = entries(f"{FRAME}; {form}; call g; leave; ret")
    assert not warnings and kinds.count("call") == 4
