# SPDX-License-Identifier: GPL-2.0
"""Kernels with ThinLTO and kCFI, and arm64's dynamic shadow call stack."""

import dataclasses
import re

import pytest

from . import kunit, test_user_stacks as user_stacks, traces
from .test_judge import FEW, judge_workload
from .test_verified import report_share
from .. import elf, kernel as kernels, qemu
from ..process import output
from ..settings import HARNESS

pytestmark = [pytest.mark.slow, pytest.mark.arch("x86_64", "arm64")]


def without_signing(target, cpu="cortex-a53"):
    """The shadow call stack is patched in only without PAC and BTI."""
    return dataclasses.replace(target, qemu=(*target.qemu, "-cpu", cpu))


@pytest.fixture(scope="module", params=[
    "usual-cpu", pytest.param("patched", marks=pytest.mark.arch("arm64"))])
def hardened(target, request):
    kernel = kernels.built(target, "hardened")
    if request.param == "patched":
        return dataclasses.replace(kernel, target=without_signing(target))
    return kernel


def test_no_warning(target):
    assert not kernels.built(target, "hardened").warnings


def test_suites(hardened):
    kunit.run(hardened, "kunit")
    kunit.run(hardened, "kunit-icount", cpus=1, icount=True)


@pytest.mark.arch("arm64")
def test_suites_with_the_vectors_for_spectre_bhb(target):
    """The judge does not know these."""
    kernel = dataclasses.replace(kernels.built(target, "hardened"),
                                 target=without_signing(target, "neoverse-n1"))
    kunit.run(kernel, "kunit-bhb")
    assert "detected: Spectre-BHB" in kernel.log("kunit-bhb").read_text()


def test_oops_in_a_module(hardened):
    traces.check_oops(hardened, qemu.demo_module(hardened))


def test_the_judge(hardened, capsys):
    judge_workload(hardened, "judge", FEW, capsys)


def test_user_stacks(target):
    user_stacks.boot_and_check(kernels.built(target, "hardened"))


@pytest.mark.arch("arm64")
def test_share_of_instructions(target, capsys):
    assert report_share(kernels.built(target, "hardened"), capsys) >= 0.999


@pytest.mark.arch("arm64")
def test_every_function_gets_the_shadow_call_stack(target):
    kernel = dataclasses.replace(kernels.built(target, "hardened"),
                                 target=without_signing(target))
    module = kernel.build_modules(
        "scs", sources=HARNESS / "guest/scs") / "scs.ko"
    at = {name: address for address, name in elf.symbols(kernel.vmlinux)}
    start, end = at["_stext"], at["_etext"]
    log = qemu.boot(
        kernel, "scs", [f"insmod /scs.ko start={start} size={end - start}"],
        [module], "nokaslr").text
    assert "Enabling dynamic shadow call stack" in log

    for name, options in (("module", [module]), ("vmlinux", [
            kernel.vmlinux, f"--start-address={start}",
            f"--stop-address={end}"])):
        signs = len(re.findall(r"\t(?:paciasp|autiasp)$", output(
            [f"{target.cross}objdump", "-d", *options]), re.M))
        assert signs and f"{name}: 0 signs, {signs} shadows" in log
