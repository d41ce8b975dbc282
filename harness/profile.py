# SPDX-License-Identifier: GPL-2.0
"""make profile: a command in the guest, under perf, as a flame graph."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import flamegraph, kernel as kernels, qemu, settings, shared, userland
from .kernel import Kernel
from .process import Failure
from .targets import Target

DEFAULT = "/workload"
WORKLOAD = settings.HARNESS / "guest/profile/workload.sh"
TIME_LIMIT = 900

# What perf record gets, without OFF_CPU=1 and with it.
ON_CPU = "-e cpu-clock -F 199"
OFF_CPU = "-e sched:sched_switch --switch-events -m 16M"


def record(kernel: Kernel, command: str, off_cpu: bool = False,
           files: Sequence[Path] = ()) -> str:
    """What `perf script` prints. The command goes in as a file, unchanged."""
    inputs = shared.own(kernel.dir / "profile-inputs")
    inputs.mkdir(exist_ok=True)
    file = inputs / "command"
    file.write_text(command.replace("\r\n", "\n") + "\n")
    workload = inputs / "workload"
    shutil.copy(WORKLOAD, workload)
    run = (f"bash cd /tmp; perf record -q {OFF_CPU if off_cpu else ON_CPU} "
           "-g bash /command")
    show = ("bash cd /tmp; perf script --no-inline --show-switch-events "
            "--show-lost-events 2>/dev/null")
    console = qemu.boot(
        kernel, "profile", [qemu.SEED_RANDOM, run, show],
        [userland.folder(kernel.target), workload, file, *files],
        limit=TIME_LIMIT)

    if "guest: error" in console.after(run):
        said = "\n".join(re.findall(r"^guest: (.*)", console.after(run), re.M))
        raise Failure(f"the command failed in the guest:\n{said}")
    text = console.printed(show)
    if off_cpu and "sched_switch" not in text:
        raise Failure("the command never waited")
    if not text.strip():
        raise Failure("the command ended before perf took a sample")
    return text


def draw(kernel: Kernel, command: str, folder: Path, off_cpu: bool = False,
         files: Sequence[Path] = ()) -> tuple[Path, Path]:
    name = "off-cpu" if off_cpu else "profile"
    samples = folder / f"{name}-{kernel.target.name}.txt"
    folder.mkdir(parents=True, exist_ok=True)
    samples.write_text(record(kernel, command, off_cpu, files))
    title = f"{command} on {kernel.target.name}"
    if off_cpu:
        return flamegraph.draw(samples, folder, f"Off-CPU time of {title}",
                               "us", ["--off-cpu"])
    return flamegraph.draw(samples, folder, title)


def run(target: Target, off_cpu: bool) -> None:
    # If there is none, say so before the build.
    userland.folder(target)
    kernel = kernels.built(target)
    folded, picture = draw(kernel, settings.CMD or DEFAULT,
                           settings.OUT or kernel.dir / "profile", off_cpu)
    print(f"Folded stacks: {folded}\nFlame graph:   {picture}")
