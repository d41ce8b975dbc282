# SPDX-License-Identifier: GPL-2.0
"""The build's check of CFI, as the author of a module meets it."""

import re
import shutil

import pytest

from ..process import Failure, output

pytestmark = pytest.mark.arch("arm64", "mips")

SP, FP, RA = "the stack pointer", "the frame pointer", "the return address"
LEAVES, UNCHECKABLE = "leaves with", "cannot be checked"
UNKNOWN, CALLERS_FP = "not understood", "through its caller's"
PROLOGUE = "before it calls _mcount"
# The function is rejected, but may be right, so there is no warning.
QUIET = "quiet"

FRAME = {
    "arm64": ("#include <linux/linkage.h>\n.arch armv8.5-a+sve+memtag\n",
              "SYM_FUNC_START({0})\n{1}\nret\nSYM_FUNC_END({0})\n"),
    "mips": ("#include <asm/asm.h>\n#include <asm/regdef.h>\n",
             "LEAF({0})\n{1}\njr ra\nEND({0})\n"),
}

MODINFO = '.section .modinfo, "a"; .asciz "license=GPL"\n'

STP = "stp x29, x30, [sp, #-16]!; cfi_push_record 16"
# A frame whose CFA is based on x29, and GCC's way to leave it.
BASED = f"{STP}; mov x29, sp; cfi_use_fp"
SHADOWED = f"str x30, [x18], #8; {BASED}"
LATE = "add sp, sp, #16; cfi_pop_record"
PUSH = ("PTR_ADDIU sp, -16; .cfi_def_cfa_offset 16; LONG_S ra, 8(sp);"
        ".cfi_offset 31, -8; nop")
POPPED = ".cfi_def_cfa_offset 0; .cfi_restore 31"
POP = f"LONG_L ra, 8(sp); PTR_ADDIU sp, 16; {POPPED}; nop"

