# SPDX-License-Identifier: GPL-2.0
"""What instructions do, read from the text of a disassembler.

This is the second opinion on cficheck's decoders, so nothing here looks at an
instruction's bits. The defaults are the suspicious ones: an instruction writes
its first operand, and stores to its memory operand, unless its name is known.
"""

import re
import subprocess
import tempfile
from dataclasses import dataclass, field

from ...process import output

# cficheck's number for the zero register, and for data that is not followed.
ZERO = 32
# The size of a store that the instruction does not bound.
UNBOUNDED = 1 << 20


@dataclass
class Store:
    base: int
    offset: int
    size: int
    index: tuple = ()       # a register, and what it is multiplied by
    aligned: bool = False   # the address is rounded down to the size


@dataclass
class Effect:
    flow: str = "next"
    writes: set = field(default_factory=set)
    stores: list = field(default_factory=list)
    # The exact results: ("add", to, base, offset), and the same for "load"
    # and "store"; ("add-reg", to, base, index, scale); ("sign", register).
    facts: set = field(default_factory=set)
    # The registers that a pointer may be copied or computed from.
    sources: set = field(default_factory=set)
    conditional: bool = False
    has_slot: bool = False
    likely: bool = False
    direct: bool = False
    target: int = 0         # the displacement if direct, or else the register


def llvm(words, *args):
    """The text of each word, or None if it is not an instruction."""
    done = subprocess.run(
        ["llvm-mc-19", "--disassemble", *args], capture_output=True, text=True,
        input="".join("[%d %d %d %d]\n" % tuple(word.to_bytes(4, "little"))
                      for word in words))
    assert done.returncode in (0, 1), done.stderr[-2000:]
    invalid = {int(line) - 1 for line in re.findall(
        r"^<stdin>:(\d+):\d+: warning: invalid instr", done.stderr, re.M)}
    texts = re.findall(r"^\t([a-z].*?)\s*(?://.*)?$", done.stdout, re.M)
    assert len(texts) + len(invalid) == len(words), done.stderr[-2000:]
    texts = iter(texts)
    return [None if nth in invalid else next(texts)
            for nth in range(len(words))]


def mips_objdump(words, machine, options):
    """The same from GNU objdump, with branches relative as LLVM has them."""
    if not words:
        return []
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"".join(word.to_bytes(4, "little") for word in words))
        file.flush()
        listing = output([
            "mips64-linux-gnuabi64-objdump", "-Dz", "-EL", "-bbinary",
            f"-mmips:{machine}", f"-Mno-aliases,gpr-names=numeric,{options}",
            "--no-show-raw-insn", file.name])
    texts = []
    for addr, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.M):
        if match := re.fullmatch(r"(b(?!reak|align).*[,\t])(0x\w+)", text):
            distance = int(match[2], 16) - int(addr, 16)
            text = f"{match[1]}{(distance + 2**31) % 2**32 - 2**31}"
        # It has names for the words that it cannot decode. And it gives all
        # CPUs before MIPS32 the R4000's branches on coprocessor 0.
        is_none = re.match(r"\.word|c[0-3]\t|udi|bc0", text)
        texts.append(None if is_none else text)
    assert len(texts) == len(words)
    return texts
