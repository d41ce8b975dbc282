# SPDX-License-Identifier: GPL-2.0
"""Checks that need a kernel of their own."""

import pytest

from . import kunit, traces
from .. import elf, qemu
from ..kernel import built
from ..process import read_log

pytestmark = pytest.mark.slow


@pytest.mark.arch("x86_64")
def test_suites_with_frame_pointers(target):
    kernel = built(target, "frame-pointer")
    qemu.boot(kernel, "kunit", cmdline="kunit.enable=1", cpus=1, icount=True)
    kunit.check(kernel.log("kunit"))


@pytest.mark.arch("x86_64")
def test_frame_pointers_alone(target):
    kernel = built(target, "frame-pointer")
    dump = f"{qemu.ACTION} dump"
    console = qemu.boot(kernel, "off",
                        ["insmod /unwind_demo.ko", dump, qemu.DUMP_NESTED],
                        [qemu.demo_module(kernel)], "stack_unwind=off")
    trace, = traces.parse(console.after(dump))
    traces.check_action(kernel, trace.starting_at("demo_dump"), ["demo_dump"])
    assert trace.verdict.startswith("(disabled)")
    trace, = traces.parse(console.after(qemu.DUMP_NESTED))
    assert traces.in_order(["on_nmi", "on_timer", "on_tasklet", "dump_nested"],
                           trace.frames)


@pytest.mark.arch("arm64")
def test_all_the_assembly_passes_its_check(target):
    kernel = built(target, "assembly")
    checked = [file for file in kernel.dir.glob("arch/arm64/**/.*.o.cmd")
               if "cficheck" in file.read_text()]
    assert len(checked) > 60
    assert "warning" not in read_log(kernel.log("build"))

    hypervisor = kernel.dir / "arch/arm64/kvm/hyp/nvhe/kvm_nvhe.o"
    assert not [name for name in elf.sections(hypervisor) if "eh_f" in name]
    vdso = kernel.dir / "arch/arm64/kernel/vdso/vgetrandom-chacha.o"
    assert ".eh_frame" not in elf.sections(vdso)

    qemu.boot(kernel, "kunit", cmdline="kunit.enable=1")
    kunit.check(kernel.log("kunit"))


def test_nothing_is_left_with_the_option_off(target):
    kernel = built(target, "stock")
    assert ".eh_frame" not in elf.sections(kernel.vmlinux)
    assert "unwind_cfi" not in (kernel.dir / "System.map").read_text()
