# SPDX-License-Identifier: GPL-2.0
"""What the guest does while it is sampled."""

import re

from .trial import wait_for
from ..kernel import Kernel
from ..process import output
from ..qemu import TRACING, USE_JIT

# vfs_*, vma_*, folio_*, tcp_*, ip_*, target_* and more. This is one pattern
# because each takes long to set. If the timer's own path were traced too, the
# guest would do no work.
TRACED = "[fitv][acfmop]*"

# A probe on every instruction of this one meets pushes, calls and returns.
PROBED_THROUGHOUT = "ksys_write"

# The kernel refuses a probe on some instructions, such as a delay slot.
ADD_PROBE = f"append {TRACING}/kprobe_events"
PROBE_HITS = f"cat {TRACING}/kprobe_profile"


def workers(kernel: Kernel) -> list[str]:
    optional = {"livepatch": "CONFIG_LIVEPATCH",
                "trampolines": "CONFIG_DEBUG_INFO_BTF"}
    return ["fork", "network", "module", "seccomp", "filters", "faults",
            "calls", *(name for name, option in optional.items()
                       if option in kernel.options)]


def return_probed(kernel: Kernel) -> list[str]:
    # The second leads to the first. Not even LTO inlines these.
    names = ["tcp_sendmsg_locked", "sock_write_iter", "vfs_write",
             "do_nanosleep", "target_sleepy"]
    # These are joined by a tail call. On MIPS each begins with ftrace's call,
    # where no probe may be.
    tail_call = ["target_dispatch", "target_attached"]
    return names if kernel.target.arch == "mips" else names + tail_call


def instructions(kernel: Kernel, function: str) -> list[int]:
    """The offsets of those that may be probed."""
    listing = output([f"{kernel.target.cross}objdump", "--no-show-raw-insn",
                      f"--disassemble={function}", kernel.vmlinux])
    rows = re.findall(r"^ *([0-9a-f]+):\t(.*)", listing, re.M)
    start = int(rows[0][0], 16)
    # Malta's kprobes do not know Octeon's branches, or their delay slots.
    return [int(address, 16) - start for (_, before), (address, text)
            in zip([("", ""), *rows], rows[:-1])
            if "bbit" not in before + text]


def _probes(kernel: Kernel) -> list[str]:
    events = [*(f"r:{name} {name}" for name in return_probed(kernel)),
              *(f"p:at_{offset} {PROBED_THROUGHOUT}+{offset}"
                for offset in instructions(kernel, PROBED_THROUGHOUT)),
              # x86 turns a probe that has no neighbours into a jump.
              *(f"p:alone_{offset} vfs_read+{offset}"
                for offset in instructions(kernel, "vfs_read")[4::8])]
    return [f"{ADD_PROBE} {event}" for event in events]


def preparation(kernel: Kernel) -> list[str]:
    """The lines of script that would take too long while sampled."""
    return [USE_JIT, f"write {TRACING}/set_ftrace_filter {TRACED}",
            *_probes(kernel)]


def script(kernel: Kernel, samples: int) -> list[str]:
    """A fifth of the samples under each setting of the tracers."""
    def tracer(name: str) -> str:
        return f"write {TRACING}/current_tracer {name}"

    settings = [[f"start {name}" for name in workers(kernel)],
                [tracer("function")], [tracer("function_graph")],
                [f"write {TRACING}/events/kprobes/enable 1"], [tracer("nop")]]
    lines = []
    for setting in settings:
        lines += [*setting, *wait_for(samples // len(settings))]
    return [*lines, PROBE_HITS]
