# SPDX-License-Identifier: GPL-2.0
"""stackfold on kernel logs as they reach a bug report."""

import itertools
import re
import textwrap

import pytest

from . import stack_samples as samples
from .stackfold import each

TRACES = {name: log for name, log in samples.LOGS.items() if name != "proc"}
STAMP = "[   12.000100] "
ARM64 = ["Call trace:", " a+0x1/0x9", " b+0x1/0x9 [demo]", " c+0x1/0x9",
         " el0t_64_sync+0x1/0x9"]
WHOLE = "el0t_64_sync;c;b;a 1\n"


def prefixed(prefix, lines):
    return "".join(f"{prefix}{line}\n" for line in lines)


@each("sample", samples.LOGS)
@pytest.mark.parametrize("prefix", [
    "[    5.000100] ", "[    5.000100][   T71] ", "[    C1] ", "\n", "> > ",
    "<4>[    5.000100] ", "[Fri Dec 25 19:03:21 2026] ", "[  +0.000004] ",
    "[    5.000100 <    0.000004>] ", "2026-12-25T19:03:21,000100+00:00 ",
    "kern  :warn  : [    5.000100] ", "4,339,5000100,-,caller=T71;",
    "Dec 25 19:03:21 box kernel: ", "Dec  5 19:03:21 box kernel: [ 5.0001] ",
    "2026-12-25T19:03:21.0001+01:00 box kernel: ", "[ 5.0001] box kernel: ",
    "6.12.0-rc1+,4,339,5000100,-,caller=T71,ncfrag=0/90;", "# ", "# [ 5.0] ",
    "qemu_1  | ", "E       ", "stderr: ", "+", "    MESSAGE=", "log.txt:12:",
    "12-25 19:03:21.123     0     0 W         : ", "Dec 25 19:03:21 10.0.0.2 ",
])
def test_log_prefixes(fold, sample, prefix):
    text = "".join(prefix + line for line in sample.text.splitlines(True))
    assert fold(text, "-k") == sample.folded


def test_callers_interleave(fold):
    logs = TRACES.values()
    lines = ([f"[ 5.0][ T{pid}] {line}\n" for line in log.text.splitlines()]
             for pid, log in enumerate(logs))
    text = "".join(map("".join, itertools.zip_longest(*lines, fillvalue="")))
    assert fold(text, "-k").splitlines() == sorted(
        line for log in logs for line in log.folded.splitlines())


def test_other_programs_in_a_syslog(fold):
    text = "".join(f"Dec 25 19:03:21 box kernel: {line}\n"
                   "Dec 25 19:03:21 box cron[9]: jobs:\n"
                   for line in samples.ARM64.text.splitlines())
    assert fold(text, "-k") == samples.ARM64.folded


def test_thousands_of_callers(fold):
    text = "".join(f"[T{pid}] {line}\n" for pid in range(3000)
                   for line in samples.X86_TASK.format("a", pid).splitlines())
    assert fold(text) == "kthread;schedule 3000\n"


@each("sample", samples.LOGS)
@pytest.mark.parametrize("stamp", ["", STAMP, "# " + STAMP])
@pytest.mark.parametrize("prompt", ["root@guest:~# ", "[me@box tmp]$ "])
def test_a_prompt_before_any_line(fold, sample, stamp, prompt):
    lines = prefixed(stamp, sample.text.splitlines()).splitlines(True)
    for first in range(3):
        text = "".join(prompt * (number % 3 == first) + line
                       for number, line in enumerate(lines))
        assert fold(text, "-k") == sample.folded, text


@pytest.mark.parametrize("prefix", ["", STAMP, "# ", "qemu | " + STAMP,
                                    "Dec 25 19:03:21 box kernel: "])
