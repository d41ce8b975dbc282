# SPDX-License-Identifier: GPL-2.0
"""What a KUnit run must show, whichever way it was started."""

import json
import re

from .. import qemu, tree
from ..process import output

SUITES = {"unwind_chain", "unwind_damage", "unwind_init_text", "unwind_jit",
          "unwind_random", "unwind_system", "unwind_table"}


def run(kernel, name, **machine):
    qemu.boot(kernel, name, cmdline="kunit.enable=1", **machine)
    options = set(kernel.options)
    log = check(kernel.log(name), preempts="CONFIG_PREEMPT" in options,
                nmi=bool({"CONFIG_X86", "CONFIG_ARM64_PSEUDO_NMI"} & options))
    if {"CONFIG_MIPS", "CONFIG_DYNAMIC_FTRACE"} <= options:
        assert "Subtest: mips_ftrace_regs" in log
    return log


def _cases(group):
    yield from ((case["name"], case["status"]) for case in group["test_cases"])
    for sub_group in group["sub_groups"]:
        yield from _cases(sub_group)


def check(log_file, nmi, preempts=True):
    """Every case passed, or skipped for what this machine is known to lack."""
    def may_skip(name):
        return ("NMI" in name and not nmi
                or name == "test_preempted" and not preempts)

    result = log_file.with_suffix(".json")
    output([tree.synced() / "tools/testing/kunit/kunit.py", "parse",
            f"--json={result}", log_file])
    top = json.loads(result.read_text())
    assert SUITES <= {group["name"] for group in top["sub_groups"]}
    assert not [(name, status) for name, status in _cases(top)
                if status != "PASS"
                and not (status == "SKIP" and may_skip(name))]

    log = log_file.read_text(errors="replace")
    assert not re.search(r"Call [Tt]race:|unwind: unreliable", log)
    return log
