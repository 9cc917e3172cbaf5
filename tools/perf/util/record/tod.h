/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_TOD_H
#define __PERF_RECORD_TOD_H

/* The clock options of perf record. Each function does nothing unless one was given. */

#include <stdbool.h>

#include "util/clocks/recorder.h"

struct evlist;
struct option;
struct perf_session;
struct record_opts;

/**
 * struct clock_record - the options, and the recorder that they ask for
 * @opts:	  perf record's other options
 * @wanted:	  for @recorder; the caller sets its write and ctx
 * @enabled:	  --tod, or an option that implies it
 * @default_set:  --clock-correlate without a list
 * @perf_clock:	  -k perf
 * @sample_bits:  what --sample-clock adds to sample_type
 * @sample_clock: the MAP_CLOCK_* that @sample_bits selects
 * @recorder:	  NULL unless @enabled
 * @session:	  the output
 * @paired_bytes: how much had been written at the last extra pair in a pipe
 */
struct clock_record {
	struct record_opts		*opts;
	struct clock_recorder_opts	wanted;
	bool				enabled;
	bool				default_set;
	bool				perf_clock;
	u64				sample_bits;
	int				sample_clock;
	struct clock_recorder		*recorder;
	struct perf_session		*session;
	u64				paired_bytes;
};

int clock_record__parse_clockid(const struct option *opt, const char *str, int unset);
int clock_record__parse_clocks(const struct option *opt, const char *str, int unset);
int clock_record__parse_interval(const struct option *opt, const char *str, int unset);
int clock_record__parse_sample_clock(const struct option *opt, const char *str, int unset);

/* In the order of their use. They return 0, or a negative number after saying why. */
int clock_record__init(struct clock_record *cr);
/* After evlist__config(), before the events are opened. */
int clock_record__config(struct clock_record *cr, struct perf_session *session,
			 struct evlist *evlist);
/* After they are opened, before the header is written. */
int clock_record__add_event(struct clock_record *cr);
/* These three once for each output file; poll before each pass over the ring buffers. */
int clock_record__begin(struct clock_record *cr);
int clock_record__poll(struct clock_record *cr, u64 bytes_written);
int clock_record__end(struct clock_record *cr);
void clock_record__exit(struct clock_record *cr);

#endif /* __PERF_RECORD_TOD_H */
