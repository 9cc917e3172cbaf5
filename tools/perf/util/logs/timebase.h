/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the stamps of one source into wall time, in two steps. First a stamp
 * gets what it leaves out (order, year, date, zone), which gives a "raw" time
 * on the source's clock. Then that is mapped to the wall.
 *
 * Some of this depends on the whole file. So a pass is made on a guess, and
 * timebase__settle() says whether it must be made again.
 */
#ifndef __PERF_LOGS_TIMEBASE_H
#define __PERF_LOGS_TIMEBASE_H

#include "util/logs/say.h"
#include "util/walltime/stamp.h"

enum date_order {
	ORDER_DMY,
	ORDER_MDY,
	ORDER_YMD,
	NR_ORDERS
};

/* Where an assumption came from. */
enum timebase_origin {
	FROM_NOWHERE,
	FROM_SETTING,
	FROM_FILE,
	FROM_RECORDING,
	FROM_MTIME,
};

enum timebase_map {
	MAP_NONE,
	MAP_CLOCK,	/* by the recording */
	MAP_LINEAR,
};

/* The stamp before, which completes the next. */
struct timebase_cursor {
	bool started;
	bool repeated;		/* it was in the hour that repeats */
	bool dated;		/* @day is known: from that stamp, or from a title */
	bool zoned;		/* it gave its zone */
	int offset_s;
	int zoned_offset_s;	/* of the last that gave its zone */
	struct date written;	/* its date as the stamp had it */
	int day, year;
	int days_back;		/* from @day to that of the stamp, if that cannot be so late */
	s64 of_day_ns;		/* -1 after a title with no time */
	s64 raw_ns;
};

/* What a pass has seen. */
struct timebase_facts {
	u64 nr, nr_zoned, nr_unzoned;
	s64 min_raw_ns, max_raw_ns;
	s64 resolution_ns;
	struct stamp first_zoned;
	struct tally repeated;
	/* Where stamps with and without a zone meet: do they fit better if both have it? */
	int zone_votes;
	int first_offset_s;	/* of @first_zoned */
	/* A title gave the date, which is so many days or years from the one assumed. */
	bool stated;
	int stated_shift;
	u64 nr_boots;
	int leap_year;		/* that a 29 February with no year was put in */

	/* Of dates such as 03/04/26, how they read in each order. */
	struct date example, last_written;
	u64 example_line;
	struct order_facts {
		u64 nr_valid;
		u64 hash;
		int min_day, max_day;
	} orders[NR_ORDERS];
};

struct timebase {
	const struct source_spec *spec;
	struct source_context *ctx;
	bool has_range;
	s64 first_wall_ns, last_wall_ns;	/* of the recording */
	s64 mtime_ns;
	struct zone zone;
	bool zone_stated;	/* the file names it, though not within its stamps */

	/* For the reader to set before timebase__start(), if the file has a title that tells. */
	struct stamp title_date, title_start;
	u64 title_date_line, title_start_line;	/* 0 if it has none */

	struct stamp first;
	enum source_clock clock;
	bool follow_zoned;	/* stamps with no zone have that of the others, at first: */
	int first_offset_s;
	bool stopwatch;		/* 00:01:02 is not a time of day */
	enum date_order order;
	int first_year, first_day;
	int last_day;		/* that a stamp with no year can be on, or 0 */
	enum timebase_origin order_from, date_from, zero_from;

	enum timebase_map map;
	s64 zero_raw_ns, zero_wall_ns;
	double drift;
	pid_t pid;

	enum {
		SETTLE_ORDER,
		SETTLE_DATE,
		SETTLE_NAME,
		SETTLE_ZONE,
		SETTLE_ALIGN,
		SETTLED,
	} stage;
	struct timebase_cursor cursor;
	struct timebase_facts facts;

	struct {
		char abbr[ZONE_ABBR_SIZE];
		int day, offset_s;
	} known;		/* the abbreviation that was last looked up */
	struct stamp_parser parser;	/* for the times in align= */
};

/* Functions that fail have printed why. */
void timebase__init(struct timebase *tb, const struct source_spec *spec,
		    struct source_context *ctx, s64 mtime_ns);
int timebase__start(struct timebase *tb, const struct stamp_parser *parser,
		    const struct stamp *first);
void timebase__rewind(struct timebase *tb);

/* Returns 1 and the time, or 0 if the stamp is not a possible one after all. */
int timebase__place(struct timebase *tb, const struct stamp *stamp, u64 line, s64 *time_ns);

/* A line that is no entry gives the date of those around it. */
void timebase__state(struct timebase *tb, const struct stamp *stamp, u64 line);
/* Refuses an entry, just placed, that shows the log to be of another boot than the recording. */
int timebase__check_boot(struct timebase *tb, struct text entry, u64 line);

/* Whether other stamps in the minute of the last are as far from it in time as they read. */
static inline bool timebase__can_step(const struct timebase *tb)
{
	return tb->map == MAP_NONE && !tb->cursor.repeated;
}

/* Instead of timebase__place() for such a stamp. */
static inline void timebase__step(struct timebase *tb, s64 ns)
{
	tb->cursor.raw_ns += ns;
	tb->cursor.of_day_ns += ns;
	if (tb->cursor.raw_ns > tb->facts.max_raw_ns)
		tb->facts.max_raw_ns = tb->cursor.raw_ns;
	else if (tb->cursor.raw_ns < tb->facts.min_raw_ns)
		tb->facts.min_raw_ns = tb->cursor.raw_ns;
}

/* Whether @stamp would be in [-@before_ns, @after_ns] of the one before, or else of the first. */
bool timebase__is_near(struct timebase *tb, const struct stamp *stamp, s64 before_ns, s64 after_ns);

/* After a pass. Returns 1 if an assumption has changed, so that its times were wrong. */
int timebase__settle(struct timebase *tb);

bool timebase__on_wall(const struct timebase *tb);

/* Prints what was assumed, and a hint if it misses the recording. Refuses a zone in doubt. */
int timebase__account(const struct timebase *tb, const struct source_info *info);

#endif /* __PERF_LOGS_TIMEBASE_H */
