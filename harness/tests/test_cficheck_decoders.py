# SPDX-License-Identifier: GPL-2.0
"""cficheck's decoders, held against disassemblers on seeded encodings."""

import random
import re
import shutil
from collections import Counter, namedtuple
from dataclasses import dataclass

import pytest

from .insns import UNBOUNDED, ZERO, arm64, llvm, mips, mips_objdump
from ..process import output

SOURCES = "tools/unwind/cficheck"
BATCH = 100_000

Op = namedtuple("Op", "kind reg base index scale offset size aligned")


@dataclass(frozen=True)
class Isa:
    source: str
    elf: tuple      # the machine, word size and flags of a file
    # LLVM's CPU or objdump's machine. Each gets the words that those before it
    # reject: a CPU raises an exception for an instruction that it lacks.
    readers: tuple


def mips_llvm(cpu, features):
    triple = "mips64el" if "64" in cpu else "mipsel"
    # LLVM's "nal" has an offset of -1, not the manual's 0, so objdump gets it.
    return lambda words: [None if text == "nal" else text for text in llvm(
        words, f"--triple={triple}", f"--mcpu={cpu}",
        f"--mattr=+fp64,+msa,+virt,+eva,{features}")]


def mips_gnu(machine):
    return lambda words: mips_objdump(words, machine, "msa,virt,xpa,ginv")


R2 = "+dspr2,+mt"
R6 = "+crc,+ginv"
OLD = (mips_llvm("mips64r2", R2), mips_gnu("isa64r2"), mips_gnu("isa32r2"))
NEW = (mips_llvm("mips64r6", R6), mips_gnu("isa64r6"))

ISAS = {
    "arm64": Isa("arm64.c", (183, 8, 0), (arm64.disassemble,)),
    "mips32r2": Isa("mips.c", (8, 4, 0x70000000),
                    (mips_llvm("mips32r2", R2), *OLD, *NEW)),
    "mips64r2": Isa("mips.c", (8, 8, 0x80000000), (*OLD, *NEW)),
    "mips32r6": Isa("mips.c", (8, 4, 0x90000000),
                    (mips_llvm("mips32r6", R6), *NEW, *OLD)),
    "mips64r6": Isa("mips.c", (8, 8, 0xa0000000), (*NEW, *OLD)),
    "loongson": Isa("mips.c", (8, 8, 0x80a20000),
                    (mips_gnu("gs464"), *OLD, *NEW)),
    "mips4": Isa("mips.c", (8, 8, 0x30000000), (mips_gnu("7000"), *OLD, *NEW)),
    "loongson-2e": Isa("mips.c", (8, 8, 0x20a00000),
                       (mips_gnu("loongson_2e"), *OLD, *NEW)),
    "octeon": Isa("mips.c", (8, 8, 0x808b0000),
                  (mips_gnu("octeon3"), *OLD, *NEW)),
}

# Where cficheck knows a class and not each instruction, a word may be one that
# is not allocated. That raises an exception and has no effect. (mask, value):
CLASSES = {
    "arm64.c": [(0x0e000000, 0x0e000000),       # floating point and SIMD
                (0x1e000000, 0x04000000)],      # SVE
    "mips.c": [(0xff000000, 0x46000000),        # the FPU's arithmetic
               (0xfc000020, 0x4c000020),
               (0xfc000000, 0x78000000),        # MSA
               (0xfc000010, 0x7c000010),        # DSP
               (0xff60fff8, 0x4000b008)],       # only BMIPS has these
}


