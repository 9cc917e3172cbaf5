/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_STATS_H
#define __PERF_SPAN_STATS_H

#include "util/span/matcher.h"
#include "util/span/times.h"

struct history;
struct log_line;

/**
 * struct span_instance - a complete span, kept for the report
 * @name:      from span_name__intern()
 * @begin_ns:  on the clock of its run
 * @window_ns: from there on, for how long @usage was gathered
 * @length_ns: the same, unless a log gave the length
 * @slack_ns:  how far a log may have put the window from where the span was
 * @wall_ns:   the wall time at which it began, or 0 if that is not known
 * @wait_ns:   NULL, or its blocked time by enum span_time, as far as waits explain it
 * @history:   of its run, or NULL if waits were not recorded
 * @line:      what it was made from, if not from markers
 * @run:       which run of the recording, from 0
 * @gaps:      why some of it is unknown: a mask of enum gap_cause
 * @at_least:  its end is not known, so it lasted @length_ns or longer
 * @caught:    it is over the limit of --keep-slow, and so no measure of others
 * @crowded:   its line names no thread, and several were active
 * @chosen:    it passed the user's filters; others are kept to compare with
 *
 * The other fields are those of struct span.
 */
struct span_instance {
	const char		*name;
	u64			begin_ns;
	u64			window_ns;
	u64			length_ns;
	u64			slack_ns;
	u64			wall_ns;
	const u64		*wait_ns;
	struct history		*history;
	const struct log_line	*line;
	struct span_usage	usage;
	struct span_slice	own;
	struct span_slice	children;
	const struct span_turns	*turns;
	u64			id;
	pid_t			pid;
	pid_t			tid;
	u32			run;
	u8			scope;
	u8			gaps;
	bool			at_least;
	bool			caught;
	bool			crowded;
	bool			chosen;
};

struct span_set {
	struct span_instance	*instances;
	size_t			nr;
	size_t			alloc;
};

/* From the narrowest to the widest; see name.h. */
enum span_naming {
	SPAN_BY_NAME,
	SPAN_BY_FOLDED_NAME,
	SPAN_BY_FIRST_WORD,
	SPAN_NR_NAMINGS,
};

/* The @sum.nr instances that go by one name, shortest first. @priv is the caller's. */
struct span_group {
	const char			*name;
	const struct span_instance	**members;
	struct span_sum			sum;
	void				*priv;
};

/* @groups is in no useful order, and span_groups__find() needs it left so. */
struct span_groups {
	enum span_naming		naming;
	struct span_group		*groups;
	size_t				nr;
	const struct span_instance	**members;
};

/*
 * Leaves out those whose end is not known. Unless @only_chosen, the groups are to
 * compare with, and also leave out those that were caught.
 * Returns 0 or -ENOMEM; call span_groups__exit() either way.
 */
int span_groups__init(struct span_groups *groups, const struct span_set *set,
		      enum span_naming naming, bool only_chosen);
void span_groups__exit(struct span_groups *groups);

/* The group of an instance's name, or NULL. */
struct span_group *span_groups__find(const struct span_groups *groups, const char *name);

/* The @nr longest of the chosen, longest first; free() it. Lowers @nr if there are fewer. */
const struct span_instance **span_set__longest(const struct span_set *set, size_t *nr);

/* By nearest rank, so it is the length of some instance. */
u64 span_group__percentile_ns(const struct span_group *group, unsigned int percent);

/*
 * How many of the members are typical: those up to twice the median long, plus
 * @period_ns. Being sampled makes a short span longer, and without that
 * allowance the typical ones could be just those that have no samples.
 */
size_t span_group__nr_typical(const struct span_group *group, u64 period_ns);

#endif /* __PERF_SPAN_STATS_H */
