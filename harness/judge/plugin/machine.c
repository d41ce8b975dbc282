// SPDX-License-Identifier: GPL-2.0
/* The emulated machine's registers and memory, and what is where in the kernel's text. */
#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "judge.h"

#define PAGE_SIZE	4096

struct map map;
struct generated *all_generated;

static struct {
	u64 start, end;
} modules[64];

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(1, "judge");
	return memory;
}

bool peek(struct cpu *cpu, u64 addr, void *data, size_t size)
{
	return !cpu_memory_rw_debug(cpu->state, addr, data, size, false);
}

void poke(struct cpu *cpu, u64 addr, u64 word)
{
	if (cpu_memory_rw_debug(cpu->state, addr, &word, sizeof(word), true))
		errx(1, "judge: cannot write to %llx", addr);
}

static void map_range(const char *kind, u64 start, u64 end)
{
	static const char * const flags[] = {
		"text", "assembly", "thunk", "hook", "switch", "fork", "escape", "safe-ret",
		"tracer", "aside",
	};
	size_t bit = 0;

	while (strcmp(kind, flags[bit])) {
		if (++bit == ARRAY_SIZE(flags))
			errx(1, "judge: the map has a range of the unknown kind '%s'", kind);
	}
	if (start < map.start || end > map.end)
		errx(1, "judge: the %s at %llx is not in vmlinux", kind, start);
	for (u64 pc = start; pc < end; pc++)
		map_spot(pc)->flags |= 1 << bit;
}

/* Each line has a kind and two addresses. The first gives the extent of vmlinux's text. */
void map_read(const char *path)
{
	FILE *file = fopen(path, "r");
	u64 start, end;
	char kind[16];

	if (!file)
		err(1, "judge: %s", path);
	while (fscanf(file, "%15s %llx %llx", kind, &start, &end) == 3) {
		if (!strcmp(kind, "vmlinux")) {
			map.start = start;
			map.end = end;
			map.spots = allocate((end - start) * sizeof(*map.spots));
		} else if (!strcmp(kind, "vectors")) {
			map.vectors = start;
		} else if (!strcmp(kind, "copied")) {
			map.copied[0] = start;
			map.copied[1] = end;
		} else {
			map_range(kind, start, end);
		}
	}
	if (!feof(file) || !map.spots)
		errx(1, "judge: %s is not a map", path);
	fclose(file);
}

void map_module(u64 start, u64 end, bool coming)
{
	/* The sampler's own code runs before it is known. */
	for (struct generated *insn = all_generated; insn; insn = insn->older) {
		if (!sampling && insn->pc >= start && insn->pc < end)
			insn->spot.flags = 0;
	}

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		if (modules[i].start == (coming ? 0 : start)) {
			modules[i].start = coming ? start : 0;
			modules[i].end = coming ? end : 0;
			return;
		}
	}
	if (coming)
		errx(1, "judge: too many modules");
}

struct spot *map_spot(u64 pc)
{
	return pc >= map.start && pc < map.end ? &map.spots[pc - map.start] : NULL;
}

/* Code that the kernel has generated has none. */
unsigned int map_flags(u64 pc)
{
	if (map_spot(pc))
		return map_spot(pc)->flags;
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		if (pc >= modules[i].start && pc < modules[i].end)
			return TEXT;
	}
	return 0;
}

/* The module loader writes these, so they are aimed at as generated code is. */
bool map_is_plt(struct cpu *cpu, u64 pc)
{
	return isa->is_plt && isa->is_plt(cpu, pc);
}

/* Each copy of a trampoline has a page of its own, and is known by its first bytes. */
u64 map_original(struct cpu *cpu, u64 pc)
{
	u8 copy[24], original[sizeof(copy)];

	if (!map.copied[0] || map_flags(pc) || !peek(cpu, pc & -PAGE_SIZE, copy, sizeof(copy)))
		return pc;
	for (size_t i = 0; i < ARRAY_SIZE(map.copied); i++) {
		if (peek(cpu, map.copied[i], original, sizeof(original)) &&
		    !memcmp(copy, original, sizeof(copy)))
			return map.copied[i] + pc % PAGE_SIZE;
	}
	return pc;
}

static int compare_generated(const void *a, const void *b)
{
	const struct generated *one = a, *other = b;

	return (one->pc > other->pc) - (one->pc < other->pc);
}

/* That of the last instruction at @pc. If there is @code and it differs, it gets a new one. */
struct spot *generated_spot(u64 pc, const u8 *code, size_t size)
{
	static void *tree;
	struct generated key = { pc, .spot.flags = GENERATED, .older = all_generated };
	struct generated **node = tfind(&key, &tree, compare_generated);

	if (!code || (node && !memcmp((*node)->code, code, size)))
		return node ? &(*node)->spot : NULL;

	memcpy(key.code, code, size);
	all_generated = memcpy(allocate(sizeof(key)), &key, sizeof(key));
	node = tsearch(all_generated, &tree, compare_generated);
	if (!node)
		err(1, "judge");
	*node = all_generated;
	return &all_generated->spot;
}
