// SPDX-License-Identifier: GPL-2.0
/* Before the first pass: guesses the clock, the date and the zero from the first stamp. */
#include <string.h>
#include <strings.h>
#include "util/logs/timebase-private.h"

/* A JVM logs its first line well within this; a machine has been up for longer. */
#define JVM_STARTUP_NS		(10LL * NSEC_PER_SEC)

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
	struct date date = { spec->year, spec->month ?: 1, spec->day ?: 1 };
	bool incomplete = tb->first.kind == STAMP_CIVIL && !tb->first.date.year &&
			  !(tb->first.flags & STAMP_UNORDERED) && !tb->stopwatch;
	enum timebase_origin from;

	if (spec->year && incomplete && !spec->month && !tb->first.date.month)
		return source__refuse(spec,
				      "its stamps have no date, so date= needs all of YYYY-MM-DD");

	if (spec->year) {
		from = FROM_SETTING;
	} else if (tb->has_title_date && title_date(tb, &tb->title_date, &date)) {
		from = FROM_FILE;
	} else {
		from = tb->has_range ? FROM_RECORDING : FROM_MTIME;
		date = date__from_day(local_day(tb, tb->has_range ? tb->first_wall_ns :
								    tb->mtime_ns));
	}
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
	bool has_title = tb->has_title_start && wall_time_of(tb, &tb->title_start, &title_ns);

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
	timebase__rewind(tb);
	return guess_date(tb) ?: choose_map(tb, parser->form);
}
