# SPDX-License-Identifier: GPL-2.0
"""The core as a host program: its own tests, and its rows beside readelf's."""

import bisect
import re
import shutil
from pathlib import Path

import pytest

from .disassembly import instructions
from ..process import output

X86_NAMES = "rax rdx rcx rbx rsi rdi rbp rsp".split()


def column(name, return_column):
    """The DWARF number of a register, as readelf names it."""
    if name == "ra":
        return return_column
    if name in X86_NAMES:
        return X86_NAMES.index(name)
    if name == "sp":
        return 31
    return int(name[1:]) + (64 if name[0] == "v" else 0)


def add_row(fde, address, cfa, rules):
    """Keep only what can be looked up: no empty row, and none twice."""
    # readelf prints "u" for a register that the FDE mentions only later.
    row = (cfa, {reg: rule for reg, rule in rules if rule != "u"})
    rows = fde["rows"]
    if rows and rows[-1][0] == address:
        rows.pop()
    if address < fde["end"] and (not rows or rows[-1][1] != row):
        rows.append((address, row))


def new_fde(start, end):
    return {"start": int(start, 16), "end": int(end, 16), "rows": []}


def readelf_rows(lines, return_column):
    names = lines[0].split()[2:] if lines else []
    columns = [column(name, return_column) for name in names]
    for line in lines[1:]:
        address, cfa, *rules = re.sub(r" \(\w+\)", "", line).split()
        cfa = re.sub(r"^\w+(?=[+-])",
                     lambda name: f"r{column(name[0], return_column)}", cfa)
        yield int(address, 16), cfa, list(zip(columns, rules))


def by_readelf(file, section=".eh_frame", wanted=lambda fde: True):
    text = output(["readelf", "-wN", "-wF", file])
    text = text.partition(f"Contents of the {section} section:")[2]
    cies, fdes = {}, []
    for record in text.partition("Contents of")[0].strip().split("\n\n"):
        head, *lines = record.strip().splitlines()
        if cie := re.match(r"(\w+) .* CIE .* ra=(\d+)", head):
            cies[cie[1]] = (int(cie[2]),
                            list(readelf_rows(lines, int(cie[2]))))
        elif found := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head):
            return_column, initial = cies[found[1]]
            if not wanted(fde := new_fde(found[2], found[3])):
                continue
            fdes.append(fde)
            for _, cfa, rules in initial:
                add_row(fde, fde["start"], cfa, rules)
            for row in readelf_rows(lines, return_column):
                add_row(fde, *row)
    return fdes


def by_us(host_programs, file):
    fdes = []
    for line in output([host_programs / "unwind-dump", file]).splitlines():
        first, second, *rest = line.split()
        if first == "FDE":
            fdes.append(new_fde(second, *rest))
        else:
            rules = [rule[1:].split("=") for rule in rest]
            add_row(fdes[-1], int(first, 16), second,
                    [(int(reg), rule) for reg, rule in rules])
    return fdes


def check_rows(host_programs, file, at_least):
    ours, theirs = by_us(host_programs, file), by_readelf(file)
    assert len(ours) == len(theirs) >= at_least
    for our_fde, their_fde in zip(ours, theirs):
        assert our_fde == their_fde


def test_host_unit_tests(host_programs):
    log = output([host_programs / "unwind-test"])
    planned = int(re.search(r"^1\.\.(\d+)", log, re.M)[1])
    assert len(re.findall(r"^ok ", log, re.M)) == planned > 0


def test_rows_of_libc(host_programs):
    libc = output(["gcc", "-print-file-name=libc.so.6"]).strip()
    check_rows(host_programs, Path(libc), 1000)


def test_rows_of_vmlinux(host_programs, kernel):
    check_rows(host_programs, kernel.vmlinux, 10000)


def check_mends(kernel, log):
    """By objdump, x29 has been loaded, and so many bytes are yet to pop."""
    for address, offset in re.findall(r"mended at (\w+): .* sp(.*)", log):
        code = instructions(kernel.target, kernel.vmlinux)
        at = bisect.bisect(code, (int(address, 16),))
        before, after = ("\n".join(text for _, text, _ in part)
                         for part in (code[at - 16:at], code[at:at + 32]))
        assert re.search(r"^ld[rp]\s+x29", before, re.M), address
        epilogue = re.split(r"^(?:ret|br?)\b", after, flags=re.M)[0]
        # A large frame is popped by a constant in a register.
        constants = dict(re.findall(r"mov\s+(x\d+), #(\w+)",
                                    f"{before}\n{epilogue}"))
        pops = re.findall(r"(?:add\s+sp, sp|\[sp\]), #?(\w+)", epilogue)
        assert sum(int(constants.get(pop, pop), 0)
                   for pop in pops) == int(offset), address


def test_table_of_vmlinux_at_every_pc(host_programs, kernel):
    log = output([host_programs / "unwind-dump", "--table", kernel.vmlinux])
    check_mends(kernel, log)
    assert int(re.search(r"agree over (\d+) bytes", log)[1]) > 2_000_000
    # The host can step only through tables of its own word size.
    if "CONFIG_64BIT" in kernel.options:
        compared, fast = map(int, re.search(
            r"agree at (\d+) PCs.* takes (\d+)", log).groups())
        assert compared >= fast > 0.9 * compared > 500_000


@pytest.mark.slow
def test_make_check_as_the_manual_has_it(linux, tmp_path):
    """Without O=, so in a copy."""
    for name in ("tools/testing/unwind", "tools/include", "tools/arch",
                 "tools/unwind", "kernel/unwind", "include"):
        shutil.copytree(linux / name, tmp_path / name, symlinks=True)
    output(["make", "-j2", "-C", "tools/testing/unwind", "check"], tmp_path)