# The body of a function that claims to be a leaf, and what is wrong with it.
BODIES = {
    "arm64": {
        "add x0, x29, x30": None,
        "cmp sp, #16": None,
        "tst x0, #1": None,
        "stp x29, x30, [x0], #16": None,
        "ldp q29, q30, [x0]": None,
        "ldr xzr, [sp]": None,
        "prfm #29, [x0]": None,
        "eor v30.16b, v0.16b, v1.16b": None,
        "fmov d30, x0": None,
        "paciasp; autiasp": None,
        "b 1f; .word 0x94000000; 1:": None,
        "frame_push 3, 32; sub sp, sp, x0; bl f0; mov sp, x29; frame_pop":
            None,
        "sub sp, sp, #16; .cfi_def_cfa_offset 16;"
        "add sp, sp, #16; .cfi_def_cfa_offset 0": None,
        "sub sp, sp, #16": SP,
        "sub sp, sp, #32; .cfi_def_cfa_offset 16": SP,
        "sub sp, sp, x0": SP,
        "mov sp, x0": SP,
        "and sp, x0, #~15": SP,
        "stp x0, x1, [sp, #-16]!": SP,
        "str q0, [sp, #-16]!": SP,
        "ldr x0, [sp], #16": SP,
        "st1 {v0.16b}, [sp], #16": SP,
        "stg x0, [sp], #16": SP,
        "addvl sp, sp, #-1": SP,
        "mov x29, sp": FP,
        "ldp x28, x29, [x0]": FP,
        "ldr x0, [x29], #8": FP,
        "casp x28, x29, x0, x1, [x2]": FP,
        "umov w29, v0.s[0]": FP,
        "frame_push 0; mov x29, x0; frame_pop": SP,
        "bl f0": RA,
        "blr x0": RA,
        "adr x30, f0": RA,
        "mrs x30, elr_el1": RA,
        "ldr w30, [x0, x1]": RA,
        "ldadd x0, x30, [x1]": RA,
        "stxr w30, x0, [x1]": RA,
        "fmov x30, d0": RA,
        "cntb x30": RA,
        "frame_push 0; frame_pop; bl f0": RA,
        "frame_push 0; cbz x0, 1f; frame_pop; ret; 1: nop": SP,
        "frame_push 0; tbz x0, #3, 1f; frame_pop; 1: nop": SP,
        "1: frame_push 0; b.ne 1b; frame_pop": SP,
        "cbz x0, 1f; frame_push 0; frame_pop; 1: b f0": None,
        "frame_push 0; cbz x0, 1f; frame_pop; ret; cfi_in_frame;"
        "1: ldp x29, x30, [sp], #16; cfi_pop_record": None,
        f"{STP}; cfi_use_fp": SP,
        "stp x29, x30, [sp, #-32]!; cfi_push_record 32; add x29, sp, #16;"
        "cfi_use_fp": SP,
        f"{BASED}; ldp x29, x30, [sp]; cfi_pop_record": SP,
        f"{STP}; ldp x29, x30, [sp], #16; .cfi_def_cfa_offset 0": RA,
        f"{STP}; mov x29, sp; .cfi_restore 30; add sp, sp, #16;"
        ".cfi_def_cfa_offset 0": FP,
        "alternative_if ARM64_HAS_PAN; bl f0; alternative_else_nop_endif": RA,
        "mov x9, x30; .cfi_register 30, 9; mov x30, x0; mov x30, x9;"
        ".cfi_restore 30": None,
        "mov x9, x30; .cfi_register 30, 9; bl f0": RA,
        "mov x19, x30; .cfi_register 30, 19; nop": UNCHECKABLE,
        "mov x19, sp; .cfi_def_cfa_register 19; nop": UNCHECKABLE,
        "mov x12, #4112; sub sp, sp, x12; .cfi_def_cfa_offset 4112;"
        "add sp, sp, x12; .cfi_def_cfa_offset 0": None,
        "stp x30, x29, [sp, #-16]!; cfi_push_record 16; nop": RA,
        "frame_push 0; strb w0, [sp, #15]; frame_pop": RA,
        "frame_push 0, 16; str q0, [x29, #16]; frame_pop": None,
        "frame_push 0; add x1, sp, #4; str w0, [x1]; frame_pop": FP,
        "sub sp, sp, #16; .cfi_def_cfa_offset 16": LEAVES,
        f"{STP}; b elsewhere": LEAVES,
        f"{STP}; br x16": LEAVES,
        "frame_push 0; add x1, sp, #8; stlr x0, [x1]; frame_pop": RA,
        "frame_push 0; add x1, sp, #8; swp x0, x2, [x1]; frame_pop": RA,
        "frame_push 0; st1 {v0.2d}, [sp]; frame_pop": RA,
        "frame_push 0; stlur x0, [sp, #8]; frame_pop": RA,
        "msr spsel, #0": SP,
        "cbnz x0, 1f; 2: nop; .subsection 1; 1: bl elsewhere; b 2b; .previous":
            RA,
        # The state at the trap depends on the way there.
        f"{STP}; mov x29, sp; cbz x0, 2f; mov x29, x1; b 1f; 2: b 1f;"
        "1: brk #1; cfi_use_fp; ldp x29, x30, [sp], #16; cfi_pop_record": SP,
        f"cbz x0, 1f; {STP}; bl panic; cfi_pop_record; 1: nop": None,
        f"cbz x0, 1f; {STP}; brk #1; cfi_pop_record; 1: nop": None,
        f"cbz x0, 1f; {STP}; bl elsewhere; cfi_pop_record; 1: nop": SP,
        "frame_push 0; bl elsewhere; mov x29, x0; frame_pop": SP,
        # The CFA is based on x29 for too long. Only GCC's fault is mended.
        f"{SHADOWED}; ldr x29, [sp]; nop; {LATE}": None,
        f"{SHADOWED}; sub sp, sp, #32; ldr x29, [sp, #32]; add sp, sp, #32;"
        f"{LATE}": None,
        f"{SHADOWED}; mov x12, #16; ldr x29, [sp]; add sp, sp, x12;"
        "cfi_pop_record": None,
        f"{BASED}; ldr x29, [sp]; {LATE}; ldr x1, [x18, #-8]!": None,
        f"{BASED}; ldr x29, [sp]; {LATE}": SP,
        f"{SHADOWED}; ldr x29, [sp]; b 1f; 1: {LATE}": SP,
        f"{SHADOWED}; sub sp, sp, x0; ldr x29, [x29]; {LATE}": SP,
        f"{SHADOWED}; ldr x29, [sp]; str x0, [sp]; {LATE}": FP,
        # Paths that no branch shows.
        "br x0; nop; add x0, x0, #1": None,
        "br x0; sub sp, sp, #16": SP,
        "1: ldr x0, [x1]; ret; 2: mov x30, x0; _asm_extable_uaccess 1b, 2b":
            RA,
        "1: nop; ret; 2: mov x30, x0; .pushsection __jump_table, \"aw\";"
        ".long 1b - ., 2b - .; .quad 0; .popsection": RA,
        "1: ldr x0, [x1]; 2: _ASM_EXTABLE_UACCESS_ERR(1b, 2b, w30)": RA,
        "1: ldr x0, [x1]; 2: __ASM_EXTABLE_RAW(1b, 2b, 99, 0)": UNKNOWN,
        # Words that are not understood, wherever they run.
        ".inst 0xd9030842 // stilp x2, x3, [x2, #-16]!": UNKNOWN,
        ".inst 0x02000000": UNKNOWN,
        ".inst 0xa9c10400 // ldp x0, x1, [x0, #16]!": UNKNOWN,
        ".long elsewhere - .": UNKNOWN,
        "alternative_if ARM64_HAS_PAN; .inst 0x02000000;"
        "alternative_else_nop_endif": UNKNOWN,
        "br x0; .inst 0x02000000": UNKNOWN,
        "pacda x29, x1": FP,
        "pacia x29, x1": FP,
        "pacdza x30": RA,
        "pacia x30, sp; autia x30, sp": None,
        # What crypto code, KVM and the saving of vector state have.
        ".arch armv8.5-a+sve+memtag+crypto+sha3+sm4; aese v30.16b, v0.16b;"
        "sha256h q30, q0, v1.4s; eor3 v30.16b, v0.16b, v1.16b, v2.16b;"
        "sm4e v30.4s, v0.4s; pmull v30.1q, v0.1d, v1.1d; crc32x w0, w0, x1;"
        "tbl v30.16b, {v0.16b}, v1.16b; ld4r {v0.4s-v3.4s}, [x0], #16": None,
        "str z30, [x0, #1, mul vl]; ldr p0, [x0]; rdffr p0.b; wrffr p0.b;"
        "pfalse p0.b; rdvl x0, #1; .inst 0xe1200000, 0xe13f8000": None,
        "at s1e1r, x0; tlbi vmalls12e1is; dc zva, x0; hvc #0; sb;"
        "casal x0, x1, [x2]; stgm x0, [x1]; ldg x0, [x1]": None,
        # Stores that reach a saved register.
        "frame_push 0; mov x1, sp; dc zva, x1; frame_pop": RA,
        "frame_push 0, 16; add x1, sp, #16; dc gzva, x1; frame_pop": RA,
        "frame_push 0; stzg x0, [sp]; frame_pop": RA,
        "frame_push 0; str z0, [sp]; frame_pop": RA,
        "frame_push 0; st1d {z0.d}, p0, [sp, x1, lsl #3]; frame_pop": RA,
        "frame_push 0; .inst 0xe12003e0 /* str za */; frame_pop": RA,
        "frame_push 0; mov x0, sp; .inst 0x19c20420 /* setp */; frame_pop": RA,
        "frame_push 0; add x1, sp, #6; st1 {v0.s}[0], [x1]; frame_pop": RA,
        "frame_push 0; stxp w0, x1, x2, [sp]; frame_pop": RA,
        "frame_push 0; str x0, [sp, #:lo12:elsewhere]; frame_pop": RA,
        "str x0, [x29, #8]": CALLERS_FP,
        # On one path, or in one round, the check sees the exact address.
        "frame_push 0; mov x2, sp; cbz x0, 1f; mov x2, x1; 1: str x0, [x2];"
        "frame_pop": FP,
        "frame_push 0, 16; add x1, sp, #24; 1: str x0, [x1], #-16;"
        "cbnz x0, 1b; frame_pop": RA,
        # Stores that may.
        "frame_push 0; str x0, [sp, x1]; frame_pop": QUIET,
        "frame_push 0; add x1, x1, x29; str x0, [x1, #8]; frame_pop": QUIET,
        "frame_push 0; and x1, x29, #~15; str x0, [x1]; frame_pop": QUIET,
        "frame_push 0; csel x1, x29, x1, eq; str x0, [x1]; frame_pop": QUIET,
        "frame_push 0; mov x2, x1; cbz x0, 1f; mov x2, sp; 1: str x0, [x2];"
        "frame_pop": QUIET,
        "frame_push 0, 16; add x1, sp, #16; mov x2, #8; sub x1, x1, x2;"
        "str x0, [x1]; frame_pop": QUIET,
        "frame_push 0, 16; add x1, sp, #24; b 1f; 1: str x0, [x1], #-16;"
        "cbnz x0, 1b; frame_pop": QUIET,
        "frame_push 0, 32; add x1, sp, #16; str x0, [x1, x2]; frame_pop": None,
        "frame_push 0, 64; add x1, sp, #16; 1: str x0, [x1], #8;"
        "cbnz x0, 1b; frame_pop": None,
        "frame_push 0; sub x1, x29, x0; mov sp, x1; str x0, [x1];"
        "mov sp, x29; frame_pop": None,
        # Code without CFI on a path through the function.
        "cbz x0, 1f; 2: nop; .subsection 1; 1: .rept 20; add x0, x0, #1;"
        ".endr; mov x30, x0; b 2b; .previous": RA,
        "cbz x0, 1f; 2: nop; .subsection 1; 1: cbz x1, 3f; b 2b;"
        "3: mov x30, x0; b 2b; .previous": RA,
        "cbz x0, 1f; 2: nop; .subsection 1; 1: .inst 0x02000000; b 2b;"
        ".previous": QUIET,
        "cbz x0, 1f; .subsection 1; 1: sub sp, sp, #16; ret; .previous":
            LEAVES,
    },
    "mips": {
        "addu v0, sp, ra": None,
        "sw ra, 0(sp)": None,
        "teq ra, fp, 0x3e0": None,
        ".word 0x409fb00f, 0x4008b008 /* BMIPS: mtc0 ra; mfc0 $8 */": None,
        ".word 0x401fb008 /* BMIPS: mfc0 ra, $22, 8 */": RA,
        "break 0x1f": None,
        "beqz a0, 1f; break 12; move ra, a0; 1: nop": None,
        "mtc0 ra, $14": None,
        "pref 30, 0(a0)": None,
        "beq ra, sp, 1f; 1:": None,
        "PTR_ADDIU sp, -16; .cfi_def_cfa_offset 16;"
        "PTR_ADDIU sp, 16; .cfi_def_cfa_offset 0; nop": None,
        "PTR_ADDIU sp, -16": SP,
        "PTR_ADDIU sp, -32; .cfi_def_cfa_offset 16; nop": SP,
        "move sp, a0": SP,
        "lw sp, 0(a0)": SP,
        "ins sp, zero, 0, 4": SP,
        "move fp, sp": FP,
        "lui fp, 1": FP,
        "mul fp, a0, a1": FP,
        "rdhwr fp, $2": FP,
        "jal f0": RA,
        "jalr a0": RA,
        "bal f0": RA,
        "mfc0 ra, $14": RA,
        "sc ra, 0(a0)": RA,
        "seb ra, a0": RA,
        "PTR_ADDIU sp, -16; .cfi_def_cfa_offset 16; nop; beqz a0, 1f; nop;"
        "PTR_ADDIU sp, 16; .cfi_def_cfa_offset 0; nop; 1: nop": SP,
        "1: PTR_ADDIU sp, -16; .cfi_def_cfa_offset 16; nop; j 1b": SP,
        ".set noreorder; beqz a0, 1f; PTR_ADDIU sp, -16;"
        ".cfi_def_cfa_offset 16; PTR_ADDIU sp, 16; .cfi_def_cfa_offset 0;"
        "1: nop; .set reorder": SP,
        "LONG_S fp, 0(sp); .cfi_offset 30, 0; move fp, sp;"
        ".cfi_def_cfa_register 30; nop; LONG_L fp, 0(sp);"
        ".cfi_def_cfa_register 29; nop": None,
        "LONG_S fp, 0(sp); .cfi_offset 30, 0; move fp, a0;"
        ".cfi_def_cfa_register 30; nop": SP,
        "rdpgpr ra, a0": RA,
        "mfc0 v0, $12; mtc0 ra, $14": None,
        "mfc0 ra, $14": RA,
        ".word 0x4442f800, 0x44dff800 /* cfc1 v0; ctc1 ra */": None,
        ".word 0x441f0000 /* mfc1 ra, f0 */": RA,
        f"{PUSH}; jal f0; {POP}": None,
        f"{PUSH}; sb a0, 9(sp); {POP}": RA,
        f"{PUSH}; .cfi_offset 31, -16; nop": RA,
        f".set noreorder; {PUSH}; jal f0; PTR_ADDIU sp, -8; .set reorder": SP,
        "PTR_ADDIU sp, -16; .cfi_def_cfa_offset 16; nop": LEAVES,
        f"beqz a0, 1f; {PUSH}; jal panic; {POPPED}; 1: nop": None,
        f"beqz a0, 1f; {PUSH}; PTR_LA v0, panic; jalr v0; {POPPED}; 1:": None,
        f"beqz a0, 1f; {PUSH}; jal elsewhere; {POPPED}; 1: nop": SP,
        f"{PUSH}; sc a0, 8(sp); {POP}": RA,
        ".set noat; move AT, ra; jal _mcount; .set at": None,
        # lwl keeps a part of $12, but that no longer points at the slot.
        f"{PUSH}; .set noat; PTR_ADDIU $12, sp, 8; move AT, ra; jal _mcount;"
        f".set at; .word 0x888c0000 /* lwl $12 */; sw a1, 0($12); {POP}": None,
        # ftrace could not undo what comes before these calls.
        ".set noat; move a0, a1; move AT, ra; jal _mcount; .set at": PROLOGUE,
        ".set noat; move s0, a1; move AT, ra; jal _mcount; .set at": PROLOGUE,
        ".set noat; sw a1, 0(a0); move AT, ra; jal _mcount; .set at": PROLOGUE,
        ".set noat; sw a1, 0(sp); move AT, ra; jal _mcount; .set at": PROLOGUE,
        ".set noat; .set noreorder; move AT, ra; jal _mcount; move a0, a1;"
        ".set reorder; .set at": PROLOGUE,
        ".set noat; beqz a0, 1f; 1: move AT, ra; jal _mcount; .set at":
            PROLOGUE,
        ".set noat; move AT, ra; jal elsewhere; .set at": RA,
        "jr a0; addiu v0, 1": None,
        "jr a0; move sp, a0; nop; nop": SP,
        "1: lw v0, 0(a0); jr ra; 2: move ra, a0;"
        ".pushsection __ex_table, \"a\"; PTR_WD 1b, 2b; .popsection": RA,
        # Words that are not understood, wherever they run.
        ".word 0x7000003e": UNKNOWN,
        ".word 0x4a000001 /* an operation of coprocessor 2 */": UNKNOWN,
        ".word elsewhere": UNKNOWN,
        ".set noreorder; b 1f; .word 0x7000003e; 1: .set reorder": UNKNOWN,
        ".set noreorder; b 1f; .word 0x10000000; 1: nop; .set reorder":
            UNKNOWN,
        ".word 0x7c1f004f /* crc32h ra, zero, ra */": RA,
        ".word 0x7c1f0031 /* append ra, zero, 0 */": RA,
        "wrpgpr sp, a0": SP,
        # MSA, DSP, MT and VZ, as the kernel spells them.
        ".word 0x787e0099, 0x78002027, 0x7c3f14b8, 0x00201010, 0x41600001,"
        "0x41021020, 0x40626000, 0x4200000a, 0x42000028": None,
        # Stores that reach a saved register, or may.
        f"{PUSH}; .word 0x7800e824 /* st.b w0, 0(sp) */; {POP}": RA,
        f"{PUSH}; .word 0x7fa4041f /* swe a0, 8(sp) */; {POP}": RA,
        f"{PUSH}; .word 0xf7a00008 /* sdc1 f0, 8(sp) */; {POP}": RA,
        f"{PUSH}; .word 0xaba4000b /* swl a0, 11(sp) */; {POP}": RA,
        f"{PUSH}; .word 0xaba40007 /* swl a0, 7(sp) */; {POP}": None,
        "sw a0, 0(fp)": CALLERS_FP,
        f"{PUSH}; PTR_ADDU a0, a0, sp; sb a1, 8(a0); {POP}": QUIET,
        f"{PUSH}; PTR_ADDU a0, a0, sp; sb a1, 0(a0); {POP}": None,
        f"{PUSH}; PTR_ADDIU a0, sp, 8; .word 0x4c850008 /* swxc1 */; {POP}":
            QUIET,
    },
}


