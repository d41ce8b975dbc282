// SPDX-License-Identifier: GPL-2.0
/* Steps and verdicts, on stacks that are laid out by hand. */
#include "test.h"

/* Functions of 16 bytes each. These are PCs in their middles. */
enum {
	ROOT = TEXT + 0x08,
	PUSHER = TEXT + 0x18,	/* [saved register] [return address] */
	FRAMED = TEXT + 0x28,	/* FP -> [FP] [return address] */
	LEAF = TEXT + 0x38,	/* no frame, and the return address in LR */
	ENTRY = TEXT + 0x48,	/* [PC] [mode] [SP] [LR] */
	SWITCHER = TEXT + 0x58,	/* [old SP] -> [return address] */
	UNSURE = TEXT + 0x68,
	BY_EXPR = TEXT + 0x78,	/* as PUSHER */
	BARE = TEXT + 0x88,	/* no CFI */
	RECORD = TEXT + 0x98,	/* SP -> [local] FP -> [FP] [return address] [local] */
	TRACER = TEXT + 0xa8,	/* no frame, the PC in LR, and LR in the scratch register */
	BREAKPOINT = TEXT + 0xb8, /* as ENTRY, but the saved PC is not exact */
	FULL_ENTRY = TEXT + 0xc8, /* [PC] [mode] [SP] [LR] [FP] [saved register] [scratch] */
};

static unsigned long *task, *irq;
static struct unwind_frame_info frame;

struct trace {
	long nr;
	unsigned long pcs[MAX_FRAMES];
};

static void set_up(int root)
{
	size_t cie = asm_cie();
	size_t leaf = asm_cie_with("zR", PCREL4, COL_LR, BYTES(DW_CFA_def_cfa, COL_SP, 0));
	size_t entry = asm_cie_with("zRS", PCREL4, COL_PC, BYTES(DW_CFA_def_cfa, COL_SP, 32));

	asm_fde(cie, 0x00, 16, BYTES(DW_CFA_undefined, COL_PC));
	asm_fde(cie, 0x10, 16, BYTES(DW_CFA_def_cfa_offset, 16, DW_CFA_offset | COL_SAVED, 2));
	asm_fde(cie, 0x20, 16, BYTES(DW_CFA_def_cfa, COL_FP, 16, DW_CFA_offset | COL_FP, 2));
	asm_fde(leaf, 0x30, 16, BYTES());
	asm_fde(entry, 0x40, 16, BYTES(DW_CFA_offset | COL_PC, 4, DW_CFA_offset | COL_SP, 2,
				       DW_CFA_offset | COL_LR, 1));
	asm_fde(cie, 0x50, 16, BYTES(DW_CFA_def_cfa_expression, 5, DW_OP_breg0 + COL_SP, 0,
				     DW_OP_deref, DW_OP_plus_uconst, 8));
	asm_fde(cie, 0x60, 16, BYTES(DW_CFA_undefined, COL_SP));
	asm_fde(cie, 0x70, 16, BYTES(DW_CFA_def_cfa_expression, 4, DW_OP_breg0 + COL_SP, 0,
				     DW_OP_lit0 + 16, DW_OP_plus, DW_CFA_expression, COL_PC, 2,
				     DW_OP_lit0 + 8, DW_OP_minus));
	asm_fde(leaf, 0x90, 16, BYTES(DW_CFA_def_cfa_offset, 32, DW_CFA_offset | COL_FP, 3,
				      DW_CFA_offset | COL_LR, 2));
	asm_fde(entry, 0xa0, 16, BYTES(DW_CFA_def_cfa_offset, 0, DW_CFA_register, COL_PC, COL_LR,
				       DW_CFA_register, COL_LR, COL_SCRATCH));
	asm_fde(cie, 0xb0, 16, BYTES(DW_CFA_def_cfa_offset, 32, DW_CFA_offset | COL_PC, 4,
				     DW_CFA_offset | COL_SP, 2));
	asm_fde(entry, 0xc0, 16, BYTES(DW_CFA_def_cfa_offset, 56, DW_CFA_offset | COL_PC, 7,
				       DW_CFA_offset | COL_SP, 5, DW_CFA_offset | COL_LR, 4,
				       DW_CFA_offset | COL_FP, 3, DW_CFA_offset | COL_SAVED, 2,
				       DW_CFA_offset | COL_SCRATCH, 1));
	build();

	task = machine.stacks[TASK_STACK];
	irq = machine.stacks[IRQ_STACK];
	machine.root = (unsigned long)&task[root];
}

