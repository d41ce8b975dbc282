# SPDX-License-Identifier: GPL-2.0
"""The second base. Most of these run other tests, with LINUX=mainline."""

import re

import pytest

from .. import apply, bases, mainline, patchset, source
from ..process import Failure, output, step
from ..settings import CACHE, CHECKOUT

from_the_other_base = pytest.mark.base(bases.STABLE)


@pytest.mark.early
def test_the_series_applies(tmp_path, capsys):
    """Debian's backports move on. A newer one is tried, but may fail."""
    names = ["Makefile", *patchset.upstream_files(
        patchset.load(CHECKOUT, bases.MAINLINE))]
    try:
        output(["tar", "-xf", mainline.tarball(), "--strip-components=1",
                "--wildcards", "--no-wildcards-match-slash",
                *{f"*/{name}" for name in names}], tmp_path)
        apply.apply(tmp_path)
    except Failure as error:
        version = bases.version_in((tmp_path / "Makefile").read_text(),
                                   tmp_path)
        assert version > bases.ported_to(), error
        with capsys.disabled():
            print(f"\nwarning: port the series to {bases.dotted(version)}: "
                  f"{error}")
    else:
        assert (tmp_path / source.MARKER).exists()


def make(goal, target="", only=""):
    name = "-".join(re.findall(r"\w+", f"{goal} {target} {only}"))
    log = step(f"make {goal} LINUX=mainline {target} {only}",
               ["make", goal, "LINUX=mainline", f"CACHE={CACHE}",
                f"TARGET={target}", f"ONLY={only}"],
               mainline.FOLDER / f"logs/{name}.log", CHECKOUT, limit=5 * 3600)
    assert goal == "run" or re.search(r"^[1-9]\d* passed, 0 failed$", log,
                                      re.M)
    return log


@pytest.mark.slow
@pytest.mark.alone
@from_the_other_base
@pytest.mark.targets("x86_64", "arm64", "mips64el")
def test_running(target):
    assert "demo_oops" in make("run", target.name)
    make("test", target.name)
    make("test-all", target.name, "test_the_kernels_selftests or "
         "test_extra_warnings")


@pytest.mark.slow
@pytest.mark.alone
@from_the_other_base
@pytest.mark.targets("x86_64", "arm64", "mips64")
def test_bisecting(target):
    make("test-all", target.name, "test_each_commit")


@pytest.mark.slow
@pytest.mark.alone
@from_the_other_base
def test_the_rest():
    make("test-all", "x86_64", "test_checkpatch_on_the_patches or "
         "test_kernel_doc or test_sphinx or test_klp_build")
    make("test-all", "arm64", "test_newer_gcc")
