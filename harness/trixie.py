# SPDX-License-Identifier: GPL-2.0
"""Programs of Debian 13, unpacked in the cache and run with its libraries.

Debian 12's drgn and crash are too old for a 6.12 kernel.
"""

import shutil
from pathlib import Path

from . import apt, shared
from .process import Command, output
from .settings import CACHE

PACKAGES = "python3-drgn", "crash"


@shared.once
def _root() -> Path:
    folder = CACHE / "trixie"
    root, draft = folder / "root", folder / "draft"
    with shared.locked(folder):
        if not root.exists():
            apt.download("amd64", PACKAGES, folder, "trixie")
            shutil.rmtree(draft, ignore_errors=True)
            for package in (folder / "archives").glob("*.deb"):
                output(["dpkg-deb", "--extract", package, draft])
            draft.rename(root)
    return root


def command(program: str) -> Command:
    libraries = _root() / "usr/lib/x86_64-linux-gnu"
    return ["env", f"PYTHONHOME={_root()}/usr", "DEBUGINFOD_URLS=",
            libraries / "ld-linux-x86-64.so.2", "--library-path", libraries,
            _root() / "usr/bin" / program]
