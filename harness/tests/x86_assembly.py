# SPDX-License-Identifier: GPL-2.0
"""Putting a piece of x86-64 assembly through objtool, to see its rules."""

import subprocess

from .test_x86_rules import NO_RULE, our_rules
from .. import elf, orc
from ..process import output

# The kernel's own, in short. The numbers are those of struct unwind_hint.
MACROS = r"""
.macro FUNC name
    .globl \name; .type \name, @function; \name:
.endm
.macro END name
    .size \name, . - \name
.endm
.macro HINT type, reg=0, offset=0
.Lhint\@:
    .pushsection .discard.unwind_hints
    .long .Lhint\@ - .; .short \offset; .byte \reg, \type, 0; .balign 4
    .popsection
.endm
.macro HINT_UNDEFINED; HINT 0;     .endm
.macro HINT_REGS;    HINT 3, SP_REG;    .endm
.macro HINT_FUNC;    HINT 5, SP_REG, 8; .endm
.macro HINT_SAVE;    HINT 6;       .endm
.macro HINT_RESTORE; HINT 7;       .endm
.macro ALTERNATIVE old, new, feature=0
.Lold\@: \old
    .skip 16 - (. - .Lold\@), 0x90
    .pushsection .altinstructions, "a"
    .long .Lold\@ - ., .Lnew\@ - ., \feature; .byte 16, .Lend\@ - .Lnew\@
    .section .altinstr_replacement, "ax"
.Lnew\@: \new
.Lend\@:
    .popsection
.endm
.section .note.GNU-stack, "", @progbits
.section .rodata
sixteen: .quad 16
.text
"""


class Assembled:
    """`text`, linked by `link` after objtool has run on it with `flags`."""

    def __init__(self, kernel, host_programs, folder, text, *flags, link=(
            "ld", "--unresolved-symbols=ignore-all", "--defsym=linked=16")):
        self.file, part = folder / "linked", folder / "part.o"
        output(["as", "--strip-local-absolute", "-o", part,
                f"--defsym=SP_REG={orc.registers()['SP']}"],
               stdin=MACROS + text + "\n")
        self.warnings = subprocess.run(
            [kernel.dir / "tools/objtool/objtool", "--eh-frame", *flags, part],
            check=True, capture_output=True, text=True).stderr
        assert ".eh_frame" in elf.sections(part), self.warnings
        output([*link, "-o", self.file, part])
        self.rules = our_rules(host_programs, self.file)
        self.labels = {name: address
                       for address, name in elf.symbols(self.file)}

    def has_rule(self, label):
        return self.rules[self.labels[label]] != NO_RULE