def assemble(kernel, text):
    """The log of linking a module, and cficheck's list of its code."""
    folder = kernel.dir / "external/assembly"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "Kbuild").write_text("obj-m := leaves.o\n")
    (folder / "leaves.S").write_text(
        FRAME[kernel.target.arch][0] + text + MODINFO)
    log = kernel.make("Assembling", "cficheck", f"M={folder}",
                      "KBUILD_MODPOST_WARN=1", "modules")
    return log, output([kernel.cficheck, "--stats", folder / "leaves.ko"])


def assemble_bodies(kernel):
    bodies = BODIES[kernel.target.arch]
    function = FRAME[kernel.target.arch][1]
    return bodies, *assemble(kernel, "".join(
        function.format(f"f{nth}", body) for nth, body in enumerate(bodies)))


@pytest.fixture(scope="module")
def assembled(kernel):
    return assemble_bodies(kernel)


def test_one_warning_for_each_false_claim(assembled):
    bodies, log, _ = assembled
    kinds = "|".join((SP, FP, RA, LEAVES, UNCHECKABLE, UNKNOWN, CALLERS_FP,
                      PROLOGUE))
    warnings = re.findall(rf"cficheck: f(\d+)\+0x\w+: .*?({kinds})", log)
    assert sorted((list(bodies)[int(nth)], what) for nth, what in warnings) \
        == sorted((body, what) for body, what in bodies.items()
                  if what not in (None, QUIET))


