// SPDX-License-Identifier: GPL-2.0
/* List the FDEs of each range of text, in order of address. */
#include <linux/bsearch.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "build.h"
#include "verified.h"

/* How far a pass over the FDEs has got through the doubts. */
struct doubts {
	u32 next;		/* the first that it has not passed */
	u32 fde;		/* no FDE from here to this offset has any */
};

/* The offsets must rise from call to call. */
static bool is_doubted(const struct unwind_verified *verified, u32 offset, struct doubts *doubts)
{
	if (likely(offset < doubts->fde))
		return false;
	if (!verified || offset >= le32_to_cpu(verified->checked))
		return true;

	doubts->fde = le32_to_cpu(verified->checked);
	for (; doubts->next < le32_to_cpu(verified->nr_doubts); doubts->next++) {
		u32 fde = le32_to_cpu(verified->doubts[doubts->next].fde);

		if (fde >= offset) {
			doubts->fde = min(doubts->fde, fde);
			break;
		}
	}
	return doubts->fde == offset;
}

/* In the order of the section. Return how many there are. */
size_t unwind_cfi_collect(const struct unwind_section *section, const struct unwind_text *texts,
			  int nr_texts, struct unwind_fde_ref *refs, struct unwind_report *report)
{
	struct doubts doubts = {};
	size_t nr = 0;

	for_each_fde(fde, section) {
		int i = 0;

		if (fde.error)
			unwind_report_bad(report, fde.offset, fde.error);
		while (i < nr_texts && !unwind_text_has_fde(&texts[i], &fde))
			i++;
		if (i == nr_texts)
			continue;

		refs[nr++] = (struct unwind_fde_ref) {
			.start = fde.start - texts[i].start,
			.end = fde.start - texts[i].start + fde.size,
			.offset = fde.offset,
			.text = i,
			.doubted = is_doubted(section->verified, fde.offset, &doubts),
		};
	}
	return nr;
}

static int compare_refs(const void *a, const void *b)
{
	const struct unwind_fde_ref *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* FDEs go into buckets of this much text, so that few need sorting. */
#define BUCKET_SIZE	max(512U, UNWIND_BLOCK_SIZE)

/* @ends has, for each bucket, the index of the first FDE after it. */
static struct unwind_fde_ref *bucket_of(struct unwind_fde_ref *refs, const u32 *ends, u32 start,
					size_t *nr)
{
	u32 bucket = start / BUCKET_SIZE, first = bucket ? ends[bucket - 1] : 0;

	*nr = ends[bucket] - first;
	return refs + first;
}

static void mark_sites(const struct unwind_section *section, const struct unwind_text *text,
		       struct unwind_fde_ref *refs, const u32 *ends)
{
	for (size_t i = 0, nr; i < section->nr_sites; i++) {
		unsigned long end = section->sites[i] + UNWIND_PATCH_SITE_SIZE;
		struct unwind_fde_ref key = { .start = end - text->start }, *ref;

		if (!unwind_text_has(text, end))
			continue;
		ref = bucket_of(refs, ends, key.start, &nr);
		ref = __inline_bsearch(&key, ref, nr, sizeof(*ref), compare_refs);
		if (ref)
			ref->after_site = true;
	}
}

/* Sort those of @all that are in @text into @refs, and count them. The index is scratch. */
size_t unwind_cfi_order(const struct unwind_section *section, struct unwind_table *table, int text,
			const struct unwind_fde_ref *all, size_t nr_all,
			struct unwind_fde_ref *refs)
{
	size_t nr_buckets = DIV_ROUND_UP(table->text.size, BUCKET_SIZE), in_bucket;
	u32 *ends = table->index, nr = 0;

	memset(ends, 0, nr_buckets * sizeof(*ends));
	for (size_t i = 0; i < nr_all; i++) {
		if (all[i].text == text)
			ends[all[i].start / BUCKET_SIZE]++;
	}
	for (size_t i = 0; i < nr_buckets; i++) {
		nr += ends[i];
		ends[i] = nr - ends[i];
	}
	for (size_t i = 0; i < nr_all; i++) {
		if (all[i].text == text)
			refs[ends[all[i].start / BUCKET_SIZE]++] = all[i];
	}

	for (size_t i = 1; i < nr; i++) {
		if (refs[i].start < refs[i - 1].start) {
			struct unwind_fde_ref *first = bucket_of(refs, ends, refs[i].start,
								 &in_bucket);

			sort(first, in_bucket, sizeof(*refs), compare_refs, NULL);
		}
	}
	if (UNWIND_PATCH_SITE_SIZE > 0)
		mark_sites(section, &table->text, refs, ends);
	return nr;
}
