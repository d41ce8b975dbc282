# SPDX-License-Identifier: GPL-2.0
"""make apply, series and dist, run as a user runs them."""

import errno
import functools
import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from .. import apply, bases, commits, export, patchset, settings, tree
from ..git import NOBODY, git
from ..process import Failure, output
from ..settings import CHECKOUT


def make(*args, folder=CHECKOUT, **how):
    done = subprocess.run(["make", "-s", "-C", folder, *args], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          **how)
    return done.returncode, done.stdout


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes()
            for file in folder.rglob("*") if file.is_file()}


def attributes(folder):
    return {str(path.relative_to(folder)): (stat.st_mode, stat.st_uid,
                                            stat.st_gid)
            for path in folder.rglob("*") for stat in [path.lstat()]}


def state(folder):
    """A file that was rewritten and then put back does not look the same."""
    return contents(folder), attributes(folder), {
        file: (file.stat().st_ino, file.stat().st_mtime_ns)
        for file in folder.rglob("*") if file.is_file()}


def sources(folder):
    return {name: data for name, data in contents(folder).items()
            if name.partition("/")[0] != ".git"}


def extract(revision, names, folder):
    folder.mkdir(parents=True)
    archive = folder.parent / "files.tar"
    git(tree.synced(), "archive", "-o", archive, revision, *names)
    output(["tar", "-xf", archive, "-C", folder])
    archive.unlink()
    return folder


def commit_all(folder):
    git(folder, "init")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "--message=theirs")


@pytest.fixture
def plain(tmp_path):
    """As much of a pristine tree as the series touches, at an awkward path."""
    names = patchset.upstream_files(tree.patches())
    return extract(commits.BASE, ["Makefile", *names], tmp_path / "my 'linux'")


@pytest.fixture
def clone(plain):
    commit_all(plain)
    return plain


@pytest.fixture(params=["plain", "clone"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def patched(tmp_path_factory):
    patches = tree.patches()
    names = patchset.upstream_files(patches) + patchset.new_files(patches)
    return contents(extract("HEAD", ["Makefile", *names],
                            tmp_path_factory.mktemp("patched") / "linux"))


def check_refused(linux, cause, **how):
    before = state(linux)
    status, text = make("apply", f"LINUX={linux}", **how)
    assert status and cause in text and "Nothing was changed" in text, text
    assert state(linux) == before


def check_patched(linux, patched):
    assert sources(linux) == patched
    if not (linux / ".git").exists():
        return
    subjects = git(linux, "log", "--reverse", "--format=%s").splitlines()
    assert subjects[1:] == [patch.subject for patch in tree.patches()]
    # This does not refresh the index, as git status would.
    assert not git(linux, "diff-index", "HEAD")
    assert not git(linux, "status", "--porcelain")
    assert not git(linux, "fsck", "--strict")
    assert not [*linux.glob(".git/**/*.lock"), *linux.glob(".git/**/.*")]


def test_onto_a_git_tree(clone, patched):
    base, patches = git(clone, "rev-parse", "HEAD"), tree.patches()
    assert make("apply", f"LINUX={clone}") == (
        0, f"Added {len(patches)} commits to {clone}.\n")
    check_patched(clone, patched)
    assert git(clone, "rev-parse", "ORIG_HEAD") == base
    assert git(clone, "log", "-z", "--reverse", "--format=%B", f"{base}..") \
        == "".join(f"{patch.message}\n\0" for patch in patches)
    check_refused(clone, "already patched")


def test_onto_a_plain_tree(plain, patched):
    assert make("apply", f"LINUX={plain}") == (
        0, f"Patched {len(patched)} files in {plain}.\n")
    assert contents(plain) == patched
    check_refused(plain, "already patched")


def test_inside_another_repository_at_any_path(either, patched):
    outer = either.parent / "a:b \"c\"\nd"
    git(either.parent, "init", outer)
    linux = either.rename(outer / "e:f\n")
    before = state(outer / ".git")
    assert make("apply", f"LINUX={linux}")[0] == 0
    check_patched(linux, patched)
    assert state(outer / ".git") == before


def test_onto_a_linked_work_tree(clone, patched):
    linked = clone.parent / "linked"
    git(clone, "worktree", "add", "--detach", linked)
    git(linked, "update-index", "--split-index")
    assert make("apply", f"LINUX={linked}")[0] == 0
    check_patched(linked, patched)
    assert git(clone, "rev-list", "--count", "HEAD") == "1"


def give_away(folder):
    """Arguments for subprocess that run a command as the folder's owner."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    output(["chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", folder])
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def test_keeps_modes_owners_and_other_links(either, tmp_path):
    main = either / "init/main.c"
    main.chmod(0o440)
    os.link(main, tmp_path / "main.c")
    old_text, old_time = main.read_bytes(), main.stat().st_mtime
    give_away(either)
    before = attributes(either)

    # git lets root into the repository of the user who ran sudo.
    assert make("apply", f"LINUX={either}",
                f"SUDO_UID={either.stat().st_uid}")[0] == 0
    after = attributes(either)
    assert before.items() <= after.items()
    assert len({(user, group) for _, user, group in after.values()}) == 1
    assert (tmp_path / "main.c").read_bytes() == old_text != main.read_bytes()
    assert main.stat().st_mtime > old_time


@pytest.fixture
def home():
    """Unlike pytest's folders, it can be opened to another user."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(CHECKOUT, Path(folder, "checkout"),
                        ignore=shutil.ignore_patterns(".git"))
        yield Path(folder)


@pytest.mark.parametrize("either, folder", [
    ("plain", "tools/objtool"), ("clone", "tools/objtool"),
    ("clone", ".git/refs/heads")], indirect=["either"])
def test_refuses_a_folder_that_it_cannot_write(either, folder, home):
    linux = Path(shutil.move(either, home / "linux"))
    (linux / folder).chmod(0o555)
    check_refused(linux, "Permission denied", folder=home / "checkout",
                  env={"PATH": os.environ["PATH"], "HOME": home},
                  **give_away(home))


@pytest.mark.parametrize("name, link, cause", [
    ("kernel/unwind", None, "a file at kernel/unwind, where"),
    ("kernel/unwind", "nowhere", "a symbolic link at kernel/unwind, where"),
    ("kernel/unwind", "moved", "a symbolic link at kernel/unwind, where"),
    ("init", "moved", "a symbolic link at init, where"),
    ("init/main.c", "moved", "a symbolic link at init/main.c, which"),
    ("lib/Kconfig.unwind", "nowhere", "would overwrite lib/Kconfig.unwind")])
def test_refuses_what_is_in_the_way(plain, name, link, cause):
    if (plain / name).exists():
        (plain / name).rename(plain / "moved")
    else:
        (plain / "moved").mkdir()
    if link:
        (plain / name).symlink_to(plain / link)
    else:
        (plain / name).write_text("theirs\n")
    check_refused(plain, cause)


@pytest.mark.parametrize("lock", ["index.lock", "HEAD.lock"])
def test_refuses_a_locked_repository(clone, lock):
    (clone / ".git" / lock).touch()
    check_refused(clone, lock)


def test_refuses_a_repository_that_is_not_the_trees(plain):
    commit_all(plain.parent)
    (plain / ".git").mkdir()
    check_refused(plain, "is not the repository of")
    git(plain, "init")
    check_refused(plain, "a repository with no commit")


def disturb(monkeypatch, function, nth, action):
    """Run `action` before the nth call of a function of the os module."""
    real, calls = getattr(os, function), []

    def wrapper(*args):
        calls.append(args)
        if len(calls) == nth:
            action(*args)
        return real(*args)
    monkeypatch.setattr(os, function, wrapper)


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))
    return fail