def test_only_false_claims_are_rejected(assembled):
    bodies, _, stats = assembled
    assert re.findall(r"^rejected \d+ f(\d+)", stats, re.M) == [
        str(nth) for nth, what in enumerate(bodies.values()) if what]


def test_code_that_nothing_leads_to(kernel):
    body = {"arm64": "b 1f; mov x30, x0; 1:", "mips": "b 1f; move ra, a0; 1:"}
    log, stats = assemble(kernel, FRAME[kernel.target.arch][1].format(
        "dead", body[kernel.target.arch] + " nop"))
    assert "cficheck:" not in log and "unreached 1 dead\n" in stats


@pytest.mark.arch("mips")
@pytest.mark.parametrize("slot, warned", [(0, False), (8, True)])
def test_a_save_that_is_claimed_before_its_delay_slot(kernel, slot, warned):
    log, stats = assemble(kernel, FRAME["mips"][1].format("early", f"""
        .set noreorder; {PUSH}; .cfi_offset 30, -16
        jal elsewhere; LONG_S fp, {slot}(sp)
        .set reorder; .cfi_restore 30; {POP}"""))
    assert ("cficheck:" in log) == warned
    assert warned or "rejected 1 early\n" in stats


@pytest.mark.arch("mips")
@pytest.mark.parametrize("slot, warned", [("move v0, a1", False),
                                          ("nop", True)])
