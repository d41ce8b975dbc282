// SPDX-License-Identifier: GPL-2.0
/*
 * The truth according to libdw. Where it has no CFI it guesses by the frame pointer, and the frames
 * from there on are counted apart. On arm64 it is stopped instead, and is then told of the two
 * things that have none, the PLT and a signal's return.
 * It is also helped over glibc's lazy binder, whose CFI leaves out 16 bytes of its frame.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "compare.h"

#define VDSO_COPY	"/tmp/vdso"

#ifdef __x86_64__
enum { SP = 7, PC = 16, NR_REGS };
/* Where each of DWARF's registers is in a sample. */
static const int in_sample[NR_REGS] = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8 };
#define IN_SAMPLE(reg)	in_sample[reg]
#define MAY_GUESS	true
#else
enum { LR = 30, SP, PC, NR_REGS };
#define IN_SAMPLE(reg)	(reg)
#define MAY_GUESS	false
#endif

/* libdw has no argument to hand these to all of its callbacks. */
static const struct sample *sample;
static struct truth *truth;
static Dwarf_Word regs[NR_REGS];
static bool lacks_cfi;

/* Return the rules at @pc for free(), or NULL. */
static Dwarf_Frame *rules_at(Dwfl *dwfl, Dwarf_Addr pc)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, pc);
	Dwarf_Frame *frame;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi;

	cfi = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
	return cfi && !dwarf_cfi_addrframe(cfi, pc - bias, &frame) ? frame : NULL;
}

/*
 * The copy has nothing below SP, but in an epilogue GCC's CFI still names the slots that
 * were popped. What was in one is back in its register.
 */
static bool read_popped(Dwfl *dwfl, Dwarf_Addr addr, Dwarf_Word *value)
{
	Dwarf_Frame *frame = rules_at(dwfl, sample->regs[IN_SAMPLE(PC)]);
	Dwarf_Op room[3], *ops;
	bool found = false;
	Dwarf_Addr cfa;
	size_t nr_ops;

	if (frame && !dwarf_frame_cfa(frame, &ops, &nr_ops) && ops->atom == DW_OP_bregx) {
		cfa = sample->regs[IN_SAMPLE(ops->number)] + ops->number2;
		for (int reg = 0; reg < PC && !found; reg++) {
			*value = sample->regs[IN_SAMPLE(reg)];
			found = !dwarf_frame_register(frame, reg, room, &ops, &nr_ops) &&
				nr_ops == 2 && cfa + ops[1].number == addr;
		}
	}
	free(frame);
	return found;
}

static bool read_stack(Dwfl *dwfl, Dwarf_Addr addr, Dwarf_Word *value, void *unused)
{
	__u64 offset = addr - sample->regs[IN_SAMPLE(SP)];

	if (-offset - 1 < 128)
		return read_popped(dwfl, addr, value);
	if (offset >= sample->stack_size || sample->stack_size - offset < sizeof(*value))
		return false;
	memcpy(value, sample->stack + offset, sizeof(*value));
	return true;
}

static pid_t next_thread(Dwfl *dwfl, void *unused, void **thread)
{
	return *thread ? 0 : (*thread = dwfl, 1);
}

static bool set_registers(Dwfl_Thread *thread, void *unused)
{
	dwfl_thread_state_register_pc(thread, regs[PC]);
	return dwfl_thread_state_registers(thread, 0, PC + (PC == 16), regs);
}

static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static void copy_vdso(size_t size)
{
	static bool done;
	FILE *file = done ? NULL : fopen(VDSO_COPY, "w");

	if (!done && (!file || !fwrite((void *)getauxval(AT_SYSINFO_EHDR), size, 1, file) ||
		      fclose(file)))
		err(1, VDSO_COPY);
	done = true;
}

static const Dwfl_Callbacks files = { .find_debuginfo = find_no_debuginfo };

static const Dwfl_Thread_Callbacks threads = {
	.next_thread = next_thread,
	.memory_read = read_stack,
	.set_initial_registers = set_registers,
};

static Dwfl *open_process(const struct process *process)
{
	Dwfl *dwfl = dwfl_begin(&files);

	for (int i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];
		bool is_vdso = !strcmp(mapping->path, "[vdso]");

		if (is_vdso)
			copy_vdso(mapping->end - mapping->start);
		dwfl_report_elf(dwfl, mapping->path, is_vdso ? VDSO_COPY : mapping->path, -1,
				mapping->start - mapping->offset, false);
	}
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_attach_state(dwfl, NULL, 1, &threads, NULL);
	return dwfl;
}

void oracle_forget(struct process *process)
{
	dwfl_end(process->oracle);
	process->oracle = NULL;
}

/* Only arm64's lazy binder has its return address above its CFA, after its first instruction. */
static bool is_in_binder(Dwfl *dwfl, Dwarf_Addr pc)
{
	bool found = false;

	for (int ahead = 0; ahead <= 4 && !found; ahead += 4) {
		Dwarf_Frame *frame = rules_at(dwfl, pc + ahead);
		Dwarf_Op room[3], *ops;
		size_t nr_ops;

		found = frame && !dwarf_frame_register(frame, 30, room, &ops, &nr_ops) &&
			nr_ops == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].number == 8;
		free(frame);
	}
	return found;
}

/* Has @pc CFI to go by? If so, set @is_root to whether the return address is undefined. */
static bool has_cfi(Dwfl *dwfl, Dwarf_Addr pc, bool *is_root)
{
	Dwarf_Frame *frame = rules_at(dwfl, pc);
	Dwarf_Op room[3], *ops;
	size_t nr_ops;

	if (!frame)
		return false;

	dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &ops, &nr_ops);
	*is_root = !nr_ops && ops == room;
	free(frame);
	return !is_in_binder(dwfl, pc);
}