def press_ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("function, nth", [("fsync", 250), ("rename", 20)])
def test_a_full_disk(either, monkeypatch, function, nth):
    before = state(either)
    disturb(monkeypatch, function, nth, failing(errno.ENOSPC))
    with pytest.raises(Failure, match="No space left.*\nNothing was changed"):
        apply.apply(either)
    assert state(either) == before


@pytest.fixture
def in_the_foreground():
    """A background job ignores Ctrl-C."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def test_ctrl_c_is_obeyed_or_comes_too_late(either, patched, monkeypatch,
                                            in_the_foreground):
    before = state(either)
    disturb(monkeypatch, "fsync", 100, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        apply.apply(either)
    assert state(either) == before

    disturb(monkeypatch, "rename", 20, press_ctrl_c)
    apply.apply(either)
    check_patched(either, patched)


def test_a_failed_rename_says_how_to_finish(plain, patched, monkeypatch):
    rename = os.rename

    def rename_all_but_one(old, new):
        if new == plain / "init/main.c":
            failing(errno.EIO)()
        rename(old, new)
    monkeypatch.setattr(os, "rename", rename_all_but_one)
    with pytest.raises(Failure, match="only partly patched") as caught:
        apply.apply(plain)
    assert "Nothing was changed" not in str(caught.value)
    rename(*re.search(r"\n(.*) to (.*) \(Input", str(caught.value)).groups())
    assert contents(plain) == patched


def call_it(linux, version):
    makefile = linux / "Makefile"
    makefile.write_text(re.sub(
        r"VERSION = \d+\nPATCHLEVEL = \d+\nSUBLEVEL = \d+",
        "VERSION = %d\nPATCHLEVEL = %d\nSUBLEVEL = %d" % version,
        makefile.read_text()))


@pytest.mark.parametrize("version", [(6, 6, 1), (6, 18, 1), (7, 2, 1)])
def test_refuses_another_version(plain, version):
    call_it(plain, version)
    check_refused(plain, f"another version, Linux {bases.dotted(version)}: "
                  "the series is for 6.12.y and "
                  f"{bases.dotted(bases.ported_to()[:2])}.y")


@pytest.mark.base(bases.MAINLINE)
def test_tries_a_newer_version(plain):
    call_it(plain, (99, 0, 0))
    status, text = make("apply", f"LINUX={plain}")
    assert not status and text.count("warning: Linux 99.0.0 is newer") == 1


def test_refuses_a_dirty_tree(clone):
    with (clone / "init/main.c").open("a") as file:
        file.write("/* not yet committed */\n")
    check_refused(clone, "is dirty")


def test_refuses_to_overwrite_a_file(clone):
    (clone / "lib/Kconfig.unwind").write_text("theirs\n")
    check_refused(clone, "would overwrite lib/Kconfig.unwind")


def test_refuses_a_conflict_in_a_late_patch(plain):
    (plain / "arch/x86/Kconfig.debug").write_text("rewritten\n")
    commit_all(plain)
    check_refused(plain, "conflict")


def test_refuses_what_is_no_kernel(tmp_path):
    check_refused(tmp_path, "not a Linux source tree")


@pytest.fixture
def make_series(clone, tmp_path):
    # This process holds the lock on the real cache.
    workspace = tmp_path / "cache" / tree.workspace().name
    shutil.copytree(clone, workspace / "linux")
    git(workspace / "linux", "tag", "base")
    return functools.partial(
        make, "series", f"OUT={tmp_path / 'out'}", f"CACHE={workspace.parent}",
        f"LINUX={settings.LINUX_AGAIN}")


def test_series_applies_with_git_am(make_series, clone, patched, tmp_path):
    assert make_series()[0] == 0

    cover, *patches = sorted((tmp_path / "out").glob("*.patch"))
    assert cover.name == "0000-cover-letter.patch"
    assert "*** " not in cover.read_text()
    git(clone, "am", cover, *patches)
    assert git(clone, "rev-list", "--count", "HEAD") == str(len(patches) + 1)
    assert sources(clone) == patched
    assert "-by:" not in git(clone, "log")

    status, text = make_series()
    assert status and "already holds patches" in text


def test_each_part_can_be_sent_apart(make_series, clone, tmp_path):
    assert make_series()[0] == 0
    parts = patchset.parts(CHECKOUT)
    assert parts == {
        "fixes": [], "unwinder": ["fixes"], "stackfold": [],
        "user-stacks": ["fixes", "unwinder"],
        "mips-livepatch": ["fixes", "unwinder"]}

    git(clone, "tag", "base")
    titles, subjects = set(), []
    for part, needs in parts.items():
        git(clone, "reset", "--hard", "base")
        for name in *needs, part:
            cover, *patches = sorted((tmp_path / "out" / name).iterdir())
            git(clone, "am", *patches)
        assert export.SKIPPED_BY_AM not in cover.read_text()
        titles.add(re.search(rf"\[PATCH 0+/{len(patches)}\] (.*)",
                             cover.read_text())[1])
        subjects += git(clone, "log", "--reverse", "--format=%s",
                        f"HEAD~{len(patches)}..").splitlines()
    assert len(titles) == len(parts)
    assert subjects == [patch.subject for patch in tree.patches()]


def test_only_the_sender_signs_off(make_series, tmp_path):
    def as_(name, email):
        return make_series("SIGNOFF=1", f"GIT_COMMITTER_NAME={name}",
                           f"GIT_COMMITTER_EMAIL={email}")

    status, text = as_(*NOBODY.values())
    assert status and "nobody to sign off" in text
    status, text = make_series("SIGNOFF=no")
    assert status and "SIGNOFF is 1 or 0" in text
    assert not (tmp_path / "out").exists()

    assert as_("The Sender", "sender@example.org")[0] == 0
    patches = sorted((tmp_path / "out").glob("*.patch"))[1:]
    assert [re.findall(r"^\S+-by: .*", patch.read_text(), re.M)
            for patch in patches] == len(tree.patches()) * [
                ["Signed-off-by: The Sender <sender@example.org>"]]


def test_a_release_archive_is_whole(plain, patched, tmp_path):
    ours = tmp_path / "our checkout"
    shutil.copytree(CHECKOUT, ours, ignore=shutil.ignore_patterns(".git"))
    commit_all(ours)
    git(ours, "tag", "v1")
    assert make("dist", f"OUT={tmp_path}", folder=ours)[0] == 0
    output(["tar", "-xf", "stack-unwind-v1.tar.gz"], tmp_path)
    release = tmp_path / "stack-unwind-v1"
    assert contents(release) == sources(ours)
    assert make("apply", f"LINUX={plain}", folder=release)[0] == 0
    assert contents(plain) == patched

    (ours / "README.md").write_text("not yet committed\n")
    for folder, cause in (ours, "is dirty"), (release, "not a git checkout"):
        status, text = make("dist", folder=folder)
        assert status and cause in text
