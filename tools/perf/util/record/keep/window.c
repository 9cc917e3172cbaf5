// SPDX-License-Identifier: GPL-2.0
#include "util/record/keep/window.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <string.h>

#include "util/clocks/anchor.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/span-events.h"
#include "util/text/array.h"
#include "util/text/intern.h"

/* No record has this type. */
#define DROPPED	0

/* Whole records, none of them later than @until_ns */
struct window_chunk {
	struct list_head	node;
	u64			until_ns;
	size_t			size;
	u64			words[];
};

/* A record of a task, or with a @begin_ns the end of a span */
struct window_entry {
	union perf_event	*event;
	u64			time_ns;
	u64			begin_ns;
};

/* What every sample starts with, and every other record's sample_id */
struct sample_start {
	u64	id;
	u64	ip;
	struct stamp {
		u32	pid, tid;
		u64	time_ns;
	} stamp;
};

static union perf_event *record_at(struct window_chunk *chunk, size_t offset)
{
	return (void *)chunk->words + offset;
}

#define for_each_record(chunk, event)							\
	for (union perf_event *event = record_at(chunk, 0);				\
	     event < record_at(chunk, (chunk)->size);					\
	     event = (void *)(event) + (event)->header.size)

void keep_window__drop(union perf_event *event)
{
	event->header.type = DROPPED;
}

/* NULL for a record that has no time, or is not the kernel's kind */
static struct stamp *find_stamp(struct keep_window *window, union perf_event *event)
{
	const u32 type = event->header.type;
	struct sample_start *start = (void *)event + sizeof(event->header);
	const struct evsel *evsel;
	struct stamp *stamp;

	if (type == DROPPED || type >= PERF_RECORD_USER_TYPE_START)
		return NULL;
	if (type == PERF_RECORD_SAMPLE)
		return clock_anchor__is(&event->header) ? NULL : &start->stamp;

	evsel = evlist__event2evsel(window->evlist, event);
	if (!evsel)
		return NULL;
	stamp = (void *)event + event->header.size - evsel__id_hdr_size(evsel);
	return stamp->time_ns ? stamp : NULL;
}

static bool is_sorted_sample(struct keep_window *window, u64 id)
{
	typeof(*window->recent) *recent = &window->recent[id % WINDOW_NR_RECENT_IDS];

	if (recent->id != id) {
		const struct evsel *evsel = evlist__id2evsel(window->evlist, id);

		recent->id = id;
		recent->sorted = evsel && evsel__marks_spans(evsel);
	}
	return recent->sorted;
}

static int add_to_preamble(struct keep_window *window, const union perf_event *event)
{
	const size_t size = window->preamble_size + event->header.size;

	if (event->header.type == PERF_RECORD_FINISHED_ROUND ||
	    event->header.type == PERF_RECORD_FINISHED_INIT)
		return 0;
	if (array__make_room(window->preamble, size, window->alloc_preamble))
		return -ENOMEM;
	memcpy(window->preamble + window->preamble_size, event, event->header.size);
	window->preamble_size = size;
	return 0;
}

static int take_record(struct keep_window *window, union perf_event *event, u64 now_ns)
{
	const u32 type = event->header.type;
	const struct stamp *stamp;

	if (type >= PERF_RECORD_USER_TYPE_START)
		return add_to_preamble(window, event);
	if (type == PERF_RECORD_SAMPLE ? !is_sorted_sample(window, event->sample.array[0]) :
					 type != PERF_RECORD_LOST && !kept_tasks__wants(event))
		return 0;

	stamp = find_stamp(window, event);
	if (!stamp || !stamp->time_ns)
		return kept_tasks__wants(event) ? kept_tasks__update(&window->tasks, event) : 0;
	return ordered_events__queue(&window->sorter, event, min(stamp->time_ns, now_ns), 0, NULL);
}

static struct window_chunk *chunk__new(const void *first, size_t first_size, const void *second,
				       size_t second_size)
{
	struct window_chunk *chunk = malloc(sizeof(*chunk) + first_size + second_size);

	if (chunk) {
		chunk->size = first_size + second_size;
		memcpy(mempcpy(chunk->words, first, first_size), second, second_size);
	}
	return chunk;
}

int keep_window__add(struct keep_window *window, const void *bytes, size_t size, u64 now_ns)
{
	const struct window_chunk *partial = window->partial;
	struct window_chunk *chunk = partial ?
				     chunk__new(partial->words, partial->size, bytes, size) :
				     chunk__new(bytes, size, "", 0);
	size_t whole = 0;
	int err = 0;

	if (!chunk)
		return -ENOMEM;
	zfree(&window->partial);

	while (!err && chunk->size - whole >= sizeof(struct perf_event_header)) {
		union perf_event *event = record_at(chunk, whole);

		if (!event->header.size || event->header.size > chunk->size - whole)
			break;
		err = take_record(window, event, now_ns);
		whole += event->header.size;
	}
	if (!err && whole < chunk->size) {
		window->partial = chunk__new(record_at(chunk, whole), chunk->size - whole, "", 0);
		err = window->partial ? 0 : -ENOMEM;
	}

	chunk->size = whole;
	chunk->until_ns = now_ns;
	list_add_tail(&chunk->node, &window->chunks);
	window->size += sizeof(*chunk) + whole;
	return err;
}

