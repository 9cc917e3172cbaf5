// SPDX-License-Identifier: GPL-2.0
/*
 * What the stamps leave out is guessed from the first of them, and corrected
 * after a pass by what the whole file has shown.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "util/logs/timebase-private.h"

#define NSEC_PER_YEAR		(365 * NSEC_PER_DAY + 6 * NSEC_PER_HOUR)
/* A JVM logs its first line well within this; a machine has been up for longer. */
#define JVM_STARTUP_NS		(10LL * NSEC_PER_SEC)

static const char * const date_order_names[NR_ORDERS] = { "dmy", "mdy", "ymd" };

static void set_zero(struct timebase *tb, enum timebase_origin from, s64 wall_ns)
{
	tb->map = MAP_LINEAR;
	tb->zero_from = from;
	tb->zero_wall_ns = wall_ns;
}

static void guess_order(struct timebase *tb)
{
	for (int i = NR_ORDERS - 1; i >= 0; i--) {
		if (tb->spec->order ? !strcasecmp(tb->spec->order, date_order_names[i]) :
				      date__valid(timebase__reorder(tb->first.date, i)))
			tb->order = i;
	}
	if (tb->spec->order)
		tb->order_from = FROM_SETTING;
}

/* The date of a title's stamp, unless it can be read in two ways. */
static bool title_date(const struct timebase *tb, const struct stamp *stamp, struct date *date)
{
	int nr = 0;

	*date = stamp->date;
	if (!(stamp->flags & STAMP_UNORDERED))
		return date->year;
	for (int i = 0; i < NR_ORDERS; i++) {
		struct date reading = timebase__reorder(stamp->date, i);

		if (!date__valid(reading) || (tb->spec->order && i != (int)tb->order))
			continue;
		nr += !nr || !same_date(reading, *date);
		*date = reading;
	}
	return nr == 1;
}

static int guess_date(struct timebase *tb)
{
	const struct source_spec *spec = tb->spec;
	struct date date = { spec->date.year, spec->date.month ?: 1, spec->date.day ?: 1 };
	bool incomplete = tb->first.kind == STAMP_CIVIL && !tb->first.date.year &&
			  !(tb->first.flags & STAMP_UNORDERED) && !tb->stopwatch;
	enum timebase_origin from;

	if (spec->date.year && incomplete && !spec->date.month && !tb->first.date.month)
		return source__refuse(spec,
				      "its stamps have no date, so date= needs all of YYYY-MM-DD");

	if (spec->date.year) {
		from = FROM_SETTING;
	} else {
		from = tb->has_range ? FROM_RECORDING : FROM_MTIME;
		date = date__from_day(local_day(tb, tb->has_range ? tb->first_wall_ns :
								    tb->mtime_ns));
	}
	/* Lines in another format may lack what the first stamp has. */
	if (tb->first.date.year && !(tb->first.flags & STAMP_UNORDERED))
		date = tb->first.date;
	tb->first_year = date.year;
	tb->first_day = tb->stopwatch ? 0 : date__to_day(date);
	tb->date_from = incomplete ? from : FROM_NOWHERE;
	return 0;
}

static enum source_clock guess_clock(const struct timebase *tb, const struct stamp_form *form)
{
	const struct stamp *first = &tb->first;

	if (tb->spec->clock)
		return tb->spec->clock;
	if (tb->spec->pid)
		return SOURCE_CLOCK_PROCESS;
	if (first->kind == STAMP_CIVIL && !first->date.month && (tb->spec->start || form->clock))
		return SOURCE_CLOCK_OWN;
	if (first->kind == STAMP_CIVIL || first->kind == STAMP_EPOCH)
		return SOURCE_CLOCK_REALTIME;
	/* The JVM's timenanos and uptimenanos look the same. */
	if (form->comm && first->resolution_ns == 1 && first->ns >= JVM_STARTUP_NS &&
	    (form->flags & FORM_LOG))
		return SOURCE_CLOCK_MONOTONIC;
	return form->clock ?: SOURCE_CLOCK_OWN;
}

