# SPDX-License-Identifier: GPL-2.0
"""Traces from all over a busy kernel, beside the emulator's stack of calls."""

import re

import pytest

from .. import kernel as kernels, qemu, userland
from ..judge import trial, workload
from ..judge.record import FORGED, REAL

# Each change of the tracers adds thousands more.
FEW = 15_000

# What some samples must have on their stack. arm64 runs a kprobe's copy with
# all interrupts masked, and whether any of its veneers runs is up to the link.
FEATURES = {"x86_64": ("generated", "detour", "thunk", "tracer"),
            "arm64": ("generated", "tracer"),
            "mips": ("generated", "detour", "aside", "tracer")}

ITS = "indirect_target_selection=force"
NO_SRSO = "spec_rstack_overflow=off"

# The CPU model, the command line, and thunks that run only in such a mode.
X86_MODES = {
    "retpoline": ("", "pti=on", ["__x86_indirect_thunk_rax+0xa"]),
    "lfence": ("", "spectre_v2=retpoline,lfence", []),
    "none": ("", "mitigations=off", []),
    "retbleed": ("EPYC", f"retbleed=unret {NO_SRSO}",
                 ["retbleed_return_thunk+0x0"]),
    # Zen 5. Without SMT, mainline leaves Zen 1 and 2 as they are.
    "srso": ("EPYC-Milan,family=26", "",
             ["srso_return_thunk+0x0", "srso_safe_ret+0x5"]),
    "srso-alias": ("EPYC-Milan", "", ["srso_alias_return_thunk+0x0"]),
    "its": ("Skylake-Client", ITS, ["its_return_thunk+0x0"]),
    "call-depth": ("Skylake-Client", "retbleed=stuff",
                   ["call_depth_return_thunk+0x0"]),
}


def limit(samples):
    return 2 * qemu.TIME_LIMIT + samples // 100


def judge_workload(kernel, name, samples, capsys, **machine):
    result = trial.run(kernel, name, workload.script(kernel, samples),
                       limit(samples), **machine,
                       preparation=workload.preparation(kernel))
    with capsys.disabled():
        print(f"\n{kernel.name}, {name}: {result.record}")
    check_work_was_done(kernel, result.console)
    check_traces(result.record, samples)
    return result


def check_work_was_done(kernel, console):
    assert not re.search("WARNING: CPU|BUG|Oops", console.text)
    assert not [command for command, text in console.parts
                if "guest: error" in text
                and not command.startswith(f"{workload.ADD_PROBE} p:")]
    rounds = dict(re.findall(r"worker (\S+): (\d+) rounds", console.text))
    assert all(int(rounds[name]) for name in workload.workers(kernel)), rounds

    hits = dict(re.findall(r"guest: +(\w+) +(\d+) +\d+",
                           console.after(workload.PROBE_HITS)))
    assert all(int(hits[name]) for name in workload.return_probed(kernel))
    assert sum(int(count) > 0 for name, count in hits.items()
               if name.startswith("at_")) >= 10, hits


def check_exact(record):
    assert not record.wrong, record.mistakes()
    assert not record.lost
    assert not record.inexact
    assert not record.unjudged
    assert not record.blocked


def check_traces(record, samples):
    check_exact(record)
    assert record.counts["samples"] >= samples
    assert all(record.counts[f"{kind}-right"] > 100 for kind in REAL)
    assert all(record.caught_share(kind) >= 0.999 for kind in FORGED), \
        "".join(map(str, record.passed))


@pytest.mark.early
@pytest.mark.parametrize("samples", [
    FEW, pytest.param(1_000_000, marks=[
        pytest.mark.slow, pytest.mark.targets("x86_64", "arm64", "mips64")])])
def test_workload(kernel, samples, capsys):
    record = judge_workload(kernel, f"judge-{samples}", samples, capsys).record
    assert record.counts["places"] > 3000 and len(record.judged) > 200
    assert all(record.counts[name] for name in FEATURES[kernel.target.arch])
    assert record.counts["nmis"] > samples / 50 or kernel.target.arch == "mips"
    # A few samples leave the share to chance.
    assert record.reliable_share >= (0.99999 if samples > FEW else 0.9995)


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64", "mipsel")
def test_two_cpus(kernel, capsys):
    judge_workload(kernel, "judge-smp", FEW, capsys, cpus=2)


PATCH = ["insmod /judge_patch.ko",
         "until /sys/kernel/livepatch/judge_patch/transition 0"]
GRAPH = [f"write {qemu.TRACING}/set_ftrace_filter target_s* find_get_pid",
         f"write {qemu.TRACING}/current_tracer function_graph"]


@pytest.mark.arch("mips")
@pytest.mark.parametrize("name, preparation", [
    ("alone", PATCH),
    pytest.param("graph-first", PATCH + GRAPH, marks=pytest.mark.slow),
    ("graph-last", GRAPH + PATCH)])