def test_what_a_delay_slot_leaves_after_a_tail_call(kernel, slot, warned):
    log, stats = assemble(kernel, FRAME["mips"][1].format("copied", f"""
        .set noreorder; {PUSH}; beqz a0, 1f; {slot}
        .cfi_remember_state; {POP}; jr a0; nop
        move v0, a1; .cfi_restore_state
        1: {POP}; .set reorder"""))
    assert ("cficheck:" in log) == warned
    assert warned or "unreached 1 copied\n" in stats


@pytest.mark.targets("mips64")
def test_a_callee_s_address_in_two_halves(kernel):
    """Without -msym32. Only a call of _mcount leaves a leaf its $31."""
    call = """.set noat; lui v1, %highest({0}); lui AT, %hi({1})
        daddiu v1, %higher({0}); daddiu AT, %lo({1}); dsll32 v1, v1, {2}
        {3} v1, v1, AT; move AT, ra; jalr v1; .set at""".format
    wrong = {"upper": call("elsewhere", "_mcount", 0, "daddu"),
             "lower": call("_mcount", "elsewhere", 0, "daddu"),
             "mixed": call("_mcount", "panic", 0, "daddu"),
             "shifted": call("_mcount", "_mcount", 1, "daddu"),
             "less": call("_mcount", "_mcount", 0, "dsubu")}
    assert rejected(kernel, right=call("_mcount", "_mcount", 0, "daddu"),
                    **wrong) == (set(wrong), set(wrong))


