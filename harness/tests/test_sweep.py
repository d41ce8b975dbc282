# SPDX-License-Identifier: GPL-2.0
"""The sweep, which samples a busy kernel with no help from an emulator."""

import re

import pytest

from . import sweep

WORKERS = ("fork", "network", "module")
SAMPLES = 30_000


@pytest.mark.slow
def test_sweep(kernel, judge, capsys):
    console = sweep.run(kernel, "sweep", SAMPLES, WORKERS)
    assert "guest: error" not in console.text
    rounds = dict(re.findall(r"worker (\w+): (\d+) rounds", console.text))
    assert all(int(rounds[name]) >= 5 for name in WORKERS), rounds

    result = sweep.Sweep(console)
    with capsys.disabled():
        print(f"\n{kernel.target.name}: {result.report()}")

    assert not result.wrong(judge)
    assert result.samples >= SAMPLES and not result.steps["lost",]
    assert result.steps["idle",] < SAMPLES / 20
    assert result.steps["distinct-pcs",] > 5000
    assert "demo_recurse" in {callee for callee, *_ in result.of_kind("call")}
    # Any other verdict means that some CFI is wrong.
    assert {verdict for verdict, _ in result.of_kind("unreliable")} <= {
        "unknown", "no-cfi", "unverified"}
    assert result.reliable >= 0.999 * result.samples
