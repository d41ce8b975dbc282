# SPDX-License-Identifier: GPL-2.0
"""How much of vmlinux the build verifies, and what that costs."""

import os
import re
import subprocess
from collections import Counter, defaultdict

import pytest

from .. import kernel as kernels
from ..process import output

pytestmark = pytest.mark.arch("arm64", "mips")

# The vectors and what they branch to, up to where pt_regs is complete.
VECTORS = re.compile(
    r"vectors|__bp_harden_el1_vectors|__entry_tramp_text_start|tramp_exit|"
    r"el[01][th]_(32|64)_\w+|__bad_stack|"
    r"(rollback_)?(except_vec|handle_)\w+|tlb_do_page_fault_.|"
    r"nmi_handler|ejtag_debug_handler")


def causes(kernel):
    """Instructions by cause and symbol. Those that are verified have none."""
    found = defaultdict(Counter)
    for line in output([kernel.cficheck, "--stats",
                        kernel.vmlinux]).splitlines():
        cause, count, symbol = line.split(" ", 2)
        if (cause, symbol) == ("total", "verified"):
            found["verified"][""] = int(count)
        elif cause in ("unknown", "no-cfi") and VECTORS.fullmatch(symbol):
            found["vectors"][symbol] += int(count)
        elif cause != "total":
            found[cause][symbol] += int(count)
    return found


def report_share(kernel, capsys):
    found = causes(kernel)
    totals = {cause: counts.total() for cause, counts in found.items()}
    counted = sum(count for cause, count in totals.items()
                  if cause != "vectors")
    with capsys.disabled():
        print(f"\n{kernel.name}: {totals['verified'] / counted:.3%} verified")
        for cause, counts in found.items():
            print(f"{totals[cause]:9} {cause:10}",
                  *(symbol for symbol, _ in counts.most_common(3)))
    assert counted > 500_000
    return totals["verified"] / counted


def test_share_of_instructions(kernel, capsys):
    assert report_share(kernel, capsys) >= 0.999


@pytest.mark.arch("mips")
def test_the_first_fixup(kernel):
    """A symbol of the linker script's is there, but it is not an entry."""
    assert "__softirqentry_text_end" not in causes(kernel)["stub"]


def cost(kernel):
    """Instructions in vmlinux, and the check's CPU seconds and peak bytes."""
    child = subprocess.Popen([kernel.cficheck, "--stats", kernel.vmlinux],
                             stdout=subprocess.PIPE, text=True)
    totals = re.findall(r"^total (\d+)", child.stdout.read(), re.M)
    size = sum(map(int, totals))
    usage = os.wait4(child.pid, 0)[2]
    return size, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


@pytest.mark.slow
@pytest.mark.targets("arm64")
def test_defconfig(kernel, capsys):
    large = kernels.built(kernel.target, "defconfig")
    assert not large.warnings
    report_share(large, capsys)

    costs = cost(kernel), cost(large)
    with capsys.disabled():
        for size, seconds, peak in costs:
            print(f"{size:9} instructions: {seconds:.2f} s, {peak >> 20} MiB")
    small_bytes, large_bytes = (peak / size for size, _, peak in costs)
    assert large_bytes < 1.25 * small_bytes
