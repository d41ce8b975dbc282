/* SPDX-License-Identifier: GPL-2.0 */
/* What unwind_orc.c needs of a kernel, in place of the headers whose guards are defined here. */
#ifndef _HOST_ORC_KERNEL_H
#define _HOST_ORC_KERNEL_H

#define _LINUX_OBJTOOL_H
#define _ASM_X86_PTRACE_H
#define _ASM_X86_STACKTRACE_H
#define _ASM_X86_UNWIND_H
#define _ORC_HEADER_H
#define _ORC_LOOKUP_H

#define ORC_HEADER
#define __init
#define __ro_after_init
#define __no_kmsan_checks
#define early_param(name, function)	void *unused_parameter = function
#define EXPORT_SYMBOL_GPL(name)
#define printk_deferred(...)		((void)0)
#define printk_deferred_once(...)	((void)0)
#define preempt_disable()		barrier()
#define preempt_enable()		barrier()
#define guard(name)			barrier
#define READ_ONCE_NOCHECK(x)		READ_ONCE(x)
#define IS_ENABLED(option)		0
#define PTR_ALIGN(p, size)		(p)
#define PAGE_ALIGN(addr)		(addr)
#define current				NULL

/* The tables are wherever orc_load() puts them. */
#define __start_orc_unwind_ip		(*host_ips)
#define __stop_orc_unwind_ip		(*host_ips_end)
#define __start_orc_unwind		(*host_entries)
#define __stop_orc_unwind		(*host_entries_end)
#define orc_lookup			(*host_lookup)
#define orc_lookup_end			(*host_lookup_end)

extern unsigned int orc_lookup[], orc_lookup_end[];
extern unsigned long host_text, host_text_end;

#define LOOKUP_BLOCK_SIZE		256
#define LOOKUP_START_IP			host_text
#define LOOKUP_STOP_IP			host_text_end

/* Init text has no blocks, and is searched as a whole. */
#define is_kernel_inittext(ip)		((ip) >= host_text_end)
#define __kernel_text_address(ip)	((ip) >= host_text)

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
	unsigned long ip, cs, flags, sp, ss;
};

#define IRET_FRAME_OFFSET		offsetof(struct pt_regs, ip)
#define IRET_FRAME_SIZE			(sizeof(struct pt_regs) - IRET_FRAME_OFFSET)
#define user_mode(regs)			((regs)->cs & 3)

struct task_struct {
	struct {
		unsigned long sp;
	} thread;
};

struct inactive_task_frame {
	unsigned long bp, ret_addr;
};

#define task_on_another_cpu(task)	false
#define ret_from_fork			NULL
#define ret_from_fork_asm		NULL

enum stack_type { STACK_TYPE_UNKNOWN, STACK_TYPE_TASK };

struct stack_info {
	enum stack_type type;
	unsigned long *begin, *end, *next_sp;
};

/* A walk starts on the only stack. */
#define get_stack_info(addr, task, info, mask)	((void)(addr), (void)(info), (void)(mask), -1)

static inline bool on_stack(struct stack_info *info, void *addr, size_t len)
{
	void *begin = info->begin, *end = info->end;

	return info->type != STACK_TYPE_UNKNOWN && addr >= begin && addr < end &&
	       addr + len > begin && addr + len <= end;
}

struct unwind_state {
	struct stack_info stack_info;
	unsigned long stack_mask;
	struct task_struct *task;
	int graph_idx;
	bool error, signal, full_regs;
	unsigned long sp, bp, ip;
	struct pt_regs *regs, *prev_regs;
};

#define unwind_done(state)		((state)->stack_info.type == STACK_TYPE_UNKNOWN)

/* No tracer has a hook here, so these need not even compare. */
#define unwind_recover_ret_addr(state, ip, slot)	(ip)
#define unwind_recover_rethook(state, ip, slot)		(ip)

#endif /* _HOST_ORC_KERNEL_H */
