/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_LOSS_H
#define __PERF_SPAN_LOSS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct loss_buffer;

struct loss_window {
	u64	from_ns;
	u64	until_ns;
};

/*
 * Works out when records went missing. The kernel reports a loss only with the
 * next record that fits into the same ring buffer. By then the thread may have
 * moved to another CPU and ended a span there whose true end was lost.
 *
 * All zeroes is a valid start. Only @nr_lost is public.
 */
struct span_losses {
	u64			nr_lost;
	u64			now_ns;
	struct loss_buffer	*buffers;
	size_t			nr_buffers;
	/* The time of the first record delivered in each round */
	u64			*round_ns;
	size_t			nr_rounds;
	size_t			alloc_rounds;
	struct loss_window	*windows;
	size_t			nr_windows;
	size_t			alloc_windows;
};

/* These return 0 or -ENOMEM. @round counts the PERF_RECORD_FINISHED_ROUND read so far. */
int span_losses__record(struct span_losses *losses, size_t buffer, u64 time_ns, size_t round);

/* PERF_RECORD_LOST. Call it before span_losses__record() for the same record. */
int span_losses__lost(struct span_losses *losses, size_t buffer, u64 time_ns, u64 nr,
		      u64 *until_ns);

/* PERF_RECORD_LOST_SAMPLES: one event's total, which the recorder reads at the end. */
int span_losses__total(struct span_losses *losses, size_t buffer, u64 nr, bool markers);

/* Adds the losses that no later record came to report. @until_ns is 0 if none. */
int span_losses__finish(struct span_losses *losses, u64 *until_ns);

/* After span_losses__finish(): may records from this interval be missing? */
bool span_losses__overlap(const struct span_losses *losses, u64 begin_ns, u64 end_ns);

void span_losses__exit(struct span_losses *losses);

#endif /* __PERF_SPAN_LOSS_H */
