// SPDX-License-Identifier: GPL-2.0
/*
 * For any address, ustack_read() reads only a range that access_ok() has accepted, or within a
 * page of the task's that it has pinned. It writes only the bytes that it is asked for.
 */
#include "model/prover.h"

#include "model/kernel.h"

#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/userfaultfd_k.h>

static const void __user *accepted;
static size_t accepted_size;
static struct page some_page;
static u8 *page_contents;

static bool accept_range(const void __user *from, size_t size)
{
	accepted = from;
	accepted_size = any_bool() ? size : 0;
	return accepted_size;
}

static unsigned long copy_accepted(void *to, const void __user *from, size_t size)
{
	check(from == accepted && size <= accepted_size && writable(to, size));
	return any(unsigned long);
}

#undef access_ok
#undef copy_from_user_page
#undef untagged_addr_remote
#define access_ok(from, size)			accept_range(from, size)
#define __copy_from_user_inatomic		copy_accepted
#define untagged_addr_remote(mm, addr)		((any(long) & PAGE_MASK) | offset_in_page(addr))
#define vma_lookup(mm, addr)			(any_bool() ? any_object(struct vm_area_struct) : NULL)
#define get_user_page_vma_remote(mm, addr, flags, vma)	\
	((void)(flags), any_bool() ? &some_page : ERR_PTR(-EFAULT))
#define kmap_local_page(page)			(check((page) == &some_page), page_contents)
#define copy_from_user_page(vma, page, addr, to, from, size)	\
	check(readable(from, size) && writable(to, size))
#define folio_release_kmap(folio, contents)

#include <kernel/unwind/cfi/user/read.c>

void prove(void)
{
	size_t size = any(size_t);
	struct ustack_walk walk;

	assume(size && size <= PAGE_SIZE);
	accepted_size = 0;
	page_contents = any_array(PAGE_SIZE, u8);
	ustack_read(&walk, any_array(size, u8), any(unsigned long), size);
}
