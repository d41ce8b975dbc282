# SPDX-License-Identifier: GPL-2.0
"""The manual's recipe for a probe that the host makes for another machine."""

import re

import pytest

from . import traces
from .. import qemu, tree
from ..process import output, step
from ..qemu import TRACING
from ..settings import JOBS

pytestmark = [pytest.mark.slow, pytest.mark.targets("mips64")]

# These only shorten the build.
LEFT_OUT = ("JEVENTS", "LIBPYTHON", "LIBPERL", "LIBBPF", "AUXTRACE", "SLANG",
            "SHELLCHECK", "LIBLLVM")

MEMBERS = "file->f_flags name=file->f_path.dentry->d_name.name:string"
O_WRONLY, O_APPEND, O_LARGEFILE = 0x1, 0x8, 0x2000

# Each command, and the flags and the size of its write.
WRITES = {"write /proc/self/comm one": (O_WRONLY, 3),
          "append /proc/self/comm another": (O_WRONLY | O_APPEND, 7),
          "write /proc/self/comm last": (O_WRONLY, 4)}


@pytest.fixture(scope="module")
def perf(linux):
    folder = tree.workspace() / "perf"
    folder.mkdir(exist_ok=True)
    step("Building perf",
         ["make", f"-j{JOBS}", f"O={folder}", "WERROR=0", "NO_LIBTRACEEVENT=1",
          "DEBUG=1", *(f"NO_{name}=1" for name in LEFT_OUT)],
         folder / "log", linux / "tools/perf")
    return folder / "perf"


def lines_of_vfs_write(kernel, perf):
    """Those that perf can probe, and that a write to /proc passes."""
    listing = output([perf, "probe", "-k", kernel.vmlinux, "-L", "vfs_write"])
    return re.findall(r"^ *(\d+) ", listing.partition("write_iter")[0]
                      .rpartition("\n")[0], re.M)


def returns_from(kernel, caller, callee):
    """The places in `caller` to which its calls of `callee` return."""
    listing = output([f"{kernel.target.cross}objdump",
                      f"--disassemble={caller}", kernel.vmlinux])
    start, = re.findall(rf"^(\w+) <{caller}>:", listing, re.M)
    calls = re.findall(rf"^(\w+):.*\tjal\t\w+ <{callee}>", listing, re.M)
    return [f"{caller}+{int(call, 16) + 8 - int(start, 16):#x}"
            for call in calls]


def test_each_hit_has_the_values_and_the_stack(kernel, perf):
    assert "CONFIG_CPU_BIG_ENDIAN" in kernel.options
    assert "-msym32" in (kernel.dir / "fs/.read_write.o.cmd").read_text()
    lines = lines_of_vfs_write(kernel, perf)
    # The compiler keeps no place for the size all the way.
    probes = [
        output([perf, "probe", "-k", kernel.vmlinux, "-D",
                f"at_{line}=vfs_write:{line} {MEMBERS}"
                + " count" * (line == "0")]).strip()
        for line in lines]
    assert len(probes) >= 5, lines

    events, show = f"{TRACING}/events/probe", f"cat {TRACING}/trace"
    console = qemu.boot(kernel, "perf-probe", [
        *(f"append {TRACING}/kprobe_events {probe}" for probe in probes),
        f'write {events}/filter name == "comm"',
        f"write {TRACING}/options/stacktrace 1",
        f"write {TRACING}/options/sym-offset 1",
        f"write {events}/enable 1", *WRITES, f"write {events}/enable 0", show])
    assert not re.search("guest: error|WARNING:|Oops", console.text)

    hits = re.findall(
        r'at_(\d+): \((vfs_write\+\w+)/\w+\) f_flags=(\w+) name="comm"'
        r'(?: count=(\w+))?\n.*<stack trace>\n((?: => .*\n)+)',
        console.printed(show))
    assert [(line, int(flags, 0), count)
            for line, _, flags, count, _ in hits] == [
        (line, flags | O_LARGEFILE, hex(count) * (line == "0"))
        for flags, count in WRITES.values() for line in lines]

    callers = returns_from(kernel, "ksys_write", "vfs_write")
    for _, place, _, _, stack in hits:
        first, caller, root = re.findall(r"=> ([^/\s]+)", stack)
        assert first == place and caller in callers, stack
        assert traces.ends_in_syscall(kernel, [root.partition("+")[0]])
