# SPDX-License-Identifier: GPL-2.0
"""Interrupts all over code that is being traced."""

import re

import pytest

from . import sweep
from .. import qemu
from ..qemu import TEST_PARAMETERS, TRACING

SAMPLES = 15000
SAMPLE = f"write {TEST_PARAMETERS}/sample {SAMPLES}"
HITS = f"cat {TRACING}/kprobe_profile"

# Each calls the next, and the last two are joined by a tail call.
NESTED = ("sampled_body", "sampled_alloca", "sampled_realigned",
          "sampled_leaf", "sampled_tail_caller", "sampled_tail_callee")


def tracer(name, functions="sampled_*"):
    return [f"write {TRACING}/set_ftrace_filter {functions}",
            f"write {TRACING}/current_tracer {name}"]


def return_probes(functions=NESTED):
    return [*(f"append {TRACING}/kprobe_events r:{name} {name}"
              for name in functions),
            f"write {TRACING}/events/kprobes/enable 1"]


# Takes back what those two do, and empties the buffer.
UNTRACE = [f"write {TRACING}/current_tracer nop",
           *(f"truncate {TRACING}/{file}" for file in (
               "set_event", "kprobe_events", "set_ftrace_filter", "trace"))]

TRACERS = {
    "function": tracer("function"),
    "function_graph": tracer("function_graph"),
    "kretprobes": return_probes(),
    "both return hooks": return_probes() + tracer("function_graph"),
}


@pytest.fixture(scope="module")
def sampled(kernel):
    return qemu.boot_for_all(
        kernel, "sample", {name: [*setup, SAMPLE, HITS, *UNTRACE]
                           for name, setup in TRACERS.items()},
        cpus=1, icount=True)


@pytest.mark.early
@pytest.mark.parametrize("name", TRACERS)
def test_known_chain(kernel, sampled, name, capsys):
    console = sampled[name]
    assert not re.search("guest: error|WARNING|BUG", console.text)
    line = console.after(SAMPLE)
    found = {key: int(value)
             for key, value in re.findall(r"(\w+)=(\d+)", line)}
    with capsys.disabled():
        print(f"\n{kernel.name}, {name}: {line}")

    assert found["reliable_but_wrong"] == 0, line
    assert found["perfect"] == found["in_chain"] > 30, line
    # The rest are in the tracer. A probe's handler may have interrupts off.
    assert found["in_chain"] < 0.7 * SAMPLES or name == "kretprobes"
    hits = re.findall(r"sampled_\w+ +(\d+)", console.after(HITS))
    assert sum(int(count) > 100 for count in hits) == (
        len(NESTED) if "ret" in name else 0), hits
    assert found["reliable"] == SAMPLES


@pytest.mark.slow
@pytest.mark.parametrize("name", ["function", "function_graph"])
def test_workload(kernel, module, name):
    # With the timer's own path traced, so slow a guest would do no work.
    traced = "vfs_* *_write_iter tcp_* ip_* sock_* *fault* *folio* *vma* *mod*"
    probed = "tcp_sendmsg", "tcp_sendmsg_locked"
    script = sweep.workload(("fork", "network", "module"),
                            f"await {TEST_PARAMETERS}/sweep_samples 10000")
    console = qemu.boot(
        kernel, f"sweep-{name}",
        [*return_probes(probed), *tracer(name, traced), *script], [module],
        cpus=1, icount=True)
    assert not re.search("guest: error|WARNING|BUG", console.text)
    result = sweep.Sweep(console)
    judge = sweep.Judge(kernel, module, [*probed, *traced.split()])
    assert not result.wrong(judge)
    assert result.reliable >= 0.999 * result.samples, result.report()
