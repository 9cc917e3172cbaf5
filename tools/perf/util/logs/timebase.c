// SPDX-License-Identifier: GPL-2.0
/* During a pass: gives each stamp its time, and notes what timebase__settle() will need. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "util/logs/timebase-private.h"
#include "util/logs/title.h"

/* A title says nothing of the year of entries that are further from it. */
#define TITLE_DAYS	7
/* Neighbours that are further apart say nothing of each other's zone. */
#define NEIGHBOUR_NS	(10 * NSEC_PER_MIN)
/* The kernel's banner comes within this of the boot. */
#define BOOT_NS		NSEC_PER_MIN

struct date timebase__reorder(struct date written, enum date_order order)
{
	int first = written.year, second = written.month, third = written.day;
	struct date date;

	if (order == ORDER_DMY)
		date = (struct date){ third, second, first };
	else if (order == ORDER_MDY)
		date = (struct date){ third, first, second };
	else
		date = (struct date){ first, second, third };
	date.year = year__full(date.year);
	return date;
}

static void complete_year(const struct timebase *tb, const struct timebase_cursor *cursor,
			  struct date *date)
{
	int days;

	if (!cursor->started) {
		date->year = tb->first_year;
		return;
	}
	date->year = cursor->year;
	days = date__to_day(*date) - cursor->day;
	if (days < -LATE_DAYS)
		date->year++;
	else if (days > 365 - LATE_DAYS)
		date->year--;
}

/* Moves @cursor to the day of @stamp. */
static inline bool find_day(const struct timebase *tb, struct timebase_cursor *cursor,
			    const struct stamp *stamp)
{
	struct date date = stamp->date;

	if (!date.month) {
		s64 step_ns = cursor->of_day_ns < 0 ? 0 : stamp->ns - cursor->of_day_ns;

		if (!cursor->dated)
			cursor->day = tb->first_day;
		else if (step_ns < -LATE_OF_DAY_NS)
			cursor->day++;
		else if (step_ns > NSEC_PER_DAY - LATE_OF_DAY_NS)
			cursor->day--;
	} else if (!same_date(date, cursor->written)) {
		if (stamp->flags & STAMP_UNORDERED) {
			date = timebase__reorder(date, tb->order);
			if (!date__valid(date))
				return false;
		} else if (!date.year) {
			complete_year(tb, cursor, &date);
		}
		cursor->day = date__to_day(date);
		cursor->year = date.year--;
		cursor->days_back = tb->last_day && cursor->day > tb->last_day &&
				    !stamp->date.year ? cursor->day - date__to_day(date) : 0;
	}
	cursor->dated = true;
	cursor->written = stamp->date;
	cursor->of_day_ns = stamp->ns;
	return abs(cursor->day) < TIME_LIMIT_NS / NSEC_PER_DAY - 3;
}

static int abbr_offset(struct timebase *tb, const struct stamp *stamp, int day, int *offset_s)
{
	if (day != tb->known.day || memcmp(stamp->abbr, tb->known.abbr, ZONE_ABBR_SIZE)) {
		s64 noon_s = (s64)day * SEC_PER_DAY + SEC_PER_DAY / 2;

		if (zone__abbr_offset(&tb->zone, stamp->abbr, noon_s, offset_s)) {
			if (!tb->spec->zone)
				return -ENOENT;
			*offset_s = zone__offset_at(&tb->zone, noon_s);
		}
		memcpy(tb->known.abbr, stamp->abbr, ZONE_ABBR_SIZE);
		tb->known.day = day;
		tb->known.offset_s = *offset_s;
	}
	*offset_s = tb->known.offset_s;
	return 0;
}

/* Of the hour that repeats */
static bool is_second_run(const struct timebase *tb, const struct timebase_cursor *cursor,
			  s64 first_ns, s64 second_ns)
{
	if (cursor->started)
		return first_ns < cursor->raw_ns - LATE_REPEATED_NS;
	return tb->has_range && overlap(tb, second_ns, second_ns) > overlap(tb, first_ns, first_ns);
}

