# SPDX-License-Identifier: GPL-2.0
"""Between stored patches and git commits. No working file is touched."""

import os
import re
import tempfile
from collections.abc import Iterator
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
        # The third line from a change may differ among the 6.12.y releases.
        git(repo, "apply", "--cached", "--whitespace=nowarn", "-C2", *flags,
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


def _files(repo: Path, index: Path) -> dict[str, str]:
    """The mode and the blob of each file in `index`."""
    entries = git(repo, "ls-files", "--stage", index=index).splitlines()
    return {entry.partition("\t")[2]: " ".join(entry.split()[:2])
            for entry in entries}


def _changes(repo: Path, root: Path, patches: list[Patch]) -> Iterator[str]:
    """What each patch does, in the language of git fast-import.

    The index holds only the files that the series edits. To write that of a
    whole kernel for each patch would take seconds.
    """
    with tempfile.TemporaryDirectory() as scratch:
        entries = _first_versions(repo, Path(scratch, "own"), root, patches)
        index = Path(scratch, "series")
        upstream = git(repo, "ls-tree", "-r", BASE, "--",
                       *patchset.upstream_files(patches))
        git(repo, "update-index", "--index-info", index=index,
            stdin=upstream and upstream + "\n")
        after = _files(repo, index)
        for patch in patches:
            _apply(repo, index, patch)
            git(repo, "update-index", "--index-info", index=index,
                stdin="".join(entries[name] for name in patch.new_files))
            before, after = after, _files(repo, index)
            yield "".join([*(f"D {name}\n" for name in before.keys() - after),
                           *(f"M {entry} {name}\n" for name, entry
                             in after.items() - before.items())])


def create(repo: Path, root: Path) -> str:
    """Commit the series stored under `root` onto BASE; return the last."""
    patches = patchset.load(root)
    if not patches:
        return git(repo, "rev-parse", BASE)
    author, committer = (git(repo, "var", f"GIT_{role}_IDENT")
                         for role in ("AUTHOR", "COMMITTER"))
    branch = "refs/series"
    stream = f"reset {branch}\nfrom {BASE}^0\n"
    for patch, changes in zip(patches, list(_changes(repo, root, patches))):
        # A line of three dashes is the one thing that no message can hold.
        stream += (f"commit {branch}\nmark :1\nauthor {author}\n"
                   f"committer {committer}\n"
                   f"data <<---\n{patch.message}\n---\n{changes}")
    # A branch that has been reset to nothing is never written.
    stream += f"\nget-mark :1\nreset {branch}\n"
    # As loose objects, or each run would leave another pack behind.
    return git(repo, "-c", "fastimport.unpackLimit=1000000", "fast-import",
               "--quiet", stdin=stream)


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
