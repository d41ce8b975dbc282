# SPDX-License-Identifier: GPL-2.0
"""Whatever is broken, there is a trace or a verdict, and no second fault."""

import random
import re
import struct

import pytest

from . import kunit, sweep, traces
from .. import elf, kernel as kernels, qemu
from ..process import output
from ..qemu import ACTION, DEBUGFS, LOAD, TEST_PARAMETERS

UNLOAD = "rmmod unwind_demo"
WALK = f"{ACTION} walk"

CRASH = re.compile(r"Oops.*\[#\d|PANIC: early|double fault|Insufficient stack")
COMPLAINT = re.compile(r"BUG: (?!kernel NULL|unable to handle|TASK stack)|"
                       r"WARNING:|INFO: (?!NMI handler)|UBSAN|"
                       r"recursive fault|guest: error")

EARLY_CONSOLE = {"x86_64": "earlyprintk=ttyS0,keep", "arm64": "earlycon",
                 "mips": ""}


@pytest.fixture(scope="session", params=[
    "unwind", pytest.param("debug", marks=[
        pytest.mark.slow, pytest.mark.targets("x86_64", "arm64", "mips64")])])
def kernel(target, request):
    """The second has lockdep, and KASAN where there is any."""
    return kernels.built(target, request.param)


@pytest.fixture
def module(kernel):
    return qemu.demo_module(kernel)


def boot(kernel, *args, crashes=0, planted="$^", **options):
    console = qemu.boot(kernel, *args, **options)
    assert not COMPLAINT.search(re.sub(planted, "", console.text, count=1))
    assert len(CRASH.findall(console.text)) <= crashes
    return console


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64", "mips64")
def test_suites_under_the_sanitizers(target):
    kernel = kernels.built(target, "debug")
    assert not [line for line in kernel.warnings if " lie_" not in line]
    log = kunit.run(kernel, "kunit")
    assert "Lock dependency validator" in log and not COMPLAINT.search(log)
    assert target.arch == "mips" or "KernelAddressSanitizer init" in log


def test_crash_before_the_table_exists(kernel):
    log = qemu.boot_until(
        kernel, "early", r"(?s)PANIC: early.*</TASK>|Kernel panic",
        f"{EARLY_CONSOLE[kernel.target.arch]} unwind_test.crash_early")
    assert "bytes resident" not in log and len(CRASH.findall(log)) <= 1
    found = traces.parse(log)
    # MIPS prints nothing more for a panic after a warning.
    assert len(found) == (1 if kernel.target.arch == "mips" else 2)
    for trace in found:
        assert traces.in_order(["crash_early", "do_early_param",
                                "start_kernel"], trace.frames), trace.text
        assert not trace.verdict


@pytest.mark.arch("x86_64", "arm64")
def test_stack_overflow(kernel, module):
    command = f"{ACTION} overflow"
    console = boot(kernel, "overflow", [LOAD, command], [module], "oops=panic",
                   panics=True, crashes=1)
    trace = traces.parse(console.after(command))[-1]
    frames = trace.starting_at("demo_recurse")
    depth = frames.count("demo_recurse")
    assert depth > 15 and frames[:depth] == ["demo_recurse"] * depth
    traces.check_action(kernel, frames[depth:], ["demo_overflow"])
    assert not trace.verdict


def test_a_fault_in_the_unwinder(kernel, module):
    dump = f"{ACTION} dump"
    # KASAN sees the bad read itself just before it faults, as it should.
    console = boot(kernel, "unwinder-fault",
                   [LOAD, f"write {TEST_PARAMETERS}/damage_tables 1", WALK,
                    dump], [module], crashes=1,
                   planted="BUG: KASAN: wild-memory-access in find_any_table")
    oops = traces.parse(console.after(WALK))[-1]
    assert "find_any_table" in oops.frames, oops.text
    later, = traces.parse(console.after(dump))
    assert "vfs_write+0x" in later.text
    for trace in oops, later:
        assert re.match(r"\(no-cfi\).* demo_", trace.verdict)


def test_a_dump_through_a_damaged_table(target):
    """A fault inside dump_stack() would leave the console locked."""
    # Without lockdep, which would save a trace first, as in the test above.
    kernel = kernels.built(target)
    module = qemu.demo_module(kernel)
    dump = f"{ACTION} dump"
    console = boot(kernel, "damaged-dump",
                   [LOAD, f"write {TEST_PARAMETERS}/damage_tables 1", dump],
                   [module])
    trace, = traces.parse(console.after(dump))
    assert "vfs_write+0x" in trace.text
    assert re.match(r"\(no-cfi\).* demo_", trace.verdict)


def _set_header(data, module, field, value):
    """Change sh_type or sh_size of .eh_frame."""
    header = output(["readelf", "-hSW", module])
    start, size, index = (int(re.search(pattern, header)[1]) for pattern in (
        r"Start of section headers: +(\d+)",
        r"Size of section headers: +(\d+)", r"(\d+)\] \.eh_frame "))
    place, kind = {"type": (4, "I"),
                   "size": (32, "Q") if size == 64 else (20, "I")}[field]
    struct.pack_into(("<" if data[5] == 1 else ">") + kind, data,
                     start + index * size + place, value)


