// SPDX-License-Identifier: GPL-2.0
/* How a walk reads the task's memory. */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "walk.h"

/* access_remote_vm() would take mmap_lock a second time. */
static bool read_from_page(struct mm_struct *mm, void *to, unsigned long addr, size_t size)
{
	struct vm_area_struct *vma = vma_lookup(mm, addr);
	struct page *page;
	bool can_wait;
	void *from;

	if (!vma)
		return false;

	/* Swap is root's, but a file or a userfaultfd could keep us for ever, and unkillably. */
	can_wait = vma_is_anonymous(vma) && !userfaultfd_armed(vma);
	page = get_user_page_vma_remote(mm, addr, can_wait ? 0 : FOLL_NOFAULT, &vma);
	if (IS_ERR(page))
		return false;

	from = kmap_local_page(page);
	copy_from_user_page(vma, page, addr, to, from + offset_in_page(addr), size);
	folio_release_kmap(page_folio(page), from);
	return true;
}

bool ustack_read(const struct ustack_walk *walk, void *to, unsigned long addr, size_t size)
{
	size_t first = min_t(size_t, size, PAGE_SIZE - offset_in_page(addr));

	if (!walk->may_sleep)
		return access_ok((void __user *)addr, size) &&
		       !__copy_from_user_inatomic(to, (void __user *)addr, size);

	addr = untagged_addr_remote(walk->mm, addr);
	return read_from_page(walk->mm, to, addr, first) &&
	       (first == size || read_from_page(walk->mm, to + first, addr + first, size - first));
}
