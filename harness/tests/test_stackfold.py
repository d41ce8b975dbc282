# SPDX-License-Identifier: GPL-2.0
"""stackfold and its pictures. None of this needs a kernel."""

import bz2
import gzip
import lzma
import os
import random
import re
import resource
import subprocess
from xml.etree import ElementTree

import pytest

from . import stack_samples as samples
from .stackfold import HEADER, as_bytes, each, perf_sample
from .test_stackfold_tools import OFF_CPU_FORMS, SWITCHES
from .. import flamegraph
from ..process import output, step
from ..settings import CACHE, CHECKOUT

SVG = "{http://www.w3.org/2000/svg}"
FUZZ_SECONDS = 600
MAX_LINE, MAX_DEPTH = 65536, 8192


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where `make tools` has built stackfold, with no kernel source."""
    out = tmp_path_factory.mktemp("tools") / "a folder"
    output(["make", "tools", f"OUT={out}", "LINUX=/nonexistent"], CHECKOUT)
    return out


@each("sample", samples.ALL)
def test_folds(fold, sample):
    assert fold(sample.text, "--mark-kernel") == sample.folded
    assert (sorted(fold(sample.text).splitlines())
            == sorted(sample.folded.replace("_[k]", "").splitlines()))


@each("sample", samples.ALL)
@pytest.mark.parametrize("prefix", [
    "[    5.000100] ", "> > ", "2026-12-25T19:03:21.0001234Z ",
    "Dec 25 19:03:21 box kernel: ", "6.12.0-rc1,4,339,5000100,-;"])
def test_any_format_in_a_log(fold, sample, prefix):
    text = "".join(prefix + line for line in sample.text.splitlines(True))
    assert fold(text, "-k") == sample.folded


@each("sample", {name: sample for name, sample in samples.ALL.items()
                 if name != "dtrace"})
def test_blank_lines(fold, sample):
    """DTrace parts its two stacks with one."""
    assert fold(sample.text.replace("\n", "\n\n"), "-k") == sample.folded


@each("sample", samples.ALL)
@each("paste", {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "serial": lambda text: text.replace("\n", "\r\r\n\0"),
    "bom": lambda text: "\ufeff" + text,
    "title": lambda text: f"Run 2 of `make check`:\n\n2026\n```\n{text}```\n",
    "no-final-newline": lambda text: text.rstrip(),
    "spaces-for-tabs": lambda text: text.expandtabs(),
    "nbsp": lambda text: text.replace(" ", "\xa0"),
    "trailing-spaces": lambda text: text.replace("\n", "  \n"),
    "colours": lambda text: re.sub(r"(?m)^(.+)$", "\033[1m\\1\033[0m", text),
})
def test_pasted(fold, sample, paste):
    assert fold(paste(sample.text), "-k") == sample.folded


@each("text, folded", {
    "pc-twice": ("RIP: 0010:a+0x1/0x9\nCall Trace:\nRIP: 0010:a+0x1/0x9\n"
                 " a+0x5/0x9\n", "a;a 1\n"),
    "pc-of-user": ("RIP: 0033:0x4010\nCall Trace:\n a+0x5/0x9\n", "a 1\n"),
    "decoded": ("Call trace:\na (fs/a.c:1 fs/a.c:9) demo\n"
                " b fs/b.h:2 [inline]\n c+0x1/0x9 fs/c.c:3\n", "c;b;a 1\n"),
    "prose": ("(``x``)\nCall Trace:\n a+0x5/0x9\n\nit`s odd\n", "a 1\n"),
    "untimed": ("a 1    71 cycles:\n\t10 f (/a)\n\n"
                "a 1    71         25 cycles:\n\t10 f (/a)\n", "a_1;f 26\n"),
    "headerless": (f"\n\t{1:16x} f\n\t{2:16x} g\n\n" * 2, "g;f 2\n"),
    "no-chains": ("  dd 7 2.0: 5 cycles:  4010 f+0x1 (/a)\n" * 2, "dd;f 10\n"),
    "tracepoint": ("sh 7 [001] 2.0: a:b: 12 bytes\n\t10 f (/a)\n", "sh;f 1\n"),
    "side-band": ("sh 1 1.0: PERF_RECORD_COMM exec: sh:1/1\n"
                  + perf_sample("f"), "sh;f 1\n"),
    "srcline": (perf_sample("f") + "  f.c:12\n  sh[4f0]\n", "sh;f 1\n"),
    "parentheses": (perf_sample("(anonymous namespace)::f(int)", "m.(*T).g",
                                "F::operator()"),
                    "sh;F::operator();m.(*T).g;(anonymous namespace)::f 1\n"),
    "last-number": (perf_sample("stub 12"), "sh;stub_12 1\n"),
    "not-utf-8": (perf_sample("é\udcc3\1\uffff"), "sh;é????? 1\n"),
    "other-task": ("a-1 [000] 1.0: <stack trace>\n => f\n"
                   "b-2 [000] 1.1: <user stack trace>\n => <10>\n",
                   "a;f 1\nb;0x10 1\n"),
    "lost-events": ("a-1 [000] 1.0: <stack trace>\n => f\n"
                    "CPU:0 [LOST 9 EVENTS]\n"
                    "a-1 [000] 1.1: <user stack trace>\n => <10>\n",
                    "a;0x10 1\na;f 1\n"),
    "first-key": ("  sh\n              sh`main\n   2\n", "sh;sh`main 2\n"),
})
def test_other_layouts(fold, text, folded):
    assert fold(text) == folded


def test_32_bit_kernel_frames(fold):
    text = (HEADER + "\t80100010 a (inlined)\n"
            "\t80100010 [unknown] ([kernel.kallsyms])\n\tf7001000 b ([vdso])")
    assert fold(text, "-k") == "sh;b;[kernel.kallsyms]_[k];a_[k] 1\n"


@pytest.mark.parametrize("name", ["perf", "ftrace", "x86-oops", "arm64",
                                  "mips", "hist", "proc"])
def test_modules(fold, name):
    sample = samples.ALL[name]
    assert (fold(sample.text, "-k", "--modules")
            == sample.folded.replace(";demo_", ";demo`demo_"))


def test_comm(fold):
    assert "my_sh;panic 1\n" in fold(samples.X86_OOPS.text, "--comm")
    tasks = fold(samples.X86_SYSRQ.text, "--comm").splitlines()
    assert {"spin 1", "kworker/0:1;kthread;schedule 1"} < set(tasks)
    assert fold(perf_sample("f"), "--no-comm") == "f 1\n"


def test_events(run, fold):
    text = samples.PERF.text
    assert "counted cpu-clock, and left out 1 " in run(text)[2]
    assert fold(text, "--event=page-faults") == "dd;main 9\n"
    assert run(text, "--event=cycles") == (
        1, "", "stackfold: no sample is of the event cycles\n")


def test_each_file_has_its_own_format(fold, tmp_path):
    for name, sample in samples.ALL.items():
        (tmp_path / name).write_text(sample.text)
    folded = fold(samples.PERF.text, "-k", "-", tmp_path / "ftrace",
                  tmp_path / "mips")
    assert folded.splitlines() == sorted(
        (samples.PERF.folded + samples.FTRACE.folded
         + samples.MIPS.folded).splitlines())


def test_format_chooses_from_a_mixture(fold):
    text = samples.FTRACE.text + samples.MIPS.text
    assert fold(text, "-k", "--format=log") == samples.MIPS.folded
    assert fold(text, "-k", "--format=ftrace") == samples.FTRACE.folded


@each("text, line, cause", {
    "empty": ("", 1, "no stacks"),
    "prose": ("one\ntwo\n", 2, "no stacks"),
    "utf-16": (HEADER.encode("utf-16"), 1, "UTF-16"),
    "utf-16-be": (HEADER.encode("utf-16-be"), 1, "UTF-16"),
    "cr": (samples.MIPS.text.replace("\n", "\r"), 1, "CR alone"),
    "perf.data": ("PERFILE2h\0\0\0", 1, "perf script"),
    "trace.dat": ("\x17\x08Dtracing6", 1, "trace-cmd report"),
    "gzip": (b"\x1f\x8b\x08", 1, "zcat"),
    "json": ('{"type": "attached_probes"}\n', 1, "JSON"),
    "perf-report": ("#\n# Overhead  Command\n  9%  sh\n", 2, "perf report"),
    "folded": ("sh;main 3\n", 1, "folded already"),
    "perf-junk": (perf_sample("f") + "what?\n", 3, "expected a frame"),
    "perf-tail": (f"\t{1:16x} f\n\n" + HEADER, 3, "no header"),
    "period": (f"sh 1 2.0: {2**64} cycles:\n", 1, "64 bits"),
    "sum": (f"a`b\n {2**63}\n" * 2, 4, "64 bits"),
    "no-count": ("a`b\n 1\n\na`c\n", 4, "no count"),
    "negative": (f"a`b\n{-1:17}\n", 2, "count without sign"),
    "three-stacks": ("a`b\n\na`c\n\na`d\n 1\n", 5, "third stack"),
    "user-first": ("a`b\n\nunix`c\n 1\n", 3, "[stack(), ustack()]"),
    "ftrace-junk": ("<stack trace>\n => f\nwhat?\n => g\n", 4, "not part"),
    "user-frame": ("<user stack trace>\n => what?\n", 2, "user frame"),
    "cpu": ("a-1 [8192] 1.0: <stack trace>\n", 1, "CPU"),
    "mips-frame": ("Call Trace:\n[<80100000>]\n", 2, "no symbol"),
    "mixture": ("Call Trace:\n" + HEADER, 2, "perf input within log"),
    "long": (HEADER + "#" * (MAX_LINE + 1) + "\n", 2, "longer than 65536"),
    "deep": (perf_sample(*"f" * (MAX_DEPTH + 9)), MAX_DEPTH + 2, "deeper"),
})
def test_refuses(refused, text, line, cause):
    refused(text, line, cause)


@pytest.mark.parametrize("module, program", [
    (gzip, "zcat"), (bz2, "bzcat"), (lzma, "xzcat")])
@each("sample", samples.ALL)
def test_compressed(run, sample, module, program):
    data = module.compress(sample.text.encode())
    for before in "", sample.text:
        assert run(before.encode() + data) == (
            1, "", f"<stdin>:{len(before.splitlines()) + 1}: this is "
            f"compressed: give the output of {program}\n")


@each("sample", samples.ALL)
def test_no_cut_passes_in_silence(run, sample):
    """A file that ends within a line has a message, or loses only that line.

    A frame's name may be whole, though the rest of its line is not.
    """
    rng, lines = random.Random(sample.text), sample.text.splitlines(True)
    for number, line in enumerate(lines):
        if len(line.strip()) < 2:
            continue
        before = "".join(lines[:number])
        kept = line[:rng.randrange(len(line) - len(line.lstrip()) + 1,
                                   len(line.rstrip()))]
        status, folded, errors = run(before + kept)
        if errors:
            assert re.match(r"<stdin>:\d+: |stackfold: counted", errors)
        else:
            assert folded in (run(before)[1], run(before + line)[1]), kept


def test_at_the_limits(fold):
    text = ("#" * MAX_LINE + "\n") * 9 + perf_sample(*"f" * MAX_DEPTH)
    assert fold(text) == "sh" + ";f" * MAX_DEPTH + " 1\n"
    assert fold(f"a`b\n {2**64 - 1}\n") == f"a`b {2**64 - 1}\n"


def test_a_bad_file_spoils_the_run(run, tmp_path):
    for name, message in [("/dev/zero", "/dev/zero:1: the line is longer"),
                          (tmp_path, f"{tmp_path}:1: Is a directory"),
                          (tmp_path / "none", "none: No such file")]:
        status, folded, errors = run(HEADER, "-", name)
        assert (status, folded) == (1, "") and message in errors


def test_write_errors(run):
    with open("/dev/full", "w") as full:
        status, _, errors = run(HEADER, stdout=full)
    assert status == 1 and "cannot write standard output" in errors
    assert run(HEADER, "--palette-map=/dev/full")[:2] == (1, "")


@pytest.mark.parametrize("command, cause", [
    ("--palette-map=in in", "in: it is the input in"),
    ("--palette-map=./in other in", "./in: it is the input in"),
    ("--palette-map=hard in", "hard: it is the input in"),
    ("--palette-map=soft in", "soft: it is the input in"),
    ("--palette-map=in soft", "in: it is the input soft"),
    ("--palette-map=in <in", "in: it is the input <stdin>"),
    ("--palette-map=in other - <hard", "in: it is the input <stdin>"),
    ("--palette-map=/dev/stdin <in", "it is the input <stdin>"),
    ("--palette-map=map --palette=map in", "map: it is the input map"),
    ("--palette-map=map in >>map", "map: it is standard output too"),
    ("in >>hard", "standard output: it is the input in"),
    ("<in >>in", "standard output: it is the input <stdin>"),
    ("--palette-map=new --palette=rules in >>rules", "it is the input rules"),
    ("--palette-map in other", "in: it exists, and is not a palette map"),
    ("--palette-map=in < <(cat in)", "is not a palette map"),
    ("--palette-map=rules in", "is not a palette map"),
    ("--palette-map=mixed in", "is not a palette map"),
    ("--palette-map=zeros in", "is not a palette map")])
def test_destroys_no_file(folder, tmp_path, command, cause):
    files = {"in": perf_sample("main"), "other": perf_sample("other"),
             "map": "main->red\n", "rules": "main -> red\n",
             "mixed": "main->red\nmy notes\n", "zeros": "\0" * 100}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    os.link(tmp_path / "in", tmp_path / "hard")
    (tmp_path / "soft").symlink_to("in")

    done = subprocess.run(
        ["bash", "-c", f'"$0" {command}', folder / "stackfold"], cwd=tmp_path,
        stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert {name: (tmp_path / name).read_text() for name in files} == files
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@each("old", {
    "empty": "",
    "ours": "->#e0e0e0\nv(T)->rgb(1, 2,3)\nv<T>->red\np-)q->#123\na-->red\n",
    "edited": "main->rgb(229,80,41)\r\n\r\n#é b->Blue",
    "long": "x" * (MAX_LINE + 9) + "->red\n"})
def test_replaces_an_earlier_map(fold, tmp_path, old):
    (tmp_path / "old").write_text(old)
    for name in "old", "new":
        fold(perf_sample("main"), f"--palette-map={tmp_path}/{name}")
    assert (tmp_path / "old").read_text() == (tmp_path / "new").read_text()


def test_a_device_may_serve_twice(run):
    with open(os.devnull, "w") as null:
        assert run(HEADER, f"--palette-map={os.devnull}", stdout=null)[0] == 0


def test_usage(run, fold):
    manual = CHECKOUT / "Documentation/tools/stackfold.rst"
    options = set(re.findall(r"--[a-z-]+", fold("", "--help")))
    assert "--mark-kernel" in options
    assert options <= set(re.findall(r"--[a-z-]+", manual.read_text()))
    for wrong in ("--what", "--format=what", "--palette=alone"):
        assert run(HEADER, wrong)[:2] == (2, "")


@pytest.mark.parametrize("name", ["perf", "ftrace", "dtrace", "x86-sysrq",
                                  "hist", "bpftrace", "bcc", "proc"])
def test_streams(folder, name):
    sample, memory = samples.ALL[name], 8 << 20
    copies = 3 * memory // len(sample.text)
    done = subprocess.run(
        [folder / "stackfold", "-k"], input=sample.text * copies, text=True,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA,
                                              (memory, memory)))
    assert done.stdout == re.sub(r"(?m)\d+$",
                                 lambda count: str(int(count[0]) * copies),
                                 sample.folded), done.stderr


def test_many_stacks_are_sorted(fold):
    names = [f"f{number}" for number in range(5000)]
    text = "".join(map(perf_sample, names)) * 2
    assert fold(text) == "".join(f"sh;{name} 2\n" for name in sorted(names))


def mutated(rng, text):
    donor = as_bytes(rng.choice(list(samples.ALL.values())).text)
    data = bytearray(as_bytes(text))
    for _ in range(rng.randint(1, 6)):
        at, start = rng.randrange(len(data) + 1), rng.randrange(len(donor))
        data[at:at + rng.choice([0, 1, 9])] = rng.choice(
            [b"", b"\n", b";", rng.randbytes(1), donor[start:start + 30]])
    return bytes(data)


@each("sample", samples.ALL)
def test_mutations(run, sample):
    rng = random.Random(sample.text)
    for _ in range(60):
        status, folded, errors = run(mutated(rng, sample.text), "-km")
        if status:
            assert (status, folded) == (1, "")
            assert re.fullmatch(r"<stdin>:\d+: .+\n", errors)
        else:
            assert re.fullmatch(r"([^;\n]+(;[^;\n]+)* \d+\n)+", folded)


@pytest.mark.slow
def test_libfuzzer(tmp_path, capsys):
    output(["make", f"O={tmp_path}", "CLANG=clang-19", "fuzzer"],
           flamegraph.SOURCE)
    # The corpus is kept, and so is any input that found a fault.
    kept = CACHE / "fuzz-stackfold"
    (kept / "corpus").mkdir(parents=True, exist_ok=True)
    for name, sample in samples.ALL.items():
        (kept / "corpus" / name).write_text(sample.text)
    for form in OFF_CPU_FORMS:
        (kept / "corpus" / form.__name__).write_text(
            "".join(form(*switch) for switch in SWITCHES))

    log = step("Fuzzing stackfold",
               [tmp_path / "fuzz-stackfold", "-timeout=20", "-max_len=2048",
                f"-max_total_time={FUZZ_SECONDS}", "corpus"],
               kept / "log", kept)
    with capsys.disabled():
        print("", *re.findall(r"^#\d+\s+DONE.*", log, re.M))
    assert int(re.search(r"^Done (\d+) runs", log, re.M)[1]) > 100_000


def drawn(folder, text, title="A title"):
    """The SVG's root, and the colour of each frame."""
    (folder / "input.txt").write_bytes(as_bytes(text))
    folded, picture = flamegraph.draw(folder / "input.txt", folder, title)
    assert folded.read_text().endswith("\n")
    root = ElementTree.parse(picture).getroot()
    return root, {group.find(SVG + "title").text.rpartition(" (")[0]:
                  group.find(SVG + "rect").get("fill")
                  for group in root.iter(SVG + "g")}


