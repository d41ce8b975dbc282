# SPDX-License-Identifier: GPL-2.0
"""python3 -m harness GOAL: what the Makefile runs for each of its goals."""

import os
import signal
import sys

from . import (apply, bench, demo, export, flamegraph, kernel, profile, prove,
               qemu, settings, targets, tree, userland)
from .process import Failure


def _test(marker: str) -> None:
    targets.chosen()
    variables = {"TARGET": settings.TARGET, "LINUX": settings.LINUX_AGAIN,
                 "CACHE": str(settings.CACHE)}
    os.execvpe("pytest-3", ["pytest-3", "harness/tests", "-m", marker,
                            "-k", settings.ONLY], {**os.environ, **variables})


def _shell() -> None:
    target = targets.chosen()[0]
    # If there is none, say so before the build.
    userland.folder(target)
    qemu.shell(kernel.built(target))


def _is_set(name: str, value: str) -> bool:
    if value not in ("", "0", "1"):
        raise Failure(f"{name} is 1 or 0, not '{value}'")
    return value == "1"


def _series() -> None:
    if not settings.OUT:
        raise Failure("say where to: make series OUT=dir")
    signed = _is_set("SIGNOFF", settings.SIGNOFF)
    print(*export.series(tree.repository(), settings.OUT, signed), sep="\n")


def _tools() -> None:
    if not settings.OUT:
        raise Failure("say where to: make tools OUT=dir")
    print(flamegraph.build(settings.OUT))


def _apply() -> None:
    if not settings.LINUX or settings.MAINLINE:
        raise Failure("say to which tree: make apply LINUX=dir")
    print(apply.apply(settings.LINUX))


def _save() -> None:
    tree.save(tree.repository(), settings.CHECKOUT,
              _is_set("ALONE", settings.ALONE))
    print("Saved. git status shows what changed.")


GOALS = {
    "run": lambda: demo.run(targets.chosen()[0]),
    "shell": _shell,
    "bench": lambda: bench.run(targets.chosen()[0]),
    "bench-scale": lambda: bench.scale(targets.chosen()[0]),
    "bench-build": lambda: bench.build(targets.chosen()[0]),
    "profile": lambda: profile.run(targets.chosen()[0],
                                   _is_set("OFF_CPU", settings.OFF_CPU)),
    "test": lambda: _test("not slow"),
    "test-all": lambda: _test("slow"),
    "prove": lambda: prove.run(targets.chosen(prove.TARGETS)),
    "series": _series,
    "dist": lambda: print(export.release(settings.OUT or settings.CHECKOUT)),
    "tools": _tools,
    "apply": _apply,
    "tree": lambda: print(tree.synced()),
    "save": _save,
}

# Unwind as on Ctrl-C, so that builds and guests are killed too.
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    GOALS[sys.argv[1]]()
except (Failure, OSError) as error:
    sys.exit(f"error: {error}")
except KeyboardInterrupt:
    sys.exit("interrupted")
