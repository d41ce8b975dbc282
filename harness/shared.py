# SPDX-License-Identifier: GPL-2.0
"""What the processes of one test run need, to work in the same folders.

Outside a test run there is only one process, and these do next to nothing.
"""

import contextlib
import fcntl
import functools
import hashlib
import os
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

from .process import Failure

Args = ParamSpec("Args")
Result = TypeVar("Result")

# Holds the locks and the results of the present run.
_folder: Path | None = None


@contextlib.contextmanager
def run() -> Iterator[None]:
    """The processes that are forked within this block make up one run."""
    global _folder
    with tempfile.TemporaryDirectory(prefix="stack-unwind-") as folder:
        _folder = Path(folder)
        try:
            yield
        finally:
            _folder = None


def _file(folder: Path, *key: object) -> Path:
    return folder / hashlib.sha256(repr(key).encode()).hexdigest()


@contextlib.contextmanager
def locked(what: object) -> Iterator[None]:
    """Wait until nothing else in the run is in such a block for `what`."""
    with contextlib.ExitStack() as stack:
        if _folder:
            file = stack.enter_context(_file(_folder, "lock", what).open("w"))
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def once(function: Callable[Args, Result]) -> Callable[Args, Result]:
    """Like functools.cache, but for the whole run, and for a Failure too.

    A process that needs the result while another is at it waits. Calls are
    told apart by the repr() of their arguments, and results are pickled.
    """
    known: dict[str, Result | Failure] = {}

    def attempt(call: Callable[[], Result], key: str) -> Result | Failure:
        file = _file(_folder, "result", key) if _folder else None
        with locked(key):
            if file and file.exists():
                return cast(Result, pickle.loads(file.read_bytes()))
            result: Result | Failure
            try:
                result = call()
            except Failure as error:
                result = error
            if file:
                file.write_bytes(pickle.dumps(result))
            return result

    @functools.wraps(function)
    def wrapper(*args: Args.args, **kwargs: Args.kwargs) -> Result:
        key = repr((function.__module__, function.__qualname__, args, kwargs))
        if key not in known:
            known[key] = attempt(lambda: function(*args, **kwargs), key)
        result = known[key]
        if isinstance(result, Failure):
            raise result
        return result

    return wrapper


def own(path: Path) -> Path:
    """A name for a file that no other process or thread of the run writes.

    The first to ask gets `path`, and the next gets it with "-2" before the
    suffix. Each always gets the same answer.
    """
    if not _folder:
        return path
    us = f"{os.getpid()} {threading.get_ident()}"
    with locked(("owners", path)), \
            _file(_folder, "owners", path).open("a+") as file:
        file.seek(0)
        owners = file.read().splitlines()
        if us not in owners:
            owners.append(us)
            print(us, file=file)
    nth = owners.index(us) + 1
    return path if nth == 1 else path.with_stem(f"{path.stem}-{nth}")