def seeded_words(linux, isa, seed, count):
    """Half are near cficheck's own patterns, and half know nothing of them."""
    rng = random.Random(seed)
    patterns = [
        (int(re.sub("[^1]", "0", bits), 2),
         int("".join("0" if bit in "01" else "1" for bit in bits), 2))
        for bits in (text.replace(" ", "") for text in re.findall(
            r'\{ "(.{32,}?)"', (linux / SOURCES / isa.source).read_text()))]
    assert len(patterns) > 100
    fields = (0, 5, 10, 16) if isa.source == "arm64.c" else (6, 11, 16, 21)

    words = []
    for nth in range(count):
        word = rng.getrandbits(32)
        # Most of the special cases have a field of all zeros or all ones.
        for low in fields:
            if (choice := rng.getrandbits(3)) < 2:
                word = word & ~(31 << low) | choice * 31 << low
        if nth % 2:
            value, free = patterns[nth // 2 % len(patterns)]
            word = (value | word & free) ^ (1 << rng.randrange(64)) % 2**32
        words.append(word)
    return words


def disassemble(isa, words):
    found = {}
    for reader in isa.readers:
        left = [word for word in words if not found.get(word)]
        found.update(zip(left, reader(left)))
    return [found[word] for word in words]


def covers(op, store):
    index = (op.index, op.scale) if op.kind == "store-index" else ()
    return (op.base == store.base and op.aligned == store.aligned
            and (index == store.index or op.size > UNBOUNDED
                 or (not store.index and op.index == ZERO)))


def fact_of(op):
    """What an operation claims to know exactly, or None."""
    if op.reg == ZERO or op.kind == "index":
        return None
    return {"add": (op.kind, op.reg, op.base, op.offset),
            "or": (op.kind, op.reg, op.base, op.offset),
            "add-reg": (op.kind, op.reg, op.base, op.index, op.scale),
            "upper-half": (op.kind, op.reg, op.base),
            "sign": (op.kind, op.reg),
            }.get(op.kind, (op.kind, op.reg, op.base, op.offset, op.size))


def registers(mask):
    return {nth for nth in range(32) if mask >> nth & 1} | {None, ZERO}


def fault_in(decoded, true):
    """What is wrong with a line of decode-insns, or None."""
    head, *ops = decoded.split(",")
    flow, *numbers = head.split()
    writes, sources, *branch, target = map(int, numbers)
    ops = [Op(kind, *map(int, rest)) for kind, *rest in map(str.split, ops)]

    if flow != true.flow or branch != [true.conditional, true.has_slot,
                                       true.likely, true.direct]:
        return "flow"
    if flow in ("jump", "call", "indirect") and target != true.target:
        return "target"
    if not true.writes <= registers(writes):
        return "written registers"
    if not true.sources <= registers(sources):
        return "sources"
    if not {fact_of(op) for op in ops} <= true.facts | {None}:
        return "value"

    stores = [op for op in ops if op.kind.startswith("store")]
    for store in true.stores:
        reached = store.offset
        for op in stores:
            if covers(op, store) and op.offset <= reached:
                reached = max(reached, op.offset + op.size)
        if reached < store.offset + store.size:
            return "store"
    return "store that is none" if stores and not true.stores else None


def compare(program, isa, words):
    """Count the words by outcome, and list the faults."""
    lines = output([program, *map(str, isa.elf)], stdin="".join(
        f"{word:x}\n" for word in words)).splitlines()
    assert len(lines) == len(words)
    counts, faults = Counter(), []
    for word, line, text in zip(words, lines, disassemble(isa, words)):
        if line.startswith("unknown"):
            outcome, fault = "refused" if text else "invalid", None
        elif not text:
            outcome = "unallocated"
            fault = not any(word & mask == value for mask, value
                            in CLASSES[isa.source]) and "not an instruction"
        else:
            outcome = "compared"
            fault = fault_in(line, arm64.effect_of(text)
                             if isa.source == "arm64.c"
                             else mips.effect_of(text, isa.elf[1]))
        counts[outcome] += 1
        if fault:
            faults.append(f"{fault}: {word:08x} {text}: {line}")
    return counts, faults


def build(linux, folder, *args):
    output(["make", f"O={folder}", *args, folder / "decode-insns"],
           linux / "tools/testing/unwind")
    return folder / "decode-insns"


@pytest.fixture(scope="module")
def program(linux, tmp_path_factory):
    return build(linux, tmp_path_factory.mktemp("decoders"))


@pytest.mark.parametrize("count", [
    10_000, pytest.param(2_000_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ISAS)
def test_against_a_disassembler(linux, program, name, count, capsys):
    totals = Counter()
    for seed in range(0, count, BATCH):
        counts, faults = compare(program, ISAS[name], seeded_words(
            linux, ISAS[name], f"{name} {seed}", min(count, BATCH)))
        assert not faults, "\n".join(faults[:20])
        totals += counts
    with capsys.disabled():
        print("", dict(totals), end=" ")
    assert totals["compared"] > count * 0.4


@pytest.mark.slow
@pytest.mark.parametrize("name, right, wrong, fault", [
    ("arm64", '11111 . wwwww ..... wwwww"', '11111 . ..... ..... wwwww"',
     "written registers"),
    ("arm64", "lanes * 8", "lanes * 4", "store"),
    ("arm64", "signed_bits(word, 18, 5)", "signed_bits(word, 17, 5)",
     "target"),
    ("arm64", "? 12 : 0", "? 8 : 0", "value"),
    ("arm64", "0... 00 ..... wwwww", ".... 00 ..... wwwww",
     "not an instruction"),
    ("mips64r2", "1001..\", store_msa", "1001..\"", "store"),
    ("mips64r2", "OPCODE(word) >= 0x14", "false", "flow"),
    ("mips32r6", "wwwww 00000 00... 001111", "..... 00000 00... 001111",
     "written registers"),
])
def test_a_planted_bug_is_found(linux, tmp_path, name, right, wrong, fault):
    isa = ISAS[name]
    source = shutil.copytree(linux / SOURCES, tmp_path / "src") / isa.source
    assert source.read_text().count(right) == 1
    source.write_text(source.read_text().replace(right, wrong))
    program = build(linux, tmp_path, f"cficheck={source.parent}")
    _, faults = compare(program, isa, seeded_words(linux, isa, 0, BATCH))
    assert fault in {line.partition(":")[0] for line in faults}
