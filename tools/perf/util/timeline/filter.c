// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/intlist.h"
#include "util/text/array.h"
#include "util/timeline/filter.h"

enum scope {
	SCOPE_ALL,
	SCOPE_PROCESS,
	SCOPE_THREAD,
};

static int windows__add(struct timeline_windows *windows, const struct timeline_entry *span)
{
	if (array__make_room(windows->intervals, windows->nr, windows->alloc))
		return -ENOMEM;
	windows->intervals[windows->nr++] = (struct wall_interval) { span->start_ns, span->end_ns };
	return 0;
}

static int interval__cmp(const void *a, const void *b)
{
	const struct wall_interval *x = a, *y = b;

	return (x->start_ns > y->start_ns) - (x->start_ns < y->start_ns);
}

/* Leaves them in order, with none that overlap. */
static void windows__seal(struct timeline_windows *windows)
{
	struct wall_interval *last = windows->intervals;

	if (!windows->nr)
		return;

	qsort(windows->intervals, windows->nr, sizeof(*last), interval__cmp);
	for (size_t i = 1; i < windows->nr; i++) {
		const struct wall_interval *next = &windows->intervals[i];

		if (next->start_ns <= last->end_ns)
			last->end_ns = max(last->end_ns, next->end_ns);
		else
			*++last = *next;
	}
	windows->nr = last - windows->intervals + 1;
}

static bool windows__overlap(const struct timeline_windows *windows, s64 start_ns, s64 end_ns)
{
	size_t low = 0, high = windows ? windows->nr : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (windows->intervals[middle].end_ns < start_ns)
			low = middle + 1;
		else if (windows->intervals[middle].start_ns > end_ns)
			high = middle;
		else
			return true;
	}
	return false;
}

void timeline_filter__init(struct timeline_filter *filter)
{
	*filter = (struct timeline_filter) {
		.range		= { WALL_OPEN_START, WALL_OPEN_END },
		.earliest_ns	= WALL_OPEN_START,
	};
	intern__init(&filter->logged, sizeof(struct timeline_windows));
}

void timeline_filter__exit(struct timeline_filter *filter)
{
	for (size_t i = 0; i < filter->logged.nr; i++) {
		struct timeline_windows *windows = filter->logged.items[i];

		free(windows->intervals);
	}
	intern__clear(&filter->logged);
	free(filter->chosen.intervals);
	intlist__delete(filter->tids);
	intlist__delete(filter->pids);
}

bool timeline_filter__wants_thread(const struct timeline_filter *filter, pid_t pid, pid_t tid)
{
	return (!filter->tids || tid < 0 || intlist__has_entry(filter->tids, tid)) &&
	       (!filter->pids || pid < 0 || intlist__has_entry(filter->pids, pid));
}

int timeline_filter__choose(struct timeline_filter *filter, const struct timeline_entry *span)
{
	const struct timeline_thread *thread = span->thread;
	struct timeline_windows *windows;

	if (thread && !timeline_filter__wants_thread(filter, thread->pid, thread->tid))
		return 0;
	if (windows__add(&filter->chosen, span))
		return -ENOMEM;
	if (!(span->flags & TIMELINE_LOGGED))
		return 0;

	if (!thread)
		windows = intern__findnew_pair(&filter->logged, SCOPE_ALL, 0);
	else if (thread->tid < 0)
		windows = intern__findnew_pair(&filter->logged, SCOPE_PROCESS, thread->pid);
	else
		windows = intern__findnew_pair(&filter->logged, SCOPE_THREAD, thread->tid);
	return windows ? windows__add(windows, span) : -ENOMEM;
}

bool timeline_filter__is_named(const struct timeline_filter *filter,
			       const struct timeline_thread *thread)
{
	return intern__find_pair(&filter->logged, SCOPE_PROCESS, thread->pid) ||
	       intern__find_pair(&filter->logged, SCOPE_THREAD, thread->tid);
}

struct wall_interval timeline_filter__seal(struct timeline_filter *filter)
{
	const struct timeline_windows *chosen = &filter->chosen;
	struct wall_interval wanted = filter->range;

	windows__seal(&filter->chosen);
	for (size_t i = 0; i < filter->logged.nr; i++)
		windows__seal(filter->logged.items[i]);

	if (chosen->nr) {
		wanted.start_ns = max(wanted.start_ns, chosen->intervals[0].start_ns);
		wanted.end_ns = min(wanted.end_ns, chosen->intervals[chosen->nr - 1].end_ns);
	}
	return wanted;
}

bool timeline_filter__finer_than(const struct timeline_filter *filter, u64 resolution_ns)
{
	return (u64)filter->range.end_ns - filter->range.start_ns < resolution_ns - 1;
}

static bool logged_overlap(const struct timeline_filter *filter, enum scope scope, pid_t id,
			   s64 start_ns, s64 end_ns)
{
	return windows__overlap(intern__find_pair(&filter->logged, scope, id), start_ns, end_ns);
}

static bool in_chosen_span(const struct timeline_filter *filter, const struct timeline_entry *entry)
{
	const struct timeline_thread *thread = entry->thread;
	s64 start_ns = entry->start_ns;
	s64 end_ns = entry->kind == TIMELINE_SAMPLE ? start_ns : entry->end_ns;

	if (entry->flags & (TIMELINE_SELECTED | TIMELINE_LOGGED))
		return entry->flags & TIMELINE_SELECTED;
	/* Any thread may be the one that a span waited for. */
	if (!thread || entry->kind == TIMELINE_STATE)
		return windows__overlap(&filter->chosen, start_ns, end_ns);

	return logged_overlap(filter, SCOPE_ALL, 0, start_ns, end_ns) ||
	       logged_overlap(filter, SCOPE_PROCESS, thread->pid, start_ns, end_ns) ||
	       logged_overlap(filter, SCOPE_THREAD, thread->tid, start_ns, end_ns);
}

static bool in_range(const struct timeline_filter *filter, const struct timeline_entry *entry)
{
	if (wall_interval__contains(&filter->range, entry->time_ns))
		return true;
	if (entry->end_ns < filter->range.start_ns || entry->start_ns > filter->range.end_ns)
		return false;
	if (entry->kind == TIMELINE_LOG || entry->kind == TIMELINE_VALUES)
		return timeline_filter__finer_than(filter, timeline_entry__length_ns(entry) + 1);
	return entry->kind == TIMELINE_BEGIN || entry->kind == TIMELINE_GAP ||
	       entry->kind == TIMELINE_STATE;
}

bool timeline_filter__keep(const struct timeline_filter *filter, struct timeline_entry *entry)
{
	const struct timeline_thread *thread = entry->thread;

	if (!in_range(filter, entry) ||
	    (thread && !timeline_filter__wants_thread(filter, thread->pid, thread->tid)) ||
	    (filter->by_span && !in_chosen_span(filter, entry)))
		return false;

	if (entry->time_ns < filter->earliest_ns) {
		entry->time_ns = filter->earliest_ns;
		entry->flags |= TIMELINE_UNDER_WAY;
	}
	return true;
}
