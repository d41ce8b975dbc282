# SPDX-License-Identifier: GPL-2.0
"""Configurations and architectures other than the harness's own."""

import dataclasses

import pytest

from . import kunit, objects
from .. import kernel as kernels, patchset, tree
from ..kernel import Kernel, fragments
from ..process import output
from ..targets import TARGETS

pytestmark = pytest.mark.slow

OPTIONAL = ("MODULES", "SMP", "KALLSYMS", "STACKTRACE", "DEBUG_FS",
            "PERF_EVENTS")
ALWAYS_ON = {"x86_64": {"PERF_EVENTS"}, "arm64": {"SMP"}, "mips": set()}


def machine(target):
    """The lines that choose the architecture's variant."""
    return (fragments(*target.configs) if target.arch == "mips"
            else "CONFIG_64BIT=y\n")


def build_our_objects(target, config, goal, *args):
    kernel = Kernel(target, "configs")
    kernel.set_config(machine(target) + config, goal, *args)
    assert "CONFIG_STACK_UNWIND" in kernel.options
    step = "kernel/unwind/cfi/walk/step.o"
    (kernel.dir / step).unlink(missing_ok=True)

    patches = tree.patches()
    assert step in objects.build(
        kernel, patchset.new_files(patches) + patchset.upstream_files(patches))
    return kernel


@pytest.mark.targets("x86_64", "arm64", "mipsel")
def test_defconfig_passes_the_suites(target):
    kernel = kernels.built(target, "defconfig")
    assert not kernel.warnings
    kunit.run(kernel, "kunit")


@pytest.mark.targets("x86_64", "arm64", "mipsel")
@pytest.mark.parametrize("option", OPTIONAL)
def test_with_one_option_off(target, option):
    line = f"CONFIG_{option}="
    # User stacks select STACKTRACE.
    user = "n" if option == "STACKTRACE" else "y"
    kernel = build_our_objects(
        target, fragments("tiny").replace(f"{line}y", f"{line}n")
        + f"CONFIG_STACK_UNWIND=y\nCONFIG_STACK_UNWIND_USER={user}\n",
        "allnoconfig")
    assert kernel.options.get("CONFIG_STACK_UNWIND_USER", "n") == user
    assert ((f"CONFIG_{option}" in kernel.options)
            == (option in ALWAYS_ON[target.arch]))


@pytest.mark.targets("x86_64", "arm64", "mips64")
@pytest.mark.parametrize("seed", range(1, 21))
def test_randconfig(target, seed):
    build_our_objects(target, fragments("random"), "randconfig",
                      f"KCONFIG_SEED={seed}")


@pytest.mark.targets("x86_64")
def test_allyesconfig_has_no_false_cfi(target):
    """Build robots would report its warnings."""
    kernel = Kernel(target, "allyes")
    kernel.set_config("CONFIG_STACK_UNWIND=y\n", "allyesconfig")
    assert kernel.options["CONFIG_STACK_UNWIND_KUNIT_TEST"] == "y"
    assert "CONFIG_STACK_UNWIND_LIES_KUNIT_TEST" not in kernel.options


def test_only_three_architectures_offer_it(linux):
    assert output(["git", "grep", "-lw", "HAVE_STACK_UNWIND", "arch"],
                  linux).split() == [f"arch/{name}/Kconfig"
                                     for name in ("arm64", "mips", "x86")]


@pytest.mark.parametrize("arch", ["i386", "um", "arm", "riscv", "powerpc"])
def test_another_architecture_still_builds(arch):
    kernel = Kernel(
        dataclasses.replace(TARGETS["x86_64"], name=arch, arch=arch),
        "tiny" if arch in ("i386", "um") else "clang")
    # A 32-bit UML would need a 32-bit libc.
    kernel.set_config(fragments("tiny", "tracing") + "CONFIG_STACK_UNWIND=y\n"
                      + "CONFIG_64BIT=y\n" * (arch == "um"), "allnoconfig")
    assert not [name for name in kernel.options if "STACK_UNWIND" in name]
    kernel.make("Building", "build", "vmlinux")
