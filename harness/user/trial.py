# SPDX-License-Identifier: GPL-2.0
"""Booting a guest in which perf's samples go to the judge."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import programs
from .. import elf, qemu, shared, tree
from ..kernel import Kernel
from ..process import Failure, output

# An instruction takes 8 ns, and a sample comes after a prime number of them.
ICOUNT_SHIFT = 3
PERIOD_NS = 40_009 << ICOUNT_SHIFT

# The kernel's functions that the plugin has to know, in its order.
HOOKS = {"switch": "resume", "fork": "wake_up_new_task",
         "exec": "start_thread", "signal": "signal_setup_done",
         "walk": "ustack_save"}

SETTINGS = {"perf_cpu_time_max_percent": 0, "perf_event_max_stack": 900,
            "sched_rt_runtime_us": -1}


@dataclass
class Tally:
    counts: Counter[str]
    text: str           # with the first stacks that differ

    def share(self, name: str, of: str = "samples") -> float:
        return 100 * self.counts[name] / self.counts[of]


@shared.once
def _plugin() -> Path:
    file = tree.workspace() / "shadow.so"
    output(["gcc", "-O2", "-Wall", "-Werror", "-D_GNU_SOURCE", "-shared",
            "-fPIC", "-fvisibility=hidden", "-o", file,
            Path(__file__).parent / "plugin/shadow.c"])
    return file


def _plugin_arguments(kernel: Kernel) -> list[str]:
    address = {name: at for at, name in elf.symbols(kernel.vmlinux)}
    return ["-plugin", ",".join([
        str(_plugin()).replace(",", ",,"),
        *(f"{hook}={address[name]:#x}" for hook, name in HOOKS.items())])]


def _record(kernel: Kernel, workload: str, samples: int) -> str:
    """The workload yields to perf and the judge, but for 10 ms a second."""
    preload, ring = (("", "2M") if kernel.target.arch == "mips"
                     else ("/judge/with_stack.so", "32M"))
    return (f"bash cd /tmp; set -o pipefail; LD_PRELOAD={preload} "
            f"perf record -q -m {ring} -r 1 -o - -g "
            f"-e cpu-clock/period={PERIOD_NS}/ "
            "-c 1 -e ustack:ustack_incomplete/call-graph=no/ "
            f"bash /judge/workloads.sh {workload} "
            f"{samples * PERIOD_NS // 10_000_000} "
            "| chrt -f 1 /judge/compare")


def _tally(text: str) -> Tally:
    if "guest: error" in text:
        raise Failure(f"the judge of user stacks failed:\n{text[-3000:]}")
    counts = Counter({name: int(number) for name, number
                      in re.findall(r"count (\S+): (\d+)", text)})
    counts["stacks"] = counts["samples"] - counts["empty"]
    return Tally(counts, text)


def run(kernel: Kernel, name: str, samples: Mapping[str, int], limit: int,
        preparation: Sequence[str] = ()) -> dict[str, Tally]:
    """Run each workload for about so many samples."""
    commands = {workload: _record(kernel, workload, number)
                for workload, number in samples.items()}
    console = qemu.boot(
        kernel, name,
        [*(f"write /proc/sys/kernel/{key} {value}"
           for key, value in SETTINGS.items()),
         f"write {qemu.DEBUGFS}/sched/fair_server/cpu0/runtime 10000000",
         qemu.SEED_RANDOM, *preparation, *commands.values()],
        [programs.debian(kernel.target), programs.judge(kernel)],
        # tmpfs may fill only half of memory, and Malta has little.
        "nokaslr rootfstype=ramfs", cpus=1, icount=True,
        icount_shift=ICOUNT_SHIFT, limit=limit,
        arguments=(_plugin_arguments(kernel) if kernel.target.arch == "mips"
                   else ()))
    return {workload: _tally(console.after(command))
            for workload, command in commands.items()}
