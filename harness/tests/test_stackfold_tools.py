# SPDX-License-Identifier: GPL-2.0
"""stackfold on the forms that perf, histograms and BPF tools can print."""

import itertools

import pytest

from . import stack_samples as samples
from .stackfold import HEADER, each, perf_sample

# Each field, as tools/perf/builtin-script.c pads it.
TASK_FIELDS = {"comm": "", "tid": f"{71:7} ", "cpu": "[001] ",
               "misc": "K     ", "tod": "2026-12-25 19:03:21.000100 ",
               "time": f"{'5.000100':>12}: ", "period": f"{250:10} ",
               "event": "cycles:P: "}
CHAIN = f"\n\t{0x4010:16x} f (/a)\n\t{0x4020:16x} main (/a)\n"
NOTICES = ("Warning:\nProcessed 9 events and lost 1 chunks!\n\n"
           "Check IO/CPU overload!\n\n instruction trace error type 1 time "
           "5.000100000 cpu 0 pid 71 tid 71 ip 0x4010 code 7: Overflow\n"
           "Failed to open /a, continuing without symbols\n")


@pytest.mark.parametrize("chain", [True, False], ids=["chain", "flat"])
def test_any_fields_in_the_header(run, chain):
    for size in range(len(TASK_FIELDS) + 1):
        for names in itertools.combinations(TASK_FIELDS, size):
            # Only a pid shows where a name ends that looks like a field.
            comm = "Pool K" if "tid" in names else "sh"
            fields = {**TASK_FIELDS,
                      "comm": f"{comm} " if chain else f"{comm:>16} "}
            sample = "".join(fields[name] for name in names)
            sample += CHAIN + "\n" if chain else f" {0x4010:16x} f (/a)\n"
            root = comm.replace(" ", "_") + ";" if "comm" in names else ""
            count = 500 if "period" in names else 2
            assert run(sample * 2) == (
                0, f"{root}{'main;' * chain}f {count}\n", ""), sample


@pytest.mark.parametrize("before, after", [
    (f"{0x7f00:16x} heap (/b)", ""), (f"{0x21:16x} |OP LOAD|LVL L1 hit", ""),
    ("", " ABI:2    AX:0x1    BX:0x0 "), ("", " ilen: 3 insn: 48 8b 13"),
    ("", f"{0x1234:16x} 4K N/A"), ("", " \t IPC: 1.20 (6/5) "),
    ("", " 0x10 (/a)/0x20 (/a)/P/-/-/0 "), ("", f" => {0x10:16x} g (/b)"),
    ("", "\t\tadd %rax, %rbx"),
    ("", "\n|12       return 0;\n"),
    ("", f"\n\tf+12:\n\t{0x4010:016x}\tinsn: 48 8b 13\t# PRED\n"),
    ("", "\nsh 1 2.0: \tmetric:    1.20  insn per cycle")])
def test_any_fields_around_the_frames(fold, before, after):
    start = HEADER[:-1] + " " + before
    assert fold(f"{start}{CHAIN}{after}\n" * 2) == "sh;main;f 2\n"
    assert fold(f"{start} {0x4010:16x} f (/a){after}\n" * 2) == "sh;f 2\n"


