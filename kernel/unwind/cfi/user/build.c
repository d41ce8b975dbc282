// SPDX-License-Identifier: GPL-2.0
/*
 * Making a table means reading a file, and a read may never return. So it holds no lock.
 * A task that has just mapped a file reads it itself. Workers read all others, but only a
 * few for each owner at once, and nobody waits for the job of another owner.
 */
#include <linux/elf.h>
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uio.h>
#include <linux/ustack.h>
#include <linux/workqueue.h>

#include "../elf/elf.h"
#include "build.h"

#define MAX_WORKERS	4
/* A table for 50 MB of code takes less than a second. */
#define MAX_CPU_NS	(20ULL * NSEC_PER_SEC)

/*
 * A worker's time is not charged to the owner's cgroup, so it is throttled. Each second of work
 * adds ten to the owner's debt, which time pays off. Past MAX_DEBT the owner's jobs wait. So
 * after about a minute of work, an owner gets a tenth of a CPU.
 */
#define DEBT_FACTOR	10
#define MAX_DEBT	(600 * HZ)

struct job {
	struct ustack_image image;
	struct unwind_budget budget;
	struct ustack_file *file;
	struct file *source;		/* NULL for the vDSO */
	struct ustack_owner *owner;
	struct mem_cgroup *memcg;
	size_t spent;			/* bytes that the owner has been charged */
	u64 start_ns;			/* of the task's CPU time */
	int refusal;			/* why the budget has said no */
	struct list_head node;
	struct delayed_work work;
};

/* This guards the owners' queues, and who has claimed a file. */
static DEFINE_SPINLOCK(jobs_lock);
static DECLARE_WAIT_QUEUE_HEAD(job_done);
static struct workqueue_struct *workers;

/* The user's own descriptor may be for direct I/O, and no watcher of the file is to be woken. */
static bool read_image(const struct ustack_image *image, void *to, u64 offset, size_t size)
{
	const struct job *job = container_of(image, struct job, image);
	struct kvec vector = { to, size };
	struct iov_iter iter;
	struct kiocb kiocb;

	if (!job->source) {
		memcpy(to, job->file->key + offset, size);
		return true;
	}

	init_sync_kiocb(&kiocb, job->source);
	kiocb.ki_flags = 0;
	kiocb.ki_pos = offset;
	iov_iter_kvec(&iter, ITER_DEST, &vector, 1, size);
	return !size || job->source->f_op->read_iter(&kiocb, &iter) == size;
}

static bool charge(struct ustack_owner *owner, size_t bytes)
{
	while (!ustack_owner_charge(owner, bytes)) {
		if (!ustack_drop_unused_file(owner))
			return false;
		cond_resched();
	}
	return true;
}

static bool spend(struct unwind_budget *budget, size_t bytes)
{
	struct job *job = container_of(budget, struct job, budget);

	cond_resched();
	if (job->refusal)
		return false;

	if (fatal_signal_pending(current) || !READ_ONCE(ustack_active) ||
	    READ_ONCE(job->file->changed))
		job->refusal = -EINTR;
	else if (READ_ONCE(current->se.sum_exec_runtime) - job->start_ns > MAX_CPU_NS)
		job->refusal = -ETIME;
	else if (bytes && !charge(job->owner, bytes))
		job->refusal = -EDQUOT;
	else
		job->spent += bytes;
	return !job->refusal;
}

static int make_table(struct job *job)
{
	struct ustack_table table;
	int err;

	job->image.size = job->file->size;
	if (job->source) {
		/* A writer counts itself and then looks for AS_USTACK, which is set by now. */
		smp_mb();
		if (inode_is_open_for_write(file_inode(job->source)))
			return -ETXTBSY;
		job->image.size = i_size_read(file_inode(job->source));
	}

	job->start_ns = READ_ONCE(current->se.sum_exec_runtime);
	err = ustack_make_table(&USTACK_MACHINE, &job->image, &table);
	if (!err) {
		job->spent -= table.table->size;
		ustack_file_set_table(job->file, table, job->owner);
	}
	ustack_owner_refund(job->owner, job->spent);
	return err ? job->refusal ?: err : 0;
}

/* Return false if the job is no longer needed, or if another of its owner's is at it. */
static bool claim(struct job *job)
{
	struct ustack_file *file = job->file;
	bool is_ours;

	spin_lock(&jobs_lock);
	is_ours = !ustack_file_is_settled(file) && file->built_by != job->owner;
	if (is_ours)
		WRITE_ONCE(file->built_by, job->owner);
	spin_unlock(&jobs_lock);
	return is_ours;
}

static void release(struct job *job, int err, unsigned long started)
{
	struct ustack_file *file = job->file;

	spin_lock(&jobs_lock);
	if (file->built_by == job->owner)
		WRITE_ONCE(file->built_by, NULL);
	if (err != -EINTR && !ustack_is_final(file->error)) {
		WRITE_ONCE(file->error, err);
		/* However often a file fails, it takes no more than a tenth of the time. */
		if (err && err != -ETXTBSY) {
			file->failed_by = job->owner;
			file->retry_at = jiffies + HZ + 10 * (jiffies - started);
		}
	}
	spin_unlock(&jobs_lock);
}

