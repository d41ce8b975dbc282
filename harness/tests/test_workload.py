# SPDX-License-Identifier: GPL-2.0
"""Timer interrupts all over a kernel that forks, faults and writes files."""

from . import traces
from .. import qemu
from ..qemu import STATS

# The retpoline thunks have no rule, as with ORC, and MIPS's .fixup has no CFI.
HONEST = {"walks-reliable", "walks-unknown", "walks-no-cfi"}


def test_walks_from_a_workload(kernel):
    console = qemu.boot(kernel, "workload", ["workload 500", STATS], cpus=1,
                        icount=True)
    assert "guest: error" not in console.text
    stats = traces.statistics(console.after(STATS))
    walks = {name: int(count) for name, count in stats.items()
             if name.startswith("walks-") and count != "0"}

    # Any other verdict means that some CFI is wrong.
    assert set(walks) <= HONEST, stats["last-failure"]
    assert walks["walks-reliable"] > max(10000, 0.998 * sum(walks.values()))
