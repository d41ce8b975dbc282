# SPDX-License-Identifier: GPL-2.0
"""The tables of users' files, made on the host, beside the compiler's CFI."""

import bisect
import subprocess
from collections import Counter

import pytest

from .test_decoder import by_readelf
from .. import flamegraph
from ..bench import user as bench
from ..process import output

CROSS = "mips64-linux-gnuabi64-gcc"
RA, FP = 31, 30

CALLEES = "void use(void *), fail(void) __attribute__((noreturn));\n"

# What the sources of stackfold lack.
ODD_FRAMES = """
void large(void) { char room[100000]; use(room); }
void grown(int n) { while (n--) use(__builtin_alloca(n)); }
void both(int n) { char room[70000]; use(room); use(__builtin_alloca(n)); }
int gives_up(int *p) { if (!p) fail(); return *p; }
"""

# Each second function follows a call that never returns, and makes none.
NEIGHBOURS = """\
void first(void *p) { use(p); fail(); }
void spins(volatile int *p) { for (;;) ++*p; }
void second(void *p) { use(p); fail(); }
void passes_on(char *p) { use(p + 1); }
void third(int n) { char room[n]; use(room); fail(); }
int leaf(int n) { int s = 1; while (n--) s = s * 33 + n; return s; }
"""


def rules_of(host_programs, file):
    lines = output([host_programs / "ustack-dump", "--rules", file])
    rows = [line.split() for line in lines.splitlines()[1:]]
    starts = [int(row[0], 16) for row in rows]
    return lambda offset: rows[bisect.bisect(starts, offset) - 1][1:]


def outcome(rule, cfa, saved, fde):
    """A slot stays true for a little longer than the compiler says."""
    if rule[0] != "call":
        return rule[0]
    # GCC goes back to SP before its epilogue has reloaded the frame pointer.
    same_cfa = rule[1] == cfa or (
        rule[1].startswith("r30") and rule[3] != "s"
        and rule[1] in (row[0] for _, row in fde["rows"]))
    return "equal" if same_cfa and all(
        saved.get(column, ours) == ours
        for column, ours in zip((RA, FP), rule[2:])) else "wrong"


def outcomes_of(host_programs, library):
    """.debug_frame is what GCC knows, and the table's maker never reads it."""
    rule_at, outcomes = rules_of(host_programs, library), Counter()
    for fde in by_readelf(library, ".debug_frame"):
        ends = [*(start for start, _ in fde["rows"][1:]), fde["end"]]
        for (start, (cfa, saved)), end in zip(fde["rows"], ends):
            outcomes.update(outcome(rule_at(pc), cfa, saved, fde)
                            for pc in range(start, end, 4))
    return outcomes


def link(library, flags, *sources):
    output([CROSS, "-EL", *flags.split(), "-w", "-g", "-shared", "-fPIC",
            "-nostdlib", "-fno-asynchronous-unwind-tables", "-o", library,
            *sources])


@pytest.mark.parametrize("flags", [
    "-mabi=64 -O2", "-mabi=64 -Os", "-mabi=64 -O0", "-mabi=n32 -O2",
    "-mabi=32 -march=mips32r2 -O2", "-mabi=32 -march=mips32r2 -O3",
    "-mabi=32 -march=mips2 -mbranch-likely -O2", "-march=mips64r6 -O2",
    "-mabi=32 -march=mips32r6 -mcompact-branches=always -O2",
    "-march=octeon+ -O2"])
def test_pdr_at_every_instruction(host_programs, tmp_path, flags):
    (tmp_path / "odd.c").write_text(CALLEES + ODD_FRAMES)
    sources = [tmp_path / "odd.c", *(flamegraph.SOURCE / f"{name}.c" for name
                                     in ("log", "perf", "ftrace", "palette"))]
    # The headers are those of n64, which does no harm to code that never runs.
    for source in sources:
        output([CROSS, "-E", "-D_GNU_SOURCE", "-D_Float128=double",
                "-D_Float64x=double", source, "-o",
                tmp_path / f"{source.stem}.i"])
    link(tmp_path / "library.so", flags, *tmp_path.glob("*.i"))

    outcomes = outcomes_of(host_programs, tmp_path / "library.so")
    # Padding is never reached, and so is unknown.
    assert set(outcomes) <= {"equal", "unknown"}, outcomes
    assert outcomes["equal"] > 0.97 * outcomes.total() > 2000, outcomes


def test_octeons_branches(host_programs, tmp_path):
    """Only a branch on one bit leads to each of the calls."""
    library, source = tmp_path / "library.so", tmp_path / "bits.c"
    source.write_text(CALLEES + "void bits(long n) {" + "".join(
        f"if (__builtin_expect(n & 1L << {bit}, 0)) use((void *){bit});"
        for bit in range(1, 60, 7)) + "}")
    link(library, "-march=octeon+ -O2", source)
    assert "bbit" in output([CROSS.replace("gcc", "objdump"), "-d", library])
    outcomes = outcomes_of(host_programs, library)
    assert set(outcomes) == {"equal"}, outcomes


@pytest.mark.parametrize("abi", ["64", "n32", "32 -march=mips32r2"])
def test_a_function_with_no_record(host_programs, tmp_path, abi):
    """It must not be given the frame of the function before it."""
    library, flags = tmp_path / "library.so", f"-mabi={abi} -O2"
    sources = []
    for nth, function in enumerate(NEIGHBOURS.splitlines()):
        sources.append(tmp_path / f"{nth}.o")
        source = sources[-1].with_suffix(".c")
        source.write_text(CALLEES + function)
        link(sources[-1], f"{flags} -c" + " -Wa,-mno-pdr" * (nth % 2), source)
    link(library, flags, *sources)

    outcomes = outcomes_of(host_programs, library)
    assert not outcomes["wrong"] and outcomes["equal"] > 40, outcomes


def test_a_bad_file_is_named(host_programs, tmp_path):
    (tmp_path / "text").write_text("no program\r\n" * 10)
    result = subprocess.run([host_programs / "ustack-dump", tmp_path / "text"],
                            capture_output=True, text=True)
    assert result.returncode == 1 and "text: damaged, or no" in result.stderr


@pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64el")
@pytest.mark.slow_except("x86_64")
def test_the_size_of_tables(target):
    shares = bench.table_shares(target)
    assert "bash" in shares and max(shares.values()) <= 12, shares