@pytest.mark.parametrize("message", [
    "usb 1-1: new device strings:", "Mem-Info:", "guest login:", "ok",
    "musb: len 4 != 8 ?", "demo: Allocated 4 rings:", "x+0x1/0x9 took long",
    "demo: task:sh state:R done", "handlers:",
    "lr : x+0x1/0x9", "calling  x+0x0/0x9 @ 1", "ESR:  0x96000004",
    "softirqs last  enabled at (1): [<ffff800080010000>] x+0x1/0x9",
    " #0: ffff000001 (&a){+.+.}-{3:3}, at: x+0x1/0x9", "eth0 (10.0.0.1:80)",
    "    # demo_test: x+0x1/0x9", "WARNING: CPU: 1 PID: 7 at a.c:1 x+0x1/0x9"])
def test_another_message_anywhere(fold, prefix, message):
    lines = [line for frame in ARM64 for line in (frame, message)]
    assert fold(prefixed(prefix, lines)) == WHOLE


def longer(text):
    """With names that are long enough for every kind of line to be broken"""
    return re.sub(r"(demo_|__die|kthread)", r"\1" + "x" * 40, text)


@each("sample", TRACES)
@pytest.mark.parametrize("quote", ["", "> "])
@pytest.mark.parametrize("prefix", [STAMP, "[   12.000100][   T71] ",
                                    "Dec 25 19:03:21 box kernel: " + STAMP])
def test_wrapped_by_a_mailer(fold, sample, prefix, quote):
    lines = [part for line in longer(sample.text).splitlines()
             for part in textwrap.wrap(prefix + line, 72,
                                       break_long_words=False,
                                       break_on_hyphens=False)]
    assert fold(prefixed(quote, lines), "-k") == longer(sample.folded)


@each("sample", TRACES)
def test_wrapped_by_a_terminal(run, sample):
    lines = prefixed(STAMP, longer(sample.text).splitlines()).splitlines()
    for width in range(64, 100):
        text = "".join(line[at:at + width] + "\n" for line in lines
                       for at in range(0, len(line), width))
        status, folded, errors = run(text, "-k")
        assert ("wrapped" in errors if status
                else folded == longer(sample.folded)), text


