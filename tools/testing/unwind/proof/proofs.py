# SPDX-License-Identifier: GPL-2.0
"""The proofs, what each edits in its copy of the sources, and its bugs.

A bug is a fault that `prove.py --bugs` plants in the copy. The proof must then
fail, or its assumptions would be hiding the code from it.
"""

from cbmc import Edit, Proof

CFI = "kernel/unwind/cfi/"
LOOKUP = CFI + "table/lookup.c"
JIT = CFI + "text/jit_index.c"
CALLER = CFI + "walk/caller.h"
EXPR = CFI + "walk/expr.c"
FAST = CFI + "walk/fast.c"
STACK = CFI + "walk/stack.h"
STEP = CFI + "walk/step.c"
WALK = CFI + "walk/walk.h"
USER_MAP = CFI + "user/map.c"
USER_STEP = CFI + "user/step.c"
X86 = "arch/x86/kernel/"
ARM64 = "arch/arm64/kernel/"
MIPS = "arch/mips/kernel/"


def loop(file: str, head: str, contract: str, arch: str = "") -> Edit:
    """Put the name of a contract between a loop's head and its body."""
    return Edit(file, head, f"{head} {contract}", arch)


TABLES = [
    Proof("table_check", patience=200,
          edits=[loop(LOOKUP, "i++, text++)", "EACH_TEXT")],
          bugs=[Edit(LOOKUP, "block_shift) + 2ULL", "block_shift) + 1ULL")]),
    Proof("table_region",
          edits=[loop(LOOKUP, "while (low < high)", "SEARCH_TEXTS")],
          bugs=[Edit(LOOKUP, "low = middle + 1", "low = middle")]),
    Proof("table_rows",
          edits=[loop(LOOKUP, "while (peek(&block) & 1)", "SKIP_STRAYS"),
                 loop(LOOKUP, "number < table->rules.count;)", "EACH_ROW")],
          bugs=[Edit(LOOKUP, "successor >= table", "successor > table"),
                Edit(LOOKUP, "index[1] / 8 <=", "index[1] / 16 <="),
                # Assembly that has no model must not be skipped.
                Edit(LOOKUP, "\tblock->bit += 2 * zeros",
                     '\tasm("" : "+r" (zeros));\n\tblock->bit += 2 * zeros')]),
    Proof("table_step",
          edits=[loop(LOOKUP, "+= UNWIND_STRAY_BITS)", "EACH_STRAY")],
          bugs=[Edit(LOOKUP, ")) % UNWIND_MAX_STEPS;", "));")]),
    Proof("table_rule",
          edits=[loop(LOOKUP, "i++, list++)", "EACH_LOCATION")],
          bugs=[Edit(LOOKUP, "DIV_ROUND_UP(rule->expr_size, sizeof(u16))",
                     "rule->expr_size / sizeof(u16)"),
                Edit(LOOKUP, "*list >= table", "*list > table")]),
]

TEXT = [
    Proof("text", bugs=[Edit(CFI + "text/text.c", "!table || ", "")]),
    Proof("generated",
          edits=[loop(JIT, "index, pc >> GRANULE_SHIFT)", "EACH_SLOT")],
          bugs=[Edit(JIT, "i = (i + 1) &", "i = (i + 2) &")]),
    Proof("generated_row",
          # CBMC is slow to reason about multiples of any other size.
          edits=[Edit(CFI + "text/jit.h", "struct unwind_jit_row {",
                      "struct __aligned(128) unwind_jit_row {"),
                 loop(JIT, "nr -= nr / 2)", "HALVE_ROWS")],
          bugs=[Edit(JIT, "code->nr_rows > 2", "code->nr_rows > 1")]),
]

STACKS = [
    Proof("find_stack",
          bugs=[Edit(X86 + "unwind_cfi.c", "return low && ", "return ", "x86"),
                Edit(ARM64 + "unwind_cfi.c", "base + SCS_SIZE",
                     "base + SCS_SIZE + 8", "arm64"),
                Edit(MIPS + "unwind_cfi.c", "return base && ", "return ",
                     "mips")]),
    Proof("stack_word",
          bugs=[Edit(STACK, "index >= (stack", "index > (stack"),
                # A plain load must not get past the model of the stacks.
                Edit(STACK, "= READ_ONCE_NOCHECK(", "= (")]),
    Proof("hooks", unwind=34,
          bugs=[Edit(CFI + "walk/hooks.c", "i < MAX_HOOKS && ", "")]),
]

# To CBMC, an address that is only a number has no memory. These send the two
# reads of code to a model.
READS_OF_CODE = [
    Edit(MIPS + "unwind_guess.c", "unwind_is_call(&insn[-2])",
         "({ __auto_type call = READ_TEXT(insn[-2]); unwind_is_call(&call);})",
         "mips"),
    Edit(MIPS + "unwind_guess.c", "insn[-1]", "READ_TEXT(insn[-1])", "mips"),
]