static void start(unsigned long pc, const unsigned long *sp)
{
	frame = (struct unwind_frame_info){ .known = -1, .exact = true };
	UNW_PC(&frame) = pc;
	UNW_SP(&frame) = (unsigned long)sp;
	unwind_cfi_enter_stack(&frame);
}

static void put_regs(unsigned long *regs, unsigned long pc, const unsigned long *sp,
		     unsigned long lr)
{
	regs[0] = pc;
	regs[2] = (unsigned long)sp;
	regs[3] = lr;
}

static bool add_frame(void *cookie, unsigned long pc)
{
	struct trace *trace = cookie;

	trace->pcs[trace->nr++] = pc;
	return trace->nr < MAX_FRAMES;
}

/* Walk by the checked step alone, and with the fast stepper in each form. All must agree. */
static struct trace walk(void)
{
	struct unwind_frame_info fed = frame, filled = frame, single = frame;
	struct trace slow = {}, fast = {}, saved = {}, one_by_one = {};
	struct unwind_sink consumer = { .consume = add_frame, .cookie = &fast };
	struct unwind_sink array = { saved.pcs, saved.pcs + MAX_FRAMES };

	unwind_walk(&fed, &consumer);
	unwind_walk(&filled, &array);
	do {
		if (!unwind_cfi_fast_step(&single))
			unwind_cfi_checked_step(&single);
	} while (!single.done && add_frame(&one_by_one, UNW_PC(&single)));
	do
		unwind_cfi_checked_step(&frame);
	while (!frame.done && add_frame(&slow, UNW_PC(&frame)));
	saved.nr = array.next - saved.pcs;

	EXPECT(frame.done);
	EXPECT(!memcmp(&fast, &slow, sizeof(slow)) && !memcmp(&saved, &slow, sizeof(slow)) &&
	       !memcmp(&one_by_one, &slow, sizeof(slow)));
	EXPECT(fed.verdict == frame.verdict && filled.verdict == frame.verdict &&
	       single.verdict == frame.verdict);
	EXPECT(fed.verdict_pc == frame.verdict_pc && filled.verdict_pc == frame.verdict_pc);
	EXPECT(fed.user == frame.user && (!frame.user || fed.entry_regs == frame.entry_regs));
	return slow;
}

/* @callers ends with 0. */
static bool walks(enum unwind_verdict verdict, const unsigned long *callers)
{
	struct trace trace = walk();
	int nr = 0;

	while (callers[nr] && callers[nr] == trace.pcs[nr])
		nr++;
	return !callers[nr] && trace.nr == nr && frame.verdict == verdict;
}

#define EXPECT_WALK(verdict, ...) \
	EXPECT(walks(verdict, (const unsigned long[MAX_FRAMES]) { __VA_ARGS__ }))

TEST(calls_and_saved_registers)
{
	set_up(10);
	task[0] = 77;
	task[1] = FRAMED;
	task[7] = BY_EXPR;
	task[9] = ROOT;
	start(PUSHER, task);
	UNW_FP(&frame) = (unsigned long)&task[6];
	EXPECT_WALK(UNWIND_RELIABLE, FRAMED, BY_EXPR, ROOT);
	EXPECT_EQ(frame.regs[UNWIND_REG_SAVED], 77);
	EXPECT_EQ(frame.known, UNWIND_PRESERVED_REGS);
}

TEST(one_address_as_pc_and_as_return_address)
{
	const unsigned long boundary = PUSHER - 8;

	set_up(2);
	task[1] = boundary;	/* after a call that ends ROOT */
	start(boundary, task);
	EXPECT_WALK(UNWIND_RELIABLE, boundary);
}

TEST(interrupted_leaf_on_another_stack)
{
	set_up(12);
	put_regs(&irq[8], LEAF, &task[10], PUSHER);
	task[11] = ROOT;
	start(ENTRY, &irq[8]);
	EXPECT_WALK(UNWIND_RELIABLE, LEAF, PUSHER, ROOT);
}

TEST(link_register_is_lost_after_a_call)
{
	set_up(2);
	task[1] = LEAF;
	start(PUSHER, task);
	frame.regs[UNWIND_REG_LR] = ROOT;
	EXPECT_WALK(UNWIND_LOST_REG, LEAF);
}