@each("text, folded", {
    "rsyslog": (prefixed("box kernel: ", [
        *ARM64[:3], "message repeated 2 times: [  b+0x1/0x9 [demo]]",
        *ARM64[3:]]), "el0t_64_sync;c;b;b;b;a 1\n"),
    "syslogd": (prefixed("box kernel: ", ARM64[:2])
                + "box last message repeated 2 times\n", "a;a;a 1\n"),
    "repeated-noise": (prefixed("box kernel: ", [
        *ARM64, "message repeated 99999999999 times: [ eth0: up]"]), WHOLE),
    "saved-stack": (prefixed("", [*ARM64, "page last allocated via order 0",
                                  " x+0x1/0x9"]), WHOLE),
    "header-in-prose": ("Here is the Call Trace:\n\n" + prefixed(STAMP, ARM64),
                        WHOLE),
    "header-without-stamp": ("Call Trace:\n" + STAMP + "a (fs/a.c:1)\n",
                             "a 1\n"),
    "source-on-next-line": (prefixed(STAMP, ["Call Trace:", "a"])
                            + f"(fs/{'a' * 50}.c:1)\n", "a 1\n"),
    "rust": ("Call Trace:\n<a::B as c::D>::e (rust/a.rs:1)\nf::g (:?)\n",
             "f::g;<a::B as c::D>::e 1\n"),
    "syzkaller": ("RIP: 0010:a a.h:1 [inline]\nRIP: 0010:b+0x1/0x9 b.c:1\n"
                  f"Call Trace:\n c\n{'c' * 60}.h:1 [inline]\n"
                  " d d.h:1 [inline] (P)\n", "d;c;b;a 1\n"),
    "disassembly": ("Call Trace:\na (a.c:1)\n"
                    "2a:* 0f 00 2d verw 0x2bd933(%rip) # 0x2bd95b\n", "a 1\n"),
    "kfence": ("Call trace:\n a+0x1/0x9\nUse-after-free read (in kfence-#7):\n"
               " x+0x1/0x9\n", "a 1\n"),
    "saved-on-mips": ("Call Trace:\n[<80100000>] a+0x1/0x9\n x+0x1/0x9\n",
                      "a 1\n"),
    "pc-after-the-end": ("Call Trace:\n a+0x1/0x9\n---[ end trace 0 ]---\n"
                         "RIP: 0010:x+0x1/0x9\n", "a 1\n"),
    "another-end": (prefixed("", [*ARM64[:2], "---[ end trace 0 ]---",
                                  *ARM64[2:]]), WHOLE),
    "message-for-frames": ("Call trace:\nlr : x+0x1/0x9\n"
                           "unwind: unreliable (running): the task is running",
                           "[unreliable:running];[no frames] 1\n"),
    "irq-handlers": ("Call trace:\n a+0x1/0x9\nhandlers:\n[<a1b2c3d4>] x\n",
                     "a 1\n"),
    "flowed": (f"Call Trace:\n ?\n {'x' * 70}+0x1/0x9\n a+0x1/0x9\n", "a 1\n"),
    "wrapped-record": (f"4,1,5,-;RIP:\n0010:{'a' * 60}+0x1/0x9\n"
                       "4,2,5,-;Call Trace:\n", f"{'a' * 60} 1\n"),
    "path-with-space": ("Call Trace:\na (/my src/a.c:1)\n", "a 1\n"),
    "proc-by-prompt": ("[<0>] a+0x1/0x9\n[me@a.lan ~]# cat\n" * 2, "a 2\n"),
    "grep-n": ("7:Call trace:\n8- a+0x1/0x9\n9-flags:0x8\n", "a 1\n"),
    "old-irq": (prefixed(STAMP, ["Call Trace:",
                                 " <IRQ>  [<ffffffff81000010>] a+0x1/0x9"]),
                "a 1\n"),
    "proc-quoted": ("> [<0>] a+0x1/0x9\n> # cat 2/stack\n> [<0>] a+0x1/0x9\n"
                    "> [<0>] 0xffffffffffffffff\n", "a 2\n"),
    "proc-in-a-report": (prefixed("", [*ARM64, "[<0>] x+0x1/0x9"]),
                         WHOLE + "x 1\n"),
    "proc-headed": ("==> 1 <==\n[<0>] a+0x1/0x9\n==> 2 <==\n[<0>] a+0x1/0x9\n",
                    "a 2\n"),
    "proc-by-grep": ("1/stack:[<0>] a+0x1/0x9\n2/stack:[<0>] a+0x1/0x9\n",
                     "a 2\n"),
    "proc-deepest": ("[<0>] a+0x1/0x9\n" * 65, f"a 1\na{';a' * 63} 1\n"),
})
def test_folds(fold, text, folded):
    assert fold(text) == folded


@each("text, note", {
    "no-end": ("Call Trace:\n <TASK>\n a+0x1/0x9\n", "3: note: the trace"),
    "glued": ("Call Trace:\n a+0x1/0x9\nStarted cron. b+0x1/0x9\n",
              "3: note: this is left out"),
    "heading": ("Call trace:\n a+0x1/0x9\ndumping stack:\n x+0x1/0x9\n",
                "3: note: this heading"),
    "stray-pc": ("See also RIP: 0010:x+0x1/0x9\nCall Trace:\n a+0x1/0x9\n",
                 "2: note: the last"),
    "no-newline": ("Call Trace:\n a+0x1/0x9", "2: note: the last line"),
})
def test_notes(run, text, note):
    status, folded, errors = run(text)
    assert (status, folded) == (0, "a 1\n")
    assert errors.startswith(f"<stdin>:{note}")


def test_a_blank_line_between_stacks_of_proc(run):
    stack = "[<0>] a+0x1/0x9\n[<0>] b+0x1/0x9\n"
    assert "a blank line does not part" in run(f"{stack}\n{stack}")[2]


