// SPDX-License-Identifier: GPL-2.0
/*
 * The cache of files. An inode that is in it has AS_USTACK set, so that the kernel tells us
 * when it gets a writer or is freed. Files that no process maps are left to a shrinker.
 */
#include <linux/fcntl.h>
#include <linux/list_lru.h>
#include <linux/memfd.h>
#include <linux/rbtree.h>
#include <linux/shrinker.h>
#include <linux/swap.h>
#include <linux/ustack.h>

#include "../compile/budget.h"
#include "file.h"

/* This guards the tree, the statistics, and each file's users. It nests outside the LRU's. */
static DEFINE_SPINLOCK(files_lock);
static struct rb_root files = RB_ROOT;
static struct ustack_file_stats stats;
static struct list_lru unused_files;
static struct kmem_cache *file_cache;

#define to_file(rb)	rb_entry(rb, struct ustack_file, node)

static const void *vdso_image_of(struct vm_area_struct *vma, size_t *size)
{
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	return name && !strcmp(name, "[vdso]") ? ustack_arch_vdso(vma, size) : NULL;
}

/* Is this code from a file that is safe to read, and whose changes we hear of? */
bool ustack_can_have_table(struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;
	size_t size;
	long seals;

	if (!(vma->vm_flags & VM_EXEC) || (vma->vm_flags & (VM_IO | VM_PFNMAP)))
		return false;
	if (!file)
		return vdso_image_of(vma, &size);
	if (!S_ISREG(file_inode(file)->i_mode) || !file->f_op->read_iter ||
	    vma->vm_pgoff > LONG_MAX >> PAGE_SHIFT)
		return false;
	if (!(file_inode(file)->i_sb->s_flags & SB_KERNMOUNT))
		return true;

	/* Nothing counts the writers of a memfd, or of shared memory. */
	seals = memfd_fcntl(file, F_GET_SEALS, 0);
	return seals > 0 && (seals & F_SEAL_WRITE);
}

static int compare_key(const void *key, const struct rb_node *node)
{
	const void *other = to_file(node)->key;

	return (key > other) - (key < other);
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_key(to_file(node)->key, other) < 0;
}

static struct ustack_file *find(const void *key)
{
	return rb_entry_safe(rb_find(key, &files, compare_key), struct ustack_file, node);
}

static unsigned long *inode_flags(const struct ustack_file *file)
{
	return &((struct inode *)file->key)->i_data.flags;
}

static void unlink_file(struct ustack_file *file)
{
	if (file->changed)
		return;
	WRITE_ONCE(file->changed, true);
	rb_erase(&file->node, &files);
	/* Once this is seen, the inode may be freed without a word to us. */
	if (!file->is_vdso)
		clear_bit_unlock(AS_USTACK, inode_flags(file));
}

static void free_file(struct rcu_head *rcu)
{
	struct ustack_file *file = container_of(rcu, struct ustack_file, rcu);

	kvfree(file->table.table);
	kmem_cache_free(file_cache, file);
}

/* @file has no users, and is not in the LRU. */
static void destroy(struct ustack_file *file)
{
	unlink_file(file);
	list_del(&file->payer_node);
	if (file->payer) {
		stats.tables--;
		stats.bytes -= file->table.table->size;
		ustack_owner_refund(file->payer, file->table.table->size);
	}
	stats.files--;
	call_rcu(&file->rcu, free_file);
}

static void forget(struct ustack_file *file)
{
	if (file->users) {
		unlink_file(file);
	} else {
		list_lru_del_obj(&unused_files, &file->lru);
		destroy(file);
	}
}

void __ustack_forget_inode(struct inode *inode)
{
	struct ustack_file *file;

	spin_lock(&files_lock);
	file = find(inode);
	if (file)
		forget(file);
	spin_unlock(&files_lock);
}

/* Take a reference to the file that is like @wanted. If there is none, add @spare, unless NULL. */
static struct ustack_file *find_or_add(const struct ustack_file *wanted, struct ustack_file *spare)
{
	struct ustack_file *file;

	spin_lock(&files_lock);
	file = find(wanted->key);
	/* A file on a server can change without a writer here. */
	if (file && (file->size != wanted->size ||
		     !timespec64_equal(&file->ctime, &wanted->ctime))) {
		forget(file);
		file = NULL;
	}

	if (file) {
		if (!file->users++) {
			list_lru_del_obj(&unused_files, &file->lru);
			list_del_init(&file->payer_node);
		}
	} else if (spare) {
		*spare = *wanted;
		INIT_LIST_HEAD(&spare->lru);
		INIT_LIST_HEAD(&spare->payer_node);
		rb_add(&spare->node, &files, is_before);
		if (!spare->is_vdso)
			set_bit(AS_USTACK, inode_flags(spare));
		stats.files++;
	}
	spin_unlock(&files_lock);
	return file ?: spare;
}

