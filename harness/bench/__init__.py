# SPDX-License-Identifier: GPL-2.0
"""make bench: the CFI unwinder beside the stock one."""

from .. import kernel
from ..targets import Target
from . import files, guest, host, user
from .guest import Figures

# The most that a figure may be, over the stock unwinder's, by architecture.
ARCHITECTURES = "x86_64", "arm64", "mips"
GOALS = {
    guest.FRAME: (0.14, 0.70, 0.07),
    guest.SHORT: (0.17, 0.90, 0.09),
    guest.INTERRUPT: (0.25, 1.2, 0.15),
    guest.MODULE: (0.13, 1.0, 0.04),
    guest.SLUB_DEBUG: (0.48, 1.0, 0.31),
    guest.RESIDENT: (0.30, None, None),
    guest.BOOT: (1.01, 1.01, 1.01),
    guest.INSMOD: (1.01, 1.01, 1.01),
    guest.PROGRAM: (1.05, 1.05, 1.05),
    host.WARM: (0.25, None, None),
    host.COLD: (0.50, None, None),
    files.BUILD: (1.03, 1.03, 1.03),
    **{title: (1.005, 1.005, 1.005) for title in user.CALLS.values()},
}
# Where the stock unwinder has no table, the goal is a share of the text.
SHARE_GOALS = {"arm64": 7.5, "mips": 6.5}
# The most that these may be, on any architecture.
LIMITS = {user.FRAME: 120, user.FRAME_BY_CFI: 120, user.FRAME_OF_BASH: 120,
          user.SHARE: 12}
# These are over our own frame of compiled code, with no program loaded.
FRAME_GOALS = {guest.FRAME_BESIDE_JIT: 1.01, guest.JIT_FRAME: 3}


def _verdict(arch: str, name: str, ours: Figures, ratio: float) -> str:
    value = ours[name]
    if name == guest.SHARE and arch in SHARE_GOALS:
        goal: float | None = SHARE_GOALS[arch]
    elif name in LIMITS:
        goal = LIMITS[name]
    elif name in FRAME_GOALS:
        goal = FRAME_GOALS[name] * ours[guest.FRAME]
    else:
        goal = dict(zip(ARCHITECTURES, GOALS.get(name, ()))).get(arch)
        value = ratio
    if not goal:
        return ""
    return f"{goal:7.3f} {'met' if value <= goal else 'MISSED'}"


def show(title: str, columns: dict[str, Figures], arch: str = "") -> None:
    """Two columns and their ratio. With `arch`, its goals too."""
    left, right = columns.values()
    print(f"\n{title:48}", *(f"{name:>12}" for name in columns), "   ratio",
          *(["  goal"] if arch else []))
    for name, value in right.items():
        digits = 2 if name.endswith("%") or "a frame" in name else 0
        theirs = f"{left[name]:,.{digits}f}" if name in left else "-"
        ratio = value / left[name] if left.get(name) else 0
        print(f"{name:48} {theirs:>12} {value:12,.{digits}f}",
              f"{ratio:8.3f}" if ratio else f"{'-':>8}",
              _verdict(arch, name, right, ratio))


def run(target: Target) -> None:
    stock, ours = (kernel.built(target, name) for name in ("stock", "option"))
    columns = {title: guest.measure(built) | files.sizes(built)
               for title, built in (("stock", stock), ("CFI", ours))}
    if target.arch == "x86_64":
        for figures, more in zip(columns.values(), host.measure(ours)):
            figures.update(more)
    show(f"stack_trace_save(), {target.name}", columns, target.arch)
    show(f"User stacks, {target.name}",
         {"stock": user.measure(stock),
          "CFI": user.measure(kernel.built(target, "user-option"))},
         target.arch)


def scale(target: Target) -> None:
    show(f"The CFI unwinder, {target.name}",
         {title: guest.in_vmlinux(kernel.built(target, variant))
          for title, variant in (("small", "option"),
                                 ("defconfig", "defconfig"))})


def build(target: Target) -> None:
    times = files.build_times([kernel.Kernel(target, name)
                               for name in ("stock", "option")])
    show(f"A clean build, {target.name}", dict(zip(("stock", "CFI"), times)),
         target.arch)
