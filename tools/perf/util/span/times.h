/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_TIMES_H
#define __PERF_SPAN_TIMES_H

/* The kinds of time that spans are split into. They always add up to the spans' length. */

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct span_instance;

enum span_time {
	SPAN_TIME_RUNNING,
	SPAN_TIME_PREEMPTED,
	/* With --waits, only what is of none of the following kinds */
	SPAN_TIME_BLOCKED,
	SPAN_TIME_LOCK,
	SPAN_TIME_DISK,
	SPAN_TIME_NETWORK,
	SPAN_TIME_PIPE,
	SPAN_TIME_SLEEP,
	SPAN_TIME_FAULT,
	/* In place of all those, if there are no switches */
	SPAN_TIME_SAMPLED,
	SPAN_TIME_UNEXPLAINED,
	/* An async span that no thread has entered */
	SPAN_TIME_SUSPENDED,
	SPAN_TIME_UNKNOWN,
	SPAN_NR_TIMES,
};

static inline bool span_time__is_blocked(enum span_time time)
{
	return time >= SPAN_TIME_BLOCKED && time <= SPAN_TIME_FAULT;
}

/**
 * struct span_basis - what every run of a recording has to go by
 * @switches:       context switches
 * @waits:          and where threads wait, or who wakes them
 * @turns:          threads say which span they work for, in some run at least
 * @weights_are_ns: samples stand for CPU time; else for a count of their event
 */
struct span_basis {
	bool	switches;
	bool	waits;
	bool	turns;
	bool	weights_are_ns;
};

/**
 * struct span_time_words - a kind of time, for people and for programs
 * @key:   one word, as in "lock"
 * @title: of a column
 * @row:   of a row, as in "blocked: lock"
 * @cause: as a cause of slowness, as in "waiting for a lock"
 */
struct span_time_words {
	const char	*key;
	const char	*title;
	const char	*row;
	const char	*cause;
};

/* NULL if @basis cannot give that kind */
const struct span_time_words *span_time__words(enum span_time time, const struct span_basis *basis);

/* Totals over spans. All zeroes is that of none. Read the rest with span_sum__split(). */
struct span_sum {
	size_t	nr;
	u64	length_ns;
	u64	nr_samples;
	u64	weight;
	u64	ns[SPAN_NR_TIMES];
};

void span_sum__add(struct span_sum *sum, const struct span_instance *instance);
/* Takes back one that was added. */
void span_sum__remove(struct span_sum *sum, const struct span_instance *instance);

/* The kinds that @basis cannot give are 0. */
void span_sum__split(const struct span_sum *sum, const struct span_basis *basis,
		     u64 ns[SPAN_NR_TIMES]);

/* Of all kinds together */
u64 span_times__blocked_ns(const u64 ns[SPAN_NR_TIMES]);

/**
 * struct span_doubt - the main reason why some of a span's time is unknown
 * @what:   "not recorded" or "not known"
 * @why:    a clause
 * @remedy: a sentence, or NULL
 */
struct span_doubt {
	const char	*what;
	const char	*why;
	const char	*remedy;
};

/* The part of it that the recording does not cover */
u64 span_instance__unrecorded_ns(const struct span_instance *instance);

/* Is @shared_ns more than it would share with its neighbours by the rounding of stamps? */
bool span_instance__overlaps(const struct span_instance *instance, u64 shared_ns);

/* All NULL if there is none */
struct span_doubt span_instance__doubt(const struct span_instance *instance);

#endif /* __PERF_SPAN_TIMES_H */
