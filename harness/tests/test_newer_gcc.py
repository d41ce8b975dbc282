# SPDX-License-Identifier: GPL-2.0
"""arm64 with Debian 13's GCC, whose prologues and CFI are not GCC 12's."""

import pytest

from . import kunit
from .test_decoder import check_mends
from .test_judge import FEW, judge_workload
from .test_verified import report_share
from .. import kernel as kernels, trixie
from ..process import output

pytestmark = [pytest.mark.slow, pytest.mark.targets("arm64")]


@pytest.fixture(scope="module")
def kernel(target):
    trixie.install_arm64_gcc()
    built = kernels.built(target, "gcc-14")
    assert int(built.options["CONFIG_GCC_VERSION"]) >= 140000
    return built


def test_share_of_instructions(kernel, capsys):
    assert not kernel.warnings
    assert report_share(kernel, capsys) >= 0.999


def test_the_mended_rows(host_programs, kernel):
    log = output([host_programs / "unwind-dump", "--table", kernel.vmlinux])
    assert "mended at" in log
    check_mends(kernel, log)


def test_suites(kernel):
    kunit.run(kernel, "kunit")


def test_the_judge(kernel, capsys):
    record = judge_workload(kernel, "judge", FEW, capsys).record
    assert record.reliable_share >= 0.9995
