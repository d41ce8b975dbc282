# SPDX-License-Identifier: GPL-2.0
"""The build's check of assembly, as the author of a module meets it."""

import re
import shutil

import pytest

from ..process import Failure, output

pytestmark = pytest.mark.arch("arm64", "mips")

SP, FP, RA = "stack pointer", "frame pointer", "return address"
JOIN, BASE = "different frame", "change of base"

FRAME = {
    "arm64": ("#include <linux/linkage.h>\n.arch armv8.5-a+sve+memtag\n",
              "SYM_FUNC_START({0})\n{1}\nret\nSYM_FUNC_END({0})\n"),
    "mips": ("#include <asm/asm.h>\n#include <asm/regdef.h>\n",
             "LEAF({0})\n{1}\njr ra\nEND({0})\n"),
}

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
        "frame_push 0; mov x29, x0; frame_pop": FP,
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
        "frame_push 0; cbz x0, 1f; frame_pop; ret; 1: nop": JOIN,
        "frame_push 0; tbz x0, #3, 1f; frame_pop; 1: nop": JOIN,
        "1: frame_push 0; b.ne 1b; frame_pop": JOIN,
        "cbz x0, 1f; frame_push 0; frame_pop; 1: b f0": None,
        "frame_push 0; cbz x0, 1f; frame_pop; ret; cfi_in_frame; 1: nop": None,
        "stp x29, x30, [sp, #-16]!; cfi_push_record 16; cfi_use_fp": BASE,
        "stp x29, x30, [sp, #-32]!; cfi_push_record 32; add x29, sp, #16;"
        "cfi_use_fp": BASE,
        "stp x29, x30, [sp, #-16]!; cfi_push_record 16; mov x29, sp;"
        "cfi_use_fp; ldp x29, x30, [sp]; cfi_pop_record": BASE,
        "stp x29, x30, [sp, #-16]!; cfi_push_record 16;"
        "ldp x29, x30, [sp], #16; .cfi_def_cfa_offset 0": RA,
        "alternative_if ARM64_HAS_PAN; bl f0; alternative_else_nop_endif": RA,
    },
    "mips": {
        "addu v0, sp, ra": None,
        "sw ra, 0(sp)": None,
        "teq ra, fp, 0x3e0": None,
        "break 0x1f": None,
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
        "PTR_ADDIU sp, 16; .cfi_def_cfa_offset 0; nop; 1: nop": JOIN,
        "1: PTR_ADDIU sp, -16; .cfi_def_cfa_offset 16; nop; j 1b": JOIN,
        ".set noreorder; beqz a0, 1f; PTR_ADDIU sp, -16;"
        ".cfi_def_cfa_offset 16; PTR_ADDIU sp, 16; .cfi_def_cfa_offset 0;"
        "1: nop; .set reorder": JOIN,
        "sw fp, 0(sp); .cfi_offset 30, 0; move fp, sp;"
        ".cfi_def_cfa_register 30; nop": None,
        "sw fp, 0(sp); .cfi_offset 30, 0; move fp, a0;"
        ".cfi_def_cfa_register 30; nop": BASE,
        "rdpgpr ra, a0": RA,
    },
}


def assemble(kernel, text):
    folder = kernel.dir / "external/assembly"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "Kbuild").write_text("obj-m := leaves.o\n")
    (folder / "leaves.S").write_text(FRAME[kernel.target.arch][0] + text)
    log = kernel.make("Assembling", "cficheck", f"M={folder}", "leaves.o")
    return log, output(["readelf", "-wf", folder / "leaves.o"])


@pytest.fixture(scope="module")
def assembled(kernel):
    bodies = BODIES[kernel.target.arch]
    function = FRAME[kernel.target.arch][1]
    return bodies, *assemble(kernel, "".join(
        function.format(f"f{nth}", body) for nth, body in enumerate(bodies)))


def test_one_warning_for_each_false_claim(assembled):
    bodies, log, _ = assembled
    warnings = re.findall(
        rf"cficheck: f(\d+)\+0x\w+: .*({SP}|{FP}|{RA}|{JOIN}|{BASE})", log)
    assert [(list(bodies)[int(nth)], what) for nth, what in warnings] == [
        (body, what) for body, what in bodies.items() if what]


def test_only_false_claims_are_unknown(assembled):
    bodies, _, frames = assembled
    fdes = frames.split(" FDE ")[1:]
    assert ["DW_CFA_undefined" in fde for fde in fdes] == [
        bool(what) for what in bodies.values()]


@pytest.mark.arch("arm64")
def test_running_on_into_a_leaf(kernel):
    log, _ = assemble(kernel, """
        SYM_FUNC_START(outer); frame_push 0; nop
        SYM_FUNC_START(inner); ret
        SYM_FUNC_END(inner); SYM_FUNC_END(outer)
        """)
    assert re.findall(r"cficheck: (.*)", log) == [
        "inner+0x0: is reached with a different frame"]


def test_bad_files_are_named_and_left_alone(kernel, tmp_path):
    program = kernel.dir / "tools/unwind/cficheck/cficheck"
    text = tmp_path / "text.o"
    text.write_text("not an object\n")
    for file, cause in (text, "not a relocatable ELF"), (tmp_path / "none",
                                                         "No such file"):
        with pytest.raises(Failure, match=f"{file.name}: {cause}"):
            output([program, file])
    assert text.read_text() == "not an object\n"
