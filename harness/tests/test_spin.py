# SPDX-License-Identifier: GPL-2.0
"""Traces from awkward code in an out-of-tree module, in guest/spin/."""

import re

import pytest

from . import failslab, traces
from .test_profile import fold
from .. import qemu
from ..process import output
from ..settings import HARNESS

SPIN = "write /sys/module/spin/parameters/spin"
KINDS = {"x86_64": ["frame", "filter", "thunk"],
         "arm64": ["frame", "filter", "own-cfi", "gcc-epilogue", "aside",
                   "plt", "false-plt"],
         "mips": ["frame", "filter", "aside"]}


def spin(kernel, script, cmdline="", arguments=()):
    folder = kernel.build_modules("spin", sources=HARNESS / "guest/spin")
    return qemu.boot(
        kernel, "spin", [qemu.USE_JIT, "insmod /spin.ko", *script],
        [folder / "spin.ko"], cmdline, cpus=1, icount=True,
        arguments=arguments)


@pytest.fixture(scope="module")
def console(kernel):
    return spin(kernel, [
        *(f"{SPIN} {kind}" for kind in KINDS[kernel.target.arch]),
        "write /proc/sys/kernel/kptr_restrict 1", f"{SPIN} restricted"])


def shares(console, kind):
    found = {key: int(value) for key, value in re.findall(
        r"(\w+)=(\d+)", re.search(f"{kind}: samples.*", console.text)[0])}
    return {key: count / found["samples"] for key, count in found.items()}


def test_a_frame_without_true_cfi_is_no_worse_than_before(console):
    """ORC, frame records and the prologue analyser all get past the loop."""
    found = shares(console, "frame")
    assert found["right"] >= max(0.98, found["by_records"])
    assert found["reliable"] < 0.02


@pytest.mark.parametrize("kind, function", [
    ("filter", "spin_in_filter"),
    pytest.param("thunk", "spin_nowhere", marks=pytest.mark.arch("x86_64")),
    pytest.param("plt", "spin_nowhere", marks=pytest.mark.arch("arm64"))])
def test_code_without_cfi(kernel, console, kind, function):
    """After a filter comes its caller, and after a thunk its target."""
    found = shares(console, kind)
    assert found["with_owner"] == found["reliable"] == 1

    dump, = traces.parse(console.after(f"{SPIN} {kind}"))
    assert dump.starting_at(function)[1:3] == ["call_it", "sample"]
    assert traces.ends_in_syscall(kernel, dump.frames) and not dump.verdict


@pytest.mark.parametrize("function", [
    "unwind_jit_row",
    # MIPS has a kprobe from boot on, and so an index with room in it.
    pytest.param("unwind_jit_index_add",
                 marks=pytest.mark.arch("x86_64", "arm64"))])
def test_a_program_runs_without_memory_for_its_rules(kernel, function):
    console = spin(kernel, [*failslab.within(kernel, function),
                            f"{SPIN} filter"], "nokaslr")
    assert not re.search("WARNING:|guest: error", console.text)
    assert shares(console, "filter")["reliable"] == 0


@pytest.mark.arch("arm64")
def test_a_long_jump_within_code_that_has_no_cfi(console):
    """It has the instructions of a PLT, but not the frame."""
    assert shares(console, "false-plt")["reliable"] == 0


@pytest.mark.arch("arm64")
def test_a_module_s_veneer(kernel):
    """It has three of the six instructions that the loop runs."""
    console = spin(kernel, [f"{SPIN} veneer"], "", ["-cpu", "cortex-a53"])
    found = shares(console, "veneer")
    assert found["with_owner"] > 0.3
    assert found["with_owner"] + found["right"] == pytest.approx(1)
    assert found["reliable"] == 1


@pytest.mark.arch("arm64")
def test_assembly_with_its_own_cfi(console):
    found = shares(console, "own-cfi")
    assert found["right"] == found["reliable"] == 1
    assert found["by_records"] == 0


@pytest.mark.arch("arm64")
def test_an_epilogue_whose_cfi_the_build_has_mended(console):
    found = shares(console, "gcc-epilogue")
    assert found["right"] == found["reliable"] == 1


@pytest.mark.arch("arm64", "mips")
def test_inline_assembly_out_of_line(console):
    """The function that it belongs to comes next, and then the true caller."""
    found = shares(console, "aside")
    assert found["with_owner"] > 0.99
    assert found["with_owner"] + found["right"] == found["reliable"] == 1


@pytest.mark.arch("arm64", "mips")
def test_a_dump_shows_the_exception(kernel, console, linux):
    log = console.after(f"{SPIN} frame")
    before, registers, frame = re.search(
        r"(.*)\n ?<exception>\n((?:.*: [0-9a-f]{8}.*\n){8})(.*)", log).groups()
    assert re.search("el1h_64_irq|handle_int|except_vec_vi", before)
    assert "spin_with_a_frame+" in frame

    # x0 or $31 counts the loop down, and the link register is still whole.
    words = [int(word, 16) for word in re.findall(r"\b\w{8,}\b", registers)]
    assert len(words) == 32
    if kernel.target.arch == "arm64":
        assert words[0] <= 2000
    else:
        offset = int(re.search(r"\+(\w+)/", frame)[1], 16)
        assert (words[31] <= 2000) == (0xc <= offset <= 0x18)

    plain = re.sub(r" ?<exception>\n(.*\n){8}", "", log)
    assert fold(log) == fold(plain)
    assert traces.parse(log)[0].frames == traces.parse(plain)[0].frames
    decoded = output([linux / "scripts/decode_stacktrace.sh", kernel.vmlinux],
                     stdin=registers)
    assert decoded.split() == registers.split()


@pytest.mark.arch("arm64", "mips")
def test_kptr_restrict_hides_the_registers(console):
    assert re.search(r"<exception>\n.*spin_with_a_frame\+",
                     console.after(f"{SPIN} restricted"))