@pytest.mark.arch("arm64")
def test_running_on_into_a_leaf(kernel):
    log, _ = assemble(kernel, """
        SYM_FUNC_START(outer); frame_push 0; mov x0, x1
        SYM_FUNC_START(inner); ret
        SYM_FUNC_END(inner); SYM_FUNC_END(outer)
        """)
    assert re.findall(r"cficheck: (.*)", log) == [
        "inner+0x0: the CFI is wrong about the stack pointer"]


def test_a_last_call_of_the_next_function(kernel):
    """A callee that does not return may come straight after its caller."""
    call = {"arm64": "str x30, [sp, #-16]!; .cfi_def_cfa_offset 16;"
                     ".cfi_offset 30, -16; bl second",
            "mips": f"{PUSH}; bal second"}[kernel.target.arch]
    function = ".type {0}, %function; {0}: .cfi_startproc; {1}\n" \
               ".cfi_endproc; .size {0}, . - {0}\n"
    log, stats = assemble(kernel, function.format("first", call)
                          + function.format("second", "b second"))
    assert "warning" not in log and "total 0 rejected" in stats


@pytest.mark.arch("arm64")
def test_a_false_function_spoils_others(kernel):
    function = FRAME["arm64"][1].format
    log, _ = assemble(kernel, "".join((
        function("pusher", "stp x19, x20, [sp, #-16]!"),
        function("caller", "frame_push 0; bl pusher; frame_pop"),
        function("jumper", "sub sp, sp, #16; b 1f"),
        function("victim", "nop; 1: nop"))))
    assert sorted(re.findall(r"cficheck: (\w+)", log)) == [
        "caller", "jumper", "pusher", "victim"]


