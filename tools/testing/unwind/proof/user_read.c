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

static struct page *pin_page(void)
{
	return any_bool() ? &some_page : ERR_PTR(-EFAULT);
}

static void *map_page(struct page *page)
{
	check(page == &some_page);
	return page_contents;
}

static void copy_from_page(struct vm_area_struct *vma, struct page *page, unsigned long addr,
			   void *to, const void *from, size_t size)
{
	check(readable(from, size) && writable(to, size));
}

/* A tag is in the top bits of an address. */
static unsigned long untag(struct mm_struct *mm, unsigned long addr)
{
	return offset_in_page(addr) | (PAGE_MASK & any(unsigned long));
}

#undef access_ok
#undef copy_from_user_page
#undef untagged_addr_remote
#define access_ok			accept_range
#define __copy_from_user_inatomic	copy_accepted
#define untagged_addr_remote		untag
#define vma_lookup(...)			any_or_null(struct vm_area_struct)
#define get_user_page_vma_remote(...)	pin_page()
#define kmap_local_page			map_page
#define copy_from_user_page		copy_from_page
#define folio_release_kmap(...)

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
