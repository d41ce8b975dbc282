# SPDX-License-Identifier: GPL-2.0
"""Facts about ELF files, from readelf."""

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
