# SPDX-License-Identifier: GPL-2.0
"""Out-of-tree modules that are sound. test_damage.py has the others."""

import re
import shutil

import pytest

from . import traces
from .. import elf, qemu
from ..process import output
from ..qemu import ACTION, LOAD
from ..settings import HARNESS

UNLOAD = "rmmod unwind_demo"
WALK = f"{ACTION} walk"


def test_init_and_core_text_then_unloading(kernel, module):
    console = qemu.boot(kernel, "module", [LOAD, WALK, UNLOAD] * 2, [module])
    assert "guest: error" not in console.text
    for nth in range(2):
        loading, = traces.parse(console.after(LOAD, nth))
        assert loading.starting_at("demo_dump")[:4] == [
            "demo_dump", "demo_init", "do_one_initcall", "do_init_module"]
        assert "verdict reliable" in console.after(WALK, nth)
        leaving, = traces.parse(console.after(UNLOAD, nth))
        assert leaving.starting_at("demo_dump")[1] == "demo_exit"
        for trace in loading, leaving:
            assert traces.ends_in_syscall(kernel, trace.frames)
            assert not trace.verdict


def test_a_load_that_fails_after_the_tables_are_built(kernel, module):
    """The core text then goes before the init text."""
    bad = f"{LOAD} busy=perhaps"
    console = qemu.boot(kernel, "module-refused", [bad] * 20 + [LOAD, WALK],
                        [module])
    assert console.text.count("guest: error") == 20
    loading, = traces.parse(console.text)
    assert "demo_init" in loading.frames and not loading.verdict
    assert "verdict reliable" in console.after(WALK)


def test_the_sample(kernel, linux):
    folder = kernel.build_modules("sample", "CONFIG_SAMPLE_UNWIND=m",
                                  sources=linux / "samples/unwind")
    log = qemu.boot(kernel, "sample", ["insmod /unwind_sample.ko"],
                    [folder / "unwind_sample.ko"]).text
    frames = re.findall(r"unwind_sample: (\w+)\S*\+", log)
    assert frames[:3] == ["unwind_sample_init", "do_one_initcall",
                          "do_init_module"]
    assert traces.ends_in_syscall(kernel, frames)
    sizes = [int(size) for size in re.findall(r"takes (\d+) bytes", log)]
    assert len(sizes) == len(frames) - 1 and 0 < sum(sizes) < 4096
    assert "the walk was reliable" in log


@pytest.mark.arch("x86_64", "arm64")
def test_another_module_at_the_same_address(kernel, module, tmp_path):
    """Its frame has another size, so a rule that was kept would be wrong."""
    other = tmp_path / "other.ko"
    shutil.copy(kernel.build_modules(
        "modules-larger", "CFLAGS_MODULE=-DDEMO_FRAMES=40") / module.name,
        other)
    save = f"{ACTION} save"
    console = qemu.boot(
        kernel, "module-reuse",
        [LOAD, save, UNLOAD, "insmod /other.ko", save, UNLOAD] * 10,
        [module, other])

    logs = [console.after(save, nth) for nth in range(20)]
    for log in logs:
        traces.check_action(kernel, traces.FRAME.findall(log), ["demo_save"])
    places = [int(re.search(r"at (\w+)", log)[1], 16) >> 12 for log in logs]
    assert set(places[::2]) & set(places[1::2])


@pytest.mark.arch("x86_64")
def test_built_against_the_packaged_headers(kernel, tmp_path):
    headers, folder = tmp_path / "headers", tmp_path / "module"
    kernel.make("Packaging headers", "headers", "HOSTCC=ccache gcc",
                "run-command", "KBUILD_RUN_COMMAND=$(srctree)/scripts/package/"
                f"install-extmod-build {headers}")
    shutil.copytree(HARNESS / "guest/modules", folder)

    def walk():
        output(["make", f"M={folder}", "modules"], headers)
        return qemu.boot(kernel, "module-headers", [LOAD, WALK],
                         [folder / "unwind_demo.ko"]).after(WALK)

    assert "verdict reliable" in walk()
    # As if the package had been built on another architecture.
    (headers / "tools/unwind/cficheck/cficheck").write_bytes(b"\x7fELF\0")
    assert "verdict unverified" in walk()


@pytest.mark.arch("x86_64")
def test_built_with_the_compilers_own_tables(kernel, module):
    file = kernel.build_modules(
        "modules-with-tables",
        "CFLAGS_MODULE=-fasynchronous-unwind-tables") / module.name
    ours, usual = (elf.sections(ko).get(".ibt_endbr_seal")
                   for ko in (file, module))
    assert ours and ours.size == usual.size

    console = qemu.boot(kernel, "module-tables", [LOAD, WALK], [file])
    assert "verdict reliable" in console.after(WALK)
    assert "bad record" not in console.text
