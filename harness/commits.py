# SPDX-License-Identifier: GPL-2.0
"""Between stored patches and git commits. No working file is touched."""

import os
import re
import tempfile
from pathlib import Path

from . import patchset
from .git import git
from .patchset import Patch
from .process import Failure

BASE = "refs/tags/base"


def _apply(repo: Path, index: Path, patch: Patch, *flags: str) -> None:
    if not patch.hunks:
        return
    try:
        git(repo, "apply", "--cached", "--whitespace=nowarn", *flags,
            stdin=patch.hunks, index=index)
    except Failure as error:
        reason = str(error).partition("\n")[2]
        raise Failure(f"patches/{patch.file_name} does not apply:\n"
                      f"{reason}") from None


def _first_versions(repo: Path, index: Path, root: Path,
                    patches: list[Patch]) -> dict[str, str]:
    """Index entries for our own files, as the patch that adds each has it.

    The checkout holds their last version, and Makefiles grow with the
    series, so take the later hunks off again.
    """
    names = patchset.new_files(patches)
    blobs = git(repo, "hash-object", "-w", "--no-filters", "--stdin-paths",
                stdin="".join(f"{root / name}\n" for name in names)).split()
    modes = ["100755" if os.stat(root / name).st_mode & 0o100 else "100644"
             for name in names]
    git(repo, "update-index", "--index-info", index=index,
        stdin="".join(f"{mode} {blob}\t{name}\n"
                      for mode, blob, name in zip(modes, blobs, names)))
    for patch in reversed(patches):
        grown = set(patch.edited_files) & set(names)
        if grown:
            _apply(repo, index, patch, "--reverse",
                   *(f"--include={name}" for name in grown))
    entries = git(repo, "ls-files", "--stage", index=index).splitlines()
    return {entry.partition("\t")[2]: entry + "\n" for entry in entries}


def create(repo: Path, root: Path) -> str:
    """Commit the series stored under `root` onto BASE; return the last."""
    patches = patchset.load(root)
    head = git(repo, "rev-parse", BASE)
    with tempfile.TemporaryDirectory() as scratch:
        entries = _first_versions(repo, Path(scratch, "own"), root, patches)
        index = Path(scratch, "series")
        git(repo, "read-tree", BASE, index=index)
        for patch in patches:
            _apply(repo, index, patch)
            git(repo, "update-index", "--index-info", index=index,
                stdin="".join(entries[name] for name in patch.new_files))
            tree = git(repo, "write-tree", index=index)
            head = git(repo, "commit-tree", "-p", head, tree,
                       stdin=patch.message + "\n")
    return head


def _to_patch(repo: Path, commit: str) -> Patch:
    def diff(*flags: str) -> str:
        return git(repo, "diff", "--no-renames", *flags, commit + "^", commit)

    hunks = re.sub(r"^index \w+\.\.\w+.*\n", "", diff("--diff-filter=a"),
                   flags=re.M)
    return Patch(git(repo, "log", "-1", "--format=%B", commit).strip(),
                 diff("--diff-filter=A", "--name-only").splitlines(),
                 hunks and hunks + "\n")


def read(repo: Path, head: str) -> list[Patch]:
    """The commits from BASE to `head`, as patches."""
    commits = git(repo, "rev-list", "--reverse", f"{BASE}..{head}").split()
    return [_to_patch(repo, commit) for commit in commits]