CHECKED_STEP = [
    Proof("operand", unwind=12,
          bugs=[Edit(EXPR, "m->next < m->size", "m->next <= m->size")]),
    Proof("operation",
          bugs=[Edit(EXPR, "b < BITS_PER_LONG ? a << b : 0", "a << b"),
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
                     "BIT(frame->stack_id)"),
                Edit(X86 + "unwind_cfi_thunks.c", "frame->exact = false",
                     "UNW_SP(frame) -= sizeof(long)", "x86"),
                Edit(MIPS + "unwind_cfi.c", "RA] = frame->regs",
                     "SP] = frame->regs", "mips")]),
    Proof("prologue", arch="mips",
          edits=[loop(MIPS + "process.c", "while (ip < ip_end)",
                      "EACH_INSTRUCTION")],
          bugs=[Edit(MIPS + "process.c", "end - start - 4,", "end - start,")]),
    Proof("checked_step", unwind=66,
          edits=[*READS_OF_CODE,
                 loop(MIPS + "unwind_guess.c", "offset += sizeof(long))",
                      "SCAN_STACK", "mips")],
          bugs=[Edit(STEP, "sp >= UNW_SP(frame) && ", ""),
                Edit(X86 + "unwind_cfi_thunks.c", "nr < 16", "nr <= 16",
                     "x86"),
                Edit(ARM64 + "unwind_cfi_thunks.c",
                     " && aarch64_insn_is_b(branch)", "", "arm64"),
                Edit(MIPS + "unwind_guess.c",
                     "__kernel_text_address(addr - 2 * INSN_SIZE) &&", "",
                     "mips")]),
]

# CBMC compares and adds pointers only within an object, and a stack is not
# one. These do it as the CPU does.
FLAT_POINTERS = [
    Edit(FAST, "sp >= top", "(ulong)sp >= (ulong)top"),
    Edit(FAST, "cfa <= sp", "(ulong)cfa <= (ulong)sp"),
    Edit(FAST, "cfa >= top", "(ulong)cfa >= (ulong)top"),
    Edit(FAST, "sp + step->rise", "add_words(sp, step->rise)"),
    Edit(FAST, "cfa - step->pc", "add_words(cfa, -step->pc)"),
    Edit(FAST, "cfa - step->fp", "add_words(cfa, -step->fp)", count=2),
]

FAST_STEPPER = [
    Proof("find_step",
          bugs=[Edit(FAST, "= region.text->size;", "= region.text->size + 1;"),
                Edit(FAST, "\tmap_text(text, unwind_core_region());\n", "")]),
    Proof("follow_calls",
          edits=[*FLAT_POINTERS, loop(FAST, "for (;;)", "EACH_CALL")],
          bugs=[Edit(FAST, "(0xff * sizeof(long))", "(0xfd * sizeof(long))"),
                Edit(FAST, " || (unsigned long)cfa % sizeof(long)", ""),
                Edit(FAST, "\t\tsp = cfa;\n", "")]),
    Proof("take_step",
          bugs=[Edit(FAST, "if (unwind_check_sp(frame, caller) ||",
                     "if ((unwind_check_sp(frame, caller), false) ||")]),
    Proof("fast_steps",
          edits=[loop(FAST, "\tdo", "EACH_STRETCH")],
          bugs=[Edit(FAST, "saved_at, step) || frame->done)",
                     "saved_at, step) && frame->done)")]),
]

WALKS = [
    Proof("start",
          bugs=[Edit("include/linux/unwind_arch.h",
                     "\t*stack = (struct unwind_stack){};", "\t;")]),
    Proof("next_frame",
          bugs=[Edit(CFI + "frame.c", "!unwind_cfi_fast_step(frame)",
                     "unwind_cfi_fast_step(frame)")]),
    Proof("walk",
          edits=[loop(WALK, "sink) && !frame->done)", "EACH_FRAME")],
          bugs=[Edit(WALK, "\t\tunwind_cfi_checked_step(frame);\n", "")]),
    Proof("sinks",
          bugs=[Edit(CFI + "stacktrace.c", "skip ? store : ", "")]),
]

USER_STACKS = [
    Proof("user_read",
          bugs=[Edit(CFI + "user/read.c", "PAGE_SIZE - offset_in_page(addr)",
                     "PAGE_SIZE")]),
    Proof("user_map",
          edits=[loop(USER_MAP, "while (low < high)", "SEARCH_RANGES"),
                 Edit(USER_MAP, "range->file", "file_of(range)", count=5)],
          bugs=[Edit(USER_MAP, "ranges[nr - 1];\n\t\tmapping",
                     "ranges[nr];\n\t\tmapping")]),
    Proof("user_probes", unwind=66,
          bugs=[Edit(CFI + "user/probes.c", " && i < MAX_URETPROBE_DEPTH",
                     ""),
                Edit(X86 + "ustack.c", "code[sizeof(set)]",
                     "code[sizeof(set) + 1]", "x86")]),
    Proof("user_rule",
          bugs=[Edit(CFI + "table/user.h", " + sizeof(whole) <=", " <="),
                Edit(USER_STEP, "!others || ", ""),
                Edit(MIPS + "ustack.c", "column >= ARRAY_SIZE(regs->regs)",
                     "false", "mips")]),
    Proof("user_step",
          bugs=[Edit(USER_STEP, "recent[2 * hash]", "recent[2 * hash + 1]"),
                Edit(USER_STEP, "failed:\n\tuser_read_access_end();",
                     "failed:")]),
    Proof("user_text",
          bugs=[Edit(USER_STEP, " - (text->low - text->start))", ")")]),
    Proof("user_walk",
          edits=[loop(USER_STEP, "while (!err)", "EACH_USER_FRAME")],
          bugs=[Edit(USER_STEP, "next + walk->size;",
                     "next + walk->size + 1;")]),
    Proof("user_start",
          bugs=[Edit(CFI + "user/trace.c", " && walk->size", ""),
                Edit(X86 + "ustack.c", "in_nmi() && interrupted && ",
                     "in_nmi() && ", "x86"),
                Edit(ARM64 + "ustack.c", "frame->others = regs",
                     "frame->others = interrupted", "arm64")]),
]

PROOFS = [*TABLES, *TEXT, *STACKS, *CHECKED_STEP, *FAST_STEPPER, *WALKS,
          *USER_STACKS]