def damaged_copies(kernel, module, folder):
    """Name, the verdicts that it may get, and what the log must say."""
    section = elf.sections(module)[".eh_frame"]
    changed = "has changed since the build"

    def copy(name, offset=0, mask=b""):
        data = bytearray(module.read_bytes())
        for at, bits in enumerate(mask, section.offset + offset):
            data[at] ^= bits
        (folder / name).write_bytes(data)
        return folder / name

    def without(name, *sections):
        output([f"{kernel.target.cross}objcopy", module, folder / name,
                *(f"--remove-section={name}" for name in sections)])
        return folder / name

    def with_header(file, **fields):
        data = bytearray(file.read_bytes())
        for field, value in fields.items():
            _set_header(data, file, field, value)
        file.write_bytes(data)
        return file

    yield without("bare", ".eh_frame"), {"no-cfi"}, ""
    yield (without("unchecked", ".init.unwind_verified"), {"unverified"},
           "was not checked")
    yield copy("length", 0, b"\x7f" * 4), {"no-cfi"}, "length runs past"
    yield copy("version", 8, b"\x7f"), {"no-cfi"}, "unsupported CIE version"
    yield (with_header(copy("truncated"), size=section.size - 5),
           {"unverified", "no-cfi"}, "length runs past")
    yield (with_header(copy("zeroed"), type=8), {"no-cfi"}, changed)
    yield (with_header(copy("oversized"), type=8, size=65 << 20), {"no-cfi"},
           "larger than 64 MiB")

    # x86 refuses a module that has anything in a field to be relocated.
    relocations = output(["readelf", "-rW", module]).partition(
        ".eh_frame'")[2].partition("\n\n")[0]
    fields = [int(offset, 16)
              for offset in re.findall(r"^([0-9a-f]{8,}) ", relocations, re.M)]
    places = [at for at in range(section.size)
              if not any(0 <= at - field < 4 for field in fields)]
    chance = random.Random(1)
    for nth in range(20):
        yield (copy(f"bit-{nth}", chance.choice(places),
                    [1 << chance.randrange(8)]),
               {"unverified", "unknown", "no-cfi"}, changed)


def test_damaged_eh_frame_in_a_module(kernel, module, tmp_path):
    small = tmp_path / module.name
    output([f"{kernel.target.cross}objcopy", "--strip-debug", module, small])
    cases = [(small, {"reliable"}, ""),
             *damaged_copies(kernel, small, tmp_path)]
    loads = [f"insmod /{file.name} busy=1" for file, *_ in cases]
    console = boot(kernel, "damaged-modules",
                   [line for load in loads for line in (load, WALK, UNLOAD)],
                   [file for file, *_ in cases])

    for nth, (load, (_, verdicts, words)) in enumerate(zip(loads, cases)):
        assert words in console.after(load), load
        named = re.findall(r"bad record at (.*)", console.after(load))
        assert len(named) == len(set(named)) <= 8
        verdict = re.search(r"verdict (\S+)", console.after(WALK, nth))[1]
        assert verdict in verdicts, load


@pytest.mark.slow
def test_no_memory_for_a_modules_table(kernel, module):
    """Fail each allocation of a load in turn."""
    loads = [f"insmod-failing /{module.name} {nth}" for nth in range(1, 150)]
    script = [f"write {DEBUGFS}/{kind}/{file} 0"
              for kind in ("failslab", "fail_page_alloc")
              for file in ("verbose", "ignore-gfp-wait")]
    script += [line for load in loads for line in (load, WALK, UNLOAD)]
    console = qemu.boot(kernel, "no-memory", script, [module], limit=600)
    assert not CRASH.search(console.text) and "BUG:" not in console.text

    hit = [(console.after(load), console.after(WALK, nth))
           for nth, load in enumerate(loads)
           if "cannot build a table: -ENOMEM" in console.after(load)]
    assert not [load for load, _ in hit if COMPLAINT.search(load)]
    assert {re.search(r"verdict (\S+)", walk)[1]
            for _, walk in hit} == {"no-cfi"}


def test_no_memory_for_the_table_of_vmlinux(kernel, module):
    dump = f"{ACTION} dump"
    console = boot(kernel, "no-table", [LOAD, dump], [module],
                   "unwind_test.no_memory")
    assert "vmlinux: no memory for a table" in console.boot
    trace, = traces.parse(console.after(dump))
    assert "vfs_write+0x" in trace.text
    assert trace.verdict.startswith("(no-cfi)")


def race(kernel, module, rounds, samples):
    """Without -icount, so that the CPUs really run at once."""
    walk_all = f"write {TEST_PARAMETERS}/walk_all {rounds}"
    console = boot(
        kernel, "races",
        sweep.workload(("fork", "module", "stacks", "stacks"), walk_all,
                       f"await {TEST_PARAMETERS}/sweep_samples {samples}"),
        [module], limit=600)

    walks, nmi = re.search(r"(\d+) reliable walks, (\w+) NMIs",
                           console.text).groups()
    assert int(walks) > 10 * rounds
    assert (nmi == "with") == (kernel.target.arch != "mips")
    assert not sweep.Sweep(console).wrong(sweep.Judge(kernel, module))
    return int(re.search(r"worker module: (\d+)", console.text)[1])


def test_races_briefly(kernel, module):
    assert race(kernel, module, 10, 1500) >= 1


@pytest.mark.slow
def test_races(kernel, module):
    assert race(kernel, module, 100, 15000) >= 5
