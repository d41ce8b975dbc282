# SPDX-License-Identifier: GPL-2.0
"""What the option does to the build."""

import filecmp
import re

import pytest

from .. import elf
from ..process import output


def test_no_warning(kernel):
    assert not kernel.warnings


def test_eh_frame_is_freed_with_init_memory(kernel):
    symbols = {name: address for address, name in elf.symbols(kernel.vmlinux)}
    section = elf.sections(kernel.vmlinux)[".eh_frame"]
    assert (symbols["__init_begin"] < symbols["__start_unwind"]
            < symbols["__end_unwind"] <= symbols["__init_end"])
    assert symbols["__end_unwind"] - symbols["__start_unwind"] == section.size


@pytest.mark.arch("x86_64")
def test_orc_is_not_built(kernel, module):
    for file in kernel.vmlinux, module:
        assert not [name for name in elf.sections(file) if "orc" in name]


@pytest.mark.arch("x86_64")
def test_one_line_turns_it_on_over_an_orc_config(kernel, tmp_path):
    def configure(lines):
        with (tmp_path / ".config").open("a") as config:
            config.write(lines)
        kernel.make("Configuring apart", "config-apart", "olddefconfig",
                    f"KCONFIG_CONFIG={tmp_path}/.config")
        return re.findall(r"^CONFIG_(\w*UNWIND\w*|FRAME_POINTER)=y",
                          (tmp_path / ".config").read_text(), re.M)

    before = set(configure("CONFIG_DEBUG_KERNEL=y\n"))
    assert "UNWINDER_ORC" in before
    theirs = before & {"UNWIND_USER", "HAVE_UNWIND_USER_FP"}
    assert set(configure("CONFIG_STACK_UNWIND=y\n")) - theirs == {
        "HAVE_STACK_UNWIND", "HAVE_STACK_UNWIND_USER", "STACK_UNWIND",
        "UNWIND_INFO", "UNWINDER_CFI"}


@pytest.mark.arch("x86_64")
def test_ibt_seals_as_many_functions_as_with_orc(kernel, tmp_path):
    """Link vmlinux.o again, and have objtool treat it as for ORC."""
    command = (kernel.dir / ".vmlinux.o.cmd").read_text().splitlines()[0]
    command = command.partition(":= ")[2]
    assert "--eh-frame" in command and "--ibt" in command
    with_orc = tmp_path / "orc.o"
    output(["sh", "-c", re.sub(r" vmlinux\.o\b", f" {with_orc}", command)
            .replace("--eh-frame", "--orc")], kernel.dir)

    ours, theirs = (elf.sections(file)[".ibt_endbr_seal"].size // 4
                    for file in (kernel.vmlinux, with_orc))
    assert ours == theirs > 1000


def test_the_table_is_read_only_data(kernel):
    symbols = {name: address for address, name in elf.symbols(kernel.vmlinux)}
    assert (symbols["__start_rodata"] < symbols["__start_unwind_table"]
            < symbols["__end_unwind_table"] <= symbols["__end_rodata"])


def test_the_same_table_every_time(kernel, module, tmp_path):
    """Whatever the file is called, and whatever was in new memory."""
    for file in kernel.vmlinux, module:
        table = elf.sections(file)[".unwind_table"]
        data = bytearray(file.read_bytes())
        data[table.offset:table.offset + table.size] = bytes(table.size)
        (tmp_path / "copy").write_bytes(data)
        output([kernel.cficheck, tmp_path / "copy"],
               env={"MALLOC_PERTURB_": "90"})
        assert filecmp.cmp(file, tmp_path / "copy", shallow=False)
