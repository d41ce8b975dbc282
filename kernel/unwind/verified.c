// SPDX-License-Identifier: GPL-2.0
/* Reading the result of the build's check. */
#include <linux/kernel.h>

#include "verified.h"

/* Return NULL if @data cannot be a whole result. */
const struct unwind_verified *unwind_cfi_verified(const void *data, size_t size)
{
	const struct unwind_verified *verified = data;

	if (size < sizeof(*verified) || (unsigned long)data % sizeof(u32) ||
	    le32_to_cpu(verified->nr_doubts) >
	    (size - sizeof(*verified)) / sizeof(*verified->doubts))
		return NULL;
	return verified;
}

/* FNV-1a, a word at a time. Each round is reversible, so one bad word always shows. */
static u32 hash(u32 sum, const u8 *p, size_t size)
{
	const u32 prime = 16777619;

	for (; size >= 4; size -= 4, p += 4)
		sum = (sum ^ get_unaligned_le32(p)) * prime;
	while (size--)
		sum = (sum ^ *p++) * prime;
	return sum;
}

/* @eh_frame has not been relocated. */
u32 unwind_cfi_checksum(const struct unwind_verified *verified, const void *eh_frame,
			size_t size)
{
	const u8 *from = (const u8 *)verified + sizeof(verified->checksum);
	const u8 *to = (const u8 *)&verified->doubts[le32_to_cpu(verified->nr_doubts)];

	return hash(hash(size, eh_frame, size), from, to - from);
}

/* Is the code at @offset into @fde verified? The answer holds up to @until. */
bool unwind_cfi_is_verified(const struct unwind_fde *fde, u32 offset, u32 *until)
{
	const struct unwind_verified *verified = fde->section->verified;
	const struct unwind_doubt *doubt;
	u32 low = 0, high;

	*until = ~0U;
	if (!verified || fde->offset >= le32_to_cpu(verified->checked))
		return false;

	/* Find the first doubt that does not end before that place. */
	for (high = le32_to_cpu(verified->nr_doubts); low < high;) {
		u32 middle = (low + high) / 2;

		doubt = &verified->doubts[middle];
		if (le32_to_cpu(doubt->fde) < fde->offset ||
		    (le32_to_cpu(doubt->fde) == fde->offset && le32_to_cpu(doubt->to) <= offset))
			low = middle + 1;
		else
			high = middle;
	}

	doubt = &verified->doubts[low];
	if (low == le32_to_cpu(verified->nr_doubts) || le32_to_cpu(doubt->fde) != fde->offset)
		return true;

	*until = le32_to_cpu(offset < le32_to_cpu(doubt->from) ? doubt->from : doubt->to);
	return offset < le32_to_cpu(doubt->from);
}
