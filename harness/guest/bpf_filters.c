// SPDX-License-Identifier: GPL-2.0
/* The BPF programs that every architecture has: filters for system calls and for sockets. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bpf.h"
#include "guest.h"

/* The filter looks at an argument, or the kernel would cache its answer. */
int add_seccomp_filter(int nr_additions)
{
	struct sock_filter code[nr_additions + 4];
	struct sock_fprog filter = { ARRAY_SIZE(code), code };
	struct sock_filter *next = code;

	*next++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
					       offsetof(struct seccomp_data, args));
	while (nr_additions--)
		*next++ = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, 1);
	*next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0x5ecc03, 0, 1);
	*next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
	*next = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* A JIT may add a barrier to the filter of a user without privileges. */
int seccomp_round(void)
{
	static int uid;
	int status;

	uid = !uid;
	if (!fork()) {
		if (setuid(uid) || add_seccomp_filter(0))
			_exit(1);
		for (int i = 0; i < 500; i++)
			getppid();
		_exit(0);
	}
	return wait(&status) < 0 || status;
}

/* A load at an index calls a helper, bpf_skb_load_helper_8(). */
static int attach_classic_filter(int socket)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LDX | BPF_IMM, 1),
		BPF_STMT(BPF_LD | BPF_B | BPF_IND, 0),
		BPF_STMT(BPF_ST, 0),
		BPF_STMT(BPF_RET | BPF_K, 2),
	};
	struct sock_fprog filter = { ARRAY_SIZE(code), code };

	return setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
}

static int load_filter(const struct bpf_insn *code, int nr_insns)
{
	union bpf_attr attr = no_attr;

	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	return load_program(&attr, code, nr_insns);
}

static void set_target(int programs, int key, int program)
{
	union bpf_attr attr = no_attr;

	attr.map_fd = programs;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)&program;
	bpf(BPF_MAP_UPDATE_ELEM, &attr);
	close(program);
}

#define TAIL_CALL(programs)	MOVE(1, 6), MAP(2, BPF_PSEUDO_MAP_FD, programs), \
				CALL(0, BPF_FUNC_tail_call)

/* Only the last of three programs, which are joined by tail calls, lets two bytes through. */
static int load_chain(int programs)
{
	const struct bpf_insn first[] = {
		/* It has a stack and saves registers, and its first tail call finds nothing. */
		MOVE(6, 1), STORE(10, -8, 1), SET(7, 1), SET(9, 7), CALL(0, BPF_FUNC_ktime_get_ns),
		{ BPF_ALU64 | BPF_DIV | BPF_X, 0, 9 },
		SET(3, 0), TAIL_CALL(programs),
		SET(3, 1), TAIL_CALL(programs),
		SET(0, 1), EXIT,
	}, second[] = {
		/* It has code after its first exit, and an index that the JIT cannot know. */
		MOVE(6, 1), LOAD(3, 1, offsetof(struct __sk_buff, len)),
		{ BPF_JMP | BPF_JNE | BPF_K, 3, 0, 2, 0 }, SET(0, 1), EXIT,
		ALU(BPF_SUB, 3, 1), TAIL_CALL(programs),
		SET(0, 1), EXIT,
	}, third[] = {
#ifndef __mips__
		/* MIPS leaves a program with subprograms to the interpreter. */
		CALL(BPF_PSEUDO_CALL, 1), EXIT,
		CALL(0, BPF_FUNC_ktime_get_ns),
#endif
		SET(0, 2), EXIT,
	};

	set_target(programs, 1, load_filter(second, ARRAY_SIZE(second)));
	set_target(programs, 2, load_filter(third, ARRAY_SIZE(third)));
	return load_filter(first, ARRAY_SIZE(first));
}

/* Of two pairs of sockets, one has a classic filter and one the chain. */
struct filtered {
	int classic[2], extended[2];
	int programs;
};

static int open_filtered(struct filtered *f)
{
	int first;

	f->programs = make_map(BPF_MAP_TYPE_PROG_ARRAY, sizeof(int), 3);
	first = load_chain(f->programs);
	return socketpair(AF_UNIX, SOCK_DGRAM, 0, f->classic) ||
	       socketpair(AF_UNIX, SOCK_DGRAM, 0, f->extended) ||
	       attach_classic_filter(f->classic[0]) ||
	       setsockopt(f->extended[0], SOL_SOCKET, SO_ATTACH_BPF, &first, sizeof(first)) ||
	       close(first);
}

static int pass_through(const struct filtered *f, int times)
{
	char bytes[3] = {};

	errno = EBADMSG;
	while (times--) {
		if (write(f->classic[1], bytes, 3) != 3 || read(f->classic[0], bytes, 3) != 2 ||
		    write(f->extended[1], bytes, 3) != 3 || read(f->extended[0], bytes, 3) != 2)
			return -1;
	}
	return 0;
}

int filters_round(void)
{
	static struct filtered f;

	return (!f.programs && open_filtered(&f)) || pass_through(&f, 20);
}

/* The same, but the programs come and go, and so their addresses are used again. */
int churn_round(void)
{
	struct filtered f;

	return open_filtered(&f) || pass_through(&f, 1) || close(f.programs) ||
	       close(f.classic[0]) || close(f.classic[1]) || close(f.extended[0]) ||
	       close(f.extended[1]);
}
