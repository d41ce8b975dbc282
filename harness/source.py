# SPDX-License-Identifier: GPL-2.0
"""The pristine kernel source: Debian's, or the one that LINUX= names."""

import hashlib
from pathlib import Path

from . import bases, mainline
from .process import Failure, output, step
from .settings import LINUX, MAINLINE

DEBIAN_TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")
MARKER = "include/linux/unwind.h"


def check(tree: Path, name: Path) -> str:
    """Return the base of an unpatched `tree`, calling it `name` if not."""
    try:
        makefile = (tree / "Makefile").read_text(errors="replace")
    except OSError:
        makefile = ""
    base = bases.choose(makefile, name)
    if (tree / MARKER).exists():
        raise Failure(f"{name} is already patched: it has {MARKER}")
    return base


def origin() -> Path:
    path = mainline.tarball() if MAINLINE else LINUX or DEBIAN_TARBALL
    if not path.exists():
        raise Failure(f"{path} does not exist")
    return path


def fingerprint() -> str:
    """Changes when the source does, so that each source has its own builds."""
    path = origin()
    if path.is_dir():
        check(path, path)
        state = output(["find", ".", "-name", ".git", "-prune", "-o",
                        "-type", "f", "-printf", "%p %s %T@\n"], path)
    else:
        state = f"{path.stat().st_size} {path.stat().st_mtime}"
    return hashlib.sha256(repr((path, state)).encode()).hexdigest()[:8]


def unpack(into: Path, log: Path) -> None:
    path = origin()
    into.mkdir(parents=True)
    if path.is_dir():
        entries = [entry for entry in path.iterdir() if entry.name != ".git"]
        step(f"Copying {path}", ["cp", "-RP", *entries, into], log)
    else:
        step(f"Unpacking {path}", ["tar", "-xvf", path, "--no-same-owner",
                                   "--strip-components=1", "-C", into], log)
    check(into, path)
