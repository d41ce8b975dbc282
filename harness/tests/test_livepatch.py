# SPDX-License-Identifier: GPL-2.0
"""Livepatch: the kernel's own selftests, and tasks in awkward places."""

import re
import shutil

import pytest

from . import klp_convert, traces
from .. import qemu, userland
from ..process import output
from ..qemu import DEBUGFS
from ..settings import HARNESS

pytestmark = pytest.mark.arch("x86_64", "arm64")

ASLEEP_IN_IT, ELSEWHERE, IN_ITS_LEAF = 1, 2, 3

TARGET = "/sys/module/klp_target/parameters"
VALUE = f"cat {TARGET}/value"
TRANSITION = "cat /sys/kernel/livepatch/klp_patch/transition"
PATCHED = "until /sys/kernel/livepatch/klp_patch/transition 0"
RULE = f"cat {DEBUGFS}/unwind_rule"
EXPLAIN = f"write {DEBUGFS}/dynamic_debug/control func klp_try_switch_task +p"


@pytest.mark.slow
def test_the_kernels_selftests(kernel, linux, tmp_path):
    source = linux / "tools/testing/selftests/livepatch"
    folder = shutil.copytree(source, tmp_path / "livepatch")
    modules = kernel.build_modules("klp-selftests",
                                   sources=source / "test_modules")
    for file in modules.glob("*.ko"):
        shutil.copy(file, folder / "test_modules")
    output([f"{kernel.target.cross}gcc", "-static", "-o",
            "test_klp-call_getpid", "test_klp-call_getpid.c"], folder)

    scripts = sorted(file.name for file in folder.glob("test-*.sh"))
    commands = [f"bash cd /livepatch; KDIR=/ ./{name}" for name in scripts]
    console = qemu.boot(kernel, "klp-selftests", commands,
                        [userland.folder(kernel.target), folder], limit=900,
                        in_turns=kernel.target.arch == "x86_64")

    assert len(scripts) >= 7
    for name, command in zip(scripts, commands):
        lines = traces.guest_lines(console.after(command))
        cases = (folder / name).read_text().count("\nstart_test ")
        assert len(lines) == cases > 0, lines
        assert all(re.fullmatch(r"TEST: .* \.\.\. ok", line) for line in lines)
    assert not re.search("SKIP|WARNING:|BUG:", console.text)


@pytest.fixture(scope="module")
def modules(kernel):
    return kernel.build_modules("livepatch", "KBUILD_MODPOST_WARN=1",
                                sources=HARNESS / "guest/livepatch")


def patch_around(kernel, target_module, patch, where):
    """With one CPU, a thread that spins is always preempted when looked at."""
    console = qemu.boot(
        kernel, f"livepatch-{where}",
        [EXPLAIN, f"insmod /klp_target.ko where={where}", "sleep 1", VALUE,
         "insmod /klp_patch.ko", "sleep 3", TRANSITION,
         f"write {TARGET}/stay 0", PATCHED, TRANSITION, VALUE],
        [target_module, patch], cpus=1)
    assert not re.search("guest: error|signaling remaining", console.text)
    answers = [traces.guest_lines(console.after(command, nth))[0]
               for command in (VALUE, TRANSITION) for nth in range(2)]
    old_value, new_value, waiting, still_waiting = answers
    assert (old_value, new_value, still_waiting) == ("1", "2", "0")
    return waiting == "1", console.text


@pytest.mark.parametrize("where, blocks", [
    (ASLEEP_IN_IT, True), (ELSEWHERE, False), (IN_ITS_LEAF, True)],
    ids=["asleep in it", "preempted elsewhere", "preempted in its leaf"])
def test_a_task_blocks_only_if_inside(kernel, modules, where, blocks):
    waited, log = patch_around(kernel, modules / "klp_target.ko",
                               modules / "klp_patch.ko", where)
    assert waited == blocks
    assert blocks == bool(re.search(
        r"klp_target:\d+ is sleeping on function target_function", log))
    assert not re.search(r"klp_target:\d+ has an unreliable", log)