static inline int civil_time(struct timebase *tb, struct timebase_cursor *cursor,
			     const struct stamp *stamp)
{
	int offset_s = stamp->offset_s, second_s;
	s64 local_ns;

	if (!find_day(tb, cursor, stamp))
		return 0;
	local_ns = (cursor->day - cursor->days_back) * NSEC_PER_DAY + stamp->ns;

	if ((stamp->flags & STAMP_ABBR) && abbr_offset(tb, stamp, cursor->day, &offset_s))
		return -ENOENT;
	cursor->zoned = stamp->flags & (STAMP_OFFSET | STAMP_ABBR);
	if (cursor->zoned) {
		cursor->zoned_offset_s = offset_s;
	} else if (tb->follow_zoned) {
		offset_s = cursor->zoned_offset_s;
	} else if (!tb->stopwatch) {
		zone__local_offsets(&tb->zone, local_ns / NSEC_PER_SEC, &offset_s, &second_s);
		cursor->repeated = offset_s != second_s;
		if (cursor->repeated && is_second_run(tb, cursor,
						      local_ns - (s64)offset_s * NSEC_PER_SEC,
						      local_ns - (s64)second_s * NSEC_PER_SEC))
			offset_s = second_s;
	}
	cursor->offset_s = offset_s;
	cursor->raw_ns = local_ns - (s64)offset_s * NSEC_PER_SEC;
	return 1;
}

int timebase__advance(struct timebase *tb, struct timebase_cursor *cursor,
		      const struct stamp *stamp)
{
	int ret = 1;

	cursor->repeated = false;
	if (stamp->kind == STAMP_CIVIL)
		ret = civil_time(tb, cursor, stamp);
	else if (stamp->kind != STAMP_DELTA)
		cursor->raw_ns = stamp->ns;
	else if (cursor->raw_ns + stamp->ns < TIME_LIMIT_NS)
		cursor->raw_ns += stamp->ns;
	else
		ret = 0;
	if (ret > 0)
		cursor->started = true;
	return ret;
}

bool timebase__is_near(struct timebase *tb, const struct stamp *stamp, s64 before_ns, s64 after_ns)
{
	struct timebase_cursor cursor = tb->cursor;
	s64 last_ns;

	/* A date cannot be compared with one that a title may yet replace. */
	if (!cursor.started && !cursor.dated && tb->date_from && !tb->first.date.month &&
	    (stamp->kind != STAMP_CIVIL || stamp->date.month))
		return false;
	if (!cursor.started && timebase__advance(tb, &cursor, &tb->first) <= 0)
		return false;
	last_ns = cursor.raw_ns;
	return timebase__advance(tb, &cursor, stamp) > 0 && cursor.raw_ns >= last_ns - before_ns &&
	       cursor.raw_ns <= last_ns + after_ns;
}

static void note_unordered(struct timebase_facts *facts, struct date written, u64 line)
{
	if (same_date(written, facts->last_written))
		return;
	facts->last_written = written;
	if (!facts->example_line || facts->example.year == facts->example.month) {
		facts->example = written;
		facts->example_line = line;
	}

	for (int i = 0; i < NR_ORDERS; i++) {
		struct date date = timebase__reorder(written, i);
		struct order_facts *order = &facts->orders[i];
		int day;

		if (!date__valid(date))
			continue;
		day = date__to_day(date);
		order->min_day = order->nr_valid ? min(order->min_day, day) : day;
		order->max_day = order->nr_valid ? max(order->max_day, day) : day;
		order->hash = order->hash * 1000003 + day;
		order->nr_valid++;
	}
}