@each("text, folded", {
    "notices": ((perf_sample("f") + "\n" + NOTICES) * 2, "sh;f 2\n"),
    "dsoff": (HEADER + f"\t{1:16x} [unknown] (/lib/c.so+0x10)\n",
              "sh;[c.so] 1\n"),
    "latency": (f"      sh {71:7} {1:3} {'5.000100':>12}: 1 cycles:{CHAIN}",
                "sh;main;f 1\n"),
    "guest": (f"VM:{12:5} VCPU:003 " + perf_sample("f"), "sh;f 1\n"),
    "number-in-name": (f"sh 5.0: {CHAIN}\nPool 2 5.0: {CHAIN}",
                       "Pool_2;main;f 1\nsh;main;f 1\n"),
    "retyped": (f"sh   71   250 cycles:{CHAIN}Warning:\n", "sh;main;f 250\n"),
    "printed-less-indented": ("\n    f+1\n    g+2\n", "g;f 1\n"),
    "inlined-source": (HEADER + f"\t{1:16x} f\n  f.h:1 (inlined)\n"
                       f"\t{1:16x} g (/a)\n  g.c:1\n", "sh;g;f 1\n"),
    "empty-chain": (f"sh {CHAIN}\nsh \n\n", "sh 1\nsh;main;f 1\n"),
    "hex-names": ("".join(f"{comm:>16} {71:5}/{71:<5}  {0x4010:16x} {name}\n"
                          for comm, name in [("dd", "add"), ("sh", "main"),
                                             ("tmux: server", "main")]),
                  "dd;add 1\nsh;main 1\ntmux:_server;main 1\n"),
    "hash-in-name": (perf_sample("f") + "\n#" + perf_sample("g"),
                     "#sh;g 1\nsh;f 1\n"),
    "other-pmus": ("".join(perf_sample("f").replace("cycles", event)
                           for event in ("ibs_op//", "ibs_fetch//")),
                   "sh;f 1\n"),
    "bcc-verbose": (f"    #0  0x10 f+0x1\n    {'-':17}dd (71)\n        4\n",
                    "dd;f 4\n"),
    "ctrl-c": ("^C@[\n    f+1\n]: 3\n", "f 3\n"),
    "printed-after-pid": ("4242\n        f+1\n        g+2\n" * 2, "g;f 2\n"),
    "printed": ("sh 123456\n        f+1\n        g+2\n\n123456\n"
                "        f+1\n        g+2\n", "g;f 2\n"),
    "printed-perf": ("\n\tffffffff81000010 f+1\n\tffffffff81000020 g+2\n"
                     * 2, "g;f 2\n"),
    "printed-raw": ("sh\n7f0000001030\n401000\n",
                    "0x401000;0x7f0000001030 1\n"),
    "printed-unknown": ("\n        0x7f10\n        main+1\n",
                        "main;0x7f10 1\n"),
    "user-first": ("@[\n    f+1\n,\n    ksys_read+1\n]: 1\n"
                   "@[\n    f+1\n,\n    g+1\n]: 2\n",
                   "f;g 2\nf;ksys_read 1\n"),
    "stack-as-value": ("@v[71]:\n        f+1\n        g+2\n", "g;f 1\n"),
    "hitcount": ("{ stacktrace:\n  f+0x1/0x9\n} hitcount: 4\n", "f 4\n"),
    "hex-value": ("# trigger info: hist:keys=stacktrace:vals=hitcount,n.hex\n"
                  "{ stacktrace:\n  f+0x1/0x9\n} hitcount: 4  n: 10\n",
                  "f 16\n"),
})
def test_folds(fold, text, folded):
    assert fold(text) == folded


def test_a_hybrid_cpu(run, fold):
    text = "".join(perf_sample(name).replace("cycles", event)
                   for name, event in [("a", "cpu_atom/cycles/P"),
                                       ("b", "cpu_core/cycles/P"),
                                       ("c", "cpu_core/instructions/P")])
    assert "left out 1 samples" in run(text)[2]
    assert fold(text) == fold(text, "-e", "cycles") == "sh;a 1\nsh;b 1\n"
    assert fold(text, "-e", "cpu_core/cycles/P") == "sh;b 1\n"
    assert fold(text.replace("cycles", "event=0x3c")) == "sh;a 1\n"


def test_one_map_is_counted(run, fold):
    text = "@n[\n    f+1\n]: 1\n@bytes[\n    f+1\n]: 4096\n"
    assert run(text) == (0, "f 1\n", "stackfold: counted @n, and left out 1 "
                         "stacks of other maps: see --event\n")
    assert fold(text, "--event=@bytes") == "f 4096\n"


