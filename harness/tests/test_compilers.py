# SPDX-License-Identifier: GPL-2.0
"""Unusual code from the compiler gets no false warning, and costs no more."""

import re

import pytest

from .test_x86_rules import NO_RULE, our_rules
from .. import elf
from ..kernel import Kernel
from ..process import output

HEAD = """#include <linux/module.h>
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Unusual code");
int elsewhere(void *), unusual(int), usual(void);
__attribute__((cold)) void rarely(int);
int usual(void) { return elsewhere(NULL) + 1; }
"""


def compiled(kernel, folder, text, flags=""):
    """The log of building a module, and the module."""
    (folder / "Kbuild").write_text(f"obj-m := odd.o\nccflags-y := {flags}\n")
    (folder / "odd.c").write_text(HEAD + text)
    return kernel.make("Compiling", "compilers", f"M={folder}",
                       "KBUILD_MODPOST_WARN=1", "modules"), folder / "odd.ko"


def check_verified(kernel, log, module):
    assert "cficheck:" not in log
    stats = output([kernel.cficheck, "--stats", module])
    assert not re.search(r"^(rejected|no-cfi|unknown) \d+ unusual", stats,
                         re.M), stats


@pytest.mark.arch("arm64")
def test_a_cold_part(kernel, tmp_path):
    log, module = compiled(kernel, tmp_path, """
        int unusual(int n)
        {
            int result = elsewhere(&n);

            if (result < 0) {
                rarely(result);
                result = elsewhere(NULL);
            }
            return result + elsewhere(&result);
        }""", "-freorder-blocks-and-partition")
    assert "unusual.cold" in [name for _, name in elf.symbols(module)]
    check_verified(kernel, log, module)


@pytest.mark.arch("arm64", "mips")
def test_a_frame_of_over_64_kib(kernel, tmp_path):
    """No stack has room for it, and no rule, but its CFI is right."""
    log, _ = compiled(kernel, tmp_path, """
        int unusual(int n)
        {
            char large[70000];

            return elsewhere(large) + large[n];
        }""", "-Wno-frame-larger-than")
    assert "cficheck:" not in log


@pytest.mark.arch("x86_64")
def test_a_computed_goto_that_objtool_cannot_follow(kernel, host_programs,
                                                    tmp_path):
    _, module = compiled(kernel, tmp_path, """
        int unusual(int n)
        {
            static const void * const labels[] = { &&one, &&two, &&never };

            elsewhere(&n);
            goto *labels[n];
        one:
            return elsewhere(NULL);
        two:
            return 2;
        never:
            __builtin_unreachable();
        }""")
    linked = tmp_path / "linked"
    output(["ld", "--unresolved-symbols=ignore-all", "-o", linked, module])
    usual, = (at for at, name in elf.symbols(linked) if name == "usual")
    assert our_rules(host_programs, linked)[usual] != NO_RULE


@pytest.mark.slow
@pytest.mark.targets("mips")
def test_a_long_call_of_a_function_that_does_not_return(target):
    """With -Os, GCC moves a BUG() of jffs2 into a function of its own."""
    kernel = Kernel(target, "ath79")
    kernel.require("CONFIG_CC_OPTIMIZE_FOR_SIZE=y\nCONFIG_JFFS2_FS=m\n"
                   "CONFIG_DEBUG_KERNEL=y\nCONFIG_STACK_UNWIND=y\n",
                   "ath79_defconfig")
    kernel.build("modules_prepare")
    kernel.build("KBUILD_MODPOST_WARN=1", "fs/jffs2/jffs2.ko")
    module = kernel.dir / "fs/jffs2/jffs2.ko"
    assert ".unwind_table" in elf.sections(module)
    assert not [line for line in kernel.warnings if "cficheck" in line]
