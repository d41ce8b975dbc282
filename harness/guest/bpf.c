// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/btf.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf.h"
#include "guest.h"

const union bpf_attr no_attr;

static noreturn void fail(const char *what, int number)
{
	say("error: %s %d: %s", what, number, strerror(errno));
	_exit(1);
}

int bpf(int command, const union bpf_attr *attr)
{
	union bpf_attr copy = *attr;
	int result = syscall(SYS_bpf, command, &copy, sizeof(copy));

	if (result < 0)
		fail("BPF command", command);
	return result;
}

int make_map(enum bpf_map_type type, int value_size, int nr_entries)
{
	union bpf_attr attr = no_attr;

	attr.map_type = type;
	attr.key_size = sizeof(int);
	attr.value_size = value_size;
	attr.max_entries = nr_entries;
	return bpf(BPF_MAP_CREATE, &attr);
}

/* Its first entry. */
void read_map(int map, void *value)
{
	union bpf_attr attr = no_attr;
	int key = 0;

	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)value;
	bpf(BPF_MAP_LOOKUP_ELEM, &attr);
}

/* @attr has its type, and what it is to be attached to. */
int load_program(union bpf_attr *attr, const struct bpf_insn *code, int nr_insns)
{
	attr->insns = (unsigned long)code;
	attr->insn_cnt = nr_insns;
	attr->license = (unsigned long)"GPL";
	return bpf(BPF_PROG_LOAD, attr);
}

/* How many words follow a type. */
static int words_after(const struct btf_type *type)
{
	switch (BTF_INFO_KIND(type->info)) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case BTF_KIND_DECL_TAG:
		return 1;
	case BTF_KIND_ARRAY:
		return 3;
	case BTF_KIND_ENUM:
	case BTF_KIND_FUNC_PROTO:
		return 2 * BTF_INFO_VLEN(type->info);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_DATASEC:
	case BTF_KIND_ENUM64:
		return 3 * BTF_INFO_VLEN(type->info);
	}
	return 0;
}

static const struct btf_header *kernel_btf(void)
{
	static char *bytes;
	struct stat status;
	int fd;

	if (bytes)
		return (void *)bytes;

	fd = open("/sys/kernel/btf/vmlinux", O_RDONLY);
	if (fstat(fd, &status))
		fail("BTF in file", fd);
	bytes = malloc(status.st_size);
	for (ssize_t at = 0, got = 1; got > 0; at += got)
		got = read(fd, bytes + at, status.st_size - at);
	return (void *)bytes;
}

int find_btf_id(int kind, const char *name)
{
	const struct btf_header *header = kernel_btf();
	const char *types = (char *)header + header->hdr_len + header->type_off;
	const char *names = (char *)header + header->hdr_len + header->str_off;

	for (int id = 1, at = 0; at < header->type_len; id++) {
		const struct btf_type *type = (void *)types + at;

		if (BTF_INFO_KIND(type->info) == kind && !strcmp(names + type->name_off, name))
			return id;
		at += sizeof(*type) + 4 * words_after(type);
	}
	errno = ENOENT;
	fail(name, kind);
}
