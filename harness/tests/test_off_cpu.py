# SPDX-License-Identifier: GPL-2.0
"""A program that sleeps for known times, and the pictures of that."""

import re
import textwrap
from xml.etree import ElementTree

import pytest

from .test_profile import fold, kernel_names, stacks
from .. import flamegraph, profile, qemu, userland
from ..settings import CHECKOUT
from ..user import programs

pytestmark = [pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el"),
              pytest.mark.slow_except("x86_64")]

MANUAL = CHECKOUT / "Documentation/tools/stackfold.rst"
# The program's function, the kernel's, and the milliseconds.
PLACES = [("sleep_once", "do_nanosleep", 3000),
          ("poll_often", "do_sys_poll", 1500),
          ("await_signal", "sigtimedwait", 2000)]
COMMAND = "/sleeper " + " ".join(str(ms) for *_, ms in PLACES)
TRACE = f"cat {qemu.TRACING}/trace"
HISTOGRAM = f"cat {qemu.TRACING}/events/synthetic/off_cpu/hist"


def check_times(found):
    for _, function, ms in PLACES:
        us = sum(count for stack, count in found.items()
                 if stack[0] == "sleeper"
                 and any(function in name for name in stack))
        assert us == pytest.approx(1000 * ms, rel=0.05), function


def width(picture, name):
    """The microseconds of the widest box that has this in its name."""
    titles = (title.text for title
              in ElementTree.parse(picture).findall(".//{*}title"))
    return max(int(re.search(r"\(([\d,]+) us", title)[1].replace(",", ""))
               for title in titles if name in title)


def test_by_way_of_perf(kernel, tmp_path):
    folded, picture = profile.draw(kernel, COMMAND, tmp_path, off_cpu=True,
                                   files=[programs.sleeper(kernel)])
    found = stacks(folded.read_text())
    check_times(found)
    for caller, callee, ms in PLACES:
        assert width(picture, caller) == pytest.approx(1000 * ms, rel=0.05)
        stack = max((stack for stack in found if caller in stack),
                    key=found.get)
        assert stack[stack.index(caller) - 1] == "main"
        assert any(callee in name for name in kernel_names(stack))


@pytest.fixture(scope="module")
def console(kernel):
    """Runs the manual's own recipe, and ftrace beside it."""
    recipe = kernel.dir / "recipe"
    recipe.write_text(textwrap.dedent(re.search(
        r"(?s)  cd /sys/kernel/tracing\n.*?\n\n", MANUAL.read_text())[0]))
    script = [f"write {qemu.TRACING}/options/stacktrace 1",
              f"write {qemu.TRACING}/events/sched/sched_switch/enable 1",
              f"run {COMMAND}", f"write {qemu.TRACING}/tracing_on 0", TRACE]
    if kernel.target.arch != "mips":
        script = ["bash . /recipe", *script, HISTOGRAM]
    console = qemu.boot(kernel, "off-cpu", script,
                        [userland.folder(kernel.target), recipe,
                         programs.sleeper(kernel)])
    assert "guest: error" not in console.text
    return console


@pytest.mark.arch("x86_64", "arm64")
def test_by_way_of_a_histogram(console, tmp_path):
    (tmp_path / "hist").write_text(console.printed(HISTOGRAM))
    folded, picture = flamegraph.draw(tmp_path / "hist", tmp_path, "Waits",
                                      "us")
    check_times(stacks(folded.read_text()))
    for _, function, ms in PLACES:
        assert width(picture, function) == pytest.approx(1000 * ms, rel=0.05)


def test_by_way_of_ftrace(console):
    check_times(fold(console.printed(TRACE), "--off-cpu"))
