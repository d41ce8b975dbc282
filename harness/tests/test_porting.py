# SPDX-License-Identifier: GPL-2.0
"""cficheck takes a fourth architecture by the steps on the porting page."""

import re
import shutil
import subprocess

import pytest

from ..process import output
from ..settings import HARNESS

TARGET = """
    case EM_RISCV:
        *target = (struct unwind_target) {
            .columns = { 4, { 64, 2, 8, 1 } },
            .insn_shift = 1, .block_shift = 9 };
        break;
"""

# Each has instructions of two bytes and of four.
RIGHT = """
    addi sp, sp, -16; .cfi_def_cfa_offset 16; addi a0, a1, 1000
    sd ra, 8(sp); .cfi_offset ra, -8; jalr a0; addi a0, a1, 1000
    ld ra, 8(sp); .cfi_restore ra; addi sp, sp, 16; .cfi_def_cfa_offset 0"""
WRONG = {
    "+0x6: the CFI is wrong about the stack pointer":
        "addi a0, a0, 1; addi sp, sp, -1024; addi sp, sp, 1024",
    "+0x4: the CFI is wrong about the return address":
        "addi a0, a1, 1000; jalr a0",
    "+0x0: has a row that ends within an instruction":
        ".half 0x0113; .cfi_def_cfa_offset 1024; .half 0xc001"}


def replace(file, old, new):
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module", params=["decoder", "objtool"])
def port(request, linux, tmp_path_factory):
    """Which of the two checks the code, and cficheck."""
    folder = tmp_path_factory.mktemp("port") / "cficheck"
    cfi, theirs = linux / "kernel/unwind/cfi", linux / "tools/unwind/cficheck"
    shutil.copytree(theirs, folder)
    replace(folder / "targets.c", "\tdefault:", f"{TARGET}\tdefault:")
    if request.param == "decoder":
        shutil.copy(HARNESS / "tests/riscv_decoder.c", folder)
        replace(folder / "isa.h", "isa_mips;", "isa_mips, isa_riscv;")
        replace(folder / "open.c", "&isa_mips", "&isa_mips, &isa_riscv")
    output(["gcc", "-DCONFIG_STACK_UNWIND", "-fno-strict-aliasing", "-o",
            "cficheck", f"-I{linux}/tools/unwind/include",
            f"-I{linux}/tools/include", f"-I{cfi}", f"-I{theirs}",
            "-idirafter", linux / "include", *folder.glob("*.c"),
            *cfi.glob("dwarf/*.c"), *cfi.glob("compile/*.c"), "-lelf"], folder)
    return request.param, folder / "cficheck"


def check(program, body, folder, *options):
    output(["llvm-mc-19", "--triple=riscv64", "--mattr=+c", "--filetype=obj",
            "-o", folder / "f.o"], stdin=f"""
        .section .unwind_table, "a"; .long 0; .text; .globl f
        f: .cfi_startproc; {body}; ret; .cfi_endproc""")
    done = subprocess.run([program, *options, folder / "f.o"], text=True,
                          capture_output=True)
    assert not done.returncode, done.stderr
    return done.stdout + done.stderr


def test_right_cfi(port, tmp_path):
    checker, program = port
    assert not check(program, RIGHT, tmp_path)
    assert (tmp_path / "f.o").read_bytes().count(b"\x40\x02\x08\x01") == 1
    if checker == "decoder":
        stats = check(program, RIGHT, tmp_path, "--stats")
        assert re.findall(r"total ([1-9]\d*) (\S+)", stats) == [
            ("8", "verified")]


@pytest.mark.parametrize("port", ["decoder"], indirect=True)
@pytest.mark.parametrize("warning", WRONG)
def test_wrong_cfi(port, warning, tmp_path):
    assert f" f{warning}" in check(port[1], WRONG[warning], tmp_path)
