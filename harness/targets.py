# SPDX-License-Identifier: GPL-2.0
"""What differs between the targets."""

from dataclasses import dataclass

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


TARGETS = {target.name: target for target in (
    Target("x86_64", "x86_64", "", "arch/x86/boot/bzImage",
           ("qemu-system-x86_64",), "ttyS0", ("x86_64",)),
    Target("arm64", "arm64", "aarch64-linux-gnu-", "arch/arm64/boot/Image",
           ("qemu-system-aarch64", "-machine", "virt,gic-version=3",
            "-cpu", "max,pauth-impdef=on"), "ttyAMA0", ("arm64",),
           cmdline="irqchip.gicv3_pseudo_nmi=1"),
)}

# Those that `make test` covers when TARGET is not set.
TESTED = ("x86_64", "arm64")


def chosen(default: tuple[str, ...] = ("x86_64",)) -> list[Target]:
    if TARGET and TARGET not in TARGETS:
        raise Failure(f"unknown TARGET '{TARGET}': choose from "
                      + ", ".join(TARGETS))
    return [TARGETS[name] for name in ((TARGET,) if TARGET else default)]