def test_each_instruction_of_a_redirect(kernel, name, preparation):
    """Only patched functions are traced. The latest callback runs first."""
    result = trial.run(
        kernel, f"judge-redirect-{name}",
        ["start calls", *trial.wait_for(5000)], limit(5000),
        preparation=preparation)
    assert not re.search("WARNING:|BUG|Oops|guest: error", result.console.text)
    check_exact(result.record)
    judged = {place.partition("+")[0] for place in result.record.judged}
    assert {"_mcount", "ftrace_caller", "ftrace_call",
            "ftrace_regs_set_instruction_pointer"} <= judged
    assert ("return_to_handler" in judged) == (name != "alone")


@pytest.mark.slow
@pytest.mark.targets("arm64")
def test_modules_far_from_the_kernel(kernel, capsys):
    """They call it, and ftrace, through PLTs."""
    record = judge_workload(kernel, "judge-far", FEW, capsys,
                            far_modules=True).record
    assert record.counts["thunk"] > 100


@pytest.mark.slow
@pytest.mark.targets("x86_64")
@pytest.mark.parametrize("variant, mode", [
    (variant, mode) for variant in ("unwind", "no-padding")
    for mode in X86_MODES if (variant, mode) != ("no-padding", "call-depth")])
def test_mitigations(target, variant, mode, capsys):
    cpu_model, cmdline, thunks = X86_MODES[mode]
    result = judge_workload(kernels.built(target, variant), f"judge-{mode}",
                            FEW, capsys, cpu_model=cpu_model, cmdline=cmdline)
    assert set(thunks) <= set(result.record.judged)


def judge_worker(kernel, worker, samples, **options):
    return trial.run(kernel, f"judge-{worker}",
                     [f"start {worker}", *trial.wait_for(samples)],
                     limit(samples), **options).record


def check_generated_code(record):
    check_exact(record)
    assert record.counts["generated-reliable"] > 1000


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64")
def test_while_programs_come_and_go(target, capsys):
    """On two CPUs, under KASAN and lockdep."""
    workers = "trampolines", "filters", "seccomp", "churn", "churn"
    result = trial.run(
        kernels.built(target, "debug"), "judge-churn", trial.wait_for(FEW),
        3 * limit(FEW), cpus=2, preparation=[
            qemu.USE_JIT, *(f"start {name} warm" for name in workers)])
    with capsys.disabled():
        print(f"\n{target.name}, churn: {result.record}")
    assert not re.search("WARNING:|BUG|Oops|guest: error", result.console.text)
    rounds = re.findall(r"worker \w+: (\d+) rounds", result.console.text)
    assert len(rounds) == len(workers) and min(map(int, rounds)) > 5
    check_generated_code(result.record)


@pytest.mark.slow
@pytest.mark.targets("x86_64", "arm64")
def test_bpftrace(kernel, capsys):
    inside = workload.instructions(kernel, "ksys_read")[6]
    probes = ("kprobe:ksys_write", f"kprobe:ksys_read+{inside}",
              "kretprobe:ksys_read", "kfunc:vfs_write", "kretfunc:vfs_read")
    program = ",".join(probes) + " { @[probe] = count(); @stack = kstack(2) }"
    stop = "bash pkill -INT bpftrace; pidwait bpftrace || :; grep @ /said"
    result = trial.run(
        kernel, "judge-bpftrace",
        ["start filters", *trial.wait_for(FEW), stop], 3 * limit(FEW),
        files=[userland.folder(kernel.target, "bpftrace")],
        preparation=[f"bash echo '{program} i:ms:99 {{ print(\"on\") }}' >/p",
                     "bash set -m; bpftrace -B none /p >/said 2>&1 &",
                     "bash until grep -qx on /said; do sleep 1; done"])
    with capsys.disabled():
        print(f"\n{kernel.name}, bpftrace: {result.record}")
    hits = re.findall(r"@\[.*\]: (\d+)", result.console.after(stop))
    assert len(hits) == len(probes), result.console.after(stop)
    check_generated_code(result.record)


@pytest.mark.targets("x86_64")
def test_a_frame_that_is_sized_at_run_time(kernel):
    record = judge_worker(kernel, "unusual", 3000)
    assert not record.wrong, record.mistakes()
    assert record.unreliable["unknown", "target_sized_at_run_time"]


@pytest.mark.targets("x86_64")
def test_the_judge_can_fail(kernel):
    """A hint is false, and interrupts come only by chance."""
    record = judge_worker(kernel, "false-hint", 3000, aim=False)
    assert record.wrong.total() > 100 and len(record.unjudged) > 100
    assert re.search(r"\* target_liar\S+ +target_false_hint\+",
                     record.mistakes())