static bool run(struct job *job)
{
	unsigned long started = jiffies;
	struct mem_cgroup *old;

	if (!claim(job))
		return false;

	old = set_active_memcg(job->memcg);
	release(job, make_table(job), started);
	set_active_memcg(old);
	return true;
}

static void free_job(struct job *job)
{
	wake_up_all(&job_done);
	ustack_file_put(job->file);
	if (job->source)
		fput(job->source);
	mem_cgroup_put(job->memcg);
	ustack_owner_refund(job->owner, sizeof(*job));
	kfree(job);
}

static void start_worker(struct job *job)
{
	s64 delay = job->owner->in_debt_until - get_jiffies_64() - MAX_DEBT;

	queue_delayed_work(workers, &job->work, delay > 0 ? delay : 0);
}

static void run_in_worker(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work.work), *next;
	struct ustack_owner *owner = job->owner;
	u64 cpu_ns = READ_ONCE(current->se.sum_exec_runtime);

	run(job);
	cpu_ns = READ_ONCE(current->se.sum_exec_runtime) - cpu_ns;

	scoped_guard(spinlock, &jobs_lock) {
		if (job->file->queued_by == owner)
			WRITE_ONCE(job->file->queued_by, NULL);
		owner->in_debt_until = max(owner->in_debt_until, get_jiffies_64()) +
				       nsecs_to_jiffies64(DEBT_FACTOR * cpu_ns);

		next = list_first_entry_or_null(&owner->waiting_jobs, struct job, node);
		if (next) {
			list_del(&next->node);
			start_worker(next);
		} else {
			owner->nr_workers--;
		}
	}
	free_job(job);
}

static void queue(struct job *job)
{
	struct ustack_owner *owner = job->owner;

	INIT_DELAYED_WORK(&job->work, run_in_worker);
	spin_lock(&jobs_lock);
	WRITE_ONCE(job->file->queued_by, owner);
	if (owner->nr_workers < MAX_WORKERS) {
		owner->nr_workers++;
		start_worker(job);
	} else {
		list_add_tail(&job->node, &owner->waiting_jobs);
	}
	spin_unlock(&jobs_lock);
}

/* At first, all tables are left to the workers. Free @req even if this fails. */
bool ustack_init_request(struct ustack_request *req, struct task_struct *task,
			 struct mm_struct *mm)
{
	*req = (struct ustack_request) {
		ustack_owner_of(task), get_mem_cgroup_from_mm(mm), .first = ULONG_MAX,
	};
	INIT_LIST_HEAD(&req->own_jobs);
	return req->owner;
}

void ustack_free_request(struct ustack_request *req)
{
	mem_cgroup_put(req->memcg);
}

static bool needs_job(const struct ustack_file *file, const struct ustack_owner *owner, bool own)
{
	bool too_soon, under_way;

	spin_lock(&jobs_lock);
	too_soon = file->failed_by == owner && time_before(jiffies, file->retry_at);
	under_way = file->queued_by == owner || file->built_by == owner;
	spin_unlock(&jobs_lock);
	return !too_soon && (own || !under_way);
}

/* See to it that @file, which @vma maps, gets its table. */
void ustack_request_table(struct ustack_request *req, struct ustack_file *file,
			  struct vm_area_struct *vma)
{
	bool own = vma->vm_start <= req->last && vma->vm_end > req->first;
	struct job *job;

	if (ustack_file_is_settled(file) || !needs_job(file, req->owner, own))
		return;

	job = kzalloc(sizeof(*job), UNWIND_GFP);
	if (!job || !charge(req->owner, sizeof(*job))) {
		cmpxchg(&file->error, 0, -ENOMEM);
		kfree(job);
		return;
	}

	job->image = (struct ustack_image){ read_image, .budget = &job->budget };
	job->budget.spend = spend;
	job->file = ustack_file_get(file);
	job->source = vma->vm_file ? get_file(vma->vm_file) : NULL;
	job->owner = req->owner;
	job->memcg = mem_cgroup_tryget(req->memcg) ? req->memcg : NULL;
	if (own)
		list_add_tail(&job->node, &req->own_jobs);
	else
		queue(job);
}

void ustack_run_own_jobs(struct ustack_request *req)
{
	unsigned long deadline = jiffies + USTACK_MAX_WAIT;
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &req->own_jobs, node) {
		const struct ustack_file *file = job->file;

		/* A thousand processes that start at once are to make each table once. */
		if (!run(job))
			wait_event_killable_timeout(job_done, ustack_file_is_settled(file) ||
						    READ_ONCE(file->built_by) != job->owner,
						    max_t(long, deadline - jiffies, 0));
		free_job(job);
	}
}

/* Wait for the jobs for @file, whoever's they are. This is for those who have asked to see it. */
void ustack_await_table(const struct ustack_file *file, unsigned long deadline)
{
	wait_event_killable_timeout(job_done, ustack_file_is_settled(file) ||
				    (!READ_ONCE(file->queued_by) && !READ_ONCE(file->built_by)),
				    max_t(long, deadline - jiffies, 0));
}

int __init ustack_init_workers(void)
{
	workers = alloc_workqueue("unwind_user", WQ_UNBOUND, WQ_UNBOUND_MAX_ACTIVE);
	return workers ? 0 : -ENOMEM;
}