def test_default_colours(folder):
    _, colours = drawn(folder, samples.X86_OOPS.text + samples.MIPS.text)
    colours |= drawn(folder, samples.PERF.text)[1]
    colours |= drawn(folder, samples.DTRACE.text)[1]
    kinds = [
        ["vfs_read_[k]", "read_zero_[k]", "unix`sys_syscall_[k]"],
        ["sysvec_apic_timer_interrupt_[k]",
         "asm_sysvec_apic_timer_interrupt_[k]"],
        ["demo`demo_tick_[k]", "demo`demo_read_[k]", "zfs`zfs_read_[k]"],
        ["main", "Pool::run", "libc.so.1`read"],
        ["[unreliable:no-cfi]", "[no frames]"],
    ]
    found = [{colours[name] for name in kind} for kind in kinds]
    assert [len(kind) for kind in found] == [1] * len(kinds)
    assert len(set.union(*found)) == len(kinds)


def test_symbols_stay_text(folder):
    names = {"<script>x</script>": "(script)x(/script)", "a&b;c": "a&b:c",
             "&lt;": "&lt:", "operator->": "operator-)", 'a"b': 'a"b',
             "\\'+x+'": "?'+x+'", "é" * 300: "é" * 300, "a\udcc3": "a?",
             "x" + "é" * 300: "x" + "é" * 300}
    root, colours = drawn(folder, perf_sample(*names), "<b> & é")
    assert set(colours) == {"all", "sh", *names.values()}
    assert {colours[name] for name in names.values()} == {colours["sh"]}
    assert len(list(root.iter(SVG + "script"))) == 1
    assert "<b> & é" in [text.text for text in root.iter(SVG + "text")]


