# SPDX-License-Identifier: GPL-2.0
"""make prove: the series' proofs, run with Debian 13's CBMC."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from . import shared, tree, trixie
from .kernel import BUILD_ENV, Kernel
from .process import step
from .settings import CACHE
from .targets import Target

# Each architecture, both sizes of word and both byte orders. mips64el also
# has tasks whose registers are narrower than the kernel's.
TARGETS = "x86_64", "arm64", "mips", "mips64el"

SCRIPT = "tools/testing/unwind/proof/prove.py"
# The script takes its compiler's flags from the build of this object.
OBJECT = "kernel/unwind/cfi/walk/step.o"


@shared.once
def _programs() -> Path:
    """A folder for PATH, in which CBMC's programs run with their libraries."""
    folder = CACHE / "prover/bin"
    for name in "goto-cc", "goto-instrument", "cbmc", "kissat":
        trixie.write_script(folder / name, trixie.command(name, "prover"))
    return folder


@shared.once
def prepared(target: Target) -> Kernel:
    """A configured kernel, of which only OBJECT is built."""
    if target.arch == "arm64":
        # The firmware's exceptions have two more stacks.
        target = replace(target, configs=(*target.configs, "sdei"))
    kernel = Kernel(target, "proof")
    kernel.configure()
    kernel.make("Preparing", "build", OBJECT)
    return kernel


def report(targets: list[Target], *options: str) -> str:
    """Run the script, and return what it printed if all was well."""
    builds = [prepared(target).dir for target in targets]
    return step("Proving", [sys.executable, tree.synced() / SCRIPT, *options,
                            *builds],
                shared.own(tree.workspace() / "proof.log"),
                env={**BUILD_ENV, "PYTHONDONTWRITEBYTECODE": "1",
                     "PATH": f"{_programs()}:{os.environ['PATH']}"})


def run(targets: list[Target]) -> None:
    print(report(targets), end="")
