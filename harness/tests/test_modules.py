# SPDX-License-Identifier: GPL-2.0
"""Out-of-tree modules: sound ones, and ones whose CFI is damaged."""

import re

import pytest

from . import traces
from .. import elf, qemu
from ..process import output
from ..qemu import ACTION, LOAD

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


def walk_through(kernel, file, name):
    console = qemu.boot(kernel, name, [LOAD, WALK, UNLOAD], [file])
    assert "guest: error" not in console.text
    assert not re.search("BUG|Oops|WARNING", console.text)
    return console


@pytest.mark.arch("x86_64")
def test_built_with_the_compilers_own_tables(kernel, module):
    file = kernel.build_modules(
        "modules-with-tables",
        "CFLAGS_MODULE=-fasynchronous-unwind-tables") / module.name
    ours, usual = (elf.sections(ko).get(".ibt_endbr_seal")
                   for ko in (file, module))
    assert ours and ours.size == usual.size

    console = walk_through(kernel, file, "module-tables")
    assert "verdict reliable" in console.after(WALK)
    assert "bad record" not in console.text


def test_without_cfi(kernel, module, tmp_path):
    copy = tmp_path / module.name
    output([f"{kernel.target.cross}objcopy", "--remove-section=.eh_frame",
            module, copy])
    console = walk_through(kernel, copy, "module-bare")
    assert "verdict no-cfi" in console.after(WALK)


@pytest.mark.parametrize("offset, cause", [(0, "length"), (8, "version")])
def test_with_a_damaged_cie(kernel, module, tmp_path, offset, cause):
    data = bytearray(module.read_bytes())
    start = elf.sections(module)[".eh_frame"].offset + offset
    data[start:start + 4] = b"\x7f" * 4
    copy = tmp_path / module.name
    copy.write_bytes(data)

    console = walk_through(kernel, copy, f"module-bad-{cause}")
    named = re.findall(r"unwind: unwind_demo: bad record at (.*)",
                       console.text)
    assert named and cause in named[0]
    assert len(named) == len(set(named))
    assert "verdict no-cfi" in console.after(WALK)
