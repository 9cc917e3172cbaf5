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

/* The fields that marker_output_plain() can write */
#define PLAIN_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
			 PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |		\
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)

/* hw_perf_event::flags: the attributes ask for no more than those */
#define MARKER_PLAIN	0x1

/* A text laid out as PERF_SAMPLE_RAW data */
struct marker {
	u32	raw_size;
	char	text[];
} __aligned(8);

/* The size of a struct marker for @size bytes of text, and their padding */
#define MARKER_ROOM(size)	((size) + 2 * sizeof(u64))

/* Read and changed only on its own CPU, with interrupts off. */
static DEFINE_PER_CPU(struct hlist_head, active_events);

static struct perf_marker_page *marker_page __ro_after_init;
static DEFINE_SPINLOCK(listeners_lock);
static unsigned long nr_listeners, nr_shared_listeners;

static struct pmu marker_pmu;

static void add_listeners(const struct perf_event *event, int n)
{
	spin_lock(&listeners_lock);
	nr_listeners += n;
	if (event->attr.config2 & PERF_MARKER_ATTR_SHARED)
		nr_shared_listeners += n;

	if (nr_listeners && nr_listeners == nr_shared_listeners)
		WRITE_ONCE(marker_page->listening, PERF_MARKER_LISTENING_SHARED);
	else
		WRITE_ONCE(marker_page->listening, !!nr_listeners);
	spin_unlock(&listeners_lock);
}

static void marker_event_destroy(struct perf_event *event)
{
	add_listeners(event, -1);
}

/* Have perf_init_event() try our PMU next, as it does for cpu-clock. */
void perf_marker_forward(struct perf_event *event)
{
	if (marker_page)
		event->attr.type = marker_pmu.type;
}

