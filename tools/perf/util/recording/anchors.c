// SPDX-License-Identifier: GPL-2.0
/*
 * The event that clock anchors are samples of, and finding them in a file by
 * hopping from one record's header to the next. perf record never compresses them.
 */
#include "util/recording/anchors.h"

#include <byteswap.h>
#include <errno.h>
#include <internal/evlist.h>
#include <internal/evsel.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/clocks/anchor.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/memswap.h"
#include "util/session.h"

/* Holds the largest record. */
#define CHUNK_SIZE	(128 * 1024)

struct scan {
	bool	needs_swap;
	int	(*fn)(void *ctx, const struct perf_event_header *anchor);
	void	*ctx;
	int	err;
};

/*
 * An anchor reports that its counter stands at zero. Every perf drops such a
 * sample before its tools see it, so anchors are in nobody's profile.
 */
int evlist__add_clock_anchor(struct evlist *evlist)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_DUMMY,
		.config1	= CLOCK_ANCHOR_ID,
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				  PERF_SAMPLE_CPU | PERF_SAMPLE_READ | PERF_SAMPLE_RAW,
		.read_format	= PERF_FORMAT_ID,
		.disabled	= 1,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
		.sample_id_all	= 1,
	};
	struct evsel *evsel;

	if (evlist->core.nr_entries) {
		const struct perf_event_attr *first = &evlist__first(evlist)->core.attr;

		attr.sample_id_all = first->sample_id_all;
		attr.use_clockid = first->use_clockid;
		attr.clockid = first->clockid;
	}

	evsel = evsel__new(&attr);
	if (!evsel)
		return -ENOMEM;

	evsel->name = strdup("clocks");
	if (!evsel->name || perf_evsel__alloc_id(&evsel->core, 1, 1)) {
		evsel__delete(evsel);
		return -ENOMEM;
	}

	evsel->supported = true;
	evlist__add(evlist, evsel);
	perf_evlist__id_add(&evlist->core, &evsel->core, 0, 0, CLOCK_ANCHOR_ID);
	return 0;
}

bool evlist__has_clock_anchor(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_dummy_event(evsel) && evsel->core.attr.config1 == CLOCK_ANCHOR_ID)
			return true;
	}
	return false;
}

/* Two kinds of record are followed by data that their size leaves out. */
static u64 trailing_size(const union perf_event *event, bool needs_swap)
{
	if (event->header.type == PERF_RECORD_AUXTRACE &&
	    event->header.size >= sizeof(event->auxtrace))
		return needs_swap ? bswap_64(event->auxtrace.size) : event->auxtrace.size;

	if (event->header.type == PERF_RECORD_HEADER_TRACING_DATA &&
	    event->header.size >= sizeof(event->tracing_data))
		return needs_swap ? bswap_32(event->tracing_data.size) : event->tracing_data.size;

	return 0;
}

static bool is_plausible(const struct perf_event_header *header)
{
	if (header->size < sizeof(*header))
		return false;
	if (header->type == PERF_RECORD_SAMPLE)
		return header->size % sizeof(u64) == 0;
	return header->type && header->type < PERF_RECORD_HEADER_MAX;
}

/* After damage at @pos: where the next anchor may start, judging by its ID. */
static u64 resync(const struct scan *scan, const void *chunk, size_t size, u64 pos)
{
	const u64 id = scan->needs_swap ? bswap_64(CLOCK_ANCHOR_ID) : CLOCK_ANCHOR_ID;
	const size_t id_at = offsetof(struct clock_anchor, id);
	u64 from = pos + 1 + id_at;
	const void *found;

	if (from + sizeof(id) > size)
		return pos + 1;

	found = memmem(chunk + from, size - from, &id, sizeof(id));
	return found ? (u64)(found - chunk) - id_at : size - id_at - sizeof(id) + 1;
}

/* Returns how far the next chunk is from this one, or 0 to stop. */
static u64 scan_chunk(struct scan *scan, void *chunk, size_t size)
{
	u64 pos = 0;

	while (pos + sizeof(struct perf_event_header) <= size) {
		union perf_event *event = chunk + pos;
		struct perf_event_header *header = &event->header;
		struct perf_event_header native = *header;

		if (scan->needs_swap)
			perf_event_header__bswap(&native);
		if (!is_plausible(&native)) {
			pos = resync(scan, chunk, size, pos);
			continue;
		}
		if (pos + native.size > size)
			break;
		*header = native;
		pos += header->size;

		if (header->type != PERF_RECORD_SAMPLE) {
			u64 trailing = trailing_size(event, scan->needs_swap);

			if (trailing <= INT64_MAX)
				pos += trailing;
			continue;
		}

		if (scan->needs_swap)
			mem_bswap_64(header + 1, header->size - sizeof(*header));
		if (clock_anchor__is(header)) {
			scan->err = scan->fn(scan->ctx, header);
			if (scan->err)
				return 0;
		}
	}
	return pos;
}

int clock_anchors__scan(int fd, u64 offset, u64 end, bool needs_swap,
			int (*fn)(void *ctx, const struct perf_event_header *anchor), void *ctx)
{
	struct scan scan = { .needs_swap = needs_swap, .fn = fn, .ctx = ctx };
	void *chunk = malloc(CHUNK_SIZE);

	if (!chunk)
		return -ENOMEM;

	while (offset < end) {
		ssize_t size = pread(fd, chunk, min(end - offset, (u64)CHUNK_SIZE), offset);
		u64 advance = size > 0 ? scan_chunk(&scan, chunk, size) : 0;

		if (!advance || advance > end - offset)
			break;
		offset += advance;
	}

	free(chunk);
	return scan.err;
}