static int add_entry(struct keep_window *window, union perf_event *event, u64 begin_ns)
{
	const struct window_entry entry = { event, find_stamp(window, event)->time_ns, begin_ns };

	window->size += sizeof(entry);
	return array__append(window->entries, window->nr_entries, window->alloc_entries, entry);
}

int keep_window__pair(struct keep_window *window, union perf_event *end, u64 begin_ns)
{
	return add_entry(window, end, begin_ns);
}

static int deliver(struct ordered_events *sorter, struct ordered_event *sorted)
{
	struct keep_window *window = sorter->data;
	union perf_event *event = sorted->event;
	struct evsel *evsel = evlist__event2evsel(window->evlist, event);

	/* An entry has to go before its chunk does. */
	find_stamp(window, event)->time_ns = sorted->timestamp;
	if (kept_tasks__wants(event) && add_entry(window, event, 0))
		return -ENOMEM;
	return window->deliver(window->ctx, event, evsel);
}

int keep_window__settle(struct keep_window *window, u64 time_ns)
{
	return ordered_events__flush_time(&window->sorter, time_ns);
}

static int forget_entries(struct keep_window *window)
{
	for (; window->first_entry < window->nr_entries; window->first_entry++) {
		const struct window_entry *entry = &window->entries[window->first_entry];

		if (entry->time_ns >= window->from_ns)
			break;
		if (!entry->begin_ns && kept_tasks__update(&window->tasks, entry->event))
			return -ENOMEM;
		window->size -= sizeof(*entry);
	}

	if (window->first_entry > window->nr_entries / 2) {
		window->nr_entries -= window->first_entry;
		memmove(window->entries, window->entries + window->first_entry,
			window->nr_entries * sizeof(*window->entries));
		window->first_entry = 0;
	}
	return 0;
}

int keep_window__forget(struct keep_window *window, u64 time_ns)
{
	struct window_chunk *chunk, *next;

	window->from_ns = max(window->from_ns, time_ns);
	if (forget_entries(window))
		return -ENOMEM;

	list_for_each_entry_safe(chunk, next, &window->chunks, node) {
		if (chunk->until_ns >= window->from_ns)
			break;
		window->size -= sizeof(*chunk) + chunk->size;
		list_del(&chunk->node);
		free(chunk);
	}
	return 0;
}

u64 keep_window__fits_from(const struct keep_window *window, size_t size)
{
	const struct window_chunk *chunk;
	u64 from_ns = window->from_ns;
	size_t left = window->size;

	list_for_each_entry(chunk, &window->chunks, node) {
		if (left <= size)
			break;
		left -= sizeof(*chunk) + chunk->size;
		from_ns = chunk->until_ns + 1;
	}
	return from_ns;
}

/* A loss is told of only afterwards, so one that is told of later may have hit these records. */
static bool is_inside(struct keep_window *window, union perf_event *event,
		      const struct stamp *stamp, u64 until_ns)
{
	return stamp && stamp->time_ns >= window->from_ns &&
	       (stamp->time_ns <= until_ns || event->header.type == PERF_RECORD_LOST);
}

static int find_pids(struct keep_window *window, u64 until_ns, struct intern_table *pids)
{
	struct window_chunk *chunk;
	u32 last = -1;

	list_for_each_entry(chunk, &window->chunks, node) {
		for_each_record(chunk, event) {
			const struct stamp *stamp = find_stamp(window, event);

			if (!is_inside(window, event, stamp, until_ns) || stamp->pid == last)
				continue;
			last = stamp->pid;
			if (!intern__findnew(pids, &last, sizeof(last)))
				return -ENOMEM;
		}
	}
	return 0;
}

int keep_window__write(struct keep_window *window, u64 until_ns, FILE *fp)
{
	struct intern_table pids = {};
	struct window_chunk *chunk;
	const int err = find_pids(window, until_ns, &pids);

	fwrite(window->preamble, 1, window->preamble_size, fp);
	kept_tasks__write(&window->tasks, &pids, fp);
	intern__clear(&pids);

	for (size_t i = window->first_entry; i < window->nr_entries; i++) {
		if (window->entries[i].begin_ns && window->entries[i].begin_ns < window->from_ns)
			keep_window__drop(window->entries[i].event);
	}

	list_for_each_entry(chunk, &window->chunks, node) {
		for_each_record(chunk, event) {
			struct stamp *stamp = find_stamp(window, event);
			u64 time_ns;

			if (!is_inside(window, event, stamp, until_ns))
				continue;
			time_ns = stamp->time_ns;
			stamp->time_ns = min(time_ns, until_ns);
			fwrite_unlocked(event, event->header.size, 1, fp);
			stamp->time_ns = time_ns;
		}
	}
	return err;
}

void keep_window__init(struct keep_window *window, struct evlist *evlist)
{
	window->evlist = evlist;
	kept_tasks__init(&window->tasks, evlist);
	ordered_events__init(&window->sorter, deliver, window);
	INIT_LIST_HEAD(&window->chunks);
}

void keep_window__exit(struct keep_window *window)
{
	struct window_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &window->chunks, node)
		free(chunk);
	ordered_events__free(&window->sorter);
	kept_tasks__exit(&window->tasks);
	free(window->partial);
	free(window->entries);
	free(window->preamble);
}
