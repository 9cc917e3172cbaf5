// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_COUNT_SW_MARKER: samples with a text, written by user space.
 *
 * The core schedules a marker event in like any other, so the events on a CPU's
 * list are those allowed to watch whatever runs there. A writer needs no
 * privilege, and touches nothing that another CPU writes.
 */
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/perf_marker.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "internal.h"
#include "marker.h"

/* Longer texts than this are rare, and go through the heap. */
#define SHORT_TEXT_SIZE	256

/* Read and changed only on its own CPU, with interrupts off. */
static DEFINE_PER_CPU(struct hlist_head, active_events);

static struct perf_marker_page *marker_page __ro_after_init;
static DEFINE_SPINLOCK(listeners_lock);
static unsigned long nr_listeners;

static struct pmu marker_pmu;

static void add_listeners(int n)
{
	guard(spinlock)(&listeners_lock);
	nr_listeners += n;
	WRITE_ONCE(marker_page->listening, !!nr_listeners);
}

static void marker_event_destroy(struct perf_event *event)
{
	add_listeners(-1);
}

/* Have perf_init_event() try our PMU next, as it does for cpu-clock. */
void perf_marker_forward(struct perf_event *event)
{
	if (marker_page)
		event->attr.type = marker_pmu.type;
}

static int marker_event_init(struct perf_event *event)
{
	if (event->attr.type != marker_pmu.type || event->attr.config != PERF_COUNT_SW_MARKER)
		return -ENOENT;

	if (has_branch_stack(event))
		return -EOPNOTSUPP;

	/* Spans are made of pairs of markers, so none may be sampled away. */
	if (event->attr.freq)
		return -EINVAL;

	if (is_sampling_event(event)) {
		event->attr.sample_period = 1;
		event->hw.sample_period = 1;
		event->hw.last_period = 1;
	}

	/* An inherited event holds a reference on its parent. */
	if (!event->parent) {
		add_listeners(1);
		event->destroy = marker_event_destroy;
	}

	return 0;
}

static int marker_event_check_period(struct perf_event *event, u64 period)
{
	return period == 1 ? 0 : -EINVAL;
}

static void marker_event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void marker_event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

static int marker_event_add(struct perf_event *event, int flags)
{
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
	hlist_add_head(&event->hlist_entry, this_cpu_ptr(&active_events));
	perf_event_update_userpage(event);

	return 0;
}

static void marker_event_del(struct perf_event *event, int flags)
{
	hlist_del(&event->hlist_entry);
}

static void marker_event_read(struct perf_event *event)
{
}

static struct pmu marker_pmu = {
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_NO_NMI,
	.dev		= PMU_NULL_DEV,

	.event_init	= marker_event_init,
	.check_period	= marker_event_check_period,
	.add		= marker_event_add,
	.del		= marker_event_del,
	.start		= marker_event_start,
	.stop		= marker_event_stop,
	.read		= marker_event_read,
};

static void marker_sample(struct perf_event *event, char *text, u32 size)
{
	struct perf_raw_record raw = { .frag = { .data = text, .size = size } };
	struct perf_sample_data data;

	/* Listeners differ in sample_type, clock and PID namespace: start afresh. */
	perf_sample_data_init(&data, 0, 1);
	perf_sample_save_raw_data(&data, event, &raw);
	perf_swevent_event(event, 1, &data, task_pt_regs(current));
}

/*
 * Give @text, whose @size includes the NUL, to every event that watches the
 * caller; or to @only, which an inherited copy of it may stand in for.
 *
 * Interrupts stay off for the whole walk. Enabling any event reschedules its
 * context by IPI, which reorders the list, and a walk across that would give a
 * marker to some listeners twice and to others not at all.
 */
static int marker_deliver(const struct perf_event *only, char *text, u32 size)
{
	int ret = only ? -ESRCH : 0;
	struct perf_event *event;
	int rctx;

	guard(irqsave)();

	/* Keeps a tracepoint inside the output path off our callchain buffer. */
	rctx = get_recursion_context(current->perf_recursion);
	if (WARN_ON_ONCE(rctx < 0))
		return -EBUSY;

	hlist_for_each_entry(event, this_cpu_ptr(&active_events), hlist_entry) {
		if (only && only != event && only != event->parent)
			continue;
		if ((event->hw.state & PERF_HES_STOPPED) || event->attr.exclude_user)
			continue;
		marker_sample(event, text, size);
		ret = 0;
	}
	put_recursion_context(current->perf_recursion, rctx);

	return ret;
}

