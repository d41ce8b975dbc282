# SPDX-License-Identifier: GPL-2.0
"""A C library for the MIPS CPUs that cannot run Debian's.

Debian's needs Release 2. This one is built from Debian's source of musl.
"""

import shutil
from pathlib import Path

from . import apt, shared
from .process import Command, output, step
from .settings import CACHE, JOBS
from .targets import Target


@shared.once
def _installed(cross: str, isa: str) -> Path:
    folder = CACHE / "musl"
    prefix, draft = folder / f"{cross}{isa}", folder / "draft"
    with shared.locked(folder):
        if not (prefix / "lib/libc.a").exists():
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            output(["tar", "--strip-components=1", "-xf",
                    apt.upstream_source("musl", folder)], draft)
            output(["./configure", f"--prefix={prefix}", "--disable-shared",
                    f"CROSS_COMPILE={cross}", f"CFLAGS=-march={isa}"], draft)
            step(f"Building musl ({isa})", ["make", f"-j{JOBS}"],
                 folder / "log", draft)
            output(["make", "install"], draft)
    return prefix


def gcc_args(target: Target, *sources: Path) -> Command:
    """What gcc needs, to link `sources` statically for the target's ISA."""
    root = _installed(target.cross, target.old_isa)
    kernel_headers = f"/usr/{target.cross.rstrip('-')}/include"
    return [f"-march={target.old_isa}", "-nostdinc", "-nostdlib",
            "-isystem", root / "include", "-idirafter", kernel_headers,
            root / "lib/crt1.o", *sources, root / "lib/libc.a", "-lgcc"]
