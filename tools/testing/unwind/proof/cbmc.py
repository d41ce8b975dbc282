# SPDX-License-Identifier: GPL-2.0
"""Run one proof: copy and edit the sources, compile them, and ask CBMC."""

import contextlib
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dialect import without_bare_tags, without_enum
from prune import STUB, prune

HERE = Path(__file__).resolve().parent
PROGRAMS = "goto-cc", "goto-instrument", "cbmc", "kissat"

# A proof is compiled with the flags that Kbuild has used for this object.
OBJECT = Path("kernel/unwind/cfi/walk/step.o")
ENTRY = "prove"
GOTO = "proof.goto"
# A change to the sources can make a proof too hard. This is CPU time.
MAX_SECONDS = 300

OPTIONS = (
    "--pointer-check", "--bounds-check", "--div-by-zero-check",
    "--undefined-shift-check",
    # The kernel is built with -fno-strict-overflow.
    "--no-signed-overflow-check",
    # A loop that may go on must fail the proof.
    "--unwinding-assertions", "--no-self-loops-to-assumptions",
    "--no-library", "--drop-unused-functions", "--slice-formula",
    "--stop-on-fail",
)
# Those of cbmc for a proof that has passed, and for one that has failed.
STATUSES = 0, 10


class Error(Exception):
    """The proof has neither passed nor failed."""


class _TooSlow(Error):
    pass


@dataclass(frozen=True)
class Edit:
    """Replace text in a file of the kernel."""
    file: str
    old: str
    new: str
    arch: str = ""      # if it is only for one
    count: int = 1      # how often the old text must occur


@dataclass(frozen=True)
class Proof:
    name: str           # of its C file
    bugs: Sequence[Edit]
    edits: Sequence[Edit] = ()
    # No loop without a contract may go round so often. CBMC checks that.
    unwind: int = 33
    # CBMC's own SAT solver is mostly the faster, but can lose its way where
    # Kissat does not. After so many seconds, Kissat has a try.
    patience: int = 20
    arch: str = ""      # if it is only for one


class Build:
    """A kernel's build directory, in which OBJECT has been made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        saved = self.folder / OBJECT.with_name(f".{OBJECT.name}.cmd")
        if not saved.exists():
            raise Error(f"make {OBJECT} in {folder} first")
        line = saved.read_text().partition(" := ")[2].partition("\n")[0]
        words = shlex.split(line.partition(" ; ")[0])
        source = words[words.index("-o") + 2]
        self.source = (self.folder / source).resolve().parents[
            len(OBJECT.parts) - 1]
        self.compiler = [word for word in words[:words.index("-c")]
                         if not word.startswith("-Wp,-MMD")]

        config = (self.folder / ".config").read_text()
        self.options = set(re.findall(r"^CONFIG_(\w+)=y", config, re.M))
        known = self.options & {"X86", "ARM64", "MIPS"}
        if not known:
            raise Error(f"there is no model of the architecture of {folder}")
        self.arch = known.pop().lower()

    def machine(self) -> list[str]:
        """What goto-cc has to know about the CPU."""
        return ["-m64" if "64BIT" in self.options else "-m32",
                "-mbig-endian" if "CPU_BIG_ENDIAN" in self.options
                else "-mlittle-endian", "-funsigned-char", "-fshort-wchar"]


@dataclass(frozen=True)
class Result:
    failures: list[str]     # the checks that do not hold
    seconds: float          # of CPU time


def _tail(log: str) -> str:
    """The last lines, less any backtrace of CBMC itself."""
    return "\n".join(log.partition("\nBacktrace:")[0].splitlines()[-5:])


class _Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seconds = 0.0

    def __call__(self, *command: str | Path, cwd: Path | None = None,
                 allowed: tuple[int, ...] = (0,),
                 limit: int = MAX_SECONDS) -> str:
        """Run a program, add up its time, and return its output."""
        log = self.folder / f"{Path(command[0]).name}.log"
        with log.open("w") as out:
            child = subprocess.Popen(
                command, cwd=cwd or self.folder, stdout=out, stderr=out,
                stdin=subprocess.DEVNULL,
                env={**os.environ, "TMPDIR": str(self.folder)})
        # A limit that is lower already cannot be raised.
        with contextlib.suppress(PermissionError):
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (limit, limit))
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime
        self.seconds += seconds
        text = log.read_text(errors="replace")
        if child.returncode == -signal.SIGKILL:
            raise _TooSlow(f"{command[0]} was killed after {seconds:.0f} s")
        if child.returncode not in allowed:
            raise Error(f"{command[0]} ended with status {child.returncode}:"
                        f"\n{_tail(text)}")
        return text


def _copy_sources(build: Build, to: Path, edits: Sequence[Edit]) -> None:
    """The copies come first in the include path."""
    shutil.copytree(build.source / "kernel/unwind/cfi",
                    to / "kernel/unwind/cfi",
                    ignore=shutil.ignore_patterns("*.o", "*.cmd"))
    for edit in edits:
        if edit.arch not in ("", build.arch):
            continue
        copy = to / edit.file
        text = (copy if copy.exists()
                else build.source / edit.file).read_text()
        if text.count(edit.old) != edit.count:
            raise Error(f"{edit.file} has {edit.old!r} "
                        f"{text.count(edit.old)} times, not {edit.count}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text.replace(edit.old, edit.new))


def run(build: Build, proof: Proof, folder: Path,
        bug: Edit | None = None) -> Result:
    """Work in `folder`, which is emptied first."""
    start = time.thread_time()
    shutil.rmtree(folder, ignore_errors=True)
    copy, text = folder / "linux", folder / "proof.i"
    _copy_sources(build, copy, [*([bug] if bug else []), *proof.edits])
    call = _Run(folder)

    first = build.compiler.index("-nostdinc")
    call(*build.compiler[:first], f"-I{copy}", f"-I{copy}/include",
         *build.compiler[first:], f"-I{build.source}", "-w", "-E",
         HERE / f"{proof.name}.c", "-o", text, cwd=build.folder)
    pruned, stubbed = prune(text.read_text(), ENTRY)
    plain = without_enum(pruned)
    if plain == pruned:
        raise Error("there is no enum unwind_verdict to replace")
    text.write_text(without_bare_tags(plain)
                    if "-fms-extensions" in build.compiler else plain)

    call("goto-cc", *build.machine(), "--function", ENTRY, text, "-o", GOTO)
    # A variable with static storage may have any value, unless it is const.
    call("goto-instrument", "--nondet-static",
         *(word for name in stubbed
           for word in ("--replace-calls", f"{name}:{STUB}{name}")),
         GOTO, GOTO)
    if "__CPROVER_loop_invariant" in pruned:
        # The second option lets a contract call functions, which only read.
        call("goto-instrument", "--apply-loop-contracts",
             "--disable-loop-contracts-side-effect-check", GOTO, GOTO)
    cbmc = "cbmc", GOTO, "--unwind", str(proof.unwind), *OPTIONS
    try:
        log = call(*cbmc, allowed=STATUSES, limit=proof.patience)
    except _TooSlow:
        log = call(*cbmc, "--external-sat-solver", "kissat", allowed=STATUSES)

    failures = [" ".join(found.replace(f"{copy}/", "").split()) for found
                in re.findall(r"^Violated property:\n(.*\n.*)", log, re.M)]
    verdict = "FAILED" if failures else "SUCCESSFUL"
    if not log.rstrip().endswith(f"VERIFICATION {verdict}"):
        raise Error(f"cbmc gave no verdict:\n{_tail(log)}")
    return Result(failures, call.seconds + time.thread_time() - start)