@pytest.fixture
def paint(run, tmp_path):
    def paint(rules, text):
        (tmp_path / "rules").write_text(rules)
        status, _, errors = run(text, f"--palette={tmp_path}/rules",
                                f"--palette-map={tmp_path}/map")
        return errors if status else (tmp_path / "map").read_text()
    return paint


def test_first_rule_wins(paint):
    rules = ("\ufeff# mine\r\n\r\n^ab → red\r\n"
             "-> -> #123\n^(a|v<) -> rgb(1, 2,3)")
    assert paint(rules, perf_sample("ab", "ac", "p->q", "v<T>")) == (
        "ab->red\nac->rgb(1, 2,3)\np-)q->#123\n"
        "v(T)->rgb(1, 2,3)\nv<T>->rgb(1, 2,3)\n")


def test_shown_palette_is_the_default(fold, paint, tmp_path):
    fold(samples.PERF.text, f"--palette-map={tmp_path}/default")
    assert (paint(fold("", "--show-palette"), samples.PERF.text)
            == (tmp_path / "default").read_text())


@pytest.mark.parametrize("rule, cause", [
    ("a red", "expected"), ("( -> red", "bad regex"), ("a -> #12", "a colour"),
    ('a -> red" onload="x', "a colour"), ("", "the palette has no rules")])
def test_bad_palette(paint, rule, cause):
    assert f"rules:2: {cause}" in paint(f"# mine\n{rule}\n", HEADER)
