# SPDX-License-Identifier: GPL-2.0
"""The series as it is stored in patches/.

patches/series names the patches in order. Each is the commit message, a line
of three dashes, a "New: path" line for every file that it adds, and its hunks
against files that exist already. New files are stored whole, at their kernel
paths under the root of the checkout.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from .process import Failure

SEPARATOR = "\n---\n"
SERIES_HEADER = "# SPDX-License-Identifier: GPL-2.0\n"


@dataclass
class Patch:
    message: str
    new_files: list[str]
    hunks: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", self.subject.lower()).strip("-") + ".patch"

    @property
    def edited_files(self) -> list[str]:
        return re.findall(r"^diff --git a/(\S+) ", self.hunks, re.M)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise Failure(f"cannot read {path}: {error}") from None


def _parse(path: Path, root: Path) -> Patch:
    message, found, rest = _read(path).partition(SEPARATOR)
    if not found:
        raise Failure(f"{path}: no '---' line after the commit message")
    head, diff, hunks = rest.partition("diff --git ")
    new_files = re.findall(r"^New: *(\S+)", head, re.M)
    for name in new_files:
        if not (root / name).is_file():
            raise Failure(f"{path} adds {name}, which does not exist")
    return Patch(message.strip(), new_files, diff + hunks)


def load(root: Path) -> list[Patch]:
    lines = map(str.strip, _read(root / "patches/series").splitlines())
    return [_parse(root / "patches" / line, root)
            for line in lines if line and not line.startswith("#")]


def cover_letter(root: Path) -> str:
    return _read(root / "patches/cover-letter")


def new_files(patches: list[Patch]) -> list[str]:
    return [name for patch in patches for name in patch.new_files]


def upstream_files(patches: list[Patch]) -> list[str]:
    edited = {name for patch in patches for name in patch.edited_files}
    return sorted(edited - set(new_files(patches)))


def store(root: Path, patches: list[Patch]) -> None:
    names = [patch.file_name for patch in patches]
    if len(set(names)) != len(names):
        raise Failure("two commits have the same subject")
    folder = root / "patches"
    for patch in patches:
        owned = "".join(f"New: {name}\n" for name in patch.new_files)
        (folder / patch.file_name).write_text(
            patch.message + SEPARATOR + owned + patch.hunks, encoding="utf-8")
    (folder / "series").write_text(SERIES_HEADER + "\n".join(names) + "\n")
    for stale in folder.glob("*.patch"):
        if stale.name not in names:
            stale.unlink()
