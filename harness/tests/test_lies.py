# SPDX-License-Identifier: GPL-2.0
"""False CFI, planted in an out-of-tree module and in vmlinux."""

import re
import shutil

import pytest

from .. import kernel as kernels, qemu
from ..settings import CHECKOUT

ONLY_LIES = "kunit.enable=1 kunit.filter_glob=unwind_lies"

CAUGHT = {"inline asm moves SP": "unverified",
          "a leaf makes a call": "unverified",
          "wrong offset": "unverified",
          "leads to the root": "unverified"}

# objtool reads the code, so on x86 the author's CFI has no effect.
CORRECTED = {**dict.fromkeys(CAUGHT, "reliable"), "wrong offset": "unknown",
             "a hint that leads to the root": "unknown",
             "SP less a word in memory": "unknown",
             "SP plus an index": "unknown"}

WARNED = {"lie_moves_sp", "lie_of_a_leaf", "lie_about_offset",
          "lie_skips_caller"}


def build(kernel, name, *args):
    folder = kernel.dir / "external" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    arch = kernel.target.arch.removesuffix("_64")
    shutil.copy(CHECKOUT / f"arch/{arch}/kernel/unwind_cfi_lies.c", folder)
    shutil.copy(CHECKOUT / "kernel/unwind/cfi/tests/lies_test.c", folder)
    (folder / "Kbuild").write_text(
        "obj-m := lies.o\nlies-y := lies_test.o unwind_cfi_lies.o\n")
    log = kernel.make("Building lies", name, f"M={folder}", *args, "modules")
    return folder / "lies.ko", log


def results(log):
    """Whether the control, the lies and the whole suite passed."""
    found = {name: not failed for failed, name in re.findall(
        r"^ *(not )?ok \d+ (test_truth|test_lie|unwind_lies)$", log, re.M)}
    return tuple(map(found.get, ("test_truth", "test_lie", "unwind_lies")))


def verdicts(log):
    return dict(re.findall(r"# test_lie: (.*): ([\w-]+), ", log))


def load(kernel, file, cmdline=""):
    console = qemu.boot(kernel, file.parent.name, ["insmod /lies.ko"], [file],
                        f"{ONLY_LIES} {cmdline}")
    return console.after("insmod /lies.ko")


def check(kernel, log):
    is_x86 = kernel.target.arch == "x86_64"
    assert results(log) == (True, True, True), log
    assert verdicts(log) == (CORRECTED if is_x86 else
                             {**CAUGHT, "beside an empty FDE": "reliable"})
    # The fallback takes the place of a false rule. Reading the prologue, as
    # that of MIPS does, cannot show that SP has moved since.
    if not is_x86:
        assert re.findall(r"# test_lie: (.*): .*, wrong", log) == (
            ["inline asm moves SP"] if kernel.target.arch == "mips" else [])


def test_in_a_module(kernel):
    file, build_log = build(kernel, "lies")
    check(kernel, load(kernel, file))

    warned = re.findall(r"warning: \w+: (\w+)\S*\+0x", build_log)
    assert sorted(warned) == sorted(
        ("lie_about_offset", "lie_in_a_hint", "lie_subtracts_memory")
        if kernel.target.arch == "x86_64" else WARNED)


def test_in_a_module_that_nothing_checked(kernel):
    if kernel.target.arch == "x86_64":
        args = "cmd_objtool=", "CFLAGS_MODULE=-fasynchronous-unwind-tables"
        verdict = "unverified"
    else:
        args, verdict = ["cficheck="], "no-cfi"
    log = load(kernel, build(kernel, "lies-unchecked", *args)[0])
    assert set(verdicts(log).values()) == {verdict}
    # The control is in the module too, and is no more verified than the lies.
    assert f"true CFI: {verdict}, " in log
    assert results(log) == (False, True, False), log


def test_the_suite_fails_if_no_trace_is_reliable(kernel):
    log = load(kernel, build(kernel, "lies-off")[0], "stack_unwind=off")
    assert verdicts(log) and "reliable" not in verdicts(log).values()
    assert results(log) == (False, True, False), log


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64", "mips64")
def test_in_vmlinux(target):
    kernel = kernels.built(target, "debug")
    check(kernel, qemu.boot(kernel, "lies", cmdline=ONLY_LIES).boot)
