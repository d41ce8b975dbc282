# SPDX-License-Identifier: GPL-2.0
"""Our kselftests, built by their own Makefile and run in the guest."""

import re
import shutil

import pytest

from .. import bases, qemu, tree
from ..process import output

SOURCE = "tools/testing/selftests/unwind"


def programs(linux):
    return sorted(file.stem for file in (linux / SOURCE).glob("*_test.c"))


def test_in_the_guest(kernel, module, linux, tmp_path):
    folder = tmp_path / "unwind"
    (folder / "test_modules").mkdir(parents=True)
    shutil.copy(module, folder / "test_modules")
    output(["make", f"OUTPUT={folder}", f"CC={kernel.target.cross}gcc",
            "USERLDFLAGS=-static", "USERCFLAGS=-Werror",
            *(folder / name for name in programs(linux))], linux / SOURCE)

    commands = [f"run /{name}" for name in programs(linux)]
    console = qemu.boot(kernel, "selftests", commands, list(folder.iterdir()))
    for command in commands:
        assert re.search(r"Totals: pass:[1-9]\d* fail:0 xfail:0 xpass:0 "
                         "skip:0 error:0", console.after(command)), command

    if tree.base() == bases.MAINLINE:
        assert ("was deferred" in console.after("run /deferred_test")) \
            == ("CONFIG_UNWIND_USER" in kernel.options)
        assert "CONFIG_UNWIND_USER" in kernel.options \
            or kernel.target.arch != "x86_64"


@pytest.mark.slow
def test_on_the_host(linux, tmp_path):
    program = tmp_path / "unwind-test"
    output(["make", f"OUTPUT={tmp_path}", program], linux / SOURCE)
    output([program])
