/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_WAITS_H
#define __PERF_SPAN_WAITS_H

/* The waits that make up a span, and the story of some of them: who ended them, doing what. */

#include "util/span/history.h"

struct span_function;
struct span_instance;

/* A stretch of a thread, or as much of it as matters */
struct wait_part {
	u64				from_ns;
	u64				until_ns;
	const struct history_thread	*thread;
	const struct history_stretch	*stretch;
};

/* All zeroes is an empty list, and free() of @parts ends it. */
struct wait_parts {
	struct wait_part	*parts;
	size_t			nr;
	size_t			alloc;
};

/*
 * Sets @waits to the times, in order, at which none of the span's threads ran. If
 * several were blocked, each time goes to the one that woke first. A span that
 * shares its threads has none, as they may be another's. Returns 0 or -ENOMEM.
 */
int span_instance__waits(const struct span_instance *instance, struct wait_parts *waits);

/* The threads that a span with a history covers, and when: a new list of parts with no stretch */
int span_instance__threads(const struct span_instance *instance, struct wait_parts *threads);

bool span_instance__is_shared(const struct span_instance *instance);

/* Once, after history__finish(): sets the history and wait_ns of the run's spans. */
int history__explain(struct history *h, struct span_instance *instances, size_t nr);

/* The function in which it waited, or NULL */
const struct span_function *wait_part__function(const struct wait_part *part);

/* Of a longer chain, a story has the first and the last half of this many links. */
#define WAIT_MAX_LINKS		6
#define WAIT_MAX_DEPTH		256
#define WAIT_MAX_HOLDERS	3

/**
 * struct wait_link - what ended the greatest part of some waits
 * @ender:      what it was
 * @kind:       of those waits
 * @ns:         how much of them it ended
 * @all_ns:     their length
 * @thread:     NULL unless it was a thread, as is the rest
 * @span:       the name of the span that the thread was in meanwhile, or NULL
 * @partly:     for less than half of the longest of them
 * @doing:      what it mostly did: running, a kind of wait, or SPAN_TIME_UNKNOWN
 * @doing_ns:   for how long
 * @cpu_ns:     if it was running, how long it also waited for a CPU
 * @function:   where it did that, or NULL
 */
struct wait_link {
	enum wait_ender			ender;
	enum span_time			kind;
	u64				ns;
	u64				all_ns;
	const struct history_thread	*thread;
	const char			*span;
	bool				partly;
	enum span_time			doing;
	u64				doing_ns;
	u64				cpu_ns;
	const struct span_function	*function;
};

/*
 * @thread is NULL for tasks that were not recorded, or if @woken perhaps for none at all.
 * Unless @sure, others may have followed it.
 */
struct wait_holder {
	const struct history_thread	*thread;
	u64				ns;
	bool				sure;
	bool				woken;
};

/**
 * struct wait_story - of waits of one kind
 * @ns:         their length
 * @links:      each ended the waits of the thread in the one before
 * @nr_links:   how many
 * @nr_omitted: how many more lie between the halves of @links
 * @goes_on:    the last of WAIT_MAX_DEPTH threads was waiting too
 * @holders:    for waits for a CPU, who had it longest, first
 * @nr_holders: how many
 */
struct wait_story {
	u64			ns;
	struct wait_link	links[WAIT_MAX_LINKS];
	size_t			nr_links;
	size_t			nr_omitted;
	bool			goes_on;
	struct wait_holder	holders[WAIT_MAX_HOLDERS];
	size_t			nr_holders;
};

/* Uses up the contents of @waits. Returns 0 or -ENOMEM. */
int wait_story__init(struct wait_story *story, const struct history *h, struct wait_parts *waits);

/* Adds the parts of @thread's stretches between two times. Returns 0 or -ENOMEM. */
int wait_parts__add_thread(struct wait_parts *parts, const struct history *h,
			   const struct history_thread *thread, u64 from_ns, u64 until_ns);

#endif /* __PERF_SPAN_WAITS_H */
