/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is a log (--log) or a table (--csv) that some other program wrote.
 * This header has what both kinds share: the command line, and what a reader
 * may ask about the recording.
 */
#ifndef __PERF_LOGS_SOURCE_H
#define __PERF_LOGS_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>
#include "util/walltime/stamp.h"

struct option;

/* The longest line that a source may have. */
#define SOURCE_LINE_MAX		(4 << 20)

enum source_kind {
	SOURCE_LOG,
	SOURCE_TABLE,
};

enum source_rows {
	SOURCE_ROWS_AUTO,
	SOURCE_ROWS_POINT,
	SOURCE_ROWS_INTERVAL,
};

enum source_stamp {
	SOURCE_STAMP_AUTO,
	SOURCE_STAMP_START,
	SOURCE_STAMP_END,
};

#define SOURCE_ALIGN_MAX	2
#define SOURCE_KEYS_MAX		8
#define SOURCE_UNITS_MAX	32

/* FILE[,SETTING=VALUE]... Settings that were not given are zero. */
struct source_spec {
	enum source_kind kind;
	const char *path;	/* "-" is standard input */
	const char *name;	/* to show: name=, else the last part of the path */

	const char *zone;
	struct date date;
	const char *order;
	const char *format;
	const char *column;
	const char *start;
	const char *align[SOURCE_ALIGN_MAX];
	enum source_clock clock;
	pid_t pid;
	s64 unit_ns;
	s64 offset_ns;

	/* For the spans of a log. */
	enum source_stamp stamp;
	u64 took_ns;		/* the unit of a bare duration */
	pid_t container;	/* a process in it, or -1 for none */

	/* Tables only. */
	const char *key[SOURCE_KEYS_MAX];
	const char *units[SOURCE_UNITS_MAX];	/* COLUMN:UNIT */
	enum source_rows rows;
	double volts;
	char separator;
	char decimal;

	char *strings;		/* owns all of the above */
};

/* In command line order. All zeroes is an empty list. */
struct source_list {
	struct source_spec *specs;
	int nr;
	size_t alloc;
};

#define OPT_SOURCE_LOG(list)							\
	OPT_CALLBACK(0, "log", (list), "file[,setting=value...]",		\
		     "read a log; settings: zone, date, order, format, column, clock, offset...", \
		     source_list__parse_log)

#define OPT_SOURCE_CSV(list)							\
	OPT_CALLBACK(0, "csv", (list), "file[,setting=value...]",		\
		     "read a table of readings; settings: as --log, and align, key, rows...", \
		     source_list__parse_csv)

int source_list__parse_log(const struct option *opt, const char *arg, int unset);
int source_list__parse_csv(const struct option *opt, const char *arg, int unset);
int source_list__add(struct source_list *list, enum source_kind kind, const char *arg);
int source_list__count(const struct source_list *list, enum source_kind kind);
void source_list__exit(struct source_list *list);

#define source_list__for_each(list, spec) \
	for ((spec) = (list)->specs; (spec) && (spec) < (list)->specs + (list)->nr; (spec)++)

const char *source_clock__name(enum source_clock clock);

/*
 * What a reader may ask about the recording. Without a recording, readers take
 * a NULL context. Each callback returns 0 or a negative errno, and prints
 * nothing. Wall times are nanoseconds since the epoch.
 */
struct source_context {
	/* When the recording starts and ends. */
	int (*range)(struct source_context *ctx, s64 *first_wall_ns, s64 *last_wall_ns);
	/* Translates from a system clock. Called for every entry. */
	int (*to_wall)(struct source_context *ctx, enum source_clock clock, s64 ns, s64 *wall_ns);
	/*
	 * When process @pid started. If that is 0: the first one named @comm,
	 * which may be NULL, and failing that the workload. Sets @pid.
	 */
	int (*process_start)(struct source_context *ctx, pid_t *pid, const char *comm,
			     s64 *wall_ns);
	/* The time of the first, or the @last, marker named @name. */
	int (*marker)(struct source_context *ctx, const char *name, bool last, s64 *wall_ns);
	/* The release of the kernel whose clocks to_wall() translates, or NULL. */
	const char *(*release)(struct source_context *ctx);
	/* The zone that it was made in, or 0. Known after range(). */
	int utc_offset_s;
};

/* What is known about a source once it is open. */
struct source_info {
	const char *name;
	/*
	 * Whether times are nanoseconds since the epoch. If not, nothing ties
	 * the source to the wall (dmesg with no recording, a meter that was not
	 * aligned): times are as the file has them, on @clock, and the account
	 * has said how to place them.
	 */
	bool on_wall;
	enum source_clock clock;
	u64 nr_entries;
	s64 first_ns, last_ns;
	/* Stamps are cut to this: what happened at T is stamped in (T - resolution, T]. */
	s64 resolution_ns;
};

#endif /* __PERF_LOGS_SOURCE_H */