/* The wall time of a stamp that has a date, and is not one of the entries. */
static bool wall_time_of(struct timebase *tb, const struct stamp *written, s64 *wall_ns)
{
	struct stamp stamp = *written;
	struct timebase_cursor cursor = {};
	bool stopwatch = tb->stopwatch;
	int ret;

	if (stamp.kind == STAMP_CIVIL && !title_date(tb, written, &stamp.date))
		return false;
	stamp.flags &= ~STAMP_UNORDERED;
	tb->stopwatch = false;
	ret = timebase__advance(tb, &cursor, &stamp);
	tb->stopwatch = stopwatch;
	*wall_ns = cursor.raw_ns;
	return ret > 0;
}

static int map_from_setting(struct timebase *tb)
{
	const char *start = tb->spec->start;
	struct stamp_parser parser;
	struct stamp stamp;
	s64 wall_ns;

	stamp__detect(NULL, FORM_LOG, start, start + strlen(start), &parser, &stamp);
	if (!wall_time_of(tb, &stamp, &wall_ns))
		return source__refuse(tb->spec, "cannot use start=%s. Give its zone as an offset",
				      start);
	if (tb->first.kind == STAMP_EPOCH || tb->first.date.month)
		return source__refuse(tb->spec,
				      "start= is for stamps that count from zero, and these have dates. offset= moves them");
	set_zero(tb, FROM_SETTING, wall_ns);
	return 0;
}

static int map_from_start(struct timebase *tb, const char *comm)
{
	struct source_context *ctx = tb->ctx;
	s64 title_ns, process_ns;
	bool has_title = tb->title_start_line && wall_time_of(tb, &tb->title_start, &title_ns);

	tb->pid = tb->spec->pid;
	if (tb->clock == SOURCE_CLOCK_PROCESS && ctx &&
	    !ctx->process_start(ctx, &tb->pid, comm, &process_ns)) {
		/* The recording is the more precise, if it has the process that the title means. */
		if (!has_title || tb->spec->pid ||
		    (process_ns >= title_ns &&
		     process_ns < title_ns + tb->title_start.resolution_ns)) {
			set_zero(tb, FROM_RECORDING, process_ns);
			return 0;
		}
	}
	if (tb->spec->pid)
		return source__refuse(tb->spec,
				      "no recording has the start of process %d. Give its time with start=",
				      tb->spec->pid);
	if (has_title)
		set_zero(tb, FROM_FILE, title_ns);
	return 0;
}

static int choose_map(struct timebase *tb, const struct stamp_form *form)
{
	s64 wall_ns;

	if (tb->spec->align[0])
		return 0;
	if (tb->spec->start)
		return map_from_setting(tb);
	if (tb->clock == SOURCE_CLOCK_PROCESS || tb->clock == SOURCE_CLOCK_OWN)
		return tb->first.date.month || tb->first.kind == STAMP_EPOCH ? 0 :
		       map_from_start(tb, form->comm);
	if (tb->clock != SOURCE_CLOCK_REALTIME && tb->ctx &&
	    !tb->ctx->to_wall(tb->ctx, tb->clock, tb->first.ns, &wall_ns))
		tb->map = MAP_CLOCK;
	return 0;
}

int timebase__start(struct timebase *tb, const struct stamp_parser *parser,
		    const struct stamp *first)
{
	tb->parser = *parser;
	tb->first = *first;
	tb->clock = guess_clock(tb, parser->form);
	tb->stopwatch = first->kind == STAMP_CIVIL && !first->date.month &&
			tb->clock != SOURCE_CLOCK_REALTIME && tb->clock != SOURCE_CLOCK_TAI;
	guess_order(tb);
	return guess_date(tb) ?: choose_map(tb, parser->form);
}

/* Whether the dates, read in this order, are those of the recording or of the file itself. */
static bool order_fits(const struct timebase *tb, const struct order_facts *order)
{
	if (tb->spec->date.month)
		return order->min_day == date__to_day(tb->spec->date);
	if (tb->has_range)
		return overlap(tb, (order->min_day - 1) * NSEC_PER_DAY,
			       (order->max_day + 2) * NSEC_PER_DAY) >= 0;
	return abs(order->max_day - local_day(tb, tb->mtime_ns)) <= 1;
}

