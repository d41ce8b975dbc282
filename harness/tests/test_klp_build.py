# SPDX-License-Identifier: GPL-2.0
"""A livepatch that mainline's klp-build has made gets a table of its own."""

import os

import pytest

from . import traces
from .. import bases, qemu, tree
from ..git import git
from ..kernel import BUILD_ENV, Kernel, fragments
from ..process import step
from ..settings import JOBS

pytestmark = [pytest.mark.slow, pytest.mark.base(bases.MAINLINE),
              pytest.mark.targets("x86_64")]

SHOW = "cat /proc/version"
# klp-build calls make itself, and the objects must not be built again.
AS_KLP_BUILD = "KLP_SYMIDS=1", "KCFLAGS=-ffunction-sections -fdata-sections"


def write_patch(linux, patch):
    file = linux / "fs/proc/version.c"
    file.write_text(file.read_text().replace(
        "\tseq_printf(m,", "\tdump_stack();\n\tseq_printf(m,"))
    patch.write_text(git(linux, "diff") + "\n")
    git(linux, "checkout", file)


def test_a_trace_through_the_new_function(target, linux, tmp_path):
    """klp-build works only in the source tree."""
    source = tree.copy(f"{target.name}-klp-build",
                       git(linux, "rev-parse", "HEAD"))
    kernel = Kernel(target, "klp-build", source)
    env = {**BUILD_ENV, "KAFLAGS": "",
           "PATH": f"/usr/lib/ccache:{os.environ['PATH']}"}

    def run(title, *command):
        return step(title, command, tmp_path / "log", source, env)

    (source / ".config").write_text(
        fragments("common", *target.configs, "unwind", "livepatch")
        + "CONFIG_KALLSYMS_ALL=y\n")
    run("Configuring", "make", "olddefconfig")
    write_patch(source, tmp_path / "dump.patch")
    log = run("Running klp-build", "scripts/livepatch/klp-build", "-o",
              tmp_path / "livepatch-dump.ko", tmp_path / "dump.patch")
    assert "warning" not in log
    run("Building", "make", f"-j{JOBS}", *AS_KLP_BUILD, "bzImage")

    console = qemu.boot(kernel, "klp-build", [
        "insmod /livepatch-dump.ko",
        "until /sys/kernel/livepatch/livepatch_dump/transition 0", SHOW],
        [tmp_path / "livepatch-dump.ko"])
    assert "the table is" not in console.text
    trace, = traces.parse(console.after(SHOW))
    assert "[livepatch_dump]" in trace.text and not trace.verdict
    assert trace.starting_at("version_proc_show")[1] == "seq_read_iter"
    assert traces.ends_in_syscall(kernel, trace.frames)