def test_the_values_of_a_histogram(run, fold, refused):
    text = "{ stacktrace:\n  f+0x1/0x9\n} hitcount: 4  a: 5  b: 6\n"
    refused(text, 3, "choose a value with --value: a, b")
    refused(text, 3, "no value c", "--value=c")
    assert [fold(text, f"--value={name}") for name in ("hitcount", "a", "b")
            ] == ["f 4\n", "f 5\n", "f 6\n"]
    full = samples.HIST.text.replace("Dropped: 0", "Dropped: 7")
    assert "note: the histogram was full" in run(full)[2]


def fields(old, new, state):
    return (f"prev_comm=t{old} prev_pid={old} prev_prio=120 prev_state={state}"
            f" ==> next_comm=t{new} next_pid={new} next_prio=120")


def by_perf(time, cpu, old, new, state, name):
    return (f"t{old} {old} [{cpu:03}] {time:.6f}: sched:sched_switch: "
            f"{fields(old, new, state)}\n\t{0x10:16x} {name} (/a)\n\n")


def by_switch_events(time, cpu, old, new, state, name):
    return (by_perf(time, cpu, old, 999, state, name)
            + f"t{new} {new} [{cpu:03}] {time:.6f}: PERF_RECORD_SWITCH IN\n")


def by_ftrace(time, cpu, old, new, state, name):
    entry = f"t{old}-{old} [{cpu:03}] d..2. {time:.6f}:"
    return (f"{entry} sched_switch: {fields(old, new, state)}\n"
            f"{entry} <stack trace>\n => {name}\n")


def by_plugin(time, cpu, old, new, state, name):
    return by_ftrace(time, cpu, old, new, state, name).replace(
        fields(old, new, state),
        f"t{old}:{old} [120] {state} ==> t{new}:{new} [120]")


OFF_CPU_FORMS = by_perf, by_switch_events, by_ftrace, by_plugin
# Task 1 comes back on another CPU. Task 2 dies, and a new task gets its pid.
SWITCHES = [(1.0, 0, 1, 2, "S", "sleep"), (1.5, 0, 2, 0, "R+", "preempt"),
            (1.75, 0, 0, 2, "R", "idle"), (2.0, 0, 2, 0, "X", "exit"),
            (4.0, 1, 0, 1, "R", "idle"), (5.0, 1, 1, 2, "S", "sleep"),
            (5.000007, 1, 2, 1, "D", "outlasts")]


@pytest.mark.parametrize("form", OFF_CPU_FORMS)
def test_off_cpu(run, form):
    text = "".join(form(*switch) for switch in SWITCHES)
    assert run(text, "--off-cpu") == (
        0, "t1;sleep 3000007\nt2;preempt 250000\n", "")


def test_off_cpu_under_the_function_tracer(fold):
    text = "".join(by_ftrace(*switch).replace(
        "<stack trace>", "stack_trace_save <-__schedule\n"
        f"t{switch[2]}-{switch[2]} [{switch[1]:03}] d..2. 9.0: <stack trace>")
        for switch in SWITCHES)
    assert fold(text, "--off-cpu") == "t1;sleep 3000007\nt2;preempt 250000\n"


def test_off_cpu_tells_of_a_wait_with_no_end(run):
    """Task 2 dies, with no switch to it since it left the CPU."""
    text = "".join(by_perf(*SWITCHES[index]) for index in (0, 1, 3, 4))
    assert "counted 1 waits, and left out 1 " in run(text, "--off-cpu")[2]


@pytest.mark.parametrize("form, loss", [
    (by_perf, "t 9 [000] 3.0: PERF_RECORD_LOST lost 9\n"),
    (by_ftrace, "CPU:1 [LOST 9 EVENTS]\n"),
    (by_ftrace, "##### CPU 1 buffer started ####\n")])