static int refuse_order(const struct timebase *tb, unsigned int orders)
{
	const struct date *example = &tb->facts.example;
	char readings[256];
	int len = 0;

	readings[0] = '\0';
	for (int i = 0; i < NR_ORDERS; i++) {
		struct date date = timebase__reorder(*example, i);

		if (!(orders & (1 << i)))
			continue;
		len += scnprintf(readings + len, sizeof(readings) - len, "%sorder=%s",
				 len ? " or " : "", date_order_names[i]);
		if (date__valid(date))
			len += scnprintf(readings + len, sizeof(readings) - len, " (%s)",
					 say_day(date__to_day(date)).s);
	}
	return source__refuse(tb->spec,
			      "line %" PRIu64
			      ": the date %02d/%02d/%02d is ambiguous. Add %s, as in --%s %s,order=%s",
			      tb->facts.example_line, example->year, example->month, example->day,
			      readings, source__option(tb->spec), tb->spec->path,
			      date_order_names[ffs(orders) - 1]);
}

static int settle_order(struct timebase *tb)
{
	const struct order_facts *orders = tb->facts.orders;
	unsigned int possible = 0, fitting = 0;
	enum date_order guess = tb->order;
	u64 most = 0;

	for (int i = 0; i < NR_ORDERS; i++)
		most = max(most, orders[i].nr_valid);
	if (!most || tb->order_from)
		return 0;

	for (int i = 0; i < NR_ORDERS; i++) {
		bool distinct = orders[i].nr_valid == most;

		for (int j = 0; j < i; j++)
			distinct &= !(possible & (1 << j)) || orders[j].hash != orders[i].hash;
		possible |= distinct << i;
		fitting |= (distinct && order_fits(tb, &orders[i])) << i;
	}

	if (__builtin_popcount(possible) == 1) {
		tb->order = ffs(possible) - 1;
		tb->order_from = FROM_FILE;
	} else if (__builtin_popcount(fitting) == 1) {
		tb->order = ffs(fitting) - 1;
		tb->order_from = tb->spec->date.month ? FROM_SETTING :
				 tb->has_range ? FROM_RECORDING : FROM_MTIME;
	} else {
		return refuse_order(tb, possible);
	}
	return tb->order != guess;
}

/* By how many of @period_ns the source must move to lie best on the recording. */
static int shift_to_recording(const struct timebase *tb, s64 period_ns)
{
	double first = tb->facts.min_raw_ns + tb->spec->offset_ns;
	double last = tb->facts.max_raw_ns + tb->spec->offset_ns;
	double best_overlap = -INFINITY, best_age = 0;
	int best = 0;

	for (int n = floor((tb->first_wall_ns - last) / period_ns);
	     n <= ceil((tb->last_wall_ns - first) / period_ns); n++) {
		double shift = (double)n * period_ns;
		double common = round((fmin(last + shift, tb->last_wall_ns) -
				       fmax(first + shift, tb->first_wall_ns)) / NSEC_PER_SEC);
		double age = fabs(tb->mtime_ns - (last + shift));

		if (common > best_overlap || (common == best_overlap && age < best_age)) {
			best_overlap = common;
			best_age = age;
			best = n;
		}
	}
	return best;
}

