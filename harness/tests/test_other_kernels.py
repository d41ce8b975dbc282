# SPDX-License-Identifier: GPL-2.0
"""Checks that need a kernel of their own."""

import dataclasses
import re

import pytest

from . import kunit, traces
from .test_ftrace import CHAIN, FOR_ONE_PID, SHOW, frames_in
from .. import elf, kernel as kernels, qemu
from ..process import output
from ..qemu import LOAD

pytestmark = pytest.mark.slow


def built(target, variant):
    kernel = kernels.built(target, variant)
    assert not kernel.warnings
    return kernel


@pytest.mark.arch("x86_64")
def test_suites_with_frame_pointers(target):
    kunit.run(built(target, "frame-pointer"), "kunit", cpus=1, icount=True)


@pytest.mark.arch("x86_64")
def test_frame_pointers_alone(target):
    kernel = built(target, "frame-pointer")
    dump = f"{qemu.ACTION} dump"
    console = qemu.boot(kernel, "off", [LOAD, dump, qemu.DUMP_NESTED],
                        [qemu.demo_module(kernel)], "stack_unwind=off")
    trace, = traces.parse(console.after(dump))
    traces.check_action(kernel, trace.starting_at("demo_dump"), ["demo_dump"])
    assert trace.verdict.startswith("(disabled)")
    trace, = traces.parse(console.after(qemu.DUMP_NESTED))
    assert traces.in_order(["on_nmi", "on_timer", "on_tasklet", "dump_nested"],
                           trace.frames)


@pytest.mark.arch("x86_64")
def test_a_traced_function_comes_first_with_frame_pointers(target):
    console = qemu.boot(built(target, "frame-pointer"), "pid", FOR_ONE_PID)
    assert frames_in(console.after(SHOW))[:3] == CHAIN[1:]


@pytest.mark.arch("arm64")
def test_all_the_assembly_passes_its_check(target):
    kernel = built(target, "assembly")
    checked = [file for file in kernel.dir.glob("arch/arm64/**/.*.ko.cmd")
               if "cficheck" in file.read_text()]
    assert len(checked) > 15

    hypervisor = kernel.dir / "arch/arm64/kvm/hyp/nvhe/kvm_nvhe.o"
    assert not [name for name in elf.sections(hypervisor) if "eh_f" in name]
    vdso = kernel.dir / "arch/arm64/kernel/vdso/vgetrandom-chacha.o"
    assert ".eh_frame" not in elf.sections(vdso)

    kunit.run(kernel, "kunit")


@pytest.mark.targets("mips64")
def test_without_sym32(target):
    kernel = built(target, "no-sym32")
    assert "-msym32" not in (kernel.dir / "init/.main.o.cmd").read_text()
    kunit.run(kernel, "kunit", icount=True)

    # MIPS's ftrace mangles a module's calls of _mcount if they are this long.
    folder = kernel.build_modules("modules-untraced", "CC_FLAGS_FTRACE=")
    traces.check_oops(kernel, folder / "unwind_demo.ko")


@pytest.mark.targets("mipsel", "mips64r6el")
def test_suites_on_two_cpus(target):
    log = kunit.run(built(target, "unwind"), "kunit-smp", cpus=2)
    assert "Brought up 1 node, 2 CPUs" in log


@pytest.mark.targets("mips64r6el")
def test_suites_in_a_kernel_that_has_moved(target):
    kernel = built(dataclasses.replace(target, cmdline=""), "unwind")
    kunit.run(kernel, "kunit-moved")


def crash_without_kallsyms(kernel, module, action):
    """The trace of a crash, and its frames as addr2line names them."""
    command = f"{qemu.ACTION} {action}"
    console = qemu.boot(kernel, "oops", [LOAD, "cat /proc/modules", command],
                        [module])
    base = int(re.search(r"Live (\w+)", console.text)[1], 16)

    def name(pc):
        place = ([kernel.vmlinux, hex(pc)] if pc < base
                 else [module, "-j", ".text", hex(pc - base)])
        return output([f"{kernel.target.cross}addr2line", "-f", "-i", "-e",
                       *place]).splitlines()[-2]

    trace, = traces.parse(console.after(command))
    lines = re.findall(r"^\[<(\w+)>\] (\? )?0x", trace.text, re.M)
    # All but the first are return addresses.
    return trace, [mark + name(int(pc, 16) - (8 if nth else 0))
                   for nth, (pc, mark) in enumerate(lines)]


BELOW_MODULE = ["vfs_write", "ksys_write", "handle_sys"]


@pytest.mark.targets("mipsel")
@pytest.mark.parametrize("action, own", [
    ("oops", ["demo_leaf", "demo_oops"]),
    ("null_call", ["??", "demo_null_call"])])
def test_without_kallsyms(target, action, own):
    kernel = built(target, "no-kallsyms")
    _, frames = crash_without_kallsyms(kernel, qemu.demo_module(kernel),
                                       action)
    assert frames == [*own, "demo_action", "full_proxy_write", *BELOW_MODULE]


@pytest.mark.targets("mipsel")
def test_the_scan_of_the_stack(target, tmp_path):
    kernel = built(target, "no-kallsyms")
    module = tmp_path / "unwind_demo.ko"
    output([f"{target.cross}objcopy", "--remove-section=.unwind_table",
            qemu.demo_module(kernel), module])
    trace, frames = crash_without_kallsyms(kernel, module, "oops")
    assert frames[0] == "demo_leaf" and "? demo_action" in frames
    assert frames[-3:] == BELOW_MODULE
    assert trace.verdict.startswith("(no-cfi)")


@pytest.mark.targets("x86_64", "arm64", "mips64")
def test_nothing_is_left_with_the_option_off(target):
    kernel = built(target, "stock")
    assert ".eh_frame" not in elf.sections(kernel.vmlinux)
    assert "unwind_cfi" not in (kernel.dir / "System.map").read_text()
