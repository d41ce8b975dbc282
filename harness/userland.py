# SPDX-License-Identifier: GPL-2.0
"""A guest userland, from Debian's packages for the target's architecture."""

import os
import re
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

from . import apt, shared
from .process import Failure, output
from .settings import CACHE
from .targets import Target

PACKAGES = ("bash", "coreutils", "dash", "diffutils", "findutils", "grep",
            "kmod", "libc-bin", "libtraceevent1-plugin", "linux-perf", "mawk",
            "mount", "procps", "sed", "trace-cmd", "util-linux")

MERGED = ("bin", "sbin", "lib", "lib64")

# The packages' own scripts would have made these.
LINKS = {"usr/bin/awk": "mawk", **{name: f"usr/{name}" for name in MERGED}}

# Without that plugin, trace-cmd shows only eight frames. Python needs its own
# library to start.
PROGRAMS = re.compile(r"^\./((?:usr/)?s?bin/[^/\n]+|.*/plugin_function\.so"
                      r"|usr/lib/python3[^/\n]+/.*\.py)$", re.M)


def _inside(root: Path, name: str) -> Iterator[Path]:
    """A file, and whatever it leads to by symbolic links within `root`."""
    file = root / name
    yield file
    if file.is_symlink():
        target = os.path.join("/", os.path.dirname(name), file.readlink())
        yield from _inside(root, os.path.normpath(target)[1:])


def _with_libraries(root: Path, programs: list[str]) -> set[Path]:
    """Malta has 256 MiB, so take only what these programs load."""
    libraries = {file.name: str(file.relative_to(root))
                 for pattern in ("lib/*-linux-*/*.so*", "usr/lib/*/*.so*")
                 for file in root.glob(pattern)}
    found: set[Path] = set()
    while programs:
        for file in set(_inside(root, programs.pop())) - found:
            if not os.path.lexists(file):
                continue
            found.add(file)
            if file.is_symlink() or file.read_bytes()[:4] != b"\x7fELF":
                continue
            headers = output(["readelf", "-dlW", file])
            programs += re.findall(r"interpreter: /(.*)\]", headers)
            programs += [libraries[name] for name in
                         re.findall(r"NEEDED.*\[(.*)\]", headers)]
    return found


def _unpack(folder: Path, packages: tuple[str, ...], dest: Path) -> None:
    root, programs = folder / "root", []
    for package in (folder / "archives").glob("*.deb"):
        listing = output(["dpkg-deb", "--vextract", package, root])
        if package.name.partition("_")[0] in packages:
            programs += PROGRAMS.findall(listing)

    draft = dest.with_suffix(".partial")
    shutil.rmtree(draft, ignore_errors=True)
    for file in _with_libraries(root, programs):
        path = file.relative_to(root)
        copy = draft / ("usr" if path.parts[0] in MERGED else "") / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy, follow_symlinks=False)
    for name, target in LINKS.items():
        (draft / name).symlink_to(target)
    shutil.rmtree(root)
    draft.rename(dest)


@shared.once
def folder(target: Target, *more: str) -> Path:
    """The guest's files. Delete the folder to have them made afresh."""
    if not target.debian:
        raise Failure(f"Debian has no programs for {target.name}")
    packages = (*PACKAGES, *more)
    place = CACHE / "userland" / target.debian
    files = place / f"files-{zlib.crc32(' '.join(packages).encode()):08x}"
    with shared.locked(place):
        if not files.exists():
            apt.download(target.debian, packages, place)
            _unpack(place, packages, files)
    return files


def is_one(path: Path) -> bool:
    return path.is_relative_to(CACHE / "userland")