def rejected(kernel, **bodies):
    """Of some functions, those with a warning and those that are rejected."""
    function = FRAME[kernel.target.arch][1].format
    log, stats = assemble(kernel, "".join(map(function, bodies,
                                              bodies.values())))
    return (set(re.findall(r"cficheck: (\w+)", log)),
            set(re.findall(r"^rejected \d+ (\w+)", stats, re.M)))


# A word that is not understood, a jump, and a call from a frame.
SPELLING = {
    "arm64": (".inst 0x02000000", "b {}", "frame_push 0; bl {}; frame_pop"),
    "mips": (".word 0x7000003e", "j {}", f"{PUSH}; jal {{}}; {POP}"),
}


def test_a_warning_costs_the_code_that_it_leads_to(kernel):
    odd, jump, call = SPELLING[kernel.target.arch]
    assert rejected(
        kernel, callee="", odd=f"{odd}; {call.format('callee')}; "
        + jump.format("cold"), apart="", cold=jump.format("1f"),
        middle="nop; 1: nop",
    ) == ({"odd"}, {"odd", "cold", "middle"})


def test_a_warning_costs_every_caller(kernel):
    odd, jump, call = SPELLING[kernel.target.arch]
    assert rejected(
        kernel, outer=call.format("tail"), tail=jump.format("inner"),
        inner=call.format("odd"), odd=odd, apart=call.format("elsewhere"),
    ) == ({"odd", "inner"}, {"odd", "inner", "tail", "outer"})


def test_a_false_row_does_not_cost_callers(kernel):
    call = SPELLING[kernel.target.arch][2].format
    assert rejected(kernel, liar=".cfi_def_cfa_offset 16; nop",
                    caller=call("liar")) == ({"liar"}, {"liar"})


def test_a_callee_that_stores_over_the_saved_registers(kernel):
    call = SPELLING[kernel.target.arch][2].format
    store = {"arm64": "str x0, [sp, #8]", "mips": "sw a0, 8(sp)"}
    assert rejected(kernel, callee=store[kernel.target.arch],
                    caller=call("callee")) == ({"caller"}, {"caller"})


