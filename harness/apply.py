# SPDX-License-Identifier: GPL-2.0
"""make apply: the series goes into the user's tree, all or nothing.

The patched files, and for a git tree the commits and the index, are all made
in a scratch folder. staging.py then moves them into the tree.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from . import commits, patchset, source, staging
from .git import check_clean, git, git_path, identity
from .process import Failure, output
from .settings import CHECKOUT

UNCHANGED = "Nothing was changed."


def _check_folders(tree: Path, name: str) -> None:
    """Through a link, we would write to some other tree."""
    for folder in reversed(Path(name).parents[:-1]):
        path = tree / folder
        if path.is_symlink() or path.exists() and not path.is_dir():
            kind = "symbolic link" if path.is_symlink() else "file"
            raise Failure(f"{tree} has a {kind} at {folder}, where the "
                          "series needs a directory")


class Rehearsal:
    """The series, committed onto copies of the files that it edits."""

    def __init__(self, tree: Path, repo: Path) -> None:
        patches = patchset.load(CHECKOUT, source.check(tree, tree))
        self.tree, self.repo = tree, repo
        self.added = patchset.new_files(patches)
        self.edited: dict[str, bytes] = {}

        for name in self.added:
            _check_folders(tree, name)
            if os.path.lexists(tree / name):
                raise Failure(f"{tree} is dirty: the series would overwrite "
                              f"{name}")
        for name in patchset.upstream_files(patches):
            self._copy(name)

        git(repo, "init")
        git(repo, "add", "--force", ".")
        git(repo, "commit", "--message=base")
        git(repo, "update-ref", commits.BASE, "HEAD")
        try:
            head = commits.create(repo, CHECKOUT)
        except Failure as error:
            raise Failure(f"{tree} has changes that conflict with the series."
                          f"\n{error}") from None
        git(repo, "reset", "--hard", head)
        self.commits = git(repo, "rev-list", "--reverse",
                           f"{commits.BASE}..").split()

    def _copy(self, name: str) -> None:
        path, copy = self.tree / name, self.repo / name
        _check_folders(self.tree, name)
        if path.is_symlink():
            raise Failure(f"{self.tree} has a symbolic link at {name}, which "
                          "the series edits")
        if not path.is_file():
            raise Failure(f"{self.tree} lacks {name}, which the series edits")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
        self.edited[name] = copy.read_bytes()

    def stage(self, stage: staging.Stage) -> None:
        for name in self.added:
            file = self.repo / name
            stage.add(self.tree / name, file.read_bytes(),
                      0o777 if file.stat().st_mode & 0o100 else 0o666)
        for name, old in self.edited.items():
            stage.replace(self.tree / name, old,
                          (self.repo / name).read_bytes())


class History:
    """The user's repository, which git only reads until move_head()."""

    def __init__(self, tree: Path, scratch: Path) -> None:
        self.tree, self.scratch = tree, scratch
        # git passes over a broken .git, and takes that of an outer folder.
        if not tree.samefile(self._git("rev-parse", "--show-toplevel")):
            raise Failure(f"{tree / '.git'} is not the repository of {tree}")
        check_clean(tree)
        try:
            self.base = self.head = self._git("rev-parse", "--verify", "HEAD")
        except Failure:
            raise Failure(f"{tree} has a repository with no commit") from None
        self.index = git_path(tree, "index")
        self.old_index = self.index.read_bytes()

    def _git(self, *args: str | Path, stdin: str = "", **env: str) -> str:
        return output(["git", *args], self.tree, {**identity(), **env},
                      stdin).removesuffix("\n")

    def _aside(self, *args: str | Path, stdin: str = "") -> str:
        """Run git with its index and its new objects in the scratch folder."""
        return self._git("-c", "core.splitIndex=false", *args, stdin=stdin,
                         GIT_INDEX_FILE=str(self.scratch / "index"),
                         GIT_OBJECT_DIRECTORY=str(self.scratch / "objects"))

    def make_commits(self, rehearsal: Rehearsal) -> None:
        objects, diff = self.scratch / "objects", self.scratch / "diff"
        (objects / "info").mkdir(parents=True)
        # By way of a link, as a list of paths cannot hold every path.
        (self.scratch / "theirs").symlink_to(git_path(self.tree, "objects"))
        (objects / "info/alternates").write_text("../theirs\n")
        # git compares the time of the index with those of the files.
        shutil.copy2(self.index, self.scratch / "index")

        signs = self._git("config", "--type=bool", "--default=false",
                          "commit.gpgSign") == "true"
        for commit in rehearsal.commits:
            git(rehearsal.repo, "diff", "--binary", "--no-renames",
                f"--output={diff}", f"{commit}^", commit)
            self._aside("apply", "--cached", "--whitespace=nowarn", diff)
            self.head = self._aside(
                "commit-tree", *(["-S"] if signs else []), "-p", self.head,
                self._aside("write-tree"),
                stdin=git(rehearsal.repo, "log", "-1", "--format=%B", commit))
        self._aside("-c", "pack.packSizeLimit=0", "pack-objects", "--revs",
                    "--local", self.scratch / "pack",
                    stdin=f"{self.head}\n^{self.base}\n")

    def stage(self, stage: staging.Stage) -> None:
        stage.lock(self.index.with_name("index.lock"))
        stage.replace(self.index, self.old_index,
                      (self.scratch / "index").read_bytes())
        packs = git_path(self.tree, "objects/pack")
        # git looks for the index of a pack, so that comes last.
        for suffix in "pack", "idx":
            file, = self.scratch.glob(f"pack-*.{suffix}")
            if not (packs / file.name).exists():
                stage.add(packs / file.name, file.read_bytes(), 0o444)

    def move_head(self) -> None:
        try:
            self._git("update-ref", "-m", "make apply", "HEAD", self.head,
                      self.base)
        except Failure:
            # If git died after the move, the files must follow.
            if self._git("rev-parse", "HEAD") != self.head:
                raise

    def tidy(self) -> None:
        """Leave things as git am would. The tree is right without this."""
        with contextlib.suppress(Failure, OSError):
            self._git("update-ref", "ORIG_HEAD", self.base)
            self._git("update-index", "-q", "--refresh")
            branch = self._git("rev-parse", "--symbolic-full-name", "HEAD")
            for name in "index", "ORIG_HEAD", branch:
                staging.inherit_owner(git_path(self.tree, name))


def _onto_files(tree: Path, scratch: Path) -> str:
    rehearsal = Rehearsal(tree, scratch / "rehearsal")
    with staging.stage() as stage:
        rehearsal.stage(stage)
        stage.commit()
    count = len(rehearsal.added) + len(rehearsal.edited)
    return f"Patched {count} files in {tree}."


def _onto_git(tree: Path, scratch: Path) -> str:
    history = History(tree, scratch)
    rehearsal = Rehearsal(tree, scratch / "rehearsal")
    history.make_commits(rehearsal)
    with staging.stage() as stage:
        history.stage(stage)
        rehearsal.stage(stage)
        stage.commit(history.move_head)
        # git needs the lock back, and signals should stay blocked.
        stage.clean_up()
        history.tidy()
    return f"Added {len(rehearsal.commits)} commits to {tree}."


def apply(tree: Path) -> str:
    """Return what was done, in words."""
    try:
        source.check(tree, tree)
        onto = _onto_git if (tree / ".git").exists() else _onto_files
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            return onto(tree, Path(folder))
    except staging.Incomplete:
        raise
    except (Failure, OSError) as error:
        raise Failure(f"{error}\n{UNCHANGED}") from None
