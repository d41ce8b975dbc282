# SPDX-License-Identifier: GPL-2.0
"""cficheck's work is in proportion to its input, whatever that holds."""

import re

import pytest

from ..process import output

pytestmark = [pytest.mark.slow, pytest.mark.targets("arm64")]

HEAD = """
.section .unwind_table, "a"; .long 0
.macro cie name, nops
\\name: .long 2f - 1f
1: .long 0; .byte 1; .asciz "zR"; .byte 4, 0x78, 30, 1, 0x1b, 0x0c, 31, 0
.skip \\nops; .balign 4
2:
.endm
.macro fde cie, start, size
.long 2f - 1f
1: .long 1b - \\cie, \\start - ., \\size; .byte 0; .balign 4
2:
.endm
"""


def function(body):
    return f".text; .cfi_startproc\n{body}\nret; .cfi_endproc\n"


def records(count, cies, fde):
    """`count` returns, each with an FDE."""
    return (f'.text; code: .rept {count}; ret; .endr\n'
            f'.section .eh_frame, "a"; {cies}\n'
            + "".join(f"fde {fde(nth)}\n" for nth in range(count)))


def two_cies(count, nops):
    return records(count, f"cie a, {nops}; cie b, {nops}",
                   lambda nth: f"{'ab'[nth % 2]}, code+{4 * nth}, 4")


SHAPES = {
    "two long CIEs in turn": lambda n: two_cies(n, 10 * n),
    "two CIEs at the limit": lambda n: two_cies(n, 480),
    "FDEs that all overlap": lambda n: records(
        n, "cie a, 0", lambda nth: f"a, code+{4 * nth}, {4 * (n - nth)}"),
    "FDEs in reverse": lambda n: records(
        n, "cie a, 0", lambda nth: f"a, code+{4 * (n - 1 - nth)}, 4"),
    "a rule for each instruction": lambda n: function("".join(
        f"nop; .cfi_def_cfa_offset {8 * (nth % 64)};"
        f".cfi_offset 19, {-8 * (nth // 64)}\n" for nth in range(n))),
    "rows of no length": lambda n: function(
        f".rept {n}; .cfi_escape 0x40, 0x0a, 0x0b; .endr"),
    "branches that lead back": lambda n: function(
        f"b 2f; 1: ret; .rept {n}; cbz x0, . - 4; ret; b . - 8; .endr;"
        "2: b . - 4"),
    "a chain of calls to a false function": lambda n: "".join(
        function(f"f{nth}: b f{nth + 1}") for nth in range(n))
    + function(f"f{n}: sub sp, sp, #16"),
    "a section for each function": lambda n: "".join(
        function("").replace(".text", f'.section .text.{nth}, "ax"')
        for nth in range(n)),
}


def work(kernel, text, folder):
    """Instructions, and bytes that were allocated. Neither is timed."""
    file = folder / "input.o"
    output([f"{kernel.target.cross}as", "-o", file], stdin=HEAD + text)
    costs = []
    for tool, pattern in (("cachegrind", r"I +refs: +([\d,]+)"),
                          ("dhat", r"Total: +([\d,]+) bytes")):
        log = output(["valgrind", f"--tool={tool}", "--log-fd=1",
                      f"--{tool}-out-file=/dev/null", kernel.cficheck, file])
        costs.append(int(re.search(pattern, log)[1].replace(",", "")))
    return costs


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_input(kernel, shape, tmp_path):
    """That costs four times as much, and a little more for sorting."""
    small, large = (work(kernel, SHAPES[shape](count), tmp_path)
                    for count in (2000, 8000))
    assert large[0] < 5 * small[0] and large[1] < 5 * small[1]
