# SPDX-License-Identifier: GPL-2.0
"""Where things are, and the make variables that the user set."""

import os
from pathlib import Path

# A kernel build that inherits these would take them for its own.
for _name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES",
              "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
    os.environ.pop(_name, None)


def _path(variable: str) -> Path | None:
    value = os.environ.pop(variable, "")
    return Path(value).expanduser().resolve() if value else None


CHECKOUT = Path(__file__).resolve().parent.parent
HARNESS = CHECKOUT / "harness"
TARGET = os.environ.pop("TARGET", "")
ONLY = os.environ.pop("ONLY", "")
CMD = os.environ.pop("CMD", "")
OFF_CPU = os.environ.pop("OFF_CPU", "")
SIGNOFF = os.environ.pop("SIGNOFF", "")
ALONE = os.environ.pop("ALONE", "")
# LINUX= is a path, or else this word, for a source that the harness fetches.
MAINLINE = os.environ.get("LINUX") == "mainline" and not os.path.exists(
    "mainline")
LINUX = _path("LINUX")
# How to name the same source to another make.
LINUX_AGAIN = "mainline" if MAINLINE else str(LINUX or "")
OUT = _path("OUT")
CACHE = _path("CACHE") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stack-unwind")
JOBS = len(os.sched_getaffinity(0))
