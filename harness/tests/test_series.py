# SPDX-License-Identifier: GPL-2.0
"""The series as a maintainer receives it."""

import re
import shutil
import subprocess

import pytest

from .test_lint import exceptions, our_files, our_objects
from .. import apply, apt, bases, export, patchset, source, tree
from ..process import output, step
from ..settings import CACHE, CHECKOUT

pytestmark = pytest.mark.slow

# The sender signs off, and adds themselves to MAINTAINERS.
FOR_THE_SENDER = "MISSING_SIGN_OFF,FILE_PATH_CHANGES"


def test_checkpatch_on_the_patches(linux, tmp_path):
    mails = export.series(tree.repository(), tmp_path)[1:]
    log = subprocess.run(
        [linux / "scripts/checkpatch.pl", "--strict", "--terse", "--showfile",
         "--show-types", f"--ignore={FOR_THE_SENDER}", f"--root={linux}",
         *mails], cwd=tmp_path, capture_output=True, text=True).stdout
    found = set(re.findall(r"^(\S*):\d+: \w+:(\w+):", log, re.M))
    # Some checks of a whole file do not apply to a patch.
    found |= exceptions("checkpatch-exceptions")
    assert found == (exceptions("checkpatch-exceptions")
                     | exceptions("checkpatch-patch-exceptions")), log


def test_kernel_doc(linux):
    files = [file.relative_to(CHECKOUT) for file in our_files(".c", ".h")
             if not file.is_relative_to(CHECKOUT / "harness")]
    output(["scripts/kernel-doc", "-none", "-Wall", "-Werror", *files], linux)


@pytest.mark.alone
def test_extra_warnings(kernel):
    objects = our_objects(kernel)
    log = kernel.make("Building with W=1", "w1", "W=1", *objects)
    assert set(objects) <= set(re.findall(r"CC +(\S+)", log))
    assert not re.findall(r".*unwind.*: warning.*",
                          log.replace(str(CACHE), ""))


def test_sphinx(linux, tmp_path):
    log = step("Running Sphinx",
               ["make", f"O={tmp_path}", "SPHINXBUILD=/usr/bin/sphinx-build",
                "SPHINXDIRS=core-api/unwind tools", "htmldocs"],
               tmp_path / "log", linux)
    assert not re.findall(
        r".*/(?:unwind|stackfold)\S*: (?:WARNING|ERROR|CRITICAL).*", log)

    pages = tmp_path / "Documentation/output"
    for page in our_files(".rst"):
        name = page.relative_to(CHECKOUT / "Documentation")
        assert (pages / name.with_suffix(".html")).exists()
    assert "unwind_init_blocked" in (
        pages / "core-api/unwind/interface.html").read_text()
    assert "unwind/index\n" in (
        linux / "Documentation/core-api/index.rst").read_text()


def sublevel(folder):
    return re.search(r"SUBLEVEL = (\d+)", (folder / "Makefile").read_text())[1]


@pytest.mark.base(bases.STABLE)
def test_onto_a_second_release(linux, tmp_path):
    package = apt.backport("linux-source-6.12", CACHE / "backports")
    output(["dpkg-deb", "--extract", package, tmp_path])
    names = ["Makefile", *patchset.upstream_files(tree.patches())]
    output(["tar", "-xf", f".{source.DEBIAN_TARBALL}",
            *{f"linux-source-6.12/{name}" for name in names}], tmp_path)
    shutil.rmtree(tmp_path / "usr")

    other = tmp_path / "linux-source-6.12"
    assert sublevel(other) != sublevel(linux)
    apply.apply(other)
    assert (other / source.MARKER).exists()
