# SPDX-License-Identifier: GPL-2.0
"""make tree and make save, on a series of two small patches."""

import pytest

from .. import commits, patchset, tree
from ..git import git
from ..patchset import Patch
from ..process import Failure

GROW = """\
diff --git a/own/Makefile b/own/Makefile
--- a/own/Makefile
+++ b/own/Makefile
@@ -1 +1,2 @@
 one
+two
diff --git a/theirs.c b/theirs.c
--- a/theirs.c
+++ b/theirs.c
@@ -1 +1 @@
-old
+new
"""


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "checkout"
    (folder / "patches").mkdir(parents=True)
    (folder / "own").mkdir()
    (folder / "own/Makefile").write_text("one\ntwo\n")
    patchset.store(folder, [Patch("a: Add\n\nWhy.", ["own/Makefile"], ""),
                            Patch("b: Grow", [], GROW)])
    return folder


def pristine(folder, text):
    folder.mkdir()
    (folder / "theirs.c").write_text(text)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "--message=base")
    for ref in commits.BASE, tree.SYNCED:
        git(folder, "update-ref", ref, "HEAD")
    return folder


@pytest.fixture
def work(tmp_path, root):
    folder = pristine(tmp_path / "linux", "old\n")
    tree.update(folder, root)
    return folder


def test_each_patch_is_a_commit(work):
    assert git(work, "log", "--format=%s").split("\n") == ["b: Grow", "a: Add",
                                                           "base"]
    assert git(work, "show", "HEAD^:own/Makefile") == "one"
    assert (work / "theirs.c").read_text() == "new\n"


def test_saving_without_a_change_changes_nothing(work, root):
    before = patchset.load(root)
    tree.save(work, root)
    assert patchset.load(root) == before


def test_a_new_commit_is_saved(work, root):
    (work / "own/new.c").write_text("code\n")
    git(work, "add", ".")
    git(work, "commit", "--message=c: More")
    tree.save(work, root)
    assert patchset.load(root)[-1] == Patch("c: More", ["own/new.c"], "")
    assert (root / "own/new.c").read_text() == "code\n"


def test_only_changed_files_are_rewritten(work, root):
    stamp = (work / "theirs.c").stat().st_mtime_ns
    patches = patchset.load(root)
    patches[0].message = "a: Add it"
    patchset.store(root, patches)
    tree.update(work, root)
    assert git(work, "log", "-1", "--format=%s", "HEAD^") == "a: Add it"
    assert (work / "theirs.c").stat().st_mtime_ns == stamp


def test_edits_on_both_sides_are_kept(work, root):
    (work / "theirs.c").write_text("mine\n")
    patchset.store(root, [Patch("a: Other", ["own/Makefile"], "")])
    with pytest.raises(Failure, match="neither was touched"):
        tree.update(work, root)
    with pytest.raises(Failure, match="uncommitted"):
        tree.save(work, root)
    assert (work / "theirs.c").read_text() == "mine\n"


def test_moving_to_a_release_that_conflicts(work, root, tmp_path):
    new = pristine(tmp_path / "next", "older\n")
    before = patchset.load(root)
    with pytest.raises(Failure, match=f"(?s)b-grow.* is {new}$"):
        tree.update(new, root)

    git(work, "branch", "-M", "unwind")
    git(new, "fetch", work, "base:old", "unwind:moved")
    with pytest.raises(Failure, match="lacks the checkout's"):
        tree.save(new, root)
    git(new, "cherry-pick", "moved^")
    with pytest.raises(Failure, match="lacks the checkout's"):
        tree.save(new, root)
    assert patchset.load(root) == before

    git(new, "cherry-pick", "-Xtheirs", "moved")
    tree.save(new, root)
    assert patchset.load(root) == [
        before[0], Patch("b: Grow", [], GROW.replace("-old", "-older"))]
    tree.update(new, root)


def test_patches_saved_by_a_windows_editor(root):
    clean = patchset.load(root)
    for file in (root / "patches").iterdir():
        file.write_bytes(b"\xef\xbb\xbf"
                         + file.read_bytes().replace(b"\n", b"\r\n"))
    assert patchset.load(root) == clean
