# SPDX-License-Identifier: GPL-2.0
"""make tree and make save, on a series of two small patches."""

import pytest

from .. import bases, commits, patchset, tree
from ..bases import MAINLINE, STABLE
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
    patchset.store(folder, STABLE, [
        Patch("a: Add\n\nWhy.", ["own/Makefile"], ""),
        Patch("b: Grow", [], GROW)])
    return folder


def pristine(folder, text, version=(6, 12, 1)):
    folder.mkdir()
    (folder / "Makefile").write_text(
        "VERSION = %d\nPATCHLEVEL = %d\nSUBLEVEL = %d\n" % version)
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
    before = patchset.load(root, STABLE)
    tree.save(work, root)
    assert patchset.load(root, STABLE) == before


def test_a_new_commit_is_saved(work, root):
    (work / "own/new.c").write_text("code\n")
    git(work, "add", ".")
    git(work, "commit", "--message=c: More")
    tree.save(work, root)
    for base in bases.BASES:
        assert patchset.load(root, base)[-1] == Patch("c: More",
                                                      ["own/new.c"], "")
    assert (root / "own/new.c").read_text() == "code\n"


def test_only_changed_files_are_rewritten(work, root):
    stamp = (work / "theirs.c").stat().st_mtime_ns
    patches = patchset.load(root, STABLE)
    patches[0].message = "a: Add it"
    patchset.store(root, STABLE, patches)
    tree.update(work, root)
    assert git(work, "log", "-1", "--format=%s", "HEAD^") == "a: Add it"
    assert (work / "theirs.c").stat().st_mtime_ns == stamp


def test_edits_on_both_sides_are_kept(work, root):
    (work / "theirs.c").write_text("mine\n")
    patchset.store(root, STABLE, [Patch("a: Other", ["own/Makefile"], "")])
    with pytest.raises(Failure, match="neither was touched"):
        tree.update(work, root)
    with pytest.raises(Failure, match="uncommitted"):
        tree.save(work, root)
    assert (work / "theirs.c").read_text() == "mine\n"


def test_moving_to_a_release_that_conflicts(work, root, tmp_path):
    new = pristine(tmp_path / "next", "older\n")
    before = patchset.load(root, STABLE)
    with pytest.raises(Failure, match=f"(?s)b-grow.* is {new}$"):
        tree.update(new, root)

    git(work, "branch", "-M", "unwind")
    git(new, "fetch", work, "base:old", "unwind:moved")
    with pytest.raises(Failure, match="lacks the checkout's"):
        tree.save(new, root)
    git(new, "cherry-pick", "moved^")
    with pytest.raises(Failure, match="lacks the checkout's"):
        tree.save(new, root)
    assert patchset.load(root, STABLE) == before

    git(new, "cherry-pick", "-Xtheirs", "moved")
    tree.save(new, root)
    assert patchset.load(root, STABLE) == [
        before[0], Patch("b: Grow", [], GROW.replace("-old", "-older"))]
    assert patchset.load(root, MAINLINE) == before
    tree.update(new, root)


@pytest.fixture
def other(tmp_path, root):
    folder = pristine(tmp_path / "mainline", "old\n", bases.ported_to())
    tree.update(folder, root)
    return folder


def amend(work, text):
    (work / "theirs.c").write_text(text)
    git(work, "commit", "--all", "--amend", "--no-edit")


def stored_files(root):
    return {str(file.relative_to(root / "patches"))
            for file in (root / "patches").rglob("*.patch")}


def test_a_change_reaches_the_other_base(work, other, root):
    amend(work, "newer\n")
    tree.save(work, root)
    tree.update(other, root)
    assert (other / "theirs.c").read_text() == "newer\n"
    assert stored_files(root) == {"a-add.patch", "b-grow.patch"}


def test_a_change_for_one_base_alone(work, other, root):
    amend(other, "newer\n")
    tree.save(other, root, alone=True)
    tree.update(work, root)
    assert (work / "theirs.c").read_text() == "new\n"
    assert "theirs.c" not in (root / "patches/b-grow.patch").read_text()
    assert "own/" not in (root / "patches/mainline/b-grow.patch").read_text()

    # They stay apart until they agree again.
    amend(work, "newest\n")
    tree.save(work, root)
    tree.update(other, root)
    assert (other / "theirs.c").read_text() == "newer\n"
    amend(other, "newest\n")
    tree.save(other, root)
    assert stored_files(root) == {"a-add.patch", "b-grow.patch"}


def test_a_patch_and_a_file_for_one_base_alone(work, other, root):
    (other / "own/new.c").write_text("code\n")
    git(other, "add", ".")
    git(other, "commit", "--message=c: More")
    tree.save(other, root, alone=True)
    before = patchset.load(root, MAINLINE)

    git(work, "commit", "--allow-empty", "--message=d: Both")
    tree.save(work, root)
    assert [patch.subject for patch in patchset.load(root, STABLE)] == [
        "a: Add", "b: Grow", "d: Both"]
    assert before[-1] in patchset.load(root, MAINLINE)
    assert (root / "own/new.c").exists()


def test_the_other_bases_hunks_are_not_lost(work, other, root):
    amend(other, "newer\n")
    tree.save(other, root, alone=True)
    before = patchset.load(root, MAINLINE)
    git(work, "commit", "--amend", "--message=b: Renamed")
    with pytest.raises(Failure, match="mainline/b-grow.patch would be lost"):
        tree.save(work, root)
    assert patchset.load(root, MAINLINE) == before


def test_a_change_that_does_not_fit_the_other_base(tmp_path, work, root):
    other = pristine(tmp_path / "mainline", "old\n", bases.ported_to())
    (work / "Makefile").write_text((work / "Makefile").read_text() + "#\n")
    tree.update(other, root)
    amend(work, "new\n")
    tree.save(work, root)
    with pytest.raises(Failure, match="b-grow.patch does not apply"):
        tree.update(other, root)

    (other / "Makefile").write_text((other / "Makefile").read_text() + "#\n")
    amend(other, "new\n")
    tree.save(other, root)
    for folder in work, other:
        tree.update(folder, root)
        assert (folder / "Makefile").read_text().endswith("\n#\n")


def test_the_parts_stay_where_they_are(work, root):
    series = root / "patches/series"
    series.write_text("[one]\na-add.patch\n[two: one]\nb-grow.patch\n")
    git(work, "reset", "--hard", "HEAD^")
    git(work, "commit", "--allow-empty", "--message=c: Between")
    git(work, "cherry-pick", tree.SYNCED)
    tree.save(work, root)
    assert [patch.part for patch in patchset.load(root, STABLE)] == [
        "one", "one", "two"]
    assert patchset.parts(root) == {"one": [], "two": ["one"]}


def test_patches_saved_by_a_windows_editor(root):
    clean = patchset.load(root, STABLE)
    for file in (root / "patches").iterdir():
        file.write_bytes(b"\xef\xbb\xbf"
                         + file.read_bytes().replace(b"\n", b"\r\n"))
    assert patchset.load(root, STABLE) == clean