static noinline int marker_long_string(const struct perf_event *only, const char __user *string)
{
	char *text __free(kfree) = kmalloc(PERF_MARKER_MAX_SIZE, GFP_KERNEL);
	long len;

	if (!text)
		return -ENOMEM;

	len = strncpy_from_user(text, string, PERF_MARKER_MAX_SIZE);
	if (len < 0)
		return len;
	if (len == PERF_MARKER_MAX_SIZE)
		return -EMSGSIZE;

	/* Another thread may have changed the string since its end was seen. */
	text[len] = '\0';
	return marker_deliver(only, text, len + 1);
}

static int marker_string(const struct perf_event *only, const char __user *string)
{
	char text[SHORT_TEXT_SIZE];
	long len = 0;

	if (string)
		len = strncpy_from_user(text, string, sizeof(text));
	if (len < 0)
		return len;
	if (len == sizeof(text))
		return marker_long_string(only, string);

	text[len] = '\0';
	return marker_deliver(only, text, len + 1);
}

/* PERF_EVENT_IOC_INJECT on an event's file descriptor */
long perf_marker_inject(struct perf_event *event, const char __user *text)
{
	int ret;

	if (event->pmu != &marker_pmu)
		return -EINVAL;

	ret = marker_string(event, text);
	if (ret == -ESRCH && event->cpu >= 0 && event->cpu != raw_smp_processor_id())
		return -EXDEV;

	return ret;
}

/*
 * Unlike write(), this does no harm when the program has closed a library's
 * file descriptor and the number now stands for one of its own files.
 */
static long marker_dev_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (cmd != PERF_EVENT_IOC_INJECT)
		return -ENOTTY;

	return marker_string(NULL, (const char __user *)arg);
}

static ssize_t marker_copy_and_deliver(char *text, size_t count, struct iov_iter *from)
{
	size_t len;

	if (!copy_from_iter_full(text, count, from))
		return -EFAULT;

	len = strnlen(text, count);
	if (len + 1 < count)
		return -EINVAL;		/* readers would miss what follows the NUL */
	if (len == PERF_MARKER_MAX_SIZE)
		return -EMSGSIZE;

	text[len] = '\0';
	return marker_deliver(NULL, text, len + 1) ?: count;
}

static ssize_t marker_dev_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	size_t count = iov_iter_count(from);
	char *long_text __free(kfree) = NULL;
	char text[SHORT_TEXT_SIZE];

	/* A thread that works on another's behalf has no user context to sample. */
	if (current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return -EOPNOTSUPP;

	if (count > PERF_MARKER_MAX_SIZE)
		return -EMSGSIZE;

	if (count >= sizeof(text)) {
		long_text = kmalloc(PERF_MARKER_MAX_SIZE, GFP_KERNEL);
		if (!long_text)
			return -ENOMEM;
	}

	return marker_copy_and_deliver(long_text ?: text, count, from);
}

static int marker_dev_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;

	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);

	/* Not vm_insert_page(): MADV_DONTNEED would leave a hole behind. */
	return remap_pfn_range(vma, vma->vm_start, page_to_pfn(virt_to_page(marker_page)),
			       PAGE_SIZE, vma->vm_page_prot);
}

static const struct file_operations marker_dev_fops = {
	.open		= stream_open,
	.write_iter	= marker_dev_write_iter,
	.unlocked_ioctl	= marker_dev_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.mmap		= marker_dev_mmap,
};

static struct miscdevice marker_dev = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "perf-marker",
	.fops	= &marker_dev_fops,
	.mode	= 0666,
};

static int __init perf_marker_init(void)
{
	unsigned long page = get_zeroed_page(GFP_KERNEL);
	int ret;

	if (!page)
		return -ENOMEM;

	ret = perf_pmu_register(&marker_pmu, "sw_marker", -1);
	if (ret) {
		free_page(page);
		return ret;
	}
	marker_page = (struct perf_marker_page *)page;

	return misc_register(&marker_dev);
}
device_initcall(perf_marker_init);