@pytest.mark.arch("mips")
def test_a_callee_that_stores_over_its_argument(kernel):
    """The argument is a copy of the return address, as _RET_IP_ is."""
    assert rejected(kernel, callee="sw a0, 0(sp)",
                    caller=f"{PUSH}; LONG_S ra, 0(sp); jal callee; {POP}"
                    ) == (set(), set())


@pytest.mark.arch("arm64")
def test_running_on_from_a_rejected_function(kernel):
    _, stats = assemble(kernel, """
        SYM_FUNC_START(odd); .inst 0x02000000; nop; SYM_FUNC_END(odd)
        SYM_FUNC_START(next); ret; SYM_FUNC_END(next)
        SYM_FUNC_START(apart); ret; SYM_FUNC_END(apart)
        """)
    assert re.findall(r"^rejected \d+ (\w+)", stats, re.M) == ["odd", "next"]


@pytest.mark.arch("arm64")
@pytest.mark.parametrize("before, runs", [
    ("ret; .word 0", False), ("mov x0, x1", True),
    ("b 2f; .word 0; 2:", True), ("ret; .word 0; label:", True)])
def test_data_that_looks_like_a_branch(kernel, before, runs):
    """The word branches three instructions ahead, into the function."""
    log, stats = assemble(kernel, f"""
        SYM_CODE_START(header); {before}; .word 0x14000003
        SYM_CODE_END(header)
        SYM_FUNC_START(victim); mov x0, x1; mov x1, x2; ret
        SYM_FUNC_END(victim)
        """)
    assert "cficheck:" not in log
    assert runs == bool(re.search(r"^rejected \d+ victim", stats, re.M))


@pytest.mark.arch("arm64")
def test_a_callee_that_only_an_alternative_lets_return(kernel):
    assert rejected(
        kernel, spins="""1: alternative_if ARM64_HAS_PAN; ret
            alternative_else_nop_endif; b 1b; cfi_end""",
        caller=f"cbz x0, 1f; {STP}; bl spins; cfi_pop_record; 1: nop",
    )[0] == {"caller"}


@pytest.mark.arch("arm64")
@pytest.mark.parametrize("linker", [
    "aarch64-linux-gnu-ld", pytest.param("ld.lld-19", marks=pytest.mark.slow)])
def test_a_linker_s_veneer(kernel, tmp_path, linker):
    """Erratum 843419 makes it move the second load to a symbol of its own."""
    linked, assembled = tmp_path / "linked", tmp_path / "assembled.o"
    output([f"{kernel.target.cross}as", "-o", assembled], stdin="""
        .balign 4096; .skip 4088
        .globl _start; _start: .cfi_startproc
        adrp x0, far; ldr x1, [x2]; ldr x0, [x0, :lo12:far]; ret
        .cfi_endproc
        .bss; .skip 1 << 21; far: .quad 0
        """)
    output([linker, "--fix-cortex-a53-843419", "-o", linked, assembled])
    stats = output([kernel.cficheck, "--stats", linked])
    assert "843419" not in stats and "total 6 verified" in stats


def test_any_number_of_holes_in_a_function(kernel):
    body = {"arm64": "b 1f; mov x0, x1; 1:", "mips": "b 1f; move v0, a0; 1:"}
    log, stats = assemble(kernel, FRAME[kernel.target.arch][1].format(
        "many", f".rept 200; {body[kernel.target.arch]} nop; .endr"))
    assert "cficheck:" not in log
    assert sum(map(int, re.findall(r"^unreached (\d+) many", stats,
                                   re.M))) == 200


def test_bad_files_are_named_and_left_alone(kernel, tmp_path):
    text, bare = tmp_path / "text.ko", tmp_path / "bare.o"
    text.write_text("not an object\n")
    shutil.copy(kernel.dir / "init/main.o", bare)
    before = bare.read_bytes()
    for file, cause in ((text, "not an ELF file"), (bare, "no .* section"),
                        (tmp_path / "none", "No such file")):
        with pytest.raises(Failure, match=f"{file.name}: {cause}"):
            output([kernel.cficheck, file])
    assert text.read_text() == "not an object\n"
    assert bare.read_bytes() == before
