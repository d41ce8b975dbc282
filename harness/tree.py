# SPDX-License-Identifier: GPL-2.0
"""The work tree: the pristine source, then one commit a patch."""

import fcntl
import functools
import os
import shutil
import sys
from pathlib import Path

from . import bases, commits, patchset, shared, source
from .git import ISOLATED, git
from .process import Failure, step
from .settings import CACHE, CHECKOUT, LINUX

# The commit at which the tree and the checkout last agreed.
SYNCED = "refs/synced"


@functools.cache
def open_lock() -> tuple[Path, int]:
    """This source's folder in the cache, and its lock, which is not taken.

    The processes that are forked after this call hold the lock together.
    """
    if any(char.isspace() or char == ":" for char in str(CACHE)):
        raise Failure(f"the kernel cannot be built under '{CACHE}': set "
                      "CACHE= to a path with no space or colon")
    folder = CACHE / source.fingerprint()
    folder.mkdir(parents=True, exist_ok=True)
    return folder, os.open(folder / "lock", os.O_CREAT | os.O_WRONLY)


@shared.once
def workspace() -> Path:
    """This source's folder in the cache, locked until we exit."""
    folder, lock = open_lock()
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"Waiting for another make in {folder} ...", file=sys.stderr)
        fcntl.flock(lock, fcntl.LOCK_EX)
    return folder


def _import_source(tree: Path) -> None:
    draft = tree.with_suffix(".partial")
    log = tree.with_suffix(".log")
    shutil.rmtree(draft, ignore_errors=True)
    source.unpack(draft, log)
    git(draft, "init", "--initial-branch=unwind")
    git(draft, "config", "gc.auto", "0")
    # Straight into packs, and small ones: for each file, git looks through all
    # that it has put into the present pack.
    step("Importing it into git",
         ["git", "-c", "core.compression=1", "-c", "core.bigFileThreshold=1",
          "-c", "pack.packSizeLimit=16m",
          "add", "--force", "--verbose", "."], log, draft, ISOLATED)
    git(draft, "commit", "--quiet", "--message=Linux")
    for ref in (commits.BASE, SYNCED):
        git(draft, "update-ref", ref, "HEAD")
    draft.rename(tree)


@shared.once
def repository() -> Path:
    tree = workspace() / "linux"
    if not tree.exists():
        _import_source(tree)
    return tree


def copy(name: str, commit: str) -> Path:
    """Another tree, at a commit of the work tree's."""
    folder = workspace() / name
    if not folder.exists():
        git(workspace(), "clone", "--shared", "--no-checkout", repository(),
            folder)
    git(folder, "checkout", "--force", "--detach", commit)
    return folder


def _same_series(tree: Path, one: str, other: str) -> bool:
    def contents(head: str) -> str:
        return git(tree, "log", "--format=%T %B", f"{commits.BASE}..{head}")

    return contents(one) == contents(other)


def _dirty(tree: Path) -> bool:
    return bool(git(tree, "status", "--porcelain"))


def _conflict(tree: Path, root: Path) -> Failure:
    return Failure(f"both {root} and the work tree have changed since they "
                   "last agreed, so neither was touched. Undo one side; for "
                   f"the tree: git -C {tree} stash -u && "
                   f"git -C {tree} reset --hard {SYNCED}")


def update(tree: Path, root: Path) -> None:
    """Bring the tree up to the checkout, rewriting only files that differ."""
    try:
        head = commits.create(tree, root)
    except Failure as error:
        raise Failure(f"{error}\nThe work tree is {tree}") from None
    if _same_series(tree, head, SYNCED):
        return
    if _dirty(tree) or not _same_series(tree, "HEAD", SYNCED):
        raise _conflict(tree, root)
    git(tree, "reset", "--hard", head)
    git(tree, "update-ref", SYNCED, head)


@shared.once
def synced() -> Path:
    tree = repository()
    update(tree, CHECKOUT)
    return tree


@functools.cache
def base() -> str:
    return commits.base_of(repository()) if LINUX else bases.STABLE


def patches() -> list[patchset.Patch]:
    """The series, as the work tree's base has it."""
    return patchset.load(CHECKOUT, base())


def state(tree: Path) -> str:
    """Changes when a file of the tree does, committed or not."""
    return git(tree, "rev-parse", "HEAD^{tree}") + git(tree, "diff", "HEAD")


def _check_moved(tree: Path, root: Path) -> None:
    """The series was put onto this source by hand. Is all of it there?"""
    for name in patchset.new_files(commits.stored(tree, root)):
        if (not (tree / name).is_file()
                or (tree / name).read_bytes() != (root / name).read_bytes()):
            raise Failure(f"{tree} lacks the checkout's version of {name}: "
                          "move the whole series, and save it before other "
                          "changes")


def all_new_files(root: Path) -> set[str]:
    """Those that the series adds to either base."""
    return {name for base in bases.BASES
            for name in patchset.new_files(patchset.load(root, base))}


def save(tree: Path, root: Path, alone: bool = False) -> None:
    """Write the tree's commits back, for both bases or for its own `alone`."""
    if _dirty(tree):
        raise Failure(f"{tree} has uncommitted changes: commit each into "
                      "the patch that it belongs to")
    try:
        stored = commits.create(tree, root)
    except Failure:
        stored = ""
    if not stored or _same_series(tree, SYNCED, commits.BASE):
        _check_moved(tree, root)
        # What had to be merged by hand is particular to this source.
        alone = True
    elif not _same_series(tree, stored, SYNCED):
        raise _conflict(tree, root)
    before = patchset.new_files(commits.stored(tree, root))
    series = commits.read(tree, root, "HEAD")
    after = patchset.new_files(series)
    for name in after:
        if not (tree / name).is_file():
            raise Failure(f"one commit adds {name} and a later one removes it")
        if name not in before and (root / name).exists():
            raise Failure(f"saving would overwrite {root / name}")
    patchset.store(root, commits.base_of(tree), series, alone)
    for name in after:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / name, root / name)
    for name in set(before) - all_new_files(root):
        (root / name).unlink()
    git(tree, "update-ref", SYNCED, "HEAD")
