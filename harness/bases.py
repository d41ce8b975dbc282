# SPDX-License-Identifier: GPL-2.0
"""The two kernels that the series is for, and which one a tree is."""

import functools
import re
import sys
from pathlib import Path

from .process import Failure
from .settings import CHECKOUT

# Each is also the folder in patches/ that has what is for it alone.
STABLE, MAINLINE = BASES = "6.12", "mainline"

Version = tuple[int, ...]


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def ported_to() -> Version:
    """The release of mainline on which the series was last tested."""
    file = CHECKOUT / "patches" / MAINLINE / "version"
    found = re.search(r"^(\d+)\.(\d+)\.(\d+)\s*$",
                      file.read_text(encoding="utf-8-sig"), re.M)
    if not found:
        raise Failure(f"{file} has no line with a version, such as 7.3.1")
    return tuple(map(int, found.groups()))


def version_in(makefile: str, tree: Path) -> Version:
    numbers = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)",
                         makefile, re.M)
    if len(numbers) != 3:
        raise Failure(f"{tree} is not a Linux source tree")
    return tuple(map(int, numbers))


@functools.cache
def _warn_of(version: Version) -> None:
    print(f"warning: Linux {dotted(version)} is newer than "
          f"{dotted(ported_to())}, which the series was last ported to. "
          "Trying it all the same.", file=sys.stderr)


def choose(makefile: str, tree: Path) -> str:
    """The base of `tree`, given the text of its Makefile."""
    version, ported = version_in(makefile, tree), ported_to()
    if dotted(version[:2]) == STABLE:
        return STABLE
    if version[:2] < ported[:2]:
        raise Failure(f"{tree} is another version, Linux {dotted(version)}: "
                      f"the series is for {STABLE}.y and "
                      f"{dotted(ported[:2])}.y")
    if version > ported:
        _warn_of(version)
    return MAINLINE