TEST(user_mode_ends_the_walk_only_at_the_root)
{
	set_up(4);
	task[5] = 1;
	start(ENTRY, &task[4]);
	EXPECT_WALK(UNWIND_RELIABLE);
	EXPECT(frame.user && frame.entry_regs == (void *)&task[4]);

	machine.root += W;
	start(ENTRY, &task[4]);
	EXPECT_WALK(UNWIND_BAD_END);
	start(ROOT, task);
	EXPECT_WALK(UNWIND_BAD_END);
}

TEST(a_stack_is_never_entered_twice)
{
	set_up(0);
	task[0] = (unsigned long)&irq[4];
	irq[4] = SWITCHER;
	irq[5] = (unsigned long)&task[20];
	task[20] = ROOT;
	start(SWITCHER, task);
	EXPECT_WALK(UNWIND_BAD_READ, SWITCHER);

	irq[4] = ENTRY;
	put_regs(&irq[5], ROOT, &task[20], 0);
	start(SWITCHER, task);
	EXPECT_WALK(UNWIND_BAD_SP, ENTRY);
}

TEST(sp_must_rise)
{
	set_up(0);
	task[4] = (unsigned long)&task[4];
	task[5] = FRAMED;
	start(FRAMED, task);
	UNW_FP(&frame) = task[4];
	EXPECT_WALK(UNWIND_BAD_SP, FRAMED);

	put_regs(&task[8], ENTRY, &task[8], 0);
	start(ENTRY, &task[8]);
	EXPECT_WALK(UNWIND_BAD_SP, ENTRY, ENTRY, ENTRY);
}

TEST(no_hook_can_make_a_walk_endless)
{
	set_up(0);
	put_regs(&task[8], BREAKPOINT, &task[8], 0);

	machine.exact_by_fix_frame = true;
	start(BREAKPOINT, &task[8]);
	EXPECT_WALK(UNWIND_BAD_SP, BREAKPOINT);

	machine.exact_by_fix_caller = true;
	start(BREAKPOINT, &task[8]);
	EXPECT_WALK(UNWIND_BAD_SP, BREAKPOINT, BREAKPOINT, BREAKPOINT);
}

TEST(ends_of_the_stack)
{
	set_up(MACHINE_STACK_WORDS);
	task[MACHINE_STACK_WORDS - 1] = ROOT;
	start(PUSHER, &task[MACHINE_STACK_WORDS - 2]);
	EXPECT_WALK(UNWIND_RELIABLE, ROOT);
	start(PUSHER, &task[MACHINE_STACK_WORDS - 1]);
	EXPECT_WALK(UNWIND_BAD_READ);
	start(ENTRY, &task[MACHINE_STACK_WORDS - 1]);
	EXPECT_WALK(UNWIND_BAD_READ);

	/* An overflow: SP is below the stack, but the return address is on it. */
	task -= MACHINE_SPARE_WORDS;
	machine.root = (unsigned long)&task[1];
	task[0] = ROOT;
	put_regs(irq, PUSHER, (void *)((unsigned long)task - W), 0);
	start(ENTRY, irq);
	EXPECT_WALK(UNWIND_RELIABLE, PUSHER, ROOT);
}

TEST(bad_addresses)
{
	set_up(2);
	task[1] = 0x4141414141414141;
	start(PUSHER, task);
	EXPECT_WALK(UNWIND_BAD_RETURN);

	start(0, &task[2]);
	frame.regs[UNWIND_REG_LR] = ROOT;
	EXPECT_WALK(UNWIND_WILD_PC, ROOT);
	start(UNSURE, task);
	EXPECT_WALK(UNWIND_UNKNOWN);
}

TEST(the_fallback_returns_to_cfi_but_doubt_stays)
{
	set_up(8);
	machine.fallback = &frame_pointer_rule;
	task[1] = BARE;
	task[5] = PUSHER;
	task[7] = ROOT;
	start(PUSHER, task);
	UNW_FP(&frame) = (unsigned long)&task[4];
	EXPECT_WALK(UNWIND_NO_CFI, BARE, PUSHER, ROOT);
	EXPECT_EQ(frame.verdict_pc, BARE);
}

TEST(sp_is_found_again_after_a_frame_record)
{
	set_up(14);
	machine.fallback = &frame_record_rule;
	task[2] = (unsigned long)&task[9];
	task[3] = RECORD;
	task[10] = PUSHER;
	task[13] = ROOT;
	start(BARE, task);
	UNW_FP(&frame) = (unsigned long)&task[2];
	EXPECT_WALK(UNWIND_NO_CFI, RECORD, PUSHER, ROOT);
	EXPECT_EQ(UNW_SP(&frame), machine.root);
}

