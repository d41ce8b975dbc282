# SPDX-License-Identifier: GPL-2.0
"""Debian's programs under Debian's perf, held against libdw or the CPU."""

from collections import Counter

import pytest

from ..user import trial

pytestmark = pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el")

WORKLOADS = "bash", "coreutils", "mawk", "python", "ninja"


def check(kernel, tallies, capsys):
    total = trial.Tally(sum((tally.counts for tally in tallies.values()),
                            Counter()), "")
    with capsys.disabled():
        print(f"\n{kernel.name}")
        for name, tally in {**tallies, "all": total}.items():
            print(f"  {name}: {tally.share('equal', 'stacks'):.3f}% equal, "
                  f"{tally.share('verdict-complete'):.3f}% complete, "
                  f"{dict(tally.counts)}")

    for tally in tallies.values():
        assert not tally.counts["wrong"], tally.text
        assert not tally.counts["verdict-no-table"], tally.text
    return total


@pytest.mark.slow_except("x86_64")
def test_a_few_thousand(kernel, capsys):
    total = check(kernel, trial.run(kernel, "user-judge",
                                    {"bash": 6000}, 600), capsys)
    assert total.counts["stacks"] > 2000
    assert total.share("equal", "stacks") > 99.5


@pytest.mark.slow
def test_a_million(kernel, capsys):
    tallies = trial.run(kernel, "user-million",
                        dict.fromkeys(WORKLOADS, 205_000), 7200)
    total = check(kernel, tallies, capsys)
    assert total.counts["samples"] >= 1_000_000
    assert total.share("verdict-complete") >= 99
    for tally in tallies.values():
        assert tally.share("equal", "stacks") >= (
            99.5 if kernel.target.arch == "mips" else 99.9), tally.text


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64")
def test_the_judge_rejects_the_stock_walk(kernel, capsys):
    """That fires no tracepoint, so each of its stacks counts as complete."""
    tally = trial.run(kernel, "user-stock", {"bash": 6000}, 600,
                      ["write /proc/sys/kernel/unwind_user_stacks 0"])["bash"]
    with capsys.disabled():
        print(f"\n{kernel.name}, stock: {dict(tally.counts)}")
    assert tally.share("wrong", "stacks") > 5