/* Most PCs recur, and to ask twice about each would double the time. */
static bool has_cfi_cached(Dwfl *dwfl, Dwarf_Addr pc, bool *is_root)
{
	static struct entry {
		const char *path;
		__u64 pc;
		bool has_cfi, is_root;
	} cache[4096];
	const struct mapping *mapping = find_mapping(sample->process, pc);
	struct entry *entry = &cache[pc % 4093];

	if (!mapping)
		return false;
	if (entry->path != mapping->path || entry->pc != pc) {
		entry->path = mapping->path;
		entry->pc = pc;
		entry->has_cfi = has_cfi(dwfl, pc, &entry->is_root);
	}
	*is_root = entry->is_root;
	return entry->has_cfi;
}

#ifdef __aarch64__
/* A signal returns to "mov x8, #__NR_rt_sigreturn; svc #0", in the vDSO. */
static bool is_signal_return(Dwarf_Addr pc)
{
	const struct mapping *mapping = find_mapping(sample->process, pc);
	const __u32 *code;

	if (!mapping || strcmp(mapping->path, "[vdso]") || pc - mapping->start < 8)
		return false;
	code = (void *)getauxval(AT_SYSINFO_EHDR) + (pc - mapping->start);
	/* During the system call, the PC is that of the next function. */
	return code[0] == 0xd2801168 || code[-1] == 0xd2801168 ||
	       (code[-2] == 0xd2801168 && sample->regs[8] == SYS_rt_sigreturn);
}

static const char *section_at(Dwfl *dwfl, Dwarf_Addr pc)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, pc);
	Dwarf_Addr bias;
	Elf_Scn *section = module ? dwfl_module_address_section(module, &pc, &bias) : NULL;
	GElf_Shdr header;
	size_t names;
	Elf *elf;

	if (!section)
		return "";
	elf = dwfl_module_getelf(module, &bias);
	elf_getshdrstrndx(elf, &names);
	/* The first stub of a PLT, which calls the lazy binder, pushes two registers. */
	if (pc - 4 < 28)
		return "a header";
	return elf_strptr(elf, names, gelf_getshdr(section, &header)->sh_name);
}

/* libdw has stopped at regs. Move those to the caller, and return by how much its PC is short. */
static int help_over(Dwfl *dwfl)
{
	Dwarf_Addr saved = regs[SP] + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
	Dwarf_Frame *binder;
	size_t nr_ops;
	Dwarf_Op *ops;

	if (is_signal_return(regs[PC])) {
		for (int reg = 0; reg < NR_REGS; reg++) {
			if (!read_stack(dwfl, saved + 8 * reg, &regs[reg], NULL))
				return -1;
		}
		return 0;
	}
	binder = rules_at(dwfl, regs[PC] - (truth->nr_frames > 1));
	if (binder) {
		dwarf_frame_cfa(binder, &ops, &nr_ops);
		regs[SP] += ops->number2 + 16;
		free(binder);
		/* By its last instruction it has popped x30. */
		if (is_in_binder(dwfl, regs[PC] + 4) &&
		    !read_stack(dwfl, regs[SP] - 8, &regs[LR], NULL))
			return -1;
		regs[PC] = regs[LR] - 4;
		return 4;
	}
	if (truth->nr_frames == 1 && !strcmp(section_at(dwfl, regs[PC]), ".plt")) {
		regs[PC] = regs[LR] - 4;
		return 4;
	}
	return -1;
}
#else
static bool is_signal_return(Dwarf_Addr pc)
{
	return false;
}

static int help_over(Dwfl *dwfl)
{
	return -1;
}
#endif

static int add_frame(Dwfl_Frame *frame, void *dwfl)
{
	bool is_exact, is_root;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &is_exact) || truth->nr_frames == MAX_FRAMES)
		return DWARF_CB_ABORT;
	truth->frames[truth->nr_frames++] = pc;

	if (lacks_cfi) {
		truth->nr_guessed++;
		return DWARF_CB_OK;
	}
	if (!has_cfi_cached(dwfl, pc - !is_exact, &is_root) || is_signal_return(pc)) {
		lacks_cfi = true;
		for (int reg = 0; reg < PC; reg++)
			dwfl_frame_reg(frame, reg, &regs[reg]);
		regs[PC] = pc;
		return MAY_GUESS ? DWARF_CB_OK : DWARF_CB_ABORT;
	}
	truth->is_whole = is_root;
	return is_root ? DWARF_CB_ABORT : DWARF_CB_OK;
}

void oracle_find_truth(const struct sample *new_sample, struct truth *new_truth)
{
	struct process *process = new_sample->process;
	int short_by = 0;

	sample = new_sample;
	truth = new_truth;
	truth->nr_frames = 0;
	truth->nr_guessed = 0;
	truth->is_whole = false;
	if (!sample->regs || !sample->nr_frames)
		return;
	if (!process->oracle)
		process->oracle = open_process(process);

	for (int reg = 0; reg < NR_REGS; reg++)
		regs[reg] = sample->regs[IN_SAMPLE(reg)];
	do {
		size_t first = truth->nr_frames;

		lacks_cfi = false;
		dwfl_getthread_frames(process->oracle, 1, add_frame, process->oracle);
		truth->frames[first] += short_by;
	} while (lacks_cfi && (short_by = help_over(process->oracle)) >= 0);
}