static void state_year(struct timebase *tb, struct date stated)
{
	const struct timebase_cursor *cursor = &tb->cursor;
	struct date date = cursor->started ? date__from_day(cursor->day) : tb->first.date;
	const int assumed = date.year ?: tb->first_year;

	for (date.year = stated.year - 1; date.year <= stated.year + 1; date.year++) {
		if (!tb->facts.stated &&
		    abs(date__to_day(date) - date__to_day(stated)) <= TITLE_DAYS) {
			tb->facts.stated = true;
			tb->facts.stated_shift = date.year - assumed;
		}
	}
}

void timebase__state(struct timebase *tb, const struct stamp *stamp, u64 line)
{
	struct timebase_cursor *cursor = &tb->cursor;
	struct date date = stamp->date;
	int day;

	if (!tb->date_from || tb->date_from == FROM_SETTING)
		return;
	if (stamp->flags & STAMP_UNORDERED) {
		if (tb->first.date.month)
			return;
		note_unordered(&tb->facts, date, line);
		date = timebase__reorder(date, tb->order);
	}
	if (!date__valid(date))
		return;
	if (tb->first.date.month) {
		state_year(tb, date);
		return;
	}

	day = date__to_day(date);
	/* The entries before the first title are taken to lead up to it. */
	if (!tb->facts.stated && cursor->started)
		tb->facts.stated_shift = day - cursor->day -
					 (stamp->ns < cursor->of_day_ns - LATE_OF_DAY_NS);
	else if (!cursor->started)
		tb->first_day = day;
	tb->facts.stated = true;
	cursor->dated = true;
	cursor->day = day;
	cursor->written = (struct date){};
	cursor->of_day_ns = stamp__has_time(stamp) ? stamp->ns : -1;
}

int timebase__check_boot(struct timebase *tb, struct text entry, u64 line)
{
	static const char banner[] = "Linux version ";
	const char *end = entry.s + entry.len, *recorded;
	struct text release = {};

	if (tb->map == MAP_CLOCK && tb->cursor.raw_ns < BOOT_NS)
		release.s = memmem(entry.s, entry.len, banner, sizeof(banner) - 1);
	if (!release.s)
		return 0;
	release.s += sizeof(banner) - 1;
	while (release.s + release.len < end && !is_blank(release.s[release.len]))
		release.len++;

	recorded = tb->ctx->release(tb->ctx);
	if (recorded && !text__equal(release, text__of(recorded)))
		return source__refuse(tb->spec,
				      "line %" PRIu64
				      ": it is the log of kernel %s, and the recording was made on %s. Give the log of that boot, or start=DATE-TIME of this one",
				      line, say_text(release.s, release.len).s, recorded);
	if (tb->facts.nr_boots++)
		return source__refuse(tb->spec,
				      "line %" PRIu64
				      ": another boot begins. Give the log of the recording's boot alone, as journalctl -b does",
				      line);
	return 0;
}

static void note_zone_change(struct timebase *tb, s64 last_ns, int last_offset_s)
{
	const struct timebase_cursor *cursor = &tb->cursor;
	s64 step_ns = cursor->raw_ns - last_ns;
	s64 written_step_ns = step_ns + (s64)(cursor->offset_s - last_offset_s) * NSEC_PER_SEC;

	tb->facts.zone_votes += (llabs(written_step_ns) < NEIGHBOUR_NS) -
				(llabs(step_ns) < NEIGHBOUR_NS);
}

