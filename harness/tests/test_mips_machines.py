# SPDX-License-Identifier: GPL-2.0
"""MIPS machines other than the harness's usual Maltas."""

import re

import pytest

from . import kunit, traces
from .test_judge import FEW, judge_workload
from .test_verified import report_share
from .. import kernel as kernels, patchset, qemu, tree
from ..kernel import Kernel
from ..targets import BOARDS, TARGETS

pytestmark = pytest.mark.slow

# These machines' own files have such warnings without the series too.
NOT_OURS = re.compile("a different -march was already specified, is now octeon"
                      "|no previous prototype for ")


def our_warnings(kernel):
    ours = patchset.new_files(tree.patches())
    return [line for line in kernel.warnings if not NOT_OURS.search(line)
            or any(name in line for name in ours)]


@pytest.fixture(params=[
    pytest.param(board, id=name, marks=pytest.mark.targets(target.name))
    for name, board in BOARDS.items()
    for target in TARGETS.values() if target.cross == board.cross])
def board(request, target):
    """It is tested with the target whose compiler it needs."""
    return kernels.built(request.param)


def test_the_build(board, capsys):
    assert not our_warnings(board)
    assert report_share(board, capsys) >= 0.999


def test_the_suites(board):
    kunit.run(board, "kunit", icount=True)


def test_an_oops(board):
    traces.check_oops(board, qemu.demo_module(board))


def test_the_judge(board, capsys):
    record = judge_workload(board, "judge", FEW, capsys).record
    assert record.reliable_share >= 0.9995


@pytest.mark.parametrize("name, goal", [
    pytest.param(name, goal, marks=pytest.mark.targets(target))
    for name, goal, target in (("ath79", "SIZE", "mips"),
                               ("bmips_stb", "PERFORMANCE", "mipsel"),
                               ("cavium_octeon", "PERFORMANCE", "mips64"))])
def test_a_defconfig_that_qemu_cannot_boot(target, name, goal, capsys):
    kernel = Kernel(target, f"{name}-{goal.lower()}")
    kernel.require(f"CONFIG_CC_OPTIMIZE_FOR_{goal}=y\nCONFIG_DEBUG_KERNEL=y\n"
                   "CONFIG_STACK_UNWIND=y\n", f"{name}_defconfig")

    has_modules = "CONFIG_MODULES" in kernel.options
    kernel.build("vmlinux", *["modules"] * has_modules)
    assert not our_warnings(kernel)
    assert report_share(kernel, capsys) >= 0.999
