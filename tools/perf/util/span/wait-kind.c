// SPDX-License-Identifier: GPL-2.0
/*
 * The tables hold the starts of names, since kernels differ in what they inline
 * and compilers add suffixes. Leading underscores are ignored.
 */
#include "util/span/wait-kind.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/span/profile.h"

#define NAMES(...)	((const char * const []){ __VA_ARGS__, NULL })

struct kind_names {
	enum span_time		kind;
	const char * const	*names;
};

/* The innermost function that is listed decides. */
static const struct kind_names sleeps[] = {
	{ SPAN_TIME_LOCK,
	  NAMES("futex_", "do_futex", "mutex_lock", "rt_mutex_", "rwsem_down", "percpu_rwsem_",
		"down_common", "do_semtimedop", "locks_lock_", "fcntl_setlk", "do_lock_file_wait",
		"lock_sock") },
	{ SPAN_TIME_DISK,
	  NAMES("io_schedule", "blk_", "submit_bio", "folio_wait_", "filemap_", "wait_on_buffer",
		"balance_dirty_pages", "wb_wait_for_completion", "iomap_dio_", "jbd2_", "ext4_",
		"xfs_", "xlog_", "btrfs_", "f2fs_", "vfs_fsync", "do_fsync", "ksys_sync") },
	{ SPAN_TIME_NETWORK,
	  NAMES("sk_wait_data", "sk_stream_wait_", "skb_wait_for_more", "sock_", "tcp_", "udp_",
		"inet_", "rpc_wait_", "nfs_", "p9_client_") },
	{ SPAN_TIME_PIPE,
	  NAMES("pipe_", "anon_pipe_", "fifo_open", "eventfd_read", "do_wait", "kernel_wait",
		"wait_for_vfork_done", "kernel_clone", "unix_") },
	{ SPAN_TIME_SLEEP, NAMES("do_nanosleep", "hrtimer_nanosleep", "msleep", "timerfd_read") },
	{ SPAN_TIME_BLOCKED, NULL },
};

/* A fault may wait for a lock or the disk, and is a fault all the same. */
static const char * const *faults = NAMES("handle_mm_fault", "do_user_addr_fault", "do_page_fault");

static const char * const *polls =
	NAMES("ep_poll", "do_epoll_", "do_poll", "do_sys_poll", "do_select", "poll_schedule_");

static const struct kind_names wakeups[] = {
	{ SPAN_TIME_LOCK, NAMES("futex_", "do_futex", "kill_pid_info", "kill_something_info",
				"do_send_specific") },
	{ SPAN_TIME_DISK, NAMES("blk_", "bio_endio", "aio_complete", "iomap_dio_", "jbd2_") },
	{ SPAN_TIME_NETWORK, NAMES("sock_def_", "sk_stream_", "tcp_", "udp_", "net_rx_") },
	{ SPAN_TIME_PIPE, NAMES("pipe_", "anon_pipe_", "eventfd_write", "do_notify_parent") },
	{ SPAN_TIME_BLOCKED, NULL },
};

static const char * const *timeouts = NAMES("hrtimer_wakeup", "process_timeout");
static const char * const *timers = NAMES("hrtimer_", "call_timer_fn", "run_timer", "it_real_fn");

/* Beyond these are the frames of whatever was interrupted. */
static const char * const *interrupts =
	NAMES("irq_exit", "common_interrupt", "sysvec_", "asm_", "el0_interrupt", "el1_interrupt",
	      "gic_handle_irq", "handle_irq_event");
static const char * const *softirqs = NAMES("handle_softirqs", "do_softirq");

/* A packet for this machine is received in a soft interrupt, but inside its sender's call. */
static const char * const *local_receive = NAMES("process_backlog");
static const char * const *send = NAMES("dev_queue_xmit", "ip_finish_output", "ip6_finish_output");

static bool is_among(const struct span_frame *frame, const char * const *names)
{
	const char *name = frame->function->name + strspn(frame->function->name, "_");

	for (; *names; names++) {
		if (strstarts(name, *names))
			return true;
	}
	return false;
}

static bool in_kernel(const struct span_frame *frame)
{
	return frame && frame->function->kernel;
}

/* The innermost frame with one of @names, up to @end, or NULL */
static const struct span_frame *find(const struct span_frame *frame, const struct span_frame *end,
				     const char * const *names)
{
	for (; frame != end && in_kernel(frame); frame = frame->caller) {
		if (is_among(frame, names))
			return frame;
	}
	return NULL;
}

static enum span_time find_kind(const struct span_frame *frame, const struct span_frame *end,
				const struct kind_names *table)
{
	for (; frame != end && in_kernel(frame); frame = frame->caller) {
		for (const struct kind_names *row = table; row->names; row++) {
			if (is_among(frame, row->names))
				return row->kind;
		}
	}
	return SPAN_TIME_BLOCKED;
}

enum span_time wait_kind__of_sleep(const struct span_frame *stack)
{
	return find(stack, NULL, faults) ? SPAN_TIME_FAULT : find_kind(stack, NULL, sleeps);
}

bool wait_kind__is_poll(const struct span_frame *stack)
{
	return find(stack, NULL, polls);
}

struct wait_wakeup wait_kind__of_wakeup(const struct span_frame *stack, bool in_interrupt)
{
	const struct span_frame *entry, *end;
	enum span_time kind;

	if (!in_interrupt)
		return (struct wait_wakeup){ WAIT_ENDER_THREAD, find_kind(stack, NULL, wakeups) };

	entry = find(stack, NULL, interrupts);
	end = find(stack, entry, softirqs) ?: entry;
	if (find(stack, end, timeouts))
		return (struct wait_wakeup){ WAIT_ENDER_TIMEOUT, SPAN_TIME_SLEEP };

	kind = find_kind(stack, end, wakeups);
	if (find(stack, end, timers))
		return (struct wait_wakeup){ WAIT_ENDER_TIMER, SPAN_TIME_SLEEP };
	if (find(stack, end, local_receive) && find(end, entry, send))
		return (struct wait_wakeup){ WAIT_ENDER_THREAD, kind };
	return (struct wait_wakeup){ WAIT_ENDER_DEVICE, kind };
}

const char *wait_ender__text(enum wait_ender ender, enum span_time kind)
{
	if (ender == WAIT_ENDER_TIMEOUT || ender == WAIT_ENDER_TIMER)
		return "a timer";
	if (ender == WAIT_ENDER_SIGNAL)
		return "a signal";
	if (ender == WAIT_ENDER_NONE)
		return "nothing, up to the end of the recording";
	if (ender != WAIT_ENDER_DEVICE)
		return kind == SPAN_TIME_SLEEP ? "not recorded (its timer, or a signal)" :
						 "not recorded";
	if (kind == SPAN_TIME_DISK)
		return "a disk's interrupt";
	/* Without the kernel's symbols, a timer's looks the same. */
	return kind == SPAN_TIME_NETWORK ? "a network device's interrupt" : "an interrupt";
}

const struct span_frame *wait_stack__site(const struct span_frame *stack)
{
	const struct span_frame *fallback = NULL;

	for (; stack; stack = stack->caller) {
		const struct span_function *function = stack->function;

		if (function->kernel || function->name[0] == '[')
			continue;
		if (!function->system)
			return stack;
		fallback = fallback ?: stack;
	}
	return fallback;
}
