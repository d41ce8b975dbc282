// SPDX-License-Identifier: GPL-2.0
/* The containers: a growing buffer, and a hash table of counts by string. */
#include <err.h>
#include <stdlib.h>

#include "stackfold.h"

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->size = 2 * (buffer->used + more) + 16;
	buffer->bytes = allocated(realloc(buffer->bytes, buffer->size));
}

void buffer_set(struct buffer *buffer, struct text text)
{
	buffer->used = 0;
	buffer_add(buffer, text);
}

struct text buffer_text(const struct buffer *buffer)
{
	return buffer->bytes ? span(buffer->bytes, buffer->bytes + buffer->used) : text_of("");
}

static unsigned long long mix(unsigned long long hash, const char *bytes, size_t size)
{
	unsigned long long word = 0;

	memcpy(&word, bytes, size);
	hash = (hash ^ word) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static unsigned long long hash_of(struct text key)
{
	unsigned long long hash = 0;

	for (; length(key) >= sizeof(hash); key.start += sizeof(hash))
		hash = mix(hash, key.start, sizeof(hash));
	return mix(mix(hash, key.start, length(key)), "", 0);
}

static struct text key_of(const struct count *count)
{
	return span(count->key, count->key + count->length);
}

static struct count **slot_for(struct counts *counts, struct text key, unsigned long long hash)
{
	for (size_t i = hash; ; i++) {
		struct count **slot = &counts->slots[i & (counts->size - 1)];

		if (!*slot || ((*slot)->hash == hash && same(key_of(*slot), key)))
			return slot;
	}
}

static void grow(struct counts *counts)
{
	struct counts old = *counts;

	counts->size = old.size ? 2 * old.size : 16;
	counts->slots = allocated(calloc(counts->size, sizeof(*counts->slots)));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i])
			*slot_for(counts, key_of(old.slots[i]), old.slots[i]->hash) = old.slots[i];
	free(old.slots);
}

/* Return false if the sum overflows. */
bool counts_add(struct counts *counts, struct text key, unsigned long long value)
{
	unsigned long long hash = hash_of(key);
	struct count **slot;

	if (2 * counts->used >= counts->size)
		grow(counts);
	slot = slot_for(counts, key, hash);
	if (!*slot) {
		*slot = allocated(calloc(1, sizeof(**slot) + length(key) + 1));
		(*slot)->hash = hash;
		(*slot)->length = length(key);
		memcpy((*slot)->key, key.start, length(key));
		counts->used++;
	}
	return !__builtin_add_overflow((*slot)->value, value, &(*slot)->value);
}

static int compare(const void *left, const void *right)
{
	const struct count *a = *(struct count * const *)left;
	const struct count *b = *(struct count * const *)right;

	return a && b ? strcmp(a->key, b->key) : !a - !b;
}

/* Afterwards the first @counts->used slots are in order, and nothing can be added. */
void counts_sort(struct counts *counts)
{
	if (counts->size)
		qsort(counts->slots, counts->size, sizeof(*counts->slots), compare);
}

void counts_print(const struct counts *counts, FILE *out)
{
	for (size_t i = 0; i < counts->used; i++)
		fprintf(out, "%s %llu\n", counts->slots[i]->key, counts->slots[i]->value);
}

void counts_free(struct counts *counts)
{
	for (size_t i = 0; i < counts->size; i++)
		free(counts->slots[i]);
	free(counts->slots);
}
