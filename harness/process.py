# SPDX-License-Identifier: GPL-2.0
"""Running programs: quietly for their output, or as a long, logged step."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]
Env = Mapping[str, str]

TAIL_LINES = 30


class Failure(Exception):
    """An error whose text is all that the user needs to see."""


def output(command: Command, cwd: Path | None = None, env: Env | None = None,
           stdin: str = "") -> str:
    """Run a short command and return what it printed."""
    try:
        done = subprocess.run(command, cwd=cwd, input=stdin,
                              env={**os.environ, **(env or {})},
                              capture_output=True, errors="surrogateescape")
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))[:300]} failed:\n"
                      f"{done.stdout[-8000:]}{done.stderr[-8000:]}".rstrip())
    return done.stdout


def read_log(log: Path) -> str:
    return log.read_text(errors="replace")


def log_failure(what: str, log: Path) -> Failure:
    lines = read_log(log).splitlines()
    # A parallel make goes on for a while after the error that stops it.
    errors = [line for line in lines[:-TAIL_LINES] if "error:" in line.lower()]
    return Failure("\n".join([f"{what}:", *errors[:5], *lines[-TAIL_LINES:],
                              f"The whole log is {log}"]))


@contextlib.contextmanager
def background(command: Command, log: Path, cwd: Path | None = None,
               env: Env | None = None) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a command. Leaving the block kills it and all that it started."""
    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        with log.open("wb") as out:
            # Not a new session, within which alone a nice value would count.
            child = subprocess.Popen(
                command, cwd=cwd, env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL, stdout=out, stderr=out,
                process_group=0)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from None
    try:
        yield child
    finally:
        # SIGTERM lets make delete a half-written target. QEMU may ignore it.
        for sig in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError,
                                     subprocess.TimeoutExpired):
                os.killpg(child.pid, sig)
                child.wait(3)


def step(title: str, command: Command, log: Path, cwd: Path | None = None,
         env: Env | None = None, limit: int | None = None) -> str:
    """Run a long command for at most `limit` seconds, and return its log."""
    terminal = sys.stderr.isatty()
    start = time.monotonic()
    print(f"{title} ...", file=sys.stderr, flush=True)
    with background(command, log, cwd, env) as child:
        while child.poll() is None:
            try:
                child.wait(min(2 if terminal else 30, limit or 30))
            except subprocess.TimeoutExpired:
                spent = int(time.monotonic() - start)
                if limit and spent >= limit:
                    raise log_failure(f"{title}: killed after {limit} s",
                                      log) from None
                last = read_log(log).rstrip().rpartition("\n")[2].strip()
                last = f"{title}: {last}"
                print(f"  {spent // 60}:{spent % 60:02} {last[:68]:68}",
                      end="\r" if terminal else "\n", file=sys.stderr)
    if terminal:
        print("\033[K", end="", file=sys.stderr, flush=True)
    if child.returncode:
        raise log_failure(f"{title}: failed", log)
    return read_log(log)
