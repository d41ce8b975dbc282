# SPDX-License-Identifier: GPL-2.0
"""Guest commands that leave one of the kernel's functions without memory."""

import itertools

from .. import elf, qemu

FOLDER = f"{qemu.DEBUGFS}/failslab"
# The file "times" counts down from this, by one for each failure.
TIMES = 1_000_000
STOP = f"write {FOLDER}/probability 0"


def within(kernel, function):
    """Fail each allocation that `function` makes. This needs nokaslr."""
    start, end = next(
        (address, following) for (address, name), (following, _)
        in itertools.pairwise(elf.symbols(kernel.vmlinux)) if name == function)
    settings = {"require-start": hex(start), "require-end": hex(end),
                "verbose": 0, "ignore-gfp-wait": 0, "times": TIMES,
                "probability": 100}
    return [f"write {FOLDER}/{name} {value}"
            for name, value in settings.items()]