static bool has_plain_attr(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_RAW) && !(attr->sample_type & ~PLAIN_FIELDS) &&
	       (attr->watermark || !attr->wakeup_events) && !attr->sigtrap && !attr->aux_action;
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
		if (has_plain_attr(&event->attr))
			event->hw.flags = MARKER_PLAIN;
	}

	/* An inherited event holds a reference on its parent. */
	if (!event->parent) {
		add_listeners(event, 1);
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

/* Does a sample of @event need nothing of __perf_event_overflow() but its output? */
static bool is_plain(struct perf_event *event)
{
	return event->hw.flags == MARKER_PLAIN && is_default_overflow_handler(event) &&
	       !READ_ONCE(event->prog) && !atomic_read(&event->event_limit) &&
	       !*perf_event_fasync(event);
}

/* Records are made of whole words, so none straddles two pages. */
static __always_inline void put_word(struct perf_output_handle *handle, u64 word)
{
	if (likely(handle->size > sizeof(word))) {
		*(u64 *)handle->addr = word;
		handle->addr += sizeof(word);
		handle->size -= sizeof(word);
	} else {
		u64 last = word;

		perf_output_put(handle, last);
	}
}

static __always_inline void put_halves(struct perf_output_handle *handle, u32 first, u32 second)
{
	union { u32 halves[2]; u64 word; } u = { .halves = { first, second } };

	put_word(handle, u.word);
}

/*
 * Write the record that perf_event_output() would. That tests for every field
 * there is, twice, and calls memcpy() for each one present, which is more than
 * half of what a marker costs.
 */
static void marker_output_plain(struct perf_event *event, const struct marker *marker)
{
	const u64 *raw = (const u64 *)marker;
	const struct perf_event *primary = event->parent ?: event;
	const u32 raw_size = sizeof(marker->raw_size) + marker->raw_size;
	const u64 fields = event->attr.sample_type;
	struct pt_regs *regs = task_pt_regs(current);
	union { struct perf_event_header header; u64 word; } u = { .header = {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.size = sizeof(u.header) + event->header_size + event->id_header_size + raw_size,
	} };
	struct perf_output_handle handle;
	struct perf_sample_data data;
	u32 i;

	/* @data only serves for a PERF_RECORD_LOST that may have to go first. */
	perf_sample_data_init(&data, 0, 1);
	if (perf_output_begin(&handle, &data, event, u.header.size))
		return;

	put_word(&handle, u.word);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		put_word(&handle, primary->id);
	if (fields & PERF_SAMPLE_IP)
		put_word(&handle, instruction_pointer(regs));
	if (fields & PERF_SAMPLE_TID)
		put_halves(&handle, pid_nr_ns(task_tgid(current), primary->ns),
			   pid_nr_ns(task_pid(current), primary->ns));
	if (fields & PERF_SAMPLE_TIME)
		put_word(&handle, event->clock());
	if (fields & PERF_SAMPLE_ID)
		put_word(&handle, primary->id);
	if (fields & PERF_SAMPLE_CPU)
		put_halves(&handle, smp_processor_id(), 0);
	if (fields & PERF_SAMPLE_PERIOD)
		put_word(&handle, 1);
	for (i = 0; i < raw_size / sizeof(*raw); i++)
		put_word(&handle, raw[i]);

	perf_output_end(&handle);
}

static noinline void marker_overflow(struct perf_event *event, struct marker *marker)
{
	struct perf_raw_record raw = { .frag = { .data = marker->text, .size = marker->raw_size } };
	struct perf_sample_data data;

	/* Listeners differ in sample_type, clock and PID namespace: start afresh. */
	perf_sample_data_init(&data, 0, 1);
	perf_sample_save_raw_data(&data, event, &raw);
	perf_swevent_event(event, 1, &data, task_pt_regs(current));
}

/*
 * Give the first @len bytes of @marker's text to every event that watches the
 * caller; or to @only, which an inherited copy of it may stand in for.
 *
 * Interrupts stay off for the whole walk. Enabling any event reschedules its
 * context by IPI, which reorders the list, and a walk across that would give a
 * marker to some listeners twice and to others not at all.
 */
static int marker_deliver(const struct perf_event *only, struct marker *marker, u32 len)
{
	int ret = only ? -ESRCH : 0;
	struct perf_event *event;
	int rctx;

	/* The NUL, and padding that gives nothing of the kernel's away */
	memset(marker->text + len, 0, sizeof(u64));
	marker->raw_size = round_up(sizeof(u32) + len + 1, sizeof(u64)) - sizeof(u32);

	guard(irqsave)();

	if (only && only->cpu >= 0 && only->cpu != smp_processor_id())
		return -EXDEV;

	/* Keeps a tracepoint inside the output path off our callchain buffer. */
	rctx = get_recursion_context(current->perf_recursion);
	if (WARN_ON_ONCE(rctx < 0))
		return -EBUSY;

	hlist_for_each_entry(event, this_cpu_ptr(&active_events), hlist_entry) {
		if (only && only != event && only != event->parent)
			continue;
		if ((event->hw.state & PERF_HES_STOPPED) || event->attr.exclude_user)
			continue;

		if (is_plain(event)) {
			local64_inc(&event->count);
			marker_output_plain(event, marker);
		} else {
			marker_overflow(event, marker);
		}
		ret = 0;
	}
	put_recursion_context(current->perf_recursion, rctx);

	return ret;
}

static noinline int marker_long_string(const struct perf_event *only, const char __user *string)
{
	struct marker *marker __free(kfree) = NULL;
	long len;

	marker = kmalloc(MARKER_ROOM(PERF_MARKER_MAX_SIZE), GFP_KERNEL);
	if (!marker)
		return -ENOMEM;

	len = strncpy_from_user(marker->text, string, PERF_MARKER_MAX_SIZE);
	if (len < 0)
		return len;
	if (len == PERF_MARKER_MAX_SIZE)
		return -EMSGSIZE;

	return marker_deliver(only, marker, len);
}

static int marker_string(const struct perf_event *only, const char __user *string)
{
	u64 room[MARKER_ROOM(SHORT_TEXT_SIZE) / sizeof(u64)] __uninitialized;
	struct marker *marker = (struct marker *)room;
	long len = 0;

	if (string)
		len = strncpy_from_user(marker->text, string, SHORT_TEXT_SIZE);
	if (len < 0)
		return len;
	if (len == SHORT_TEXT_SIZE)
		return marker_long_string(only, string);

	return marker_deliver(only, marker, len);
}

/* PERF_EVENT_IOC_INJECT on an event's file descriptor */
long perf_marker_inject(struct perf_event *event, const char __user *text)
{
	if (event->pmu != &marker_pmu)
		return -EINVAL;

	return marker_string(event, text);
}

/*
 * Unlike write(), this does no harm when the program has closed a library's
 * file descriptor and the number now stands for one of its own files.
 */
static long marker_dev_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (cmd != PERF_EVENT_IOC_INJECT)
		return -ENOTTY;
	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;

	return marker_string(NULL, (const char __user *)arg);
}

static ssize_t marker_write(struct marker *marker, struct iov_iter *from, size_t count)
{
	size_t len;

	if (!copy_from_iter_full(marker->text, count, from))
		return -EFAULT;

	len = strnlen(marker->text, count);
	if (len + 1 < count)
		return -EINVAL;		/* readers would miss what follows the NUL */
	if (len == PERF_MARKER_MAX_SIZE)
		return -EMSGSIZE;

	return marker_deliver(NULL, marker, len) ?: (ssize_t)count;
}

static ssize_t marker_dev_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	u64 room[MARKER_ROOM(SHORT_TEXT_SIZE) / sizeof(u64)] __uninitialized;
	struct marker *marker __free(kfree) = NULL;
	size_t count = iov_iter_count(from);

	/* A thread that works on another's behalf has no user context to sample. */
	if (current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return -EOPNOTSUPP;

	if (!count)
		return 0;
	if (count < SHORT_TEXT_SIZE)
		return marker_write((struct marker *)room, from, count);
	if (count > PERF_MARKER_MAX_SIZE)
		return -EMSGSIZE;

	marker = kmalloc(MARKER_ROOM(count), GFP_KERNEL);
	return marker ? marker_write(marker, from, count) : -ENOMEM;
}

static int marker_dev_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;

	if (vma->vm_flags & VM_WRITE)
		return -EPERM;

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE);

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