def test_notes_do_not_flood(run):
    errors = run("Call Trace:\n <TASK>\n a+0x1/0x9\n" * 25)[2].splitlines()
    assert errors[10:] == ["stackfold: <stdin>: 15 more notes"]


def test_a_wrapped_module(fold, refused):
    text = f"Call trace:\n {'a' * 60}+0x1/0x9\n[demo]\n"
    assert fold(text) == "a" * 60 + " 1\n"
    refused(text, 3, "wrapped", "--modules")


def test_the_module_of_a_decoded_frame(fold):
    text = ("Call Trace:\na (/src/a.c:4 (discriminator 1)) demo\n"
            "b (b.c:1) [demo 0123abcd]\nc (entry_64.o:?)\n")
    assert fold(text, "-m") == "c;demo`b;demo`a 1\n"


@each("text, line, cause", {
    "cut-in-name": ("Call trace:\n a+0x1/0x9\n vfs_wr\n c+0x1/0x9\n", 3,
                    "cut short"),
    "cut-at-the-end": ("Call Trace:\na (fs/a.c:1)\nvfs_wr", 3, "cut short"),
    "cut-in-offset": ("Call trace:\n a+0x1/0x9\n b+0x1\n", 3, "cut short"),
    "cut-pc": ("RIP: 0010:vfs_wr\n", 1, "cut short"),
    "cut-user": ("[<0>] a+0x1/0x9\nkernel: reliable\n[<u>] /a+0x1\n", 3,
                 "cut short"),
    "quoted-printable": ("Call trace:\n vfs_wr=\nite+0x1/0x9\n", 2, "wrapped"),
    "pager": ("Call trace:\n vfs_wr>\n c+0x1/0x9\n", 2, "cut short"),
    "wrapped-source": ("Call Trace:\na (f\ns/a.c:1)\n", 2, "wrapped"),
    "cut-inline": ("Call Trace:\n a fs/a.h:1 [in\n b+0x1/0x9\n", 2, "cut"),
    "arm-task": ("task:sh state:S\n a from b+0x1/0x9\n", 2, "architecture"),
    "no-header": ("Hello\n a+0x1/0x9\n", 2, "is the start missing"),
    "lost-header": (samples.X86_OOPS.text + " <TASK>\n",
                    len(samples.X86_OOPS.text.splitlines()) + 1,
                    "lost its start"),
    "mixed": (prefixed("", sorted(ARM64 * 2, key=ARM64.index)), 10,
              "at the same time"),
    "dropped": (prefixed("", [*ARM64[:2], "** 3 printk messages dropped **"]),
                3, "lost lines"),
    "too-often": (prefixed("", ARM64[:2]) + "last message repeated 9000 times",
                  3, "deeper"),
    "proc-joined": ("".join(f"[<0>] {name}+0x1/0x9\n" for name in (
        "ret_from_fork", "asm_exc_page_fault", "a")), 3, "begin a stack"),
    "arm": ("Call trace:\n unwind_backtrace from show_stack+0x10/0x14\n", 2,
            "another architecture"),
    "old-arm": ("CPU: 0 PID: 1 Comm: sh Not tainted\n"
                "[<c0100000>] (a) from [<c0200000>] (b+0x10/0x14)\n", 2,
                "another architecture"),
    "powerpc": (prefixed(STAMP, ["Call Trace:", "[c000000001a00000] "
                                 "[c000000000100000] a+0x1/0x9 (unreliable)"]),
                2, "another architecture"),
    "s390": ("Call Trace:\n [<0000000000100000>] a+0x1/0x9\n"
             "([<0000000000200000>] b+0x1/0x9)\n", 3, "another architecture"),
    "i386": ("CPU: 0 PID: 1 Comm: sh Not tainted\nEIP: a+0x1/0x9\n", 2,
             "another architecture"),
})
def test_refuses(refused, text, line, cause):
    refused(text, line, cause)