def test_off_cpu_over_lost_events(run, form, loss):
    parts = [form(*switch) for switch in SWITCHES]
    _, folded, errors = run("".join([*parts[:4], loss, *parts[4:]]),
                            "--off-cpu")
    assert folded == "t1;sleep 7\nt2;preempt 250000\n"
    assert "counted 2 waits, and left out 1 " in errors


@each("text, line, cause", {
    "on-cpu": (perf_sample("f"), 2, "needs sched_switch"),
    "cut": (by_perf(*SWITCHES[0]).replace("next_prio=120", ""), 1, "cut"),
    "pid-for-tid": (by_switch_events(*SWITCHES[0]).replace("t1 1", "t1 7"), 4,
                    "print tid"),
    "one-task": (by_perf(*SWITCHES[0]), 3, "--switch-events"),
    "backwards": (by_perf(*SWITCHES[5]) + by_perf(*SWITCHES[4]), 4,
                  "backwards"),
    "counter": (by_ftrace(*SWITCHES[0]).replace("1.000000", "17"), 1,
                "in seconds"),
})
def test_off_cpu_refuses(refused, text, line, cause):
    refused(text, line, cause, "--off-cpu")


@each("text, line, cause", {
    "cut-frame": (perf_sample("f") + f"\t{1:16x} vfs_re\n\n" + HEADER, 3,
                  "cut short"),
    "cut-dso": (HEADER + f"\t{1:16x} f (/usr/li\n", 2, "cut short"),
    "cut-header": (perf_sample("f") + "\nsh      71 [000]   5.00\n", 4,
                   "cut short"),
    "cut-event": (perf_sample("f") + "\nsh 1 2.0: 1 cyc\n", 4, "cut short"),
    "no-address": (HEADER + "\tmain (/a)\n", 2, "expected a frame"),
    "lost-tabs": (f"sh {CHAIN}\n".expandtabs() * 2, 8, "no stacks"),
    "perf-double-spaced": (f"\n\t{1:16x} f\n\n\t{2:16x} g\n", 4, "line blank"),
    "map-tail": ("        f+1\n]: 3\n", 2, "start missing"),
    "cut-value": ("{ stacktrace:\n} hitcount: 4  n: 5\n"
                  "{ stacktrace:\n} hitcount: 4\n", 4, "cut short"),
    "spoilt-header": (perf_sample("f") + f"\nwhat?{CHAIN}", 4, "expected"),
    "perf-prefix": ("".join(f"vm: {line}\n" for line
                            in perf_sample("f").splitlines()), 2, "prefix"),
    "ftrace-prefix": ("vm: a-1 [000] 1.0: <stack trace>\nvm:  => f\n", 2,
                      "prefix"),
    "bpftrace-prefix": ("vm: @[\nvm:     f+1\nvm: ]: 1\n", 3, "prefix"),
    "open-comment": (" 0) | /* <stack trace>\n => f\n", 2, "cut short"),
    "no-value": ("@[\n    f+1\n", 2, "cut short"),
    "buckets": ("@[\n    f+1\n]:\n[4, 8)  2 |@@|\n", 3, "a count or a sum"),
    "negative": ("@[\n    f+1\n]: -1\n", 3, "not negative"),
    "three-stacks": ("@[" + "\n    f+1\n," * 3, 6, "third stack"),
    "two-kernels": ("@[" + "\n    ksys_read+1\n," * 2 + " a]: 1", 5, "both"),
    "double-spaced": ("\n        f+1\n\n        g+1\n", 4, "line blank"),
    "percent": ("{ stacktrace:\n} hitcount (%):  1.50\n", 2, "whole number"),
    "bcc-no-count": (samples.BCC.text + "    f\n",
                     len(samples.BCC.text.splitlines()) + 1, "cut short"),
    "bcc-flush-left": (f"f\n{'-':17}dd (71)\n4\n", 2, "indent"),
})
def test_refuses(refused, text, line, cause):
    refused(text, line, cause)
