# SPDX-License-Identifier: GPL-2.0
"""Facts about ELF files, from binutils."""

import re
from pathlib import Path
from typing import NamedTuple

from .process import output


class Section(NamedTuple):
    address: int
    offset: int
    size: int


def sections(file: Path) -> dict[str, Section]:
    rows = re.findall(r"\] (\S+) +\w+ +(\w+) (\w+) (\w+) ",
                      output(["readelf", "-SW", file]))
    return {name: Section(*(int(number, 16) for number in numbers))
            for name, *numbers in rows if name != "Name"}


def symbols(file: Path) -> list[tuple[int, str]]:
    """Addresses and names, in order of address."""
    rows = re.findall(r"^(\w+) \w ([^$.]\S*)$", output(["nm", "-n", file]),
                      re.M)
    return [(int(address, 16), name) for address, name in rows]
