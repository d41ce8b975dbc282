# SPDX-License-Identifier: GPL-2.0
"""Between stored patches and git commits. No working file is touched."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from . import bases, patchset
from .git import git
from .patchset import Patch
from .process import Failure

BASE = "refs/tags/base"


def base_of(repo: Path) -> str:
    return bases.choose(git(repo, "show", f"{BASE}:Makefile"), repo)


def stored(repo: Path, root: Path) -> list[Patch]:
    """The patches under `root` that are for the kernel in `repo`."""
    return patchset.load(root, base_of(repo))


def _apply(repo: Path, index: Path, patch: Patch, *flags: str) -> None:
    if not patch.hunks:
        return
    try:
        # The third line from a change may differ among the releases of a base.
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


def _read_index(repo: Path, index: Path, commit: str,
                names: list[str]) -> None:
    """Put only these files of `commit` into `index`."""
    entries = names and git(repo, "ls-tree", "-r", commit, "--", *names)
    git(repo, "update-index", "--index-info", index=index,
        stdin=f"{entries}\n" if entries else "")


def _changes(repo: Path, root: Path, patches: list[Patch],
             chosen: list[Patch]) -> Iterator[str]:
    """What each chosen patch does, in the language of git fast-import.

    The index holds only the files that the series edits. To write that of a
    whole kernel for each patch would take seconds.
    """
    with tempfile.TemporaryDirectory() as scratch:
        entries = _first_versions(repo, Path(scratch, "own"), root, patches)
        index = Path(scratch, "series")
        _read_index(repo, index, BASE, patchset.upstream_files(patches))
        after = _files(repo, index)
        for patch in chosen:
            _apply(repo, index, patch)
            git(repo, "update-index", "--index-info", index=index,
                stdin="".join(entries[name] for name in patch.new_files))
            before, after = after, _files(repo, index)
            yield "".join([*(f"D {name}\n" for name in before.keys() - after),
                           *(f"M {entry} {name}\n" for name, entry
                             in after.items() - before.items())])


def create(repo: Path, root: Path, parts: Collection[str] = ()) -> str:
    """Commit the series under `root`, or some parts of it, onto BASE.

    Return the last commit.
    """
    patches = stored(repo, root)
    chosen = [patch for patch in patches if not parts or patch.part in parts]
    if not chosen:
        return git(repo, "rev-parse", BASE)
    author, committer = (git(repo, "var", f"GIT_{role}_IDENT")
                         for role in ("AUTHOR", "COMMITTER"))
    branch = "refs/series"
    stream = f"reset {branch}\nfrom {BASE}^0\n"
    for patch, changes in zip(chosen,
                              list(_changes(repo, root, patches, chosen))):
        # A line of three dashes is the one thing that no message can hold.
        stream += (f"commit {branch}\nmark :1\nauthor {author}\n"
                   f"committer {committer}\n"
                   f"data <<---\n{patch.message}\n---\n{changes}")
    # A branch that has been reset to nothing is never written.
    stream += f"\nget-mark :1\nreset {branch}\n"
    # As loose objects, or each run would leave another pack behind.
    return git(repo, "-c", "fastimport.unpackLimit=1000000", "fast-import",
               "--quiet", stdin=stream)


def _has_effect(repo: Path, commit: str, name: str, hunks: str) -> bool:
    """Do `hunks` do to the file `name` what `commit` does?"""
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before"), Path(scratch, "after")
        _read_index(repo, before, f"{commit}^", [name])
        _read_index(repo, after, commit, [name])
        try:
            _apply(repo, before, Patch("", [], hunks))
        except Failure:
            return False
        return _files(repo, before) == _files(repo, after)


def _to_patch(repo: Path, root: Path, commit: str) -> Patch:
    def diff(*flags: str) -> str:
        return git(repo, "diff", "--no-renames", *flags, commit + "^", commit)

    hunks = re.sub(r"^index \w+\.\.\w+.*\n", "", diff("--diff-filter=a"),
                   flags=re.M)
    patch = Patch(git(repo, "log", "-1", "--format=%B", commit).strip(),
                  diff("--diff-filter=A", "--name-only").splitlines(),
                  hunks and hunks + "\n")

    # Line numbers differ between the bases. Stored hunks that still do the
    # same are kept as they are, so that both bases can go on sharing them.
    known = patchset.versions(root, patch.file_name).values()
    patch.hunks = "".join(
        next((old[name] for old in known if name in old and (
            old[name] == new or _has_effect(repo, commit, name, old[name]))),
            new) for name, new in patch.edits.items())
    return patch


def read(repo: Path, root: Path, head: str) -> list[Patch]:
    """The commits from BASE to `head`, as patches to store under `root`."""
    commits = git(repo, "rev-list", "--reverse", f"{BASE}..{head}").split()
    return [_to_patch(repo, root, commit) for commit in commits]
