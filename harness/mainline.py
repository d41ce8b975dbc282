# SPDX-License-Identifier: GPL-2.0
"""The source of the newest kernel in Debian 13's backports."""

import fcntl
import shutil
from pathlib import Path

from . import apt
from .process import output
from .settings import CACHE

FOLDER = CACHE / "mainline"
SUITE = "trixie-backports"


def _download(tarball: Path) -> None:
    draft = FOLDER / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    # This package is empty, and depends on the newest of its kind.
    newest = output(["dpkg-deb", "--field",
                     apt.backport("linux-source", draft, SUITE),
                     "Depends"]).split()[0]
    output(["dpkg-deb", "--extract", apt.backport(newest, draft, SUITE),
            draft])
    (draft / f"usr/src/{newest}.tar.xz").rename(tarball)
    shutil.rmtree(draft)


def tarball() -> Path:
    """It is downloaded once. To get a newer one, remove FOLDER."""
    path = FOLDER / "linux.tar.xz"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            _download(path)
    return path
