#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Prove that the CFI unwinder reads only what it may, and that walks end.

See Documentation/core-api/unwind/proof.rst.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cbmc
from proofs import PROOFS


@dataclass(frozen=True)
class Job:
    build: cbmc.Build
    proof: cbmc.Proof
    bug: int | None     # which of the proof's bugs to plant

    @property
    def name(self) -> str:
        bug = "" if self.bug is None else f"-bug{self.bug + 1}"
        return f"{self.build.folder.name}/{self.proof.name}{bug}"

    def run(self, folder: Path) -> tuple[bool, float, str]:
        """Return whether all is well, the CPU time, and what to say."""
        bug = None if self.bug is None else self.proof.bugs[self.bug]
        try:
            result = cbmc.run(self.build, self.proof, folder, bug)
        except cbmc.Error as error:
            return False, 0, str(error)
        if not bug:
            return (not result.failures, result.seconds,
                    "\n".join(result.failures))
        return (bool(result.failures), result.seconds,
                "\n".join(result.failures) or
                f"the proof passes with {bug.new!r} in {bug.file}")


def _jobs(builds: list[cbmc.Build], names: list[str],
          plant: bool) -> list[Job]:
    unknown = set(names) - {proof.name for proof in PROOFS}
    if unknown:
        raise cbmc.Error(f"there is no proof called {min(unknown)}")
    jobs = []
    for build in builds:
        lacks = {"STACK_UNWIND_USER", "UPROBES"} - build.options
        if lacks and not names:
            raise cbmc.Error(f"some proofs need CONFIG_{min(lacks)}, which "
                             f"{build.folder} lacks; name the others with -p")
        for proof in PROOFS:
            if (names and proof.name not in names
                    or proof.arch not in ("", build.arch)):
                continue
            bugs = [nth for nth, bug in enumerate(proof.bugs)
                    if bug.arch in ("", build.arch)]
            if not bugs:
                raise cbmc.Error(f"{proof.name} has no bug for {build.arch}")
            jobs += ([Job(build, proof, nth) for nth in bugs] if plant
                     else [Job(build, proof, None)])
    if not jobs:
        raise cbmc.Error("those proofs are for another architecture")
    return jobs


def _run_all(jobs: list[Job], work: Path, nr_threads: int, keep: bool) -> bool:
    """Print the results in the Test Anything Protocol."""
    def run(nth: int) -> tuple[bool, float, str]:
        # Two build directories may have the same name.
        folder = work / f"{nth + 1}-{jobs[nth].name.replace('/', '-')}"
        result = jobs[nth].run(folder)
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
        return result

    failed, total = [], 0.0
    print(f"TAP version 13\n1..{len(jobs)}", flush=True)
    pool = ThreadPoolExecutor(nr_threads)
    try:
        results = pool.map(run, range(len(jobs)))
        for nth, (good, seconds, text) in enumerate(results):
            for line in text.splitlines():
                print(f"# {line}")
            print(f"{'ok' if good else 'not ok'} {nth + 1} {jobs[nth].name} "
                  f"# {seconds:.1f} s", flush=True)
            if not good:
                failed.append(jobs[nth].name)
            total += seconds
    finally:
        pool.shutdown(cancel_futures=True)
    for name in failed:
        print(f"# failed: {name}")
    print(f"# {len(jobs) - len(failed)} of {len(jobs)} ok, in {total:.0f} s "
          "of CPU time")
    return not failed


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, metavar="BUILD",
                        help=f"a build directory that has {cbmc.OBJECT}")
    parser.add_argument("-p", "--proof", action="append", default=[],
                        help="run only this proof; may be repeated")
    parser.add_argument("--bugs", action="store_true",
                        help="plant each bug, and expect its proof to fail")
    parser.add_argument("-j", "--jobs", type=int,
                        default=len(os.sched_getaffinity(0)),
                        help="run so many proofs at once")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="leave CBMC's input and its traces there")
    args = parser.parse_args()

    for program in cbmc.PROGRAMS:
        if not shutil.which(program):
            raise cbmc.Error(f"{program} is not on PATH")
    jobs = _jobs([cbmc.Build(folder) for folder in args.builds], args.proof,
                 args.bugs)
    with tempfile.TemporaryDirectory(prefix="unwind-proof-") as scratch:
        return _run_all(jobs, (args.keep or Path(scratch)).resolve(),
                        max(args.jobs, 1), bool(args.keep))


if __name__ == "__main__":
    # Remove the scratch files, as on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(not main())
    except (cbmc.Error, OSError) as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
