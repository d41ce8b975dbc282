# SPDX-License-Identifier: GPL-2.0
"""Booting a guest that takes samples, with the judge in its emulator."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .layout import Layout
from .record import Record
from .. import qemu, shared, tree
from ..kernel import Kernel
from ..process import output

HERE = Path(__file__).parent


@dataclass
class Trial:
    console: qemu.Console
    record: Record


def wait_for(samples: int) -> list[str]:
    """The lines of script that wait for so many more."""
    counter = "/sys/module/judge_sampler/parameters/samples"
    return [f"write {counter} 0", f"await {counter} {samples}"]


@functools.cache
def _layout(kernel: Kernel) -> Layout:
    return Layout(kernel)


@shared.once
def modules(kernel: Kernel) -> list[Path]:
    folder = kernel.build_modules("judge", sources=HERE / "guest")
    return [*folder.glob("*.ko"), qemu.demo_module(kernel)]


@shared.once
def _plugin() -> Path:
    file = tree.workspace() / "judge.so"
    output(["gcc", "-O2", "-flto", "-g", "-Wall", "-Werror", "-D_GNU_SOURCE",
            "-shared", "-fPIC", "-fvisibility=hidden", "-o", file,
            *sorted(HERE.glob("plugin/*.c"))])
    return file


def run(kernel: Kernel, name: str, script: Sequence[str], limit: int,
        cpu_model: str = "", cmdline: str = "", cpus: int = 1,
        aim: bool = True, preparation: Sequence[str] = (),
        files: Sequence[Path] = (), far_modules: bool = False) -> Trial:
    """Sample while `script` runs, and until its workers have stopped."""
    layout = _layout(kernel)
    folder = shared.own(kernel.dir / "trials" / name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "map").write_text(layout.map)
    # Under KASAN, samples and the kernel's tick would leave the workload no
    # time. With a faster CPU, both come after more instructions.
    faster = 3 if "CONFIG_KASAN" in kernel.options else 0
    options = [str(_plugin()), f"map={folder / 'map'}",
               f"slowdown={1 << faster}",
               f"out={folder / 'record'}", *([] if aim else ["aim=off"])]
    arguments = ["-plugin", ",".join(word.replace(",", ",,")
                                     for word in options)]

    walk = layout.by_name["stack_trace_save_tsk_reliable"]
    spacer = []
    if far_modules:
        allocator = layout.by_name["execmem_alloc"]
        spacer = [f"insmod /judge_spacer.ko allocator={allocator:#x}"]
    console = qemu.boot(
        kernel, name,
        # A sample takes so long that perf would take fewer and fewer.
        ["write /proc/sys/kernel/perf_cpu_time_max_percent 0",
         *spacer, "insmod /judge_target.ko", *preparation,
         f"insmod /judge_sampler.ko save_reliable={walk:#x}",
         *script, "stop", "rmmod judge_sampler"],
        [*modules(kernel), *files], f"nokaslr {cmdline}", cpus, icount=True,
        icount_shift=qemu.ICOUNT_SHIFT - faster, limit=limit,
        arguments=arguments + (["-cpu", cpu_model] if cpu_model else []))
    return Trial(console, Record(folder / "record", layout))