static int settle_date(struct timebase *tb)
{
	const struct date next = date__from_day(local_day(tb, tb->facts.max_raw_ns) + 1);
	/* A clock that is not set says New Year, which then need not be the end of the file. */
	const bool unset = tb->first.date.month && next.month == 1 && next.day <= 2;
	const s64 last_ns = unset ? tb->cursor.raw_ns : tb->facts.max_raw_ns;
	const s64 limit_ns = tb->mtime_ns + 2 * NSEC_PER_DAY;
	int shift;

	if (!tb->facts.nr || (tb->date_from != FROM_RECORDING && tb->date_from != FROM_MTIME))
		return 0;

	if (tb->facts.stated) {
		tb->date_from = FROM_FILE;
		shift = tb->facts.stated_shift;
	} else if (tb->first.date.month) {
		/* No entry is later than the file, but for a wrong zone. */
		shift = tb->has_range ? shift_to_recording(tb, NSEC_PER_YEAR) :
			div_floor(limit_ns - last_ns, NSEC_PER_YEAR);
		while (tb->facts.leap_year && !year__is_leap(tb->facts.leap_year + shift))
			shift--;
		if (last_ns < tb->facts.max_raw_ns - NSEC_PER_DAY && limit_ns > tb->last_wall_ns)
			tb->last_day = local_day(tb, limit_ns);
	} else if (tb->has_range) {
		shift = shift_to_recording(tb, NSEC_PER_DAY);
	} else {
		/* It ends on the file's date, unless it was closed just after midnight. */
		shift = local_day(tb, tb->mtime_ns) - local_day(tb, last_ns);
		shift -= last_ns + shift * NSEC_PER_DAY - tb->mtime_ns >
			 NSEC_PER_DAY - LATE_OF_DAY_NS;
	}
	if (tb->first.date.month)
		tb->first_year += shift;
	else
		tb->first_day += shift;
	return shift || tb->last_day;
}

/* The first date in the last part of @path, as in app-2026-03-04.log or messages-20260304 */
static bool day_in_name(const char *path, int *day)
{
	static const struct {
		const char	*format;
		int		len;
	} forms[] = {
		{ "%Y-%m-%d", 10 }, { "%Y_%m_%d", 10 }, { "%Y.%m.%d", 10 },
		{ "%Y%m%d", 8 }, { "%Y%m%d%H%M", 12 }, { "%Y%m%d%H%M%S", 14 },
	};
	const char *name = strrchr(path, '/') ?: path;

	for (const char *p = name; (p = strstr(p, "20")); p++) {
		for (size_t i = 0; i < ARRAY_SIZE(forms) && (p == name || !isdigit(p[-1])); i++) {
			struct tm tm = {};
			const char *end = strptime(p, forms[i].format, &tm);
			const struct date date = { tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday };

			if (end && end - p == forms[i].len && !isxdigit(*end) &&
			    date__valid(date)) {
				*day = date__to_day(date);
				return true;
			}
		}
	}
	return false;
}

/*
 * A name has the day on which the file was begun or that on which it was rotated,
 * perhaps long after its last entry. So it gives no date, but can refute a guess.
 */
static int check_name(struct timebase *tb)
{
	/* Where the stamps have a month, only the year was guessed. */
	const int slack = tb->first.date.month ? 180 : 0;
	int named, first, last;

	if (!tb->facts.nr || (tb->date_from != FROM_RECORDING && tb->date_from != FROM_MTIME) ||
	    !day_in_name(tb->spec->path, &named))
		return 0;

	first = local_day(tb, tb->facts.min_raw_ns);
	last = local_day(tb, tb->facts.max_raw_ns);
	if (named >= first - slack && min(named, local_day(tb, tb->mtime_ns)) <= last + 1 + slack)
		return 0;
	return source__refuse(tb->spec,
			      "its name says %s, but %s would put it on %s. Give the date of its first entry, which is earlier than the name's if it was rotated: --%s %s,date=YYYY-MM-DD",
			      say_day(named).s,
			      tb->has_range ? "the recording" : "its modification time",
			      say_day(first).s, source__option(tb->spec), tb->spec->path);
}

static int settle_zone(struct timebase *tb)
{
	tb->follow_zoned = tb->facts.zone_votes > 0 && !tb->spec->zone && !tb->zone_stated;
	tb->first_offset_s = tb->facts.first_offset_s;
	return tb->follow_zoned;
}

