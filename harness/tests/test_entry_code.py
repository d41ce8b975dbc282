# SPDX-License-Identifier: GPL-2.0
"""What the series does to the instructions of the entry code."""

import difflib
import re
from collections import Counter

import pytest

from . import disassembly
from .. import kernel as kernels, tree
from ..process import output

pytestmark = [pytest.mark.slow, pytest.mark.alone,
              pytest.mark.targets("x86_64", "arm64", "mipsel", "mips64")]

OBJECTS = {
    "x86_64": ["arch/x86/entry/entry_64.o", "arch/x86/kernel/ftrace_64.o",
               "arch/x86/kernel/head_64.o", "arch/x86/lib/retpoline.o"],
    "arm64": [f"arch/arm64/kernel/{name}.o"
              for name in ("entry", "entry-ftrace", "head")],
    "mips": [f"arch/mips/{name}.o" for name in (
        "kernel/entry", "kernel/genex", "kernel/head", "kernel/mcount",
        "kernel/r4k_switch", "mm/tlbex-fault")],
}
SYSTEM_CALLS = {"mipsel": ["arch/mips/kernel/scall32-o32.o"],
                "mips64": ["arch/mips/kernel/scall64-n64.o"]}

# With the option, MIPS has another trampoline in place of the rest.
PART = {"arch/mips/kernel/mcount.o": ["--disassemble=return_to_handler"]}

X86_FIXED = "HEAD^{/^objtool: Generate}~1"

# On x86 PUSH_AND_CLEAR_REGS moves from three callees into the stubs, and that
# changes the padding. In a callee it also moves the return address.
X86_PUSHED = "rdx rcx rax r8 r9 r10 r11 rbx rbp r12 r13 r14 r15"
X86_CLEARED = "esi edx ecx r8d r9d r10d r11d ebx ebp r12d r13d r14d r15d"
X86_MOVED = re.compile(
    r"(push %rdi\npush %rsi\n"
    r"|push %rsi\nmov 0x8\(%rsp\),%rsi\nmov %rdi,0x8\(%rsp\)\n)"
    + "".join(f"push %{reg}\n" for reg in X86_PUSHED.split())
    + r"(push %rsi\n)?"
    + "".join(f"xor %{reg},%{reg}\n" for reg in X86_CLEARED.split())
    + r"|^((data16 |cs )*nop.*|xchg %ax,%ax|int3)\n", re.M)

# On MIPS, for the two ways onto the IRQ stack and for each CPU's first C
# function. And return_to_handler keeps its return address in its frame. It is
# then all that its object has, and a nop pads that.
MIPS_ADDED = {"+ move s8,sp": 2, "- j": 2, "+ jal": 2, "+ move a0,sp": 1,
              "- move ra,v0": 1, "+ nop": 1}
ADDED = {"x86_64": {},
         # The nops never run: one is before ret_from_fork, and one pads it.
         "arm64": {"+ str x30, [sp, #88]": 1, "+ ldr x30, [sp, #88]": 1,
                   "- mov x30, x0": 1, "+ nop": 2},
         "mipsel": {**MIPS_ADDED, "+ sw ra,156(sp)": 1, "+ lw ra,156(sp)": 1},
         "mips64": {**MIPS_ADDED, "+ sd ra,248(sp)": 1, "+ ld ra,248(sp)": 1}}

EVA = "CONFIG_CPU_MIPS32_3_5_FEATURES=y\nCONFIG_CPU_MIPS32_3_5_EVA=y\n"


@pytest.fixture(scope="session")
def upstream(target, linux):
    """With the fixes that stand alone, if they change its entry code."""
    commit = X86_FIXED if target.arch == "x86_64" else "base"
    return tree.copy(f"upstream-{target.arch}",
                     output(["git", "rev-parse", commit], linux).strip())


def objects(target):
    return OBJECTS[target.arch] + SYSTEM_CALLS.get(target.name, [])


def code(target, build_dir):
    """Without addresses, which an added instruction would move."""
    return [re.sub(r"\s+", " ", re.sub(r"\w+ <.*", "", insn)).strip()
            for name in objects(target) for _, insn, _ in
            disassembly.instructions.__wrapped__(target, build_dir / name,
                                                 *PART.get(name, ()))]


def build(target, linux, name, config):
    kernel = kernels.Kernel(target, f"entry-{name}", linux)
    kernel.set_config(config)
    kernel.make("Building entry code", "build", *objects(target))
    return kernel.dir


def check_unchanged(target, linux, upstream, name, config):
    ours, theirs = (build(target, source, f"{name}-{whose}", config)
                    for source, whose in ((linux, "ours"), (upstream, "base")))
    assert "CONFIG_STACK_UNWIND=y" not in (ours / ".config").read_text()
    for file in objects(target):
        listing = [f"{target.cross}objdump", "-dr", file]
        assert output(listing, ours) == output(listing, theirs), file
    return ours


def option_off(target):
    config = (kernels.built(target).dir / ".config").read_text()
    return config.replace("CONFIG_STACK_UNWIND=y\n", "")


def test_with_the_option_off_and_on(target, linux, upstream):
    off = check_unchanged(target, linux, upstream, "off", option_off(target))
    # Livepatch and user stacks both move the registers in a task_struct. So
    # there is no livepatch unless the kernel has it without the option too.
    on = build(target, linux, "on", (off / ".config").read_text()
               + "CONFIG_STACK_UNWIND=y\nCONFIG_STACK_UNWIND_USER=n\n")
    assert "CONFIG_STACK_UNWIND=y" in (on / ".config").read_text()
    before, after = code(target, off), code(target, on)
    if target.arch == "x86_64":
        before, after = (
            X86_MOVED.sub("", "\n".join([*listing, ""])).splitlines()
            for listing in (before, after))
    changes = Counter()
    matcher = difflib.SequenceMatcher(a=before, b=after, autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            changes.update(f"- {insn}" for insn in before[start:end])
            changes.update(f"+ {insn}" for insn in after[new_start:new_end])
    assert len(before) > 500
    assert changes == ADDED[target.name]


@pytest.mark.targets("mipsel")
def test_with_eva(target, linux, upstream):
    ours = check_unchanged(target, linux, upstream, "eva",
                           option_off(target) + EVA)
    assert "CONFIG_EVA=y" in (ours / ".config").read_text()
