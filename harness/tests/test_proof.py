# SPDX-License-Identifier: GPL-2.0
"""make prove, and the bugs that its proofs must find."""

import re

import pytest

from .. import prove

pytestmark = [pytest.mark.slow, pytest.mark.targets(*prove.TARGETS)]


def passed(report):
    """The names in a report, none of whose lines may be missing."""
    names = re.findall(r"^ok \d+ \S+/(\w+)", report, re.M)
    assert names and f"\n1..{len(names)}\n" in report
    return set(names)


def proofs(linux, target):
    """Each C file is a proof, so one that is not run is noticed."""
    names = {file.stem for file in (linux / prove.SCRIPT).parent.glob("*.c")}
    return names if target.arch == "mips" else names - {"prologue"}


def test_every_proof_holds(linux, target):
    assert passed(prove.report([target])) == proofs(linux, target)


def test_every_proof_fails_on_its_bugs(linux, target):
    assert passed(prove.report([target], "--bugs")) == proofs(linux, target)
