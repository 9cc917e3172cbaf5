/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_WAIT_KIND_H
#define __PERF_SPAN_WAIT_KIND_H

/* What the kernel's part of a call stack says about a wait. A NULL stack says nothing. */

#include "util/span/times.h"

struct span_frame;

/* What ended a wait */
enum wait_ender {
	WAIT_ENDER_UNKNOWN,
	WAIT_ENDER_THREAD,
	/* The wait's own timer */
	WAIT_ENDER_TIMEOUT,
	WAIT_ENDER_TIMER,
	WAIT_ENDER_DEVICE,
	/* One that broke off a wait for something else */
	WAIT_ENDER_SIGNAL,
	/* The recording ended first. */
	WAIT_ENDER_NONE,
};

/* @kind is SPAN_TIME_BLOCKED if it does not show. */
struct wait_wakeup {
	enum wait_ender	ender;
	enum span_time	kind;
};

/* From the sleeper's stack. SPAN_TIME_BLOCKED if only the wake-up can tell, as for a poll. */
enum span_time wait_kind__of_sleep(const struct span_frame *stack);

/* Is it in poll(), select() or epoll_wait()? */
bool wait_kind__is_poll(const struct span_frame *stack);

/* From the stack on which the wake-up was made */
struct wait_wakeup wait_kind__of_wakeup(const struct span_frame *stack, bool in_interrupt);

/* "a timer", or for a device "the disk". Not for WAIT_ENDER_THREAD. */
const char *wait_ender__text(enum wait_ender ender, enum span_time kind);

/* The frame of the program's function that waits, or else of the library's; or NULL */
const struct span_frame *wait_stack__site(const struct span_frame *stack);

#endif /* __PERF_SPAN_WAIT_KIND_H */
