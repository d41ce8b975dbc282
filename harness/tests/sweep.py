# SPDX-License-Identifier: GPL-2.0
"""Sample a workload, and judge each step of each trace by the machine code."""

import re
from collections import Counter
from fnmatch import fnmatch

from . import traces
from .disassembly import ANYWHERE, Program, whole_kernel
from .. import elf, qemu, shared
from ..process import output
from ..qemu import DEBUGFS, TEST_PARAMETERS

START, STOP = (f"write {TEST_PARAMETERS}/sweep {on}" for on in (1, 0))
RESULT = f"cat {DEBUGFS}/unwind_sweep"

# The objects whose code saves the registers of an exception or a system call.
ENTRY_CODE = {
    "x86_64": ["arch/x86/entry/entry_64.o"],
    "arm64": ["arch/arm64/kernel/entry.o"],
    "mips": ["arch/mips/kernel/entry.o", "arch/mips/kernel/genex.o",
             "arch/mips/kernel/scall*.o", "arch/mips/mm/tlbex-fault.o"],
}

# The last frame of a kernel thread, and of an idle task.
ROOTS = {
    "x86_64": {"kthread": {"ret_from_fork_asm"},
               "idle": {"common_startup_64"}},
    "arm64": {"kthread": {"ret_from_fork"},
              "idle": {"__primary_switched", "__secondary_switched"}},
    "mips": {"kthread": {"ret_from_kernel_thread"},
             "idle": {"kernel_entry", "smp_bootstrap"}},
}

# MIPS entry code loads these into $31, and jumps to a handler.
MADE_UP_RETURNS = {"ret_from_exception", "restore_all"}

RETURN_HOOKS = {"return_to_handler", "arch_rethook_trampoline"}

# Like an exception, these give the traced function its link register back.
TRAMPOLINES = {"ftrace_caller", "ftrace_call", "ftrace_graph_call",
               "ftrace_graph_caller", "ftrace_stub"}


def workload(names, *script):
    """Sweep while these workers and `script` run."""
    return [START, *(f"start {name}" for name in names), *script, "stop", STOP,
            RESULT]


def _link_module(kernel, module):
    """Give its calls of its own functions their targets."""
    linked = shared.own(module.with_suffix(".linked"))
    flags = re.search(r"ld -r (.*?) -T",
                      (module.parent / f".{module.name}.cmd").read_text())[1]
    emulation = re.search(r"-m ?\S+", flags)[0].split()
    output([f"{kernel.target.cross}ld", *emulation, "-o", linked, module,
            "-Ttext=0x1000000", "--unresolved-symbols=ignore-all"])
    return linked


class Judge:
    def __init__(self, kernel, module, traced=()):
        self.arch = kernel.target.arch
        self.traced = traced
        self.programs = [whole_kernel(kernel.target, kernel.vmlinux),
                         Program(kernel.target, _link_module(kernel, module))]
        self.imports = output(["nm", "-uj", module]).split()
        self.entry_code = {
            name for pattern in ENTRY_CODE[self.arch]
            for file in kernel.dir.glob(pattern)
            for _, name in elf.symbols(file)}

    def _is_among(self, function, names):
        """kallsyms gives only one of the names at an address."""
        addresses = self.programs[0].addresses
        return any(addresses[function] & addresses[name] for name in names)

    def _is_made_up(self, callee, return_address):
        vmlinux = self.programs[0]
        name, at_start, _ = return_address.partition("+0x0/")
        if not at_start:
            return False
        # A relocatable kernel jumps to start_kernel() with $31 at the end of
        # kernel_entry(), which is also the start of the next function.
        if callee == "start_kernel":
            return any(vmlinux.function_at(start - 1)
                       in vmlinux.addresses["kernel_entry"]
                       for start in vmlinux.addresses[name])
        return self._is_among(name, MADE_UP_RETURNS)

    def call(self, callee, return_address, target):
        # The function that was called has returned, into a tracer.
        if self._is_among(callee, RETURN_HOOKS):
            return target != "!"
        # x86 copies ftrace_caller, and a copy has no name.
        if target.startswith("0x") and callee.startswith("0x"):
            return 0 <= int(callee, 16) - int(target, 16) < 512
        if target == "!":
            return self.arch == "mips" and self._is_made_up(callee,
                                                            return_address)
        return target in (ANYWHERE, callee) or any(
            ANYWHERE in reachable or program.addresses[callee] & reachable
            for program in self.programs
            for reachable in map(program.reachable, program.addresses[target]))

    def freed_call(self, callee, caller):
        vmlinux = self.programs[0]
        return any(self.call(callee, "", vmlinux.names[target])
                   for address in vmlinux.addresses[caller]
                   for target in vmlinux.calls[address])

    def exception(self, handler, interrupted):
        """A thunk or out-of-line code also has the next frame's exact PC."""
        vmlinux, module = self.programs
        if self.arch == "x86_64" and "__x86_indirect_" in handler:
            return any(program.addresses[interrupted] & program.landings
                       for program in self.programs)
        # A copy of ftrace_caller or of a probed instruction has no name.
        if handler.startswith(("0x", "ftrace_regs_call")):
            return any(fnmatch(interrupted, name) for name in self.traced)
        # A PLT goes by the name of the module's last function.
        if (self.arch == "arm64" and module.addresses[handler]
                and self._is_among(interrupted, self.imports)):
            return True
        if any(vmlinux.jumps[address] & vmlinux.addresses[interrupted]
               for address in vmlinux.addresses[handler]):
            return True
        return self._is_among(handler, self.entry_code | TRAMPOLINES)

    def root(self, kind, function):
        return self._is_among(function, ROOTS[self.arch].get(kind,
                                                             self.entry_code))


class Sweep:
    def __init__(self, console):
        self.steps = Counter()
        for line in traces.guest_lines(console.after(RESULT)):
            count, *words = re.sub(r" \[\w+\]", "", line).split()
            self.steps[tuple(words)] += int(count)
        self.samples = self.steps["samples",]

    def of_kind(self, kind):
        return {step[1:]: count for step, count in self.steps.items()
                if step[0] == kind}

    def wrong(self, judge):
        """The steps that cannot be right, with their counts."""
        found = {(kind, *step): count
                 for kind in ("call", "freed-call", "exception", "root")
                 for step, count in self.of_kind(kind).items()
                 if not getattr(judge, kind.replace("-", "_"))(*step)}
        return {**found, **self.of_kind("paths-differ")}

    @property
    def reliable(self):
        return sum(self.of_kind("root").values())

    def report(self):
        lines = [f"{self.samples} samples at {self.steps['distinct-pcs',]} "
                 f"PCs, {self.steps['idle',]} of them idle; "
                 f"{self.reliable / self.samples:.3%} reliable"]
        unreliable = Counter(self.of_kind("unreliable"))
        lines += [f"{count:8} {verdict:12} {function}"
                  for (verdict, function), count in unreliable.most_common()]
        return "\n".join(lines)


def run(kernel, name, samples, workers):
    module = qemu.demo_module(kernel)
    script = workload(workers,
                      f"await {TEST_PARAMETERS}/sweep_samples {samples}")
    return qemu.boot(kernel, name, script, [module], icount=True,
                     limit=qemu.TIME_LIMIT + samples // 300)