TEST(frame_records_go_on_past_a_corrupt_return_address)
{
	set_up(0);
	machine.fallback = &frame_record_rule;
	task[1] = (unsigned long)&task[9];
	task[2] = 0x4141;
	task[10] = UNSURE;
	start(RECORD, task);
	UNW_FP(&frame) = (unsigned long)&task[1];
	EXPECT_WALK(UNWIND_BAD_RETURN, 0x4141, UNSURE);
}

/* Each function here has a frame record, and the chain of those misses a frame. */
TEST(no_frame_record_is_believed)
{
	set_up(12);
	for (int i = 0; i < 3; i++)
		task[4 * i + 1] = (unsigned long)&task[4 * (i + 2) + 1];
	task[2] = RECORD;
	task[6] = RECORD + 1;
	task[10] = ROOT;
	start(RECORD, task);
	UNW_FP(&frame) = (unsigned long)&task[1];
	EXPECT_WALK(UNWIND_RELIABLE, RECORD, RECORD + 1, ROOT);
}

TEST(an_array_of_any_size_after_any_skip)
{
	const unsigned long callers[] = { PUSHER, FRAMED, BY_EXPR, PUSHER + 1, ROOT };
	const int nr = ARRAY_SIZE(callers);

	set_up(10);
	for (int i = 0; i < nr; i++)
		task[2 * i + 1] = callers[i];
	for (int skip = 0; skip <= nr + 1; skip++) {
		for (int size = 0; size <= nr + 1; size++) {
			unsigned long pcs[ARRAY_SIZE(callers) + 2] = {};
			struct unwind_sink sink = { pcs, skip ? pcs : pcs + size, skip, size };
			int wanted = clamp(nr - skip, 0, size);

			start(PUSHER, task);
			UNW_FP(&frame) = (unsigned long)&task[4];
			unwind_walk(&frame, &sink);
			EXPECT_EQ(sink.next - pcs, wanted);
			EXPECT(!memcmp(pcs, callers + min(skip, nr), wanted * W) && !pcs[wanted]);
			EXPECT_EQ(frame.verdict,
				  skip + size < nr ? UNWIND_STOPPED : UNWIND_RELIABLE);
		}
	}
}

/* The checked step is not needed for a switch of stacks, an exception, a leaf or a hook. */
TEST(the_fast_stepper_crosses_an_interrupt)
{
	const unsigned long callers[] = { PUSHER, SWITCHER, FULL_ENTRY, LEAF, PUSHER + 1, ROOT };
	unsigned long pcs[8];
	struct unwind_sink sink = { pcs, pcs + ARRAY_SIZE(pcs) };

	set_up(22);
	machine.unhooked[0] = ROOT;
	irq[1] = PUSHER;
	irq[3] = SWITCHER;
	irq[4] = (unsigned long)&task[9];
	task[9] = FULL_ENTRY;
	put_regs(&task[10], LEAF, &task[20], PUSHER + 1);
	task[21] = return_to_handler;

	start(PUSHER, irq);
	EXPECT(unwind_cfi_fast_steps(&frame, &sink) && frame.done && !frame.verdict);
	EXPECT(sink.next == pcs + ARRAY_SIZE(callers) && !memcmp(pcs, callers, sizeof(callers)));

	start(PUSHER, irq);
	EXPECT_WALK(UNWIND_RELIABLE, PUSHER, SWITCHER, FULL_ENTRY, LEAF, PUSHER + 1, ROOT);
	machine.unhooked[0] = 0;
	start(PUSHER, irq);
	EXPECT_WALK(UNWIND_LOST_RETURN, PUSHER, SWITCHER, FULL_ENTRY, LEAF, PUSHER + 1);
}

/* A tail call leaves two records for one slot. The older must not stand in for the newer. */
TEST(a_step_that_fails_uses_up_no_record)
{
	set_up(2);
	task[1] = return_to_handler;
	machine.unhooked[1] = ROOT;

	machine.unhooked[0] = ROOT + 1;
	start(PUSHER, task);
	EXPECT_WALK(UNWIND_RELIABLE, ROOT + 1);
	machine.unhooked[0] = machine.text.end + 1;
	start(PUSHER, task);
	EXPECT_WALK(UNWIND_BAD_RETURN);
	machine.unhooked[0] = 0;
	start(PUSHER, task);
	EXPECT_WALK(UNWIND_LOST_RETURN);
}

