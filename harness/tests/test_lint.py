# SPDX-License-Identifier: GPL-2.0
"""Static checks of every file that is ours."""

import os
import re
import subprocess

import pytest

from .. import bases, patchset, tree, trixie
from ..process import output
from ..settings import CHECKOUT, HARNESS


def our_files(*suffixes):
    files = [CHECKOUT / name
             for name in patchset.new_files(tree.patches())]
    # checkpatch reports a name only in the first file that has it.
    found = [file for file in [*files, *sorted(HARNESS.rglob("*"))]
             if file.suffix in suffixes]
    assert found
    return found


def our_objects(kernel):
    """Those that `kernel` was built from."""
    objects = [str(file.relative_to(CHECKOUT).with_suffix(".o"))
               for file in our_files(".c")]
    return [name for name in objects
            if not name.startswith("tools/") and (kernel.dir / name).exists()]


def exceptions(name):
    """A line has a file, a type of message, and perhaps its only base."""
    return set(re.findall(rf"^(\w\S+) +(\w+)(?: {tree.base()})?$",
                          (HARNESS / "tests" / name).read_text(), re.M))


@pytest.mark.early
def test_checkpatch(linux, tmp_path):
    # It leaves a cache file in its working directory.
    for entry in CHECKOUT.glob("[a-z]*"):
        (tmp_path / entry.name).symlink_to(entry)
    files = [file.relative_to(CHECKOUT) for file in our_files(".c", ".h")]
    log = subprocess.run(
        [linux / "scripts/checkpatch.pl", "--strict", "--terse",
         "--show-types", f"--root={linux}", "--file", *files],
        cwd=tmp_path, capture_output=True, text=True).stdout
    found = set(re.findall(r"^(\S+):\d+: \w+:(\w+):", log, re.M))
    assert found == exceptions("checkpatch-exceptions")


def test_shellcheck():
    output(["shellcheck", CHECKOUT / ".ci/run", *our_files(".sh")])


def test_flake8():
    output(["flake8", *our_files(".py")])


def test_mypy():
    output(["mypy", "--strict", f"--cache-dir={os.devnull}",
            "--exclude=harness/tests/", "harness"], CHECKOUT)


def test_sparse(kernel):
    objects = our_objects(kernel)
    sparse = (trixie.command("sparse", "sparse")
              if tree.base() == bases.MAINLINE else ["sparse"])
    log = kernel.make("Running sparse", "sparse", "C=2", *objects,
                      f"CHECK={' '.join(map(str, sparse))}")

    checked = re.findall(r"CHECK +(?:\S*/linux/)?(\S+)", log)
    assert "kernel/unwind/cfi/walk/step.c" in checked
    assert {name[:-1] + "c" for name in objects} <= set(checked)
    # Debian's sparse is older than some of the kernel's own headers.
    assert not [line for line in log.splitlines()
                if re.match(r"\S*(unwind|ftrace_regs)\S*: (warning|error)",
                            line.rpartition("/linux/")[2])]


def test_every_kernel_file_belongs_to_one_patch():
    folders = ("Documentation", "arch", "include", "kernel", "lib", "samples",
               "scripts", "tools")
    present = [str(file.relative_to(CHECKOUT)) for folder in folders
               for file in (CHECKOUT / folder).rglob("*") if file.is_file()]
    assert set(present) == tree.all_new_files(CHECKOUT)
    owned = patchset.new_files(tree.patches())
    assert len(set(owned)) == len(owned)


def test_every_file_has_a_licence():
    assert not [file
                for file in our_files(".c", ".h", ".S", ".py", ".sh", ".rst",
                                      ".config", "")
                if file.is_file()
                and "SPDX-License-Identifier: GPL-2.0"
                not in file.read_text()[:200]]
