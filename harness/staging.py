# SPDX-License-Identifier: GPL-2.0
"""Changing many of a user's files, all or none.

Each new content is first written beside its place, under a temporary name.
That is the step which fails on a full disk or without permission, and until it
is complete no file of the user's has been touched. Then come only renames.
"""

import contextlib
import errno
import os
import secrets
import shutil
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

from .process import Failure

SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}


class Incomplete(Failure):
    """The only failure after which something has changed."""


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from None


def _write(path: Path, data: bytes, mode: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode),
              "wb") as file:
        file.write(data)
        file.flush()
        # Some file systems report a lack of room only now.
        os.fsync(file.fileno())


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _copy_owner(model: Path, path: Path) -> None:
    wanted, got = model.stat(), path.stat()
    if (wanted.st_uid, wanted.st_gid) != (got.st_uid, got.st_gid):
        os.chown(path, wanted.st_uid, wanted.st_gid)


def inherit_owner(path: Path) -> None:
    """What root makes in a user's folder should belong to that user."""
    if os.geteuid() == 0:
        _copy_owner(path.parent, path)


def _check_replaceable(path: Path) -> None:
    """A read-only file can be renamed over, but an immutable one cannot."""
    try:
        os.close(os.open(path, os.O_WRONLY))
    except OSError as error:
        if error.errno != errno.EACCES:
            raise


class Stage:
    """Changes that wait for commit(). Get one from stage()."""

    def __init__(self) -> None:
        # From the place of a file or of a new folder, to its temporary name.
        self._additions: dict[Path, Path] = {}
        self._replacements: dict[Path, Path] = {}
        self._litter: list[Path] = []

    def _beside(self, path: Path) -> Path:
        draft = path.with_name(f".stack-unwind-{secrets.token_hex(8)}")
        self._litter.append(draft)
        return draft

    def lock(self, path: Path) -> None:
        """Hold a lock file of git's kind for as long as the stage lasts."""
        with _writing(path):
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                raise Failure(f"{path} exists: wait for the other git "
                              "command, or remove the file if there is "
                              "none") from None
        self._litter.append(path)

    def add(self, path: Path, data: bytes, mode: int) -> None:
        """Missing folders are staged too. The umask applies to `mode`."""
        top = path
        while not top.parent.exists():
            top = top.parent
        if top not in self._additions:
            self._additions[top] = self._beside(top)

        with _writing(path):
            draft = self._additions[top]
            for part in path.relative_to(top).parts:
                draft.mkdir(exist_ok=True)
                inherit_owner(draft)
                draft /= part
            _write(draft, data, mode)
            inherit_owner(draft)

    def replace(self, path: Path, old: bytes, new: bytes) -> None:
        """The file keeps its owner, mode and extended attributes."""
        if path.read_bytes() != old:
            raise Failure(f"another program has just changed {path}")
        draft = self._replacements[path] = self._beside(path)
        with _writing(path):
            _check_replaceable(path)
            _write(draft, new, 0o600)
            try:
                _copy_owner(path, draft)
            except PermissionError:
                raise Failure(f"cannot replace {path} and keep its owner and "
                              "group: run this as its owner") from None
            shutil.copystat(path, draft)
            # make must see that it is new.
            os.utime(draft)

    def commit(self, decide: Callable[[], None] = lambda: None) -> None:
        """Put everything in its place.

        `decide` is one more change, which must itself be all or nothing. It
        runs when the additions are in place, and may still call it all off.
        """
        if any(signal.getsignal(number) != signal.SIG_IGN
               for number in signal.sigpending() & SIGNALS):
            raise KeyboardInterrupt

        # A new name may need room in its folder, so these go first.
        for path, draft in self._additions.items():
            if os.path.lexists(path):
                raise Failure(f"another program has just made {path}")
            with _writing(path):
                draft.rename(path)
            self._litter.append(path)
        decide()
        self._litter = [path for path in self._litter
                        if path not in self._additions]

        # Only a failing disk or another program can stop these.
        left = []
        for path, draft in self._replacements.items():
            try:
                draft.rename(path)
            except OSError as error:
                self._litter.remove(draft)
                left.append(f"{draft} to {path} ({error.strerror})")
        if left:
            raise Incomplete("\n".join(
                ["the tree is only partly patched. To finish, rename:",
                 *left]))

    def clean_up(self) -> None:
        """Drop the locks, and whatever was not committed."""
        while self._litter:
            _remove(self._litter.pop())


@contextlib.contextmanager
def stage() -> Iterator[Stage]:
    """A signal takes effect at the start of commit(), or not at all."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    changes = Stage()
    try:
        yield changes
    finally:
        changes.clean_up()
        while signal.sigtimedwait(SIGNALS, 0):
            pass
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