/* @vma can have a table. Return a reference to its file, or NULL if there is no memory. */
struct ustack_file *ustack_file_of(struct vm_area_struct *vma)
{
	struct ustack_file wanted = { .is_vdso = !vma->vm_file, .users = 1 }, *file, *spare;
	size_t size = 0;

	if (wanted.is_vdso) {
		wanted.key = vdso_image_of(vma, &size);
		wanted.size = size;
	} else {
		wanted.key = file_inode(vma->vm_file);
		wanted.size = i_size_read(wanted.key);
		wanted.ctime = inode_get_ctime(wanted.key);
	}

	file = find_or_add(&wanted, NULL);
	if (file)
		return file;

	spare = kmem_cache_alloc_lru(file_cache, &unused_files, UNWIND_GFP);
	if (!spare)
		return NULL;
	file = find_or_add(&wanted, spare);
	if (file != spare)
		kmem_cache_free(file_cache, spare);
	return file;
}

/* The caller has a reference already. */
struct ustack_file *ustack_file_get(struct ustack_file *file)
{
	spin_lock(&files_lock);
	file->users++;
	spin_unlock(&files_lock);
	return file;
}

/* @file has lost its last user. */
static void retire(struct ustack_file *file)
{
	if (file->changed || !READ_ONCE(ustack_active))
		return destroy(file);

	list_lru_add_obj(&unused_files, &file->lru);
	if (file->payer)
		list_add_tail(&file->payer_node, &file->payer->unused_files);
}

void ustack_file_put(struct ustack_file *file)
{
	spin_lock(&files_lock);
	if (!--file->users)
		retire(file);
	spin_unlock(&files_lock);
}

/* This takes over @table, and the charge that @payer has for it. Another may have been quicker. */
void ustack_file_set_table(struct ustack_file *file, struct ustack_table table,
			   struct ustack_owner *payer)
{
	scoped_guard(spinlock, &files_lock) {
		if (file->payer)
			break;

		file->payer = payer;
		stats.tables++;
		stats.bytes += table.table->size;
		file->table.entry = table.entry;
		/* Pairs with ustack_find_mapping(). */
		smp_store_release(&file->table.table, table.table);
		return;
	}
	ustack_owner_refund(payer, table.table->size);
	kvfree(table.table);
}

/* Drop the table of @payer's that has been out of use for longest, if there is any. */
bool ustack_drop_unused_file(struct ustack_owner *payer)
{
	struct ustack_file *file;

	spin_lock(&files_lock);
	file = list_first_entry_or_null(&payer->unused_files, struct ustack_file, payer_node);
	if (file)
		forget(file);
	spin_unlock(&files_lock);
	return file;
}

struct ustack_file_stats ustack_count_files(void)
{
	struct ustack_file_stats copy;

	spin_lock(&files_lock);
	copy = stats;
	spin_unlock(&files_lock);
	return copy;
}

static enum lru_status reclaim_file(struct list_head *item, struct list_lru_one *list, void *unused)
{
	scoped_cond_guard(spinlock_try, return LRU_SKIP, &files_lock) {
		list_lru_isolate(list, item);
		destroy(list_entry(item, struct ustack_file, lru));
	}
	return LRU_REMOVED;
}

static unsigned long nr_unused(void)
{
	unsigned long nr;

	spin_lock(&files_lock);
	nr = list_lru_count(&unused_files);
	spin_unlock(&files_lock);
	return nr;
}

/* ustack_active is false, so no more are coming. */
void ustack_drop_unused_files(void)
{
	while (nr_unused()) {
		list_lru_walk(&unused_files, reclaim_file, NULL, SWAP_CLUSTER_MAX);
		cond_resched();
	}
}

static unsigned long scan_unused(struct shrinker *shrinker, struct shrink_control *control)
{
	return list_lru_shrink_walk(&unused_files, control, reclaim_file, NULL);
}

static unsigned long count_unused(struct shrinker *shrinker, struct shrink_control *control)
{
	return list_lru_shrink_count(&unused_files, control) ?: SHRINK_EMPTY;
}

int __init ustack_init_files(void)
{
	struct shrinker *shrinker;

	shrinker = shrinker_alloc(SHRINKER_MEMCG_AWARE | SHRINKER_NUMA_AWARE, "unwind-user");
	file_cache = KMEM_CACHE(ustack_file, SLAB_ACCOUNT | SLAB_RECLAIM_ACCOUNT);
	if (!shrinker || !file_cache || list_lru_init_memcg(&unused_files, shrinker)) {
		kmem_cache_destroy(file_cache);
		shrinker_free(shrinker);
		return -ENOMEM;
	}

	shrinker->count_objects = count_unused;
	shrinker->scan_objects = scan_unused;
	shrinker_register(shrinker);
	return 0;
}