def test_a_task_that_is_held_in_a_seccomp_filter(kernel, modules):
    command = "patch-around-filter /klp_patch.ko"
    log = qemu.boot(
        kernel, "livepatch-filter",
        [EXPLAIN, "insmod /klp_target.ko", command],
        [modules / "klp_target.ko", modules / "klp_patch.ko"], cpus=1,
        icount=True).after(command)

    # A filter has no symbol. The task has not run until the end.
    assert re.search(r"\] 0x\w+\n.*\] __seccomp_filter", log), log
    before, after = re.findall(r"nonvoluntary_ctxt_switches.*", log)
    assert before == after
    assert "0" in traces.guest_lines(log)
    assert not re.search("unreliable|guest: error", log)


def test_the_reason_for_waiting(kernel, modules, tmp_path):
    unchecked = tmp_path / "klp_target.ko"
    output([f"{kernel.target.cross}objcopy", modules / unchecked.name,
            unchecked, "--remove-section=.unwind_table"])
    console = qemu.boot(
        kernel, "livepatch-reason",
        [EXPLAIN, f"insmod /klp_target.ko where={ELSEWHERE}", "sleep 1",
         "insmod /klp_patch.ko", "sleep 2", TRANSITION],
        [unchecked, modules / "klp_patch.ko"], cpus=1)
    assert traces.guest_lines(console.after(TRANSITION)) == ["1"]
    assert re.search(r"klp_target:\d+ has an unreliable stack \(no-cfi\) "
                     r"at spin\+0x\w+/0x\w+ \[klp_target\]", console.text)


def test_relocations_for_a_module_that_loads_later(kernel, modules, tmp_path):
    patch = tmp_path / "klp_late.ko"
    assert sorted(klp_convert.convert(
        modules / patch.name, patch, "klp_target",
        {"target_secret", "target_helper"})) == [
            ".klp.rela.klp_target..rodata", ".klp.rela.klp_target..text"]

    console = qemu.boot(
        kernel, "livepatch-late",
        ["insmod /klp_late.ko", "sleep 2", "insmod /klp_target.ko", VALUE,
         f"write {DEBUGFS}/unwind_rule new_function", RULE],
        [patch, modules / "klp_target.ko"])
    assert "CONFIG_STRICT_MODULE_RWX" in kernel.options
    assert traces.guest_lines(console.after(VALUE)) == ["42"]
    # The patch still has its table, which says that its code is verified.
    assert re.search(r"new_function\S* \[klp_late\]: call cfa=",
                     console.after(RULE))


@pytest.mark.slow
@pytest.mark.arch("arm64")
@pytest.mark.parametrize("erratum", [False, True],
                         ids=["far branches", "erratum 843419"])
def test_relocations_for_a_module_that_loads_again(kernel, modules, tmp_path,
                                                   erratum):
    patch = tmp_path / "klp_reload.ko"
    klp_convert.convert(
        modules / patch.name, patch, "klp_target",
        {"target_secret", "target_helper", "target_other_helper"})
    place = "cat /sys/module/{}/sections/.text".format
    visit = ["insmod /klp_target.ko", place("klp_target"), VALUE,
             "rmmod klp_target"]
    # The patch loads above the spacer. The target then lands beside the patch
    # if the spacer is there, and in the spacer's place if it is not.
    script = ["insmod /klp_spacer.ko", "insmod /klp_reload.ko", "sleep 2",
              place("klp_reload")]
    script += 4 * [*visit, "rmmod klp_spacer", *visit, *visit,
                   "insmod /klp_spacer.ko"]
    console = qemu.boot(
        kernel, "livepatch-reload", script,
        [patch, modules / "klp_target.ko", modules / "klp_spacer.ko"],
        "oops=panic panic_on_warn=1",
        arguments=["-cpu", "cortex-a53"] if erratum else [])

    def answers(command):
        return [traces.guest_lines(console.after(command, nth))[0]
                for nth in range(script.count(command))]

    assert erratum == ("ARM erratum 843419" in console.boot)
    assert "guest: error" not in console.text
    assert answers(VALUE) == 12 * ["42"]
    start, = answers(place("klp_reload"))
    distances = [abs(int(address, 16) - int(start, 16))
                 for address in answers(place("klp_target"))]
    # ADR reaches 1 MiB, and a branch 128 MiB.
    assert all(distance < 1 << 20 for distance in distances[::3])
    assert sum(distance > 128 << 20 for distance in distances) == 8
