# SPDX-License-Identifier: GPL-2.0
"""Programs of Debian 13, unpacked in the cache and run with its libraries.

Debian 12's drgn and crash are too old for a 6.12 kernel, and it has no CBMC.
"""

import shlex
import shutil
from pathlib import Path

from . import apt, shared
from .process import Command, output
from .settings import CACHE

# Each folder in the cache is downloaded when one of its programs is needed.
PACKAGES = {"trixie": ("python3-drgn", "crash"), "prover": ("cbmc", "kissat"),
            "gcc": ("gcc-aarch64-linux-gnu",), "sparse": ("sparse",)}
# Mainline needs a sparse that is newer still.
SUITES = {"sparse": "forky"}

ARM64_GCC = CACHE / "gcc/aarch64-linux-gnu-gcc"


@shared.once
def _root(name: str) -> Path:
    folder = CACHE / name
    root, draft = folder / "root", folder / "draft"
    with shared.locked(folder):
        if not root.exists():
            apt.download("amd64", PACKAGES[name], folder,
                         SUITES.get(name, "trixie"))
            shutil.rmtree(draft, ignore_errors=True)
            for package in (folder / "archives").glob("*.deb"):
                output(["dpkg-deb", "--extract", package, draft])
            draft.rename(root)
    return root


def command(program: str, folder: str = "trixie") -> Command:
    usr = _root(folder) / "usr"
    libraries = usr / "lib/x86_64-linux-gnu"
    return ["env", f"PYTHONHOME={usr}", "DEBUGINFOD_URLS=",
            libraries / "ld-linux-x86-64.so.2", "--library-path",
            f"{libraries}:{usr}/lib", usr / "bin" / program]


def write_script(script: Path, words: Command) -> None:
    """Make a program that runs `words`, with its own arguments after them."""
    text = f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n'
    # To ccache, a file with another time is another compiler.
    if not script.exists() or script.read_text() != text:
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(text)
        script.chmod(0o755)


def install_arm64_gcc() -> None:
    """Make ARM64_GCC, which runs cc1 and the assembler by the same loader."""
    *_, loader, option, path, gcc = command(ARM64_GCC.name, "gcc")
    write_script(ARM64_GCC, [loader, option, path, gcc,
                             "-wrapper", f"{loader},{option},{path}"])