static inline void note_stamp(struct timebase *tb, const struct stamp *stamp, u64 line)
{
	struct timebase_facts *facts = &tb->facts;
	s64 raw_ns = tb->cursor.raw_ns;

	facts->nr++;
	facts->min_raw_ns = min(facts->min_raw_ns, raw_ns);
	facts->max_raw_ns = max(facts->max_raw_ns, raw_ns);
	if (stamp->kind != STAMP_DELTA || tb->first.kind == STAMP_DELTA)
		facts->resolution_ns = min(facts->resolution_ns, stamp->resolution_ns);
	if (stamp->kind != STAMP_CIVIL)
		return;
	if (!(stamp->flags & (STAMP_OFFSET | STAMP_ABBR)))
		facts->nr_unzoned++;
	else if (!facts->nr_zoned++)
		facts->first_zoned = *stamp;
	if (tb->cursor.zoned && facts->nr_zoned == 1)
		facts->first_offset_s = tb->cursor.offset_s;
	if (stamp->date.month == 2 && stamp->date.day == 29 && !stamp->date.year)
		facts->leap_year = tb->cursor.year;
	if (tb->cursor.repeated)
		tally__add(&facts->repeated, line);
}

static inline bool map_to_wall(const struct timebase *tb, s64 raw_ns, s64 *time_ns)
{
	s64 ns = raw_ns;

	if (tb->map == MAP_CLOCK) {
		if (tb->ctx->to_wall(tb->ctx, tb->clock, raw_ns, &ns))
			return false;
	} else if (tb->map == MAP_LINEAR) {
		ns -= tb->zero_raw_ns;
		if (llabs(ns) >= TIME_LIMIT_NS / 2)
			return false;
		ns += tb->zero_wall_ns + llround(ns * tb->drift);
	}
	return !__builtin_add_overflow(ns, tb->spec->offset_ns, time_ns) &&
	       *time_ns > -TIME_LIMIT_NS && *time_ns < TIME_LIMIT_NS;
}

static int refuse_abbr(const struct timebase *tb, const struct stamp *stamp)
{
	return source__refuse(tb->spec,
			      "%s is the name of several time zones. Say which, as in --%s %s,zone=Asia/Kolkata or zone=-06:00",
			      stamp->abbr, source__option(tb->spec), tb->spec->path);
}

int timebase__place(struct timebase *tb, const struct stamp *stamp, u64 line, s64 *time_ns)
{
	const s64 last_ns = tb->cursor.raw_ns;
	const int last_offset_s = tb->cursor.offset_s;
	const bool last_zoned = tb->cursor.zoned;
	int ret;

	if (unlikely(stamp->flags & STAMP_UNORDERED))
		note_unordered(&tb->facts, stamp->date, line);

	ret = timebase__advance(tb, &tb->cursor, stamp);
	if (unlikely(ret <= 0))
		return ret ? refuse_abbr(tb, stamp) : 0;
	if (unlikely(tb->cursor.zoned != last_zoned) && tb->facts.nr)
		note_zone_change(tb, last_ns, last_offset_s);
	note_stamp(tb, stamp, line);
	return map_to_wall(tb, tb->cursor.raw_ns, time_ns);
}

void timebase__init(struct timebase *tb, const struct source_spec *spec,
		    struct source_context *ctx, s64 mtime_ns)
{
	*tb = (struct timebase){ .spec = spec, .ctx = ctx, .mtime_ns = mtime_ns };
	zone__init(&tb->zone, spec->zone);
	tb->has_range = ctx && !ctx->range(ctx, &tb->first_wall_ns, &tb->last_wall_ns) &&
			tb->first_wall_ns >= 0 && tb->first_wall_ns <= tb->last_wall_ns &&
			tb->last_wall_ns < TIME_LIMIT_NS;
}

void timebase__rewind(struct timebase *tb)
{
	tb->cursor = (struct timebase_cursor){ .zoned_offset_s = tb->first_offset_s };
	tb->facts = (struct timebase_facts){
		.min_raw_ns = TIME_LIMIT_NS,
		.max_raw_ns = -TIME_LIMIT_NS,
		.resolution_ns = 1000 * NSEC_PER_DAY,
	};
	if (tb->title_date_line)
		timebase__state(tb, &tb->title_date, tb->title_date_line);
}

bool timebase__on_wall(const struct timebase *tb)
{
	return tb->map != MAP_NONE || tb->clock == SOURCE_CLOCK_REALTIME;
}
