# SPDX-License-Identifier: GPL-2.0
"""The shape of the core: what may use what, and how much is in the kernel."""

import graphlib
import re

import pytest

from .. import elf, kernel as kernels, tree
from ..process import output
from ..settings import CHECKOUT

CORE = CHECKOUT / "kernel/unwind/cfi"
MAX_LINES = 3100
# The index of generated code, which changes only under its mutex.
INDEX = "index_lock", "jit_index", "all_code", "nr_live", "removed"
# The kernel's own files that have a part of the unwinder.
HOSTS = ("init/main.c", "kernel/module/main.c", "kernel/stacktrace.c",
         "include/linux/module.h")

# Each folder may include from itself and from these.
USES = {"table": set(), "dwarf": set(), "compile": {"table", "dwarf"},
        "text": {"table"}, "walk": {"table", "text"},
        "cfi": {"table", "text", "walk"},
        "elf": {"table", "dwarf", "compile"},
        "user": {"table", "compile", "elf", "walk", "cfi"}}
# Without CONFIG_STACK_UNWIND_USER, the kernel has none of these.
FOR_USER_STACKS = "dwarf", "compile", "elf", "user"


def includes():
    return {file: {(file.parent / name).resolve() for name in re.findall(
                r'^#include "(.*)"', file.read_text(), re.M)}
            for file in CORE.resolve().rglob("*.[ch]")
            if file.parent.name != "tests"}


def in_the_kernel():
    return [file for file in includes()
            if file.parent.name not in FOR_USER_STACKS
            and file.name != "user.h"]


def objects(kernel):
    return {file.stem: kernel.dir / file.relative_to(
                CHECKOUT.resolve()).with_suffix(".o")
            for file in in_the_kernel() if file.suffix == ".c"}


def test_includes_point_one_way():
    for file, headers in includes().items():
        layer = file.parent.name
        assert {header.parent.name
                for header in headers} <= {layer, *USES[layer]}, file
    graphlib.TopologicalSorter(includes()).prepare()


def symbols(file, option):
    return output(["nm", "-gj", option, file]).split()


def calls_between(files):
    owners = {symbol: name for name, file in files.items()
              for symbol in symbols(file, "--defined-only")}
    return {name: {owners[symbol] for symbol in symbols(file, "-u")
                   if symbol in owners} for name, file in files.items()}


def test_no_two_objects_call_each_other(kernel):
    folder = kernel.dir / "kernel/unwind/cfi"
    files = {str(file.relative_to(folder)): file
             for file in [*objects(kernel).values(),
                          *(file for name in FOR_USER_STACKS
                            for file in (folder / name).glob("*.o"))]}
    calls = calls_between(files)
    assert "table/lookup.o" in calls["walk/step.o"] & calls["user/step.o"]
    graphlib.TopologicalSorter(calls).prepare()


def test_nor_do_those_of_cficheck(kernel):
    calls = calls_between({file.name: file for file
                           in kernel.cficheck.parent.glob("*.o")})
    assert "code.o" in calls["flow.o"]
    graphlib.TopologicalSorter(calls).prepare()


def test_lines_in_the_kernel(capsys):
    lines = sum(file.read_text().count("\n") for file in in_the_kernel())
    for patch in tree.patches():
        for name, hunks in zip(patch.edited_files,
                               patch.hunks.split("\ndiff --git ")):
            if name in HOSTS:
                lines += len(re.findall(r"^\+(?!\+\+ )", hunks, re.M))
    with capsys.disabled():
        print(f"\n{lines} lines")
    assert lines <= MAX_LINES


def decoder_of(kernel):
    decoder = {name for _, name in elf.symbols(kernel.cficheck)
               if re.match("unwind_(cfi|draft)_", name)}
    assert "unwind_cfi_next_row" in decoder
    return decoder


def test_only_user_stacks_need_a_decoder(kernel):
    decoder = decoder_of(kernel)
    for file in objects(kernel).values():
        assert not [name for name in symbols(file, "-u")
                    if name in decoder or "ustack" in name], file


@pytest.mark.slow
@pytest.mark.targets("x86_64")
def test_no_decoder_in_the_kernel(target):
    kernel = kernels.built(target, "option")
    decoder = decoder_of(kernel)
    assert not [name for _, name in elf.symbols(kernel.vmlinux)
                if name in decoder or name.startswith("ustack_")]


def test_walks_have_no_shared_variable(kernel):
    """None that a walk could write to."""
    found = re.findall(r" O (\.data\S*|\.bss)\s+\w+ (\w+)", output(
        ["objdump", "-t", *(file for name, file in objects(kernel).items()
                            if name not in ("text", "debugfs", "jit"))]))
    assert [(section, name) for section, name in found
            if name not in INDEX] == [(".data..percpu", "unwind_cfi_stats")]
