/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_ANCHOR_H
#define __PERF_CLOCKS_ANCHOR_H

/*
 * Anchors carry a clock map in a recording. Documentation/clock-anchors.txt
 * specifies them.
 */

#include <linux/perf_event.h>
#include <linux/types.h>
#include <stdbool.h>

#include "util/clocks/clock-map.h"

#define CLOCK_ANCHOR_VERSION	1
/* The ID of the anchors' event. It is no kernel ID, address or pid. */
#define CLOCK_ANCHOR_ID		0x434c4f434b530000ULL
#define CLOCK_ANCHOR_MAX_WORDS	256

/* A PERF_RECORD_SAMPLE; the entries are its raw data. */
struct clock_anchor {
	struct perf_event_header header;
	u64	id;
	u32	pid, tid;
	u64	time;
	u32	cpu, reserved;
	u64	read_value;
	u64	read_id;
	u32	raw_size, padding;
	u64	words[CLOCK_ANCHOR_MAX_WORDS];
};

/**
 * struct clock_anchor_start - the first entry of a file
 * @start_ns:	  CLOCK_MONOTONIC before the first sample
 * @sample_clock: the MAP_CLOCK_* that samples are on
 * @approximate:  the kernel has no log of steps
 * @interval_ns:  the time between pairs, or 0
 * @utc_offset_s: that of the recorder's time zone
 * @boot_id:	  the 128 bits of the boot ID, high half first
 * @monotonic_namespace_ns: the offset of the recorder's time namespace
 * @boottime_namespace_ns:  the same for CLOCK_BOOTTIME
 */
struct clock_anchor_start {
	u64	start_ns;
	int	sample_clock;
	bool	approximate;
	u64	interval_ns;
	s32	utc_offset_s;
	u64	boot_id[2];
	s64	monotonic_namespace_ns;
	s64	boottime_namespace_ns;
};

static inline bool clock_anchor__is(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE &&
	       header->size >= offsetof(struct clock_anchor, words) &&
	       *(const u64 *)(header + 1) == CLOCK_ANCHOR_ID;
}

void clock_anchor__init(struct clock_anchor *anchor);
bool clock_anchor__empty(const struct clock_anchor *anchor);
/* Each of the functions that add an entry needs this to be false. */
bool clock_anchor__full(const struct clock_anchor *anchor);
void clock_anchor__add_start(struct clock_anchor *anchor, const struct clock_anchor_start *start);
void clock_anchor__add_clock(struct clock_anchor *anchor, int clock, const char *name,
			     bool periodic);
void clock_anchor__add_step(struct clock_anchor *anchor, const struct clock_step *step);
void clock_anchor__add_pair(struct clock_anchor *anchor, int clock, const struct clock_pair *pair);
void clock_anchor__add_end(struct clock_anchor *anchor, u64 end_ns);

/*
 * Adds an anchor's entries to @map. Returns 0, -ENOMEM, -EPROTONOSUPPORT for a
 * later version of the format, or -EINVAL if some entries were damaged.
 */
int clock_anchor__apply(const struct perf_event_header *header, struct clock_map *map);

#endif /* __PERF_CLOCKS_ANCHOR_H */
