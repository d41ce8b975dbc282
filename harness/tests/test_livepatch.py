# SPDX-License-Identifier: GPL-2.0
"""Livepatch: the kernel's own selftests, and tasks in awkward places."""

import re
import shutil

import pytest

from . import klp_convert, traces
from .. import qemu, userland
from ..judge import trial
from ..process import output
from ..qemu import DEBUGFS
from ..settings import HARNESS

ASLEEP_IN_IT, ELSEWHERE, IN_ITS_LEAF = 1, 2, 3

TARGET = "/sys/module/klp_target/parameters"
VALUE = f"cat {TARGET}/value"
TRANSITION = "cat /sys/kernel/livepatch/klp_patch/transition"
PATCHED = "until /sys/kernel/livepatch/klp_patch/transition 0"
RULE = f"cat {DEBUGFS}/unwind_rule"
EXPLAIN = f"write {DEBUGFS}/dynamic_debug/control func klp_try_switch_task +p"


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el")
def test_the_kernels_selftests(kernel, linux, tmp_path):
    source = linux / "tools/testing/selftests/livepatch"
    folder = shutil.copytree(source, tmp_path / "livepatch")
    modules = kernel.build_modules("klp-selftests",
                                   sources=source / "test_modules")
    for file in modules.glob("*.ko"):
        shutil.copy(file, folder / "test_modules")
    output([f"{kernel.target.cross}gcc", "-static", "-o",
            "test_klp-call_getpid", "test_klp-call_getpid.c"], folder)

    # Mainline has this script, and only x86 has the feature that it tests.
    if "CONFIG_KPROBES_ON_FTRACE" not in kernel.options:
        (folder / "test-kprobe.sh").unlink(missing_ok=True)
    scripts = sorted(file.name for file in folder.glob("test-*.sh"))
    commands = [f"bash cd /livepatch; KDIR=/ ./{name}" for name in scripts]
    console = qemu.boot(kernel, "klp-selftests", commands,
                        [userland.folder(kernel.target), folder], limit=900,
                        in_turns=kernel.target.arch == "x86_64")

    assert len(scripts) >= 7
    for name, command in zip(scripts, commands):
        lines = traces.guest_lines(console.after(command))
        cases = len(re.findall(r"^\s*start_test ",
                               (folder / name).read_text(), re.M))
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
        [EXPLAIN, qemu.USE_JIT, "insmod /klp_target.ko", command],
        [modules / "klp_target.ko", modules / "klp_patch.ko"], cpus=1,
        icount=True).after(command)

    # A filter has no symbol. The task has not run until the end.
    assert re.search(r"\] 0x\w+\n.*\] __seccomp_filter", log), log
    before, after = re.findall(r"nonvoluntary_ctxt_switches.*", log)
    assert before == after
    assert "0" in traces.guest_lines(log)
    assert not re.search("unreliable|guest: error", log)


@pytest.fixture
def unchecked(kernel, modules, tmp_path):
    """The module to patch, without its table."""
    module = tmp_path / "klp_target.ko"
    output([f"{kernel.target.cross}objcopy", modules / module.name, module,
            "--remove-section=.unwind_table"])
    return module


def test_the_reason_for_waiting(kernel, unchecked):
    """The patch is for other code, but each task has to be looked at."""
    transition = "cat /sys/kernel/livepatch/judge_patch/transition"
    console = qemu.boot(
        kernel, "livepatch-reason",
        [EXPLAIN, f"insmod /klp_target.ko where={ELSEWHERE}", "sleep 1",
         "insmod /judge_patch.ko", "sleep 2", transition],
        [unchecked, *trial.modules(kernel)], cpus=1)
    assert traces.guest_lines(console.after(transition)) == ["1"]
    assert re.search(r"klp_target:\d+ has an unreliable stack \(no-cfi\) "
                     r"at spin\+0x\w+/0x\w+ \[klp_target\]", console.text)


@pytest.mark.arch("mips")
def test_a_prologue_that_cannot_be_undone(kernel, modules, unchecked):
    """Whichever of the two comes second is refused."""
    target, patch = "insmod /klp_target.ko", "insmod /klp_patch.ko"
    console = qemu.boot(
        kernel, "livepatch-refused",
        [target, patch, VALUE, "rmmod klp_target", patch, PATCHED, target],
        [unchecked, modules / "klp_patch.ko"])
    for log in console.after(patch), console.after(target, 1):
        assert ("cannot redirect target_function [klp_target], as its "
                "prologue has no verified CFI") in log
        assert "guest: error: Invalid argument" in log
    assert console.text.count("guest: error") == 2
    assert traces.guest_lines(console.after(VALUE)) == ["1"]
    assert "WARNING:" not in console.text


def late_patch(modules, folder, **options):
    patch = folder / "klp_late.ko"
    assert sorted(klp_convert.convert(
        modules / patch.name, patch, "klp_target",
        {"target_secret", "target_helper"}, **options)) == [
            ".klp.rela.klp_target..rodata", ".klp.rela.klp_target..text"]
    return patch


def test_relocations_for_a_module_that_loads_later(kernel, modules, tmp_path):
    console = qemu.boot(
        kernel, "livepatch-late",
        ["insmod /klp_late.ko", "sleep 2", "insmod /klp_target.ko", VALUE,
         "rmmod klp_target", "insmod /klp_target.ko", VALUE,
         f"write {DEBUGFS}/unwind_rule new_function", RULE],
        [late_patch(modules, tmp_path), modules / "klp_target.ko"])
    assert (("CONFIG_STRICT_MODULE_RWX" in kernel.options)
            == (kernel.target.arch != "mips"))
    assert "guest: error" not in console.text
    for nth in range(2):
        assert traces.guest_lines(console.after(VALUE, nth)) == ["42"]
    # The patch still has its table, which says that its code is verified.
    assert re.search(r"new_function\S* \[klp_late\]: call cfa=",
                     console.after(RULE))


@pytest.mark.targets("mips", "mipsel")
def test_relocations_without_addends(kernel, modules, tmp_path):
    """The o32 toolchain writes those."""
    patch = "insmod /klp_late.ko"
    console = qemu.boot(
        kernel, "livepatch-rel", [patch, "insmod /klp_target.ko", VALUE],
        [late_patch(modules, tmp_path, keep_rel=True),
         modules / "klp_target.ko"])
    assert re.search(r"section \.klp\.rela\.klp_target\.\S+ is not of type "
                     r"SHT_RELA.*\n.*guest: error", console.after(patch))
    assert traces.guest_lines(console.after(VALUE)) == ["1"]


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64", "mips64r6el")
def test_transitions_under_load_on_two_cpus(kernel):
    """Each round of the last worker applies a patch, and takes it off.

    Under such a load, QEMU's 34Kf soon stops one of its two CPUs for good.
    """
    workers = "fork", "network", "calls", "calls", "livepatch"
    console = qemu.boot(
        kernel, "livepatch-load",
        ["insmod /judge_target.ko", *(f"start {name}" for name in workers),
         "sleep 30", "stop"], trial.modules(kernel), cpus=2,
        in_turns=kernel.target.arch == "x86_64")
    assert "Brought up 1 node, 2 CPUs" in console.boot
    assert not re.search("WARNING:|BUG|Oops|guest: error|signaling remaining",
                         console.text)
    rounds = re.findall(r"worker \w+: (\d+) rounds", console.text)
    assert len(rounds) == len(workers) and min(map(int, rounds)) >= 2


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
