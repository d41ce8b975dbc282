# SPDX-License-Identifier: GPL-2.0
"""Building the objects of some sources, as far as a configuration has them."""

import re
from pathlib import PurePath

# The false CFI of unwind_cfi_lies.c is meant to get objtool's warning.
OURS = re.compile(r"unwind_cfi(?!_lies\.o: warning: objtool)|unwind_guess|"
                  r"kernel/unwind")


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
                if "warning" in line and OURS.search(line)]
        assert not ours, "\n".join(ours)
    return objects
