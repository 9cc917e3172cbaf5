/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_RECORDER_H
#define __PERF_CLOCKS_RECORDER_H

/*
 * Watches the clocks and writes anchors. To put them in a file:
 *
 *	rec = clock_recorder__new(&opts);
 *	evlist__add_clock_anchor(evlist), then write the header
 *	clock_recorder__begin(rec);	before the first sample is taken
 *	clock_recorder__poll(rec);	when clock_recorder__fd() is readable
 *	clock_recorder__end(rec);	after the last sample
 *
 * begin and end may be repeated, once for each file. To translate times while
 * measuring, pass each anchor to clock_anchor__apply() too.
 */

#include <linux/types.h>

#include "util/clocks/clock-map.h"

struct perf_env;
struct perf_event_header;

#define CLOCK_RECORDER_MAX_DEVICES	(MAP_CLOCK_MAX - MAP_CLOCK_FIRST_DEVICE)

/**
 * struct clock_recorder_opts - what to record, and where to
 * @sample_clock: the MAP_CLOCK_* that samples are on; MONOTONIC is exact
 * @clocks:	  a bit for each MAP_CLOCK_* to read at an interval
 * @devices:	  the paths of the clocks from MAP_CLOCK_FIRST_DEVICE on
 * @interval_ns:  the time between pairs, or 0 for the default
 * @write:	  stores anchor->size bytes; returns 0 or a negative number
 * @ctx:	  for @write
 */
struct clock_recorder_opts {
	int		sample_clock;
	u32		clocks;
	const char	*devices[CLOCK_RECORDER_MAX_DEVICES];
	u64		interval_ns;
	int		(*write)(void *ctx, struct perf_event_header *anchor);
	void		*ctx;
};

struct clock_recorder;

/* Returns NULL after saying why. Works on any kernel, if less exactly. */
struct clock_recorder *clock_recorder__new(const struct clock_recorder_opts *opts);
void clock_recorder__delete(struct clock_recorder *rec);

int clock_recorder__fd(const struct clock_recorder *rec);
int clock_recorder__begin(struct clock_recorder *rec);
/* Never blocks, and may be called at any time between begin and end. */
int clock_recorder__poll(struct clock_recorder *rec);
/* The same, but reads the drifting clocks even if that is not due. */
int clock_recorder__poll_now(struct clock_recorder *rec);
int clock_recorder__end(struct clock_recorder *rec);

/* To make a file of a stretch that is past. These times are on CLOCK_MONOTONIC. */
u64 clock_recorder__now(const struct clock_recorder *rec);
void clock_recorder__keep_from(struct clock_recorder *rec, u64 ref_ns);
int clock_recorder__cut(struct clock_recorder *rec, u64 start_ns, u64 end_ns);

/* Fills in what HEADER_CLOCK_DATA stores, for readers without anchors. */
void clock_recorder__fill_env(const struct clock_recorder *rec, struct perf_env *env);
/* Warns of what leaves the recorded times unsure, if anything does. */
void clock_recorder__warn(const struct clock_recorder *rec);

#endif /* __PERF_CLOCKS_RECORDER_H */
