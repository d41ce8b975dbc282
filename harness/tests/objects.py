# SPDX-License-Identifier: GPL-2.0
"""Building the objects of some sources, as far as a configuration has them."""

import re
from pathlib import PurePath

OURS = re.compile(r"unwind_cfi|unwind_guess|kernel/unwind")
# These functions have false CFI on purpose.
MEANT = "unwind_cfi_lies.o: warning: objtool: lie_"


def build(kernel, sources):
    """Return those that were out of date. A warning about ours is an error."""
    kernel.make("Preparing", "prepare", "prepare")
    wanted = {str(PurePath(name).with_suffix(".o")) for name in sources
              if name.endswith((".c", ".S"))
              and not name.startswith(("tools/", "scripts/"))}
    if not wanted:
        return []
    plan = kernel.make("Listing objects", "plan", "--dry-run",
                       *{f"{PurePath(name).parent}/" for name in wanted})
    objects = sorted(wanted & set(re.findall(r" -c -o (\S+)", plan)))
    if objects:
        log = kernel.make("Building", "build", *objects)
        ours = [line for line in log.splitlines()
                if "warning" in line and OURS.search(line)
                and MEANT not in line]
        assert not ours, "\n".join(ours)
    return objects
