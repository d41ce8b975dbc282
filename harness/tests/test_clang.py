# SPDX-License-Identifier: GPL-2.0
"""Kernels and modules that clang has built and lld has linked."""

import re

import pytest

from . import kunit, traces
from .test_cficheck import FP, FRAME, RA, STP, assemble
from .test_verified import report_share
from .. import kernel as kernels, qemu

pytestmark = [pytest.mark.slow, pytest.mark.arch("x86_64", "arm64")]


@pytest.fixture(scope="module")
def clang(target):
    kernel = kernels.built(target, "clang")
    assert {"CONFIG_CC_IS_CLANG", "CONFIG_LD_IS_LLD"} <= set(kernel.options)
    return kernel


def test_no_warning(clang):
    assert not clang.warnings


def test_suites(clang):
    kunit.run(clang, "kunit")
    kunit.run(clang, "kunit-icount", cpus=1, icount=True)


def test_oops_in_a_module(clang):
    traces.check_oops(clang, qemu.demo_module(clang))


@pytest.mark.arch("arm64")
def test_share_of_instructions(clang, capsys):
    assert report_share(clang, capsys) >= 0.999


@pytest.mark.arch("arm64")
@pytest.mark.parametrize("loaded, wrong", [
    ("x29, x30", []), ("x29, x0", [RA]), ("x0, x30", [FP])])
def test_an_epilogue_that_still_names_its_slots(clang, loaded, wrong):
    log, _ = assemble(clang, FRAME["arm64"][1].format("late", f"""
        {STP}; mov x29, sp; bl elsewhere
        ldp {loaded}, [sp], #16; .cfi_def_cfa_offset 0"""))
    assert re.findall(r"cficheck: late.* about (.*)", log) == wrong