/* The raw time that the user means by @text: a number, or a stamp like the file's. */
static bool parse_raw_time(struct timebase *tb, const char *text, s64 *raw_ns)
{
	struct stamp_parser parser = {
		.form = stamp_form__find("number"),
		.unit_ns = tb->parser.unit_ns,
	};
	bool epoch = tb->first.kind == STAMP_EPOCH;
	const char *end = text + strlen(text);
	struct timebase_cursor cursor = {};
	struct stamp stamp;

	if (tb->first.kind != STAMP_CIVIL && stamp__parse(&parser, text, end, &stamp) == end &&
	    (stamp.kind == STAMP_EPOCH ? epoch : !epoch)) {
		*raw_ns = stamp.ns;
		return true;
	}
	if (stamp__parse(&tb->parser, text, end, &stamp) != end &&
	    stamp__detect(NULL, FORM_LOG, text, end, &parser, &stamp) != end)
		return false;
	if (tb->first.kind != STAMP_CIVIL && (!epoch || !stamp.date.year) &&
	    stamp.kind != tb->first.kind)
		return false;

	if (stamp.kind == STAMP_CIVIL && !(stamp.flags & (STAMP_OFFSET | STAMP_ABBR))) {
		stamp.flags |= tb->first.flags & (STAMP_OFFSET | STAMP_ABBR);
		stamp.offset_s = tb->first.offset_s;
		memcpy(stamp.abbr, tb->first.abbr, ZONE_ABBR_SIZE);
	}
	if (timebase__advance(tb, &cursor, &tb->first) <= 0 ||
	    timebase__advance(tb, &cursor, &stamp) <= 0)
		return false;
	*raw_ns = cursor.raw_ns;
	return true;
}

static size_t marker_len(const char *align)
{
	const char *at = strrchr(align, '@');

	return at ? (size_t)(at - align) : strlen(align);
}

/* One moment on both clocks, from align=MARKER[@TIME]. */
static int find_pair(struct timebase *tb, bool second, s64 *raw_ns, s64 *wall_ns)
{
	const struct source_spec *spec = tb->spec;
	const char *align = spec->align[second];
	size_t len = marker_len(align);
	bool again = second && len == marker_len(spec->align[0]) &&
		     !strncmp(align, spec->align[0], len);
	char *name;
	int err;

	*raw_ns = second ? tb->facts.max_raw_ns : tb->facts.min_raw_ns;
	if (align[len] && !parse_raw_time(tb, align + len + 1, raw_ns))
		return source__refuse(spec,
				      "align=%s: after the @, give a time as the file has them, or with a unit",
				      align);
	if (!tb->ctx)
		return source__refuse(spec,
				      "align= needs a recording with wall time (-i). Without one, start= gives the time of zero");

	name = strndup(align, len);
	if (!name)
		return source__fail(spec, -ENOMEM, "cannot align");
	err = tb->ctx->marker(tb->ctx, name, again, wall_ns);
	if (err)
		err = source__refuse(spec,
				     "align=%s: the recording has no marker named '%s' at a known wall time. Record with --tod --markers; perf script -F marker lists them",
				     align, name);
	free(name);
	return err;
}

static int settle_align(struct timebase *tb)
{
	s64 raw_ns, wall_ns;
	int err;

	if (!tb->spec->align[0] || !tb->facts.nr)
		return 0;
	err = find_pair(tb, false, &tb->zero_raw_ns, &wall_ns);
	if (err)
		return err;
	set_zero(tb, FROM_RECORDING, wall_ns);
	if (!tb->spec->align[1])
		return 1;

	err = find_pair(tb, true, &raw_ns, &wall_ns);
	if (err)
		return err;
	raw_ns -= tb->zero_raw_ns;
	wall_ns -= tb->zero_wall_ns;
	tb->drift = raw_ns ? ((double)wall_ns - raw_ns) / raw_ns : INFINITY;
	if (fabs(tb->drift) > 0.25)
		return source__refuse(tb->spec,
				      "the two markers are %s apart in the recording but %s in the file. Check the times in align=, and unit=",
				      duration__text(wall_ns).s, duration__text(raw_ns).s);
	return 1;
}

int timebase__settle(struct timebase *tb)
{
	static int (* const stages[])(struct timebase *) = {
		[SETTLE_ORDER] = settle_order,
		[SETTLE_DATE] = settle_date,
		[SETTLE_NAME] = check_name,
		[SETTLE_ZONE] = settle_zone,
		[SETTLE_ALIGN] = settle_align,
	};
	int ret = 0;

	while (!ret && tb->stage < SETTLED)
		ret = stages[tb->stage++](tb);
	return ret;
}
