# SPDX-License-Identifier: GPL-2.0
"""What the option costs in the build, and in the files that it makes."""

import gzip
import lzma
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .. import kernel, tree
from ..process import output
from .guest import Figures, autofs

BUILD = "CPU seconds"


def _objcopy(built: kernel.Kernel, file: Path, *args: str) -> bytes:
    copy = built.dir / "bench-copy"
    output([f"{built.target.cross}objcopy", *args, file, copy])
    return copy.read_bytes()


def sizes(built: kernel.Kernel) -> Figures:
    image = _objcopy(built, built.vmlinux, "-O", "binary", "-S",
                     "-R", ".comment", "-R", ".data..percpu")
    # What INSTALL_MOD_STRIP=1 does.
    module = _objcopy(built, autofs(built), "--strip-debug")
    return {"Bytes of the image, with gzip": len(gzip.compress(image)),
            "  with xz": len(lzma.compress(image)),
            "Bytes of a stripped module": len(module),
            "  with xz ": len(lzma.compress(module))}


def _build_time(new: kernel.Kernel) -> Figures:
    """This needs a process of its own, as it counts all its children."""
    os.environ["CCACHE_DISABLE"] = "1"
    new.configure()
    new.make("Cleaning", "clean", "clean")
    before = os.times()
    new.build(Path(new.target.image).name, "modules")
    after = os.times()
    return {BUILD: after.children_user + after.children_system
            - before.children_user - before.children_system}


def build_times(kernels: list[kernel.Kernel]) -> list[Figures]:
    """All are built at once, so that whatever slows one slows the others."""
    tree.synced()
    with ProcessPoolExecutor(len(kernels)) as pool:
        return list(pool.map(_build_time, kernels))
