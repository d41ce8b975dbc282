# SPDX-License-Identifier: GPL-2.0
"""Each commit of the series builds, with the option on and off."""

import re

import pytest

from . import objects
from .. import tree
from ..git import git
from ..kernel import VARIANTS, Kernel, fragments

pytestmark = [pytest.mark.slow, pytest.mark.alone,
              pytest.mark.targets("x86_64", "arm64", "mips64")]

CHANGES_THE_BUILD = re.compile(
    r"(?!samples/|tools/testing/|tools/unwind/stackfold/)"
    r"(scripts/|tools/|.*(Makefile|Kconfig|\.lds))")


def commits(target, linux):
    """Each one that is more than text or another port, with its files."""
    ours = f"arch/{target.arch.removesuffix('_64')}/"
    for commit in git(linux, "rev-list", "--reverse", "base..HEAD").split():
        files = [name for name in git(linux, "diff", "--name-only",
                                      f"{commit}^", commit).split()
                 if name.startswith(ours)
                 or not name.startswith(("arch/", "Documentation/"))]
        if files:
            yield commit, files


@pytest.mark.parametrize("option", ["y", "n"])
def test_each_commit(target, linux, option):
    """Objects have the usual configuration. To link, a tiny one is quicker."""
    source = tree.copy("bisect", "base")
    usual, tiny = (Kernel(target, f"bisect-{name}-{option}", source)
                   for name in ("usual", "tiny"))
    switch = f"CONFIG_STACK_UNWIND={option}\nCONFIG_SAMPLES=y\n" \
             "CONFIG_SAMPLE_UNWIND=m\nCONFIG_STACK_UNWIND_USER=y\n"
    least = fragments("tiny", *target.configs, "unwind")
    built, linked = set(), 0

    for commit, files in commits(target, linux):
        tree.copy("bisect", commit)
        tiny.set_config(least + switch, "allnoconfig")
        # Until the architecture offers the option, on is the same as off.
        if tiny.options.get("CONFIG_STACK_UNWIND", "n") != option:
            continue
        print(git(linux, "log", "-1", "--format=%s", commit))
        usual.set_config(fragments("common", *target.configs,
                                   *VARIANTS["unwind"]) + switch)
        built.update(objects.build(usual, files))
        if any(map(CHANGES_THE_BUILD.match, files)):
            tiny.make("Linking", "build", "vmlinux")
            linked += 1
            if "CONFIG_STACK_UNWIND_USER" in tiny.options:
                tiny.set_config(least + switch.replace("_USER=y", "_USER=n"),
                                "allnoconfig")
                tiny.make("Linking without user stacks", "build", "vmlinux")

    assert linked > 1 and "kernel/trace/trace.o" in built
