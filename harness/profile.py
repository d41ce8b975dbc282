# SPDX-License-Identifier: GPL-2.0
"""make profile: a command in the guest, under perf, as a flame graph."""

import re
import shutil
from pathlib import Path

from . import flamegraph, kernel as kernels, qemu, settings, userland
from .kernel import Kernel
from .process import Failure
from .targets import Target

DEFAULT = "/workload"
WORKLOAD = settings.HARNESS / "guest/profile/workload.sh"
TIME_LIMIT = 900


def record(kernel: Kernel, command: str) -> str:
    """What `perf script` prints. The command goes in as a file, unchanged."""
    file = kernel.dir / "command"
    file.write_text(command.replace("\r\n", "\n") + "\n")
    workload = kernel.dir / "workload"
    shutil.copy(WORKLOAD, workload)
    run = "bash cd /tmp; perf record -q -e cpu-clock -F 199 -g bash /command"
    show = "bash cd /tmp; perf script --no-inline 2>/dev/null"
    console = qemu.boot(
        kernel, "profile", [qemu.SEED_RANDOM, run, show],
        [userland.folder(kernel.target), workload, file], limit=TIME_LIMIT)

    if "guest: error" in console.after(run):
        said = "\n".join(re.findall(r"^guest: (.*)", console.after(run), re.M))
        raise Failure(f"the command failed in the guest:\n{said}")
    text = "".join(re.findall(r"^guest: ?(.*\n)", console.after(show), re.M))
    if not text.strip():
        raise Failure("the command ended before perf took a sample")
    return text


def draw(kernel: Kernel, command: str, folder: Path) -> tuple[Path, Path]:
    samples = folder / f"profile-{kernel.target.name}.txt"
    folder.mkdir(parents=True, exist_ok=True)
    samples.write_text(record(kernel, command))
    return flamegraph.draw(samples, folder,
                           f"{command} on {kernel.target.name}")


def run(target: Target) -> None:
    # If there is none, say so before the build.
    userland.folder(target)
    kernel = kernels.built(target)
    folded, picture = draw(kernel, settings.CMD or DEFAULT,
                           settings.OUT or kernel.dir / "profile")
    print(f"Folded stacks: {folded}\nFlame graph:   {picture}")
