# SPDX-License-Identifier: GPL-2.0
"""The proofs, what each edits in its copy of the sources, and its bugs.

A bug is a fault that `prove.py --bugs` plants in the copy. The proof must then
fail, or it would be no proof.
"""

from prover import Edit, Proof

CFI = "kernel/unwind/cfi/"
LOOKUP = CFI + "table/lookup.c"
CALLER = CFI + "walk/caller.h"
EXPR = CFI + "walk/expr.c"
FAST = CFI + "walk/fast.c"
HOOKS = CFI + "walk/hooks.c"
STACK = CFI + "walk/stack.h"
STEP = CFI + "walk/step.c"
JIT = CFI + "text/jit_index.c"
WALK = CFI + "walk/walk.h"
USER = CFI + "user/"
X86 = "arch/x86/kernel/"
ARM64 = "arch/arm64/kernel/"
MIPS = "arch/mips/kernel/"


def loop(file: str, head: str, contract: str, arch: str = "") -> Edit:
    """Put the name of a contract between a loop's head and its body."""
    return Edit(file, head, f"{head} {contract}", arch)


TABLES = [
    Proof("table_check",
          edits=[loop(LOOKUP, "i++, text++)", "EACH_TEXT")],
          bugs=[Edit(LOOKUP, "block_shift) + 2ULL", "block_shift) + 1ULL")]),
    Proof("table_region",
          edits=[loop(LOOKUP, "while (low < high)", "SEARCH_TEXTS")],
          bugs=[Edit(LOOKUP, "low = middle + 1", "low = middle")]),
    Proof("table_rows",
          edits=[loop(LOOKUP, "while (peek(&block) & 1)", "SKIP_STRAYS"),
                 loop(LOOKUP, "number < table->rules.count;)", "EACH_ROW")],
          bugs=[Edit(LOOKUP, "successor >= table", "successor > table"),
                Edit(LOOKUP, "index[1] / 8 <=", "index[1] / 16 <=")]),
    Proof("table_step",
          edits=[loop(LOOKUP, "block.bit += UNWIND_STRAY_BITS)",
                      "EACH_STRAY")],
          bugs=[Edit(LOOKUP, ")) % UNWIND_MAX_STEPS;", "));")]),
    Proof("table_rule",
          edits=[loop(LOOKUP, "i++, list++)", "EACH_LOCATION")],
          bugs=[Edit(LOOKUP, "DIV_ROUND_UP(rule->expr_size, sizeof(u16))",
                     "rule->expr_size / sizeof(u16)"),
                Edit(LOOKUP, "loc->reg < UNWIND", "loc->reg <= UNWIND")]),
]

# CBMC cannot read at an address that was a number, so these two reads go
# through a model.
GUESSES = [
    Edit(MIPS + "unwind_guess.c", "unwind_is_call(&insn[-2])",
         "({ __auto_type call = READ_TEXT(insn[-2]); "
         "unwind_is_call(&call); })", "mips"),
    Edit(MIPS + "unwind_guess.c", "(insn[-1])", "(READ_TEXT(insn[-1]))",
         "mips"),
    loop(MIPS + "unwind_guess.c", "offset += sizeof(long))", "SCAN_STACK",
         "mips"),
]

CHECKED_STEP = [
    Proof("find_stack",
          bugs=[Edit(X86 + "unwind_cfi.c", "return low && addr", "return addr",
                     "x86"),
                Edit(ARM64 + "unwind_cfi.c", "base + SCS_SIZE",
                     "base + SCS_SIZE + 8", "arm64"),
                Edit(MIPS + "unwind_cfi.c", "return base && addr",
                     "return addr", "mips")]),
    Proof("stack_word",
          bugs=[Edit(STACK, "index >= (stack", "index > (stack")]),
    Proof("hooks", unwind=34,
          bugs=[Edit(HOOKS, "i < MAX_HOOKS && ", "")]),
    Proof("operand", unwind=12,
          bugs=[Edit(EXPR, "return m->next < m->size", "return m->next <= m->size")]),
    Proof("operation", unwind=18,
          bugs=[Edit(EXPR, "return below < m->depth", "return below <= m->depth"),
                Edit(EXPR, "!b ? fail(m, UNWIND_BAD_RULE) : a % b", "a % b")]),
    Proof("expression",
          edits=[loop(EXPR, "!m.error; nr_ops++)", "EACH_OPERATION")],
          bugs=[Edit(EXPR, " || nr_ops >= MAX_OPS", ""),
                Edit(EXPR, "m->depth < MAX_DEPTH", "m->depth <= MAX_DEPTH")]),
    Proof("locate",
          bugs=[Edit(STEP, "(u16)loc->offset +", "loc->offset +"),
                Edit(STACK, "return id != UNWIND_NO_STACK && ", "return ")]),
    Proof("apply",
          bugs=[Edit(CALLER, "frame->nr_stays < UNWIND_MAX_STAYS", "true"),
                Edit(CALLER, "(frame->stacks_left | BIT(frame->stack_id))",
                     "BIT(frame->stack_id)")]),
    Proof("prologue", arch="mips",
          edits=[loop(MIPS + "process.c", "while (ip < ip_end)",
                      "EACH_INSTRUCTION")],
          bugs=[Edit(MIPS + "process.c", "end - start - 4,", "end - start,")]),
    Proof("checked_step", unwind=66, edits=GUESSES,
          bugs=[Edit(STEP, "sp >= UNW_SP(frame) && ", ""),
                Edit(X86 + "unwind_cfi_thunks.c", "nr < 16", "nr <= 16",
                     "x86"),
                Edit(ARM64 + "unwind_cfi_thunks.c",
                     " && aarch64_insn_is_b(branch)", "", "arm64"),
                Edit(MIPS + "unwind_guess.c",
                     "__kernel_text_address(addr - 2 * INSN_SIZE) &&", "",
                     "mips")]),
]

