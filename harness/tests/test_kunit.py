# SPDX-License-Identifier: GPL-2.0
"""The KUnit suites, on the harness's kernel and in a pristine tree."""

import re

import pytest

from . import kunit
from .. import elf, export, tree
from ..git import git
from ..kernel import BUILD_ENV
from ..process import step

known_to_kunit_py = pytest.mark.targets("x86_64", "arm64", "mips", "mipsel",
                                        "mips64", "mips64el")


def run_kunit_py(target, linux, build_dir, log, *args):
    cross = [f"--cross_compile={target.cross}"] if target.cross else []
    step(f"kunit.py {args[0]} ({target.name})",
         ["tools/testing/kunit/kunit.py", *args, f"--arch={target.name}",
          *cross, f"--build_dir={build_dir}", "--kernel_args=panic=-1"],
         log, linux, {"CCACHE_DIR": BUILD_ENV["CCACHE_DIR"]}, limit=3600)
    kunit.check(build_dir / "test.log", nmi=target.arch == "x86_64")


@pytest.mark.slow
@known_to_kunit_py
def test_with_kunit_py(kernel, linux):
    run_kunit_py(kernel.target, linux, kernel.dir, kernel.log("kunit.py"),
                 "exec", "--timeout=300")


def usual_boot(kernel):
    return kunit.run(kernel, "kunit", script=["grep /proc/kallsyms T _stext"])


@pytest.fixture(scope="module")
def passed(kernel):
    """The log of a usual boot, in which the suites have passed."""
    return usual_boot(kernel)


def has_moved(kernel, log):
    linked = {name: at for at, name in elf.symbols(kernel.vmlinux)}["_stext"]
    running = int(re.search(r"guest: (\w+) T _stext$", log, re.M)[1], 16)
    return running not in (0, linked)


def test_on_every_cpu(kernel, passed):
    assert f"Brought up 1 node, {kernel.target.cpus} CPU" in passed


def test_interrupts_at_any_instruction(kernel):
    log = kunit.run(kernel, "kunit-icount", cpus=1, icount=True)
    samples, pcs, in_library, missed = map(int, re.search(
        r"(\d+) samples at (\d+) distinct PCs, (\d+) in the library, (\d+)",
        log).groups())
    assert samples == 10000 and in_library > 100 and not missed
    # Between translated blocks alone, there are fewer than 50 places.
    assert pcs >= 120
    if kernel.target.arch == "arm64":
        assert "detected: Address authentication" in log


@pytest.mark.arch("x86_64", "arm64")
def test_in_a_kernel_that_has_moved(kernel, passed):
    """On x86, one boot in 500 picks the address that it was linked for."""
    assert has_moved(kernel, passed) or has_moved(kernel, usual_boot(kernel))
    kunit.check(kernel.log("kunit"), nmi=True)


@pytest.mark.slow
@pytest.mark.alone
@known_to_kunit_py
def test_in_a_pristine_tree(target, tmp_path):
    pristine = tree.copy("pristine", "base")
    git(pristine, "am", *export.series(tree.repository(), tmp_path)[1:])

    build_dir = tree.workspace() / f"{target.name}-pristine"
    run_kunit_py(target, pristine, build_dir, build_dir / "kunit.py.log",
                 "run", "--kunitconfig=kernel/unwind")
