# SPDX-License-Identifier: GPL-2.0
"""What differs between the targets."""

from dataclasses import dataclass, replace
from typing import Any

from .process import Failure
from .settings import TARGET


@dataclass(frozen=True)
class Target:
    name: str
    arch: str                   # the kernel's ARCH
    cross: str                  # the kernel's CROSS_COMPILE
    image: str                  # under the build directory
    qemu: tuple[str, ...]
    console: str
    configs: tuple[str, ...]    # fragments in configs/
    cpus: int = 2
    cmdline: str = ""
    defconfig: str = "defconfig"
    guest_flags: tuple[str, ...] = ()
    debian: str = ""            # its name for the architecture, if it has one
    memory: str = "1G"
    real_time: str = ""         # more for the command line, without -icount
    old_isa: str = ""           # gcc's -march, if Debian's libc cannot run
    make_args: tuple[str, ...] = ()


def _malta(name: str, cross: str, cpu: str, configs: tuple[str, ...],
           cmdline: str = "") -> Target:
    """One CPU. The I6400 can start a second, and the 34Kf may then hang."""
    machine = f"qemu-system-{name.replace('r6', '')}"
    return Target(name, "mips", cross, "vmlinux",
                  (machine, "-machine", "malta", "-cpu", cpu), "ttyS0",
                  ("malta", *configs), 1, cmdline, "malta_defconfig",
                  memory="256M",
                  debian=name if name in ("mipsel", "mips64el") else "")


TARGETS = {target.name: target for target in (
    Target("x86_64", "x86_64", "", "arch/x86/boot/bzImage",
           ("qemu-system-x86_64",), "ttyS0", ("x86_64",), debian="amd64",
           # If the host is busy while the kernel times its TSC, the guest's
           # clock may run many times too fast. The same can fail the check
           # of the timer interrupt, which ends in a panic.
           real_time="tsc=unstable no_timer_check"),
    Target("arm64", "arm64", "aarch64-linux-gnu-", "arch/arm64/boot/Image.gz",
           ("qemu-system-aarch64", "-machine", "virt,gic-version=3",
            "-cpu", "max,pauth-impdef=on"), "ttyAMA0", ("arm64",),
           cmdline="irqchip.gicv3_pseudo_nmi=1",
           guest_flags=("-mbranch-protection=pac-ret",), debian="arm64"),
    _malta("mips", "mips-linux-gnu-", "34Kf", ("mips32", "big-endian")),
    _malta("mipsel", "mipsel-linux-gnu-", "34Kf", ("mips32", "little-endian")),
    _malta("mips64", "mips64-linux-gnuabi64-", "MIPS64R2-generic",
           ("mips64", "big-endian")),
    _malta("mips64el", "mips64el-linux-gnuabi64-", "MIPS64R2-generic",
           ("mips64", "little-endian", "mips-compat")),
    # A 6.12 kernel that moves relocates its exception table twice, and then
    # dies of faults that it should fix up.
    _malta("mips64r6el", "mipsisa64r6el-linux-gnuabi64-", "I6400",
           ("mips64r6", "little-endian"), cmdline="nokaslr"),
)}


def _board(name: str, like: str, machine: str, cpu: str,
           configs: tuple[str, ...], **more: Any) -> Target:
    """It has the compiler and the emulator of the target that it is `like`."""
    target = TARGETS[like]
    return replace(target, name=name, configs=configs, debian="", **more,
                   qemu=(target.qemu[0], "-machine", machine, "-cpu", cpu))


# QEMU has Octeon's CPU but none of its boards, so this is a kernel for Malta
# that is compiled as Octeon's is. The macro lets it know the CPU.
OCTEON = "-march=octeon -DCONFIG_SYS_HAS_CPU_CAVIUM_OCTEON"

# More MIPS machines, on which only the suites and the judge are run.
BOARDS = {board.name: board for board in (
    _board("release1", "mips", "malta", "4Kc",
           ("malta", "mips32r1", "big-endian"), old_isa="mips32"),
    _board("mips4", "mips64", "malta", "5Kf",
           ("malta", "rm7000", "big-endian", "uniprocessor"), old_isa="mips4"),
    _board("octeon", "mips64", "malta", "Octeon68XX",
           TARGETS["mips64"].configs,
           make_args=(f"KCFLAGS=-g1 {OCTEON}", f"KAFLAGS=-g {OCTEON}")),
    # QEMU 7.2 fails an assertion when the kernel scans this board's PCI bus.
    _board("fuloong2e", "mips64el", "fuloong2e", "Loongson-2E",
           ("fuloong2e", "uniprocessor"), old_isa="mips3",
           cmdline="initcall_blacklist=pcibios_init"),
    _board("loongson3", "mips64el", "loongson3-virt", "Loongson-3A1000",
           ("loongson3",), memory="512M"),
)}

# Those that `make test` covers when TARGET is not set.
TESTED = ("x86_64", "arm64", "mips64")


def chosen(default: tuple[str, ...] = ("x86_64",)) -> list[Target]:
    if TARGET and TARGET not in TARGETS:
        raise Failure(f"unknown TARGET '{TARGET}': choose from "
                      + ", ".join(TARGETS))
    return [TARGETS[name] for name in ((TARGET,) if TARGET else default)]