TEST(slots_below_sp_are_not_believed)
{
	size_t cie = asm_cie();

	asm_fde(cie, 0, 1, BYTES(DW_CFA_offset | COL_SAVED, 2));
	asm_fde(cie, 1, 1, BYTES(DW_CFA_def_cfa_offset, 0));
	build();
	EXPECT_EQ(rule_at(0)->regs[UNWIND_REG_SAVED].how, UNWIND_LOST);
	EXPECT_EQ(rule_at(1)->kind, UNWIND_RULE_UNKNOWN);
}

TEST(a_popped_frame_record_is_in_its_registers)
{
	struct bytes saves = BYTES(DW_CFA_def_cfa, COL_SP, 0, DW_CFA_offset | COL_SAVED, 3,
				   DW_CFA_offset | COL_FP, 2, DW_CFA_offset | COL_LR, 1);

	asm_fde(asm_cie_with("zR", PCREL4, COL_LR, saves), 0, 1, BYTES());
	asm_fde(asm_cie(), 1, 1, BYTES(DW_CFA_offset | COL_FP, 2));
	build();
	EXPECT_EQ(rule_at(0)->regs[UNWIND_REG_PC].how, UNWIND_VALUE);
	EXPECT_EQ(rule_at(0)->regs[UNWIND_REG_PC].base, UNWIND_REG_LR);
	EXPECT_EQ(rule_at(0)->regs[UNWIND_REG_FP].how, UNWIND_SAME);
	EXPECT_EQ(rule_at(0)->regs[UNWIND_REG_SAVED].how, UNWIND_LOST);
	/* Without a link register, the build has not checked that. */
	EXPECT_EQ(rule_at(1)->regs[UNWIND_REG_FP].how, UNWIND_LOST);
}

TEST(signed_return_addresses)
{
	set_up(4);
	task[1] = PUSHER | 0x5aUL << 56;
	task[3] = ROOT | 0xa5UL << 56;
	start(LEAF, task);
	frame.regs[UNWIND_REG_LR] = PUSHER | 0x11UL << 56;
	EXPECT_WALK(UNWIND_RELIABLE, PUSHER, PUSHER, ROOT);
}

TEST(a_trampoline_and_its_function_without_frames)
{
	set_up(0);
	start(TRACER, task);
	frame.regs[UNWIND_REG_LR] = LEAF;
	frame.regs[UNWIND_REG_SCRATCH] = ROOT;
	EXPECT_WALK(UNWIND_RELIABLE, LEAF, ROOT);

	/* One trampoline leads to another, as a PLT does to ftrace's. */
	machine.root = (unsigned long)&task[2];
	task[1] = ROOT;
	start(TRACER, task);
	frame.regs[UNWIND_REG_LR] = TRACER;
	frame.regs[UNWIND_REG_SCRATCH] = PUSHER;
	EXPECT_WALK(UNWIND_RELIABLE, TRACER, PUSHER, ROOT);
}

TEST(unverified_cfi_is_followed_but_not_relied_on)
{
	findings.nr_verified = 0;
	set_up(4);
	task[1] = PUSHER;
	task[3] = ROOT;
	start(PUSHER, task);
	EXPECT_WALK(UNWIND_UNVERIFIED, PUSHER, ROOT);
}

static unsigned long random_word(void)
{
	switch (random() % 8) {
	case 0:
		return random() % 3;
	case 1:
		return (unsigned long)irq + (random() % 70 - 3) * W;
	case 2 ... 3:
		return (unsigned long)task + (random() % 70 - 3) * W + !(random() % 16);
	default:
		return TEXT + random() % 0xd0;
	}
}

TEST(random_stacks_end)
{
	long longest = 0;

	set_up(60);
	srandom(1);
	for (int round = 0; round < 20000; round++) {
		machine.fallback = round % 2 ? &frame_pointer_rule : &frame_record_rule;
		for (int i = 0; i < MACHINE_STACK_WORDS; i++) {
			task[i] = random_word();
			irq[i] = random_word();
		}
		start(random_word(), (void *)random_word());
		UNW_FP(&frame) = random_word();
		frame.regs[UNWIND_REG_LR] = random_word();
		longest = max(longest, walk().nr);
	}
	EXPECT(longest >= 5);
}
