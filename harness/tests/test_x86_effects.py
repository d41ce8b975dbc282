# SPDX-License-Identifier: GPL-2.0
"""What objtool takes each x86-64 instruction to write, beside Zydis."""

import pytest

from ..process import output
from ..settings import HARNESS

pytestmark = pytest.mark.arch("x86_64")


@pytest.mark.parametrize("count", [
    2_000_000, pytest.param(50_000_000, marks=pytest.mark.slow)])
def test_beside_zydis(kernel, linux, tmp_path, count, capsys):
    tools = linux / "tools"
    output(["gcc", "-O2", "-Wall", "-Werror", "-o", tmp_path / "effects",
            *(f"-I{tools / folder}/include" for folder in (
                ".", "arch/x86", "objtool", "objtool/arch/x86")),
            f"-I{kernel.dir}/tools/objtool/arch/x86/lib",
            HARNESS / "tests/x86/effects.c",
            tools / "objtool/arch/x86/eh_effect.c",
            tools / "arch/x86/lib/insn.c", tools / "arch/x86/lib/inat.c",
            "-lZydis"])
    lines = output([tmp_path / "effects", "1", str(count)]).splitlines()
    assert not [line for line in lines if line.startswith("wrong")][:20]

    totals = {name: int(number) for name, number in map(str.split, lines)}
    with capsys.disabled():
        print(f"\n{count} encodings: {totals}")
    # It would be easy to understand nothing, or to name every register.
    assert totals["valid"] > count / 4 and totals["write_sp"] > count / 50
    assert totals["understood"] > 0.85 * totals["valid"]
    assert totals["false_alarms"] < totals["write_sp"] / 1000
