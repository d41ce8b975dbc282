# SPDX-License-Identifier: GPL-2.0
"""What a user without privilege can do with files, under KASAN and lockdep."""

import re

import pytest

from . import test_user_stacks as usual, traces
from .. import kernel as kernels, qemu
from ..user import programs

pytestmark = [pytest.mark.slow, pytest.mark.targets("x86_64", "arm64")]

# These meet the kernel's limits of time, so the guest's clock counts
# instructions. By the host's clock, KASAN under emulation is too slow.
TIMED = "own-tasks", "hanging-reads", "memory", "huge-files"
MB = 1 << 20


@pytest.fixture(scope="module")
def kernel(target):
    return kernels.built(target, "debug")


def boot(kernel, log, tests, **options):
    """A test starts only when all tables of the last have been freed."""
    consoles = qemu.boot_for_all(
        kernel, log,
        {name: [f"run /scenarios/hostile {name}", usual.AWAIT_NONE]
         for name in tests},
        [programs.scenarios(kernel)], limit=1500, **options)
    for console in consoles.values():
        assert not re.search("guest: error|WARNING|BUG|Oops|INFO: ",
                             console.text), console.parts
    return consoles


@pytest.fixture(scope="module")
def consoles(kernel):
    return boot(kernel, "user-hostile", TIMED, cpus=1, icount=True,
                icount_shift=0)


def test_the_usual_scenarios(kernel):
    usual.boot_and_check(kernel)


def test_an_event_for_one_task_costs_no_other(consoles):
    own, everyone = map(int, re.findall(r"files of .*: (\d+)",
                                        consoles["own-tasks"].text))
    # The program, its C library, its loader and the vDSO. Then init's too,
    # and the file that only the other user maps.
    assert (own, everyone) == (4, 6)


def test_reads_that_hang(consoles):
    assert traces.guest_lines(consoles["hanging-reads"].parts[0][1]) == [
        "stuck: yes", "another user, from before, user: complete",
        "another user, since, user: complete",
        "with its memory locked, user: locked",
        "with its code hanging, user: no-table", "unmounted"]


def test_memory(consoles):
    text = consoles["memory"].text
    found = {when: (int(tables) > 3 * MB, int(charged) > 3 * MB)
             for when, tables, charged in re.findall(
                 r"guest: (.*): (\d+) in tables, (\d+) in the cgroup", text)}
    there, gone = (True, True), (False, False)
    assert found == {"at first": gone, "mapped": there, "unused": there,
                     "reclaimed": gone, "in a small cgroup": gone}
    assert "killed for memory: 0" in text


def test_bad_files(kernel):
    """A writer races with the tables, so the CPUs really run at once."""
    console = boot(kernel, "user-bad-files", ["bad-files"])["bad-files"]
    complete, made = map(int, re.search(r"damaged: (\d+) of (\d+)",
                                        console.text).groups())
    # Some damage is to bytes that do not matter.
    assert 0.2 * made < complete < 0.9 * made


def test_huge_files(consoles):
    stacks = usual.stacks(consoles["huge-files"])
    assert {name: text.partition(":")[0] for name, text in stacks.items()} == {
        "sparse": "complete", "huge code": "refused",
        "huge .eh_frame": "refused", "long .eh_frame": "complete",
        "huge function": "unknown"}
