# SPDX-License-Identifier: GPL-2.0
"""The series as it is stored in patches/.

patches/series names the patches in order. A line such as "[part: one two]"
begins a part that can be sent on its own, on top of the parts named there.

A patch is the commit message, a line of three dashes, a "New: path" line for
every file that it adds, and its hunks against files that exist already. New
files are stored whole, at their kernel paths under the root of the checkout.

What is the same for both bases is in patches/NAME. The rest, be it the hunks
of one file or a whole patch, is in patches/BASE/NAME.
"""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import Path

from .bases import BASES
from .process import Failure

SEPARATOR = "\n---\n"
SERIES_HEADER = "# SPDX-License-Identifier: GPL-2.0\n"
PART = re.compile(r"\[([\w-]+):?([\w\s-]*)\]")

# A patch in pieces: by each file's path, its "New:" line or its hunks.
Pieces = dict[str, str]
MESSAGE = ""


@dataclass
class Patch:
    message: str
    new_files: list[str]
    hunks: str
    part: str = field(default="", compare=False)

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", self.subject.lower()).strip("-") + ".patch"

    @property
    def edits(self) -> Pieces:
        """The hunks of each file."""
        return {found[1]: found[0] for found in re.finditer(
            r"^diff --git a/(\S+) .*?(?=^diff --git |\Z)", self.hunks,
            re.M | re.S)}

    @property
    def edited_files(self) -> list[str]:
        return list(self.edits)


def _split(patch: Patch) -> Pieces:
    return {**({MESSAGE: patch.message} if patch.message else {}),
            **{name: f"New: {name}\n" for name in patch.new_files},
            **patch.edits}


def _join(pieces: Pieces, part: str = "") -> Patch:
    files = sorted(pieces.keys() - {MESSAGE})
    new = [name for name in files if pieces[name].startswith("New: ")]
    return Patch(pieces.get(MESSAGE, ""), new,
                 "".join(pieces[name] for name in files if name not in new),
                 part)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise Failure(f"cannot read {path}: {error}") from None


def _parse(path: Path) -> Pieces:
    if not path.exists():
        return {}
    message, found, rest = f"\n{_read(path)}".partition(SEPARATOR)
    if not found:
        raise Failure(f"{path}: no '---' line after the commit message")
    head, diff, hunks = rest.partition("diff --git ")
    return _split(Patch(message.strip(),
                        re.findall(r"^New: *(\S+)", head, re.M), diff + hunks))


def _write(path: Path, pieces: Pieces) -> None:
    if not pieces:
        path.unlink(missing_ok=True)
        return
    patch = _join(pieces)
    owned = "".join(f"New: {name}\n" for name in patch.new_files)
    path.parent.mkdir(exist_ok=True)
    path.write_text((patch.message + SEPARATOR + owned
                     + patch.hunks).lstrip("\n"), encoding="utf-8")


def versions(root: Path, name: str) -> dict[str, Pieces]:
    """The patch in the file called `name`, as each base has it."""
    shared = _parse(root / "patches" / name)
    return {base: shared | _parse(root / "patches" / base / name)
            for base in BASES}


def _lines(root: Path) -> list[str]:
    lines = map(str.strip, _read(root / "patches/series").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def parts(root: Path) -> dict[str, list[str]]:
    """Each part of the series, with the parts that it needs."""
    return {found[1]: found[2].split() for line in _lines(root)
            if (found := PART.fullmatch(line))}


def load(root: Path, base: str) -> list[Patch]:
    patches, part = [], ""
    for line in _lines(root):
        if found := PART.fullmatch(line):
            part = found[1]
            continue
        each = versions(root, line)
        if not any(MESSAGE in pieces for pieces in each.values()):
            raise Failure(f"{root / 'patches' / line} is missing, or has no "
                          "commit message")
        if MESSAGE in each[base]:
            patches.append(_join(each[base], part))
    for patch in patches:
        for name in patch.new_files:
            if not (root / name).is_file():
                raise Failure(f"patches/{patch.file_name} adds {name}, which "
                              "does not exist")
    return patches


def cover_letter(root: Path, part: str = "") -> str:
    """The main one, unless `part` has its own."""
    own = root / f"patches/cover-letter-{part}"
    return _read(own if own.exists() else root / "patches/cover-letter")


def new_files(patches: list[Patch]) -> list[str]:
    return [name for patch in patches for name in patch.new_files]


def upstream_files(patches: list[Patch]) -> list[str]:
    edited = {name for patch in patches for name in patch.edited_files}
    return sorted(edited - set(new_files(patches)))


def _follow(theirs: Pieces, old: Pieces, new: Pieces) -> Pieces:
    """Change another base's patch as ours changed, where the two agreed."""
    if old and not theirs:
        return {}
    agreed = {key for key in {*old, *new} if theirs.get(key) == old.get(key)}
    return {key: text for key, text in theirs.items() if key not in agreed} \
        | {key: text for key, text in new.items() if key in agreed}


def _reorder(old: list[str], ours: list[str], others: set[str]) -> list[str]:
    """Put `ours` in place of `old`, keeping `others` among them."""
    lines = []
    for _, start, end, first, last in difflib.SequenceMatcher(
            None, old, ours, autojunk=False).get_opcodes():
        kept = [line for line in old[start:end] if line in others]
        # A patch that is only inserted belongs to the part before it.
        is_inserted = len(kept) == end - start
        lines += (ours[first:last] + kept if is_inserted
                  else kept + ours[first:last])
    return lines


def store(root: Path, base: str, patches: list[Patch],
          alone: bool = False) -> None:
    """Unless for `base` alone, a change to what is shared is for both."""
    ours = {patch.file_name: _split(patch) for patch in patches}
    if len(ours) != len(patches):
        raise Failure("two commits have the same subject")
    folder = root / "patches"
    lines = _lines(root) if (folder / "series").exists() else []
    others = {line for line in lines if PART.fullmatch(line)}

    files: dict[Path, Pieces] = {}
    for name in {*ours, *lines} - others:
        each, new = versions(root, name), ours.get(name, {})
        each = {other: pieces if alone else _follow(pieces, each[base], new)
                for other, pieces in each.items()} | {base: new}
        shared = {key: text for key, text in new.items()
                  if all(pieces.get(key) == text for pieces in each.values())}
        files[folder / name] = shared
        for other, pieces in each.items():
            if pieces and MESSAGE not in pieces:
                raise Failure(f"patches/{other}/{name} would be lost, as no "
                              "commit has that subject now. Rename or remove "
                              "that file first")
            files[folder / other / name] = dict(pieces.items()
                                                - shared.items())
        if not new and any(each.values()):
            others.add(name)

    for path, pieces in files.items():
        _write(path, pieces)
    (folder / "series").write_text(
        SERIES_HEADER + "\n".join(_reorder(lines, list(ours), others)) + "\n")