TEXT = [
    Proof("text", bugs=[Edit(CFI + "text/text.c", "!table || ", "")]),
    Proof("generated",
          edits=[loop(JIT, "for_each_probe(i, index, pc >> GRANULE_SHIFT)",
                      "EACH_SLOT")],
          bugs=[Edit(JIT, "i = (i + 1) &", "i = (i + 2) &")]),
    Proof("generated_row",
          edits=[loop(JIT, "nr -= nr / 2)", "HALVE_ROWS")],
          bugs=[Edit(JIT, "code->nr_rows > 2", "code->nr_rows > 1")]),
]

# CBMC compares and adds pointers only within an object, and a stack is not
# one. These do it as the CPU does.
FLAT = [
    Edit(FAST, "sp >= top", "(ulong)sp >= (ulong)top"),
    Edit(FAST, "cfa <= sp", "(ulong)cfa <= (ulong)sp"),
    Edit(FAST, "cfa >= top", "(ulong)cfa >= (ulong)top"),
    Edit(FAST, "sp + step->rise", "PLUS(sp, step->rise)"),
    Edit(FAST, "cfa - step->pc", "PLUS(cfa, -step->pc)"),
    Edit(FAST, "cfa - step->fp", "PLUS(cfa, -step->fp)", count=2),
]

WALKS = [
    Proof("start",
          bugs=[Edit("include/linux/unwind_arch.h",
                     "*stack = (struct unwind_stack){};\n\treturn id;",
                     ";\n\treturn id;")]),
    Proof("next_frame",
          bugs=[Edit(CFI + "frame.c",
                     "if (!fast || !unwind_cfi_fast_step(frame))",
                     "if (!fast || unwind_cfi_fast_step(frame))")]),
    Proof("sinks",
          bugs=[Edit(CFI + "stacktrace.c", "skip ? store : store + size",
                     "store + size")]),
    Proof("walk",
          edits=[loop(WALK, "sink) && !frame->done)", "EACH_FRAME")],
          bugs=[Edit(WALK, "\t\tunwind_cfi_checked_step(frame);\n", "")]),
]

FAST_STEPPER = [
    Proof("find_step",
          bugs=[Edit(FAST, "\ttext->size = region.text->size;\n",
                     "\ttext->size = region.text->size + 1;\n")]),
    Proof("follow_calls",
          edits=[*FLAT, loop(FAST, "for (;;)", "EACH_CALL")],
          bugs=[Edit(FAST, "(0xff * sizeof(long))", "(0xfd * sizeof(long))"),
                Edit(FAST, " || (unsigned long)cfa % sizeof(long)", "")]),
    Proof("fast_steps",
          edits=[loop(FAST, "\tdo", "EACH_STRETCH")],
          bugs=[Edit(FAST, "if (!take_step(frame, text.region.table->saved_at, step) || frame->done)", "if (take_step(frame, text.region.table->saved_at, step) && frame->done)")]),
    Proof("take_step",
          bugs=[Edit(FAST, "if (unwind_check_sp(frame, caller) ||",
                     "if ((unwind_check_sp(frame, caller), false) ||")]),
]

USER_STACKS = [
    Proof("user_read",
          bugs=[Edit(USER + "read.c", "PAGE_SIZE - offset_in_page(addr)",
                     "PAGE_SIZE")]),
    Proof("user_map",
          edits=[loop(USER + "map.c", "while (low < high)", "SEARCH_RANGES"),
                 Edit(USER + "map.c", "range->file", "FILE_OF(range)",
                      count=5)],
          bugs=[Edit(USER + "map.c", "high = map->nr;", "high = map->nr + 1;")]),
    Proof("user_probes", unwind=66,
          bugs=[Edit(USER + "probes.c", " && i < MAX_URETPROBE_DEPTH", "")]),
    Proof("user_start", bugs=[Edit(X86 + "ustack.c", "in_nmi() && interrupted && ", "in_nmi() && ", "x86"),
                Edit(ARM64 + "ustack.c", "regs->regs[29];", "regs->regs[-29];", "arm64"),
                Edit(MIPS + "ustack.c", "NULL : regs;", "NULL : interrupted;", "mips")]),
    Proof("user_rule",
          bugs=[Edit(CFI + "table/user.h", " + sizeof(whole) <=", " <="),
                Edit(X86 + "ustack.c", "column >= ARRAY", "column > ARRAY", "x86"),
                Edit(MIPS + "ustack.c", "column >= ARRAY", "column > ARRAY", "mips")]),
    Proof("user_step",
          bugs=[Edit(USER + "step.c", "recent[2 * hash]", "recent[2 * hash + 1]"),
                Edit(USER + "step.c", "failed:\n\tuser_read_access_end();", "failed:")]),
    Proof("user_text",
          bugs=[Edit(USER + "step.c", " - (text->low - text->start))", ")")]),
    Proof("user_walk",
          edits=[loop(USER + "step.c", "while (!err)", "EACH_USER_FRAME")],
          bugs=[Edit(USER + "step.c", "next + walk->size;", "next + walk->size + 1;")]),
]

PROOFS = [*TABLES, *TEXT, *CHECKED_STEP, *FAST_STEPPER, *WALKS, *USER_STACKS]
