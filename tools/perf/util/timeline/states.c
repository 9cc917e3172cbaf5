// SPDX-License-Identifier: GPL-2.0
/* Turns the history of a run's threads into entries. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "util/clocks/clock-map.h"
#include "util/span/profile.h"
#include "util/span/waits.h"
#include "util/timeline/states.h"

#define DETAIL_SIZE	512

const char * const timeline_state_names[TIMELINE_NR_STATES] = {
	[TIMELINE_RUNNING]	= "running",
	[TIMELINE_RUNNABLE]	= "runnable",
	[TIMELINE_BLOCKED]	= "blocked",
	[TIMELINE_UNKNOWN]	= "unknown",
};

static const enum timeline_state states[] = {
	[SPAN_TASK_RUNNING]	= TIMELINE_RUNNING,
	[SPAN_TASK_PREEMPTED]	= TIMELINE_RUNNABLE,
	[SPAN_TASK_BLOCKED]	= TIMELINE_BLOCKED,
	[SPAN_TASK_UNKNOWN]	= TIMELINE_UNKNOWN,
};

static const struct timeline_thread *find_thread(struct timeline_catalog *catalog,
						 const struct timeline_source *source,
						 const struct history_thread *from)
{
	struct timeline_thread *thread = timeline_catalog__thread(catalog, source, from->pid,
								  from->tid);

	if (thread && !thread->comm && from->comm[0])
		thread->comm = timeline_catalog__string(catalog, from->comm);
	return thread;
}

static bool is_shown(const struct timeline_collector *collector,
		     const struct history_thread *thread)
{
	return thread->recorded &&
	       timeline_filter__wants_thread(&collector->filter, thread->pid, thread->tid);
}

/* "in read_reply, woken by peer 17" */
static void describe_wait(struct timeline_entry *entry, char *text,
			  const struct history_stretch *wait)
{
	static const struct span_basis basis = { .switches = true, .waits = true };
	const struct span_frame *site = wait_stack__site(wait->stack);
	const char *by = wait->retried ? "tried again until woken by" : "woken by";
	size_t len = 0;

	if (wait->kind != SPAN_TIME_BLOCKED)
		entry->event = span_time__words(wait->kind, &basis)->row;
	if (site)
		len = scnprintf(text, DETAIL_SIZE / 2, "in %s%s", site->function->name,
				wait->ender ? ", " : "");
	if (wait->waker)
		len += scnprintf(text + len, DETAIL_SIZE - len, "%s %s %d", by, wait->waker->comm,
				 abs(wait->waker->tid));
	else if (wait->ender)
		len += scnprintf(text + len, DETAIL_SIZE - len, "%s %s", by,
				 wait_ender__text(wait->ender, wait->kind));
	entry->text = text;
	entry->len = len;
}

static int add_thread(struct timeline_collector *collector, const struct timeline_source *source,
		      const struct history *history, const struct history_thread *thread,
		      const struct clock_map *map)
{
	const struct timeline_thread *own = find_thread(&collector->catalog, source, thread);
	int err = own ? 0 : -ENOMEM;

	for (size_t i = 0; i < thread->nr && !err; i++) {
		const struct history_stretch *s = &thread->stretches[i];
		u64 ns = history__stretch_end(history, thread, s) - s->from_ns;
		struct timeline_entry entry;
		char text[DETAIL_SIZE];

		if (s->state == SPAN_TASK_ABSENT || (!ns && !s->woken))
			continue;

		/* A damaged recording can hold any time. */
		timeline_entry__init(&entry, TIMELINE_STATE, source,
				     min_t(u64, clock_map__wall(map, s->from_ns), INT64_MAX / 2));
		entry.end_ns += min_t(u64, ns, INT64_MAX / 2);
		entry.thread = own;
		entry.comm = own->comm;
		entry.amount = states[s->state];
		entry.event = timeline_state_names[entry.amount];
		if (s->state == SPAN_TASK_BLOCKED)
			describe_wait(&entry, text, s);
		if (s->woken && s[-1].waker && !s[-1].retried && is_shown(collector, s[-1].waker))
			entry.waker = find_thread(&collector->catalog, source, s[-1].waker);
		err = timeline_spool__add(&collector->spool, &entry);
	}
	return err;
}

int timeline__collect_states(struct timeline_collector *collector,
			     const struct timeline_source *source, const struct history *history,
			     const struct clock_map *map)
{
	int err = 0;

	for (size_t i = 0; i < history->threads.nr && !err; i++) {
		const struct history_thread *thread = history->threads.items[i];

		if (is_shown(collector, thread))
			err = add_thread(collector, source, history, thread, map);
	}
	return err;
}
