// SPDX-License-Identifier: GPL-2.0
/*
 * A range of wall times, as given to --time. What the user left out, the day
 * or the side of a change of summer time, is settled by what the input covers.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/walltime/format.h"
#include "util/walltime/point.h"
#include "util/walltime/range.h"

#define MAX_TEXT_LEN	200

/**
 * struct range_end - one end of the range, on its way to an instant
 * @point:    as it was written
 * @day:      its date, if it has one
 * @text:     the words that it was written in, for messages
 * @instants: what it may mean on the day last tried
 * @nr:	      how many of those there are
 */
struct range_end {
	struct wall_point	point;
	s64			day;
	char			text[MAX_TEXT_LEN + 1];
	s64			instants[2];
	int			nr;
};

struct resolver {
	struct wall_range		*range;
	const struct wall_coverage	*input;
	struct range_end		start;
	struct range_end		end;
};

struct time_text {
	char str[64];
};

static struct time_text time_text(s64 wall_ns)
{
	struct wall_format format;
	struct time_text text;

	wall_format__init(&format, "%F %T %z", wall_ns % NSEC_PER_SEC ? 9 : 0, /*utc=*/false);
	scnprintf(text.str, sizeof(text.str), "%s", wall_format__text(&format, wall_ns, NULL));
	return text;
}

static void __printf(2, 3) note(const struct resolver *r, const char *fmt, ...)
{
	const size_t len = strlen(r->range->message);
	va_list args;

	va_start(args, fmt);
	vsnprintf(r->range->message + len, sizeof(r->range->message) - len, fmt, args);
	va_end(args);
}

static bool is_absolute(const struct range_end *end)
{
	return end->point.kind >= WALL_POINT_TIME_OF_DAY;
}

static bool has_date(const struct range_end *end)
{
	return end->point.kind >= WALL_POINT_DATE;
}

static s64 add_saturating(s64 a, s64 b)
{
	s64 sum;

	if (__builtin_add_overflow(a, b, &sum))
		return b < 0 ? WALL_OPEN_START : WALL_OPEN_END;
	return sum;
}

static struct wall_interval coverage__hull(const struct wall_coverage *input)
{
	struct wall_interval hull = input->stretches[0];

	for (size_t i = 1; i < input->nr; i++) {
		hull.start_ns = min(hull.start_ns, input->stretches[i].start_ns);
		hull.end_ns = max(hull.end_ns, input->stretches[i].end_ns);
	}
	return hull;
}

/* How far an interval is from the nearest stretch: 0 if it touches one. */
static u64 coverage__distance(const struct wall_coverage *input, s64 start_ns, s64 end_ns)
{
	u64 nearest = UINT64_MAX;

	for (size_t i = 0; i < input->nr; i++) {
		const struct wall_interval *stretch = &input->stretches[i];
		u64 distance = 0;

		if (end_ns < stretch->start_ns)
			distance = (u64)stretch->start_ns - end_ns;
		else if (start_ns > stretch->end_ns)
			distance = (u64)start_ns - stretch->end_ns;
		nearest = min(nearest, distance);
	}
	return nearest;
}

static size_t coverage__occurrences(const struct wall_coverage *input, s64 wall_ns)
{
	size_t count = 0;

	for (size_t i = 0; i < input->nr; i++)
		count += wall_interval__contains(&input->stretches[i], wall_ns);
	return count;
}

static const char *range_end__parse(struct range_end *end, const char *str, const char *stop)
{
	while (str < stop && *str == ' ')
		str++;
	snprintf(end->text, sizeof(end->text), "%.*s", (int)(stop - str), str);
	return wall_point__parse(&end->point, str, stop);
}

/*
 * A comma may part the two ends or be a decimal sign. The first reading that makes
 * sense is taken. With no comma to part them, the end is open or is a duration
 * that follows at once.
 */
static int resolver__split(struct resolver *r, const char *str)
{
	const char *stop = str + strlen(str);
	const char *problem = NULL, *cut;
	char culprit[MAX_TEXT_LEN + 1];

	for (cut = str; cut <= stop; cut++) {
		const char *bad_start, *bad_end;

		if (*cut && *cut != ',' && *cut != '+')
			continue;
		bad_start = range_end__parse(&r->start, str, cut);
		bad_end = range_end__parse(&r->end, cut + (*cut == ','), stop);
		if (!bad_start && !bad_end)
			return 0;

		/* Blame the end of the longest start that is good, or else the first start. */
		if (*cut != '+' && (!bad_start || !problem)) {
			problem = bad_start ?: bad_end;
			memcpy(culprit, bad_start ? r->start.text : r->end.text, sizeof(culprit));
		}
	}

	note(r, "Cannot read the time '%s': %s.\n", culprit, problem);
	note(r, "Give START,END, as in '2026-12-25 11:15:18.5,11:15:20' or '11:15:18,+200ms'.\n");
	return -EINVAL;
}

static bool range_end__try_day(struct range_end *end, s64 day)
{
	end->nr = wall_point__instants(&end->point, day, end->instants);
	return end->nr > 0;
}

/* The end that settles the day: one with a date, or else the first with a time. */
static struct range_end *resolver__anchor(struct resolver *r)
{
	if (!is_absolute(&r->start) || (has_date(&r->end) && !has_date(&r->start)))
		return &r->end;
	return &r->start;
}

/*
 * Puts the anchor on @day and the other end beside it. A time of day is on the
 * same day, unless the range is a short one across midnight. Returns the end
 * that names no instant, or NULL.
 */
static const struct range_end *resolver__try_day(struct resolver *r, s64 day)
{
	struct range_end *anchor = resolver__anchor(r);
	struct range_end *other = anchor == &r->start ? &r->end : &r->start;

	if (!range_end__try_day(anchor, day))
		return anchor;
	if (!is_absolute(other))
		return NULL;

	day = has_date(other) ? other->day :
				wall_point__day_of(&other->point, anchor->instants[0]);
	if (!range_end__try_day(other, day))
		return other;
	if (!has_date(other) && r->start.instants[0] - r->end.instants[0] > NSEC_PER_DAY / 2 &&
	    !range_end__try_day(other, other == &r->end ? day + 1 : day - 1))
		return other;
	return NULL;
}

/*
 * Ranks the day last tried: 0 if the anchor is in the input, 1 if some of the
 * range is, and more the further off it is. An open end does not count, nor
 * does a length beyond a day, which would reach the input from any day before.
 */
static u64 resolver__distance(struct resolver *r)
{
	const struct range_end *first = is_absolute(&r->start) ? &r->start : &r->end;
	const struct range_end *last = is_absolute(&r->end) ? &r->end : &r->start;
	const struct range_end *anchor = resolver__anchor(r);
	s64 start_ns = first->instants[0], end_ns = last->instants[last->nr - 1];

	if (!coverage__distance(r->input, anchor->instants[0], anchor->instants[anchor->nr - 1]))
		return 0;
	start_ns -= min_t(s64, r->start.point.length_ns, NSEC_PER_DAY - 1);
	end_ns += min_t(s64, r->end.point.length_ns, NSEC_PER_DAY - 1);
	return 1 + coverage__distance(r->input, start_ns, max(start_ns, end_ns));
}

/* Settles the year, or the order of day and month: the reading that is nearest to the input. */
static int resolver__find_date(const struct resolver *r, struct range_end *end)
{
	const struct wall_coverage *input = r->input;
	s64 days[WALL_POINT_MAX_DAYS];
	u64 best = UINT64_MAX;
	bool tied = false;
	int nr;

	if (!has_date(end))
		return 0;

	nr = wall_point__days(&end->point, input->nr ? input->stretches[0].start_ns : 0, days);
	for (int i = 0; i < nr; i++) {
		u64 distance = coverage__distance(input, days[i] * NSEC_PER_DAY,
						  (days[i] + 1) * NSEC_PER_DAY);

		if (distance > best)
			continue;
		tied = i && distance == best;
		best = distance;
		end->day = days[i];
	}
	if (nr && !tied)
		return 0;

	note(r, "Nothing says which date '%s' means. Write it as in 2026-12-25.\n", end->text);
	return -EINVAL;
}

/* Finds the day for a time of day: the one that the input covers, or the nearest. */
static int resolver__find_day(struct resolver *r, s64 *best_day)
{
	const struct range_end *anchor = resolver__anchor(r);
	s64 best_ns = 0, rival_ns = 0, previous_first = INT64_MIN, previous_last = INT64_MIN;
	u64 best = UINT64_MAX;
	bool tied = false;

	if (!r->input->nr) {
		note(r, "Nothing says on which day '%s' is. Add the date.\n", anchor->text);
		return -EINVAL;
	}

	*best_day = wall_point__day_of(&anchor->point, r->input->stretches[0].start_ns);
	for (size_t i = 0; i < r->input->nr; i++) {
		const struct wall_interval *stretch = &r->input->stretches[i];
		const s64 first = wall_point__day_of(&anchor->point, stretch->start_ns);
		const s64 last = wall_point__day_of(&anchor->point, stretch->end_ns);

		if (first == previous_first && last == previous_last)
			continue;
		previous_first = first;
		previous_last = last;

		/* Within four days, any time of day has come round twice. */
		for (s64 day = first - 1; day <= min(last, first + 3) + 1; day++) {
			u64 distance;

			if (resolver__try_day(r, day))
				continue;
			distance = resolver__distance(r);
			if (distance < best) {
				best = distance;
				best_ns = anchor->instants[0];
				*best_day = day;
				tied = false;
			} else if (distance == best && best <= 1 && day != *best_day && !tied) {
				rival_ns = anchor->instants[0];
				tied = true;
			}
		}
	}
	if (!tied)
		return 0;

	note(r, "'%s' occurred twice or more in %s: at %s and at %s. Add the date.\n",
	     anchor->text, r->input->what, time_text(best_ns).str, time_text(rival_ns).str);
	return -EINVAL;
}

/* Chooses between the two instants that a time has when summer time ends. */
static int resolver__choose_instant(const struct resolver *r, const struct range_end *end,
				    s64 *wall_ns)
{
	u64 earlier, later;

	*wall_ns = end->instants[0];
	if (end->nr == 1)
		return 0;

	note(r, "'%s' occurred twice, as the clocks went back: at %s and at %s.\n", end->text,
	     time_text(end->instants[0]).str, time_text(end->instants[1]).str);
	earlier = coverage__distance(r->input, end->instants[0], end->instants[0]);
	later = coverage__distance(r->input, end->instants[1], end->instants[1]);
	if (earlier == later) {
		note(r, "That is ambiguous: add the zone's offset.\n");
		return -EINVAL;
	}
	*wall_ns = end->instants[later < earlier];
	note(r, "Taking the %s, which is the nearer to %s.\n", later < earlier ? "second" : "first",
	     r->input->what);
	return 0;
}

static int resolver__place(struct resolver *r)
{
	struct wall_interval *interval = &r->range->interval;
	const struct range_end *missing;
	s64 day;

	if (resolver__find_date(r, &r->start) || resolver__find_date(r, &r->end))
		return -EINVAL;
	day = resolver__anchor(r)->day;
	if (!has_date(resolver__anchor(r)) && resolver__find_day(r, &day))
		return -EINVAL;

	missing = resolver__try_day(r, day);
	if (missing && missing->point.stamp.abbr[0]) {
		note(r,
		     "Cannot place '%s': TZ does not call that time %s. Give an offset such as +01:00.\n",
		    missing->text, missing->point.stamp.abbr);
		return -EINVAL;
	}
	if (missing) {
		note(r, "'%s' never occurred: the clocks went forward over it.\n", missing->text);
		return -EINVAL;
	}

	if (is_absolute(&r->start) && resolver__choose_instant(r, &r->start, &interval->start_ns))
		return -EINVAL;
	if (is_absolute(&r->end) && resolver__choose_instant(r, &r->end, &interval->end_ns))
		return -EINVAL;

	if (r->start.point.kind == WALL_POINT_BEFORE)
		interval->start_ns = add_saturating(interval->end_ns, -r->start.point.length_ns);
	if (r->end.point.kind == WALL_POINT_AFTER)
		interval->end_ns = add_saturating(interval->start_ns, r->end.point.length_ns);

	/* An end that was copied from perf's six-digit output keeps its own sample. */
	if (is_absolute(&r->end) && r->end.point.stamp.resolution_ns == NSEC_PER_USEC)
		interval->end_ns += NSEC_PER_USEC - 1;
	return 0;
}

static void resolver__check_end(const struct resolver *r, const struct range_end *end, s64 wall_ns)
{
	const size_t count = coverage__occurrences(r->input, wall_ns);

	if (end->point.kind == WALL_POINT_OPEN || end->point.kind == WALL_POINT_DATE)
		return;
	if (count > 1)
		note(r,
		     "%s occurred twice%s, as the clock was stepped back: each occurrence is selected.\n",
		    time_text(wall_ns).str, count > 2 ? " or more" : "");
	else if (!count)
		note(r, "%s lies outside %s: the part of the range within it is selected.\n",
		     time_text(wall_ns).str, r->input->what);
}

static int resolver__check(const struct resolver *r)
{
	const struct wall_interval *interval = &r->range->interval;
	struct wall_interval hull;

	if (interval->end_ns < interval->start_ns) {
		note(r, "The range ends at %s, before its start at %s.\n",
		     time_text(interval->end_ns).str, time_text(interval->start_ns).str);
		return -EINVAL;
	}
	if (!r->input->nr)
		return 0;

	if (!coverage__distance(r->input, interval->start_ns, interval->end_ns)) {
		resolver__check_end(r, &r->start, interval->start_ns);
		resolver__check_end(r, &r->end, interval->end_ns);
		return 0;
	}

	note(r, "The range");
	if (interval->start_ns != WALL_OPEN_START)
		note(r, " from %s", time_text(interval->start_ns).str);
	if (interval->end_ns != WALL_OPEN_END)
		note(r, " up to %s", time_text(interval->end_ns).str);
	hull = coverage__hull(r->input);
	note(r, " lies outside %s%s.\n", r->input->what,
	     wall_interval__contains(&hull, interval->start_ns) ?
	     ", in a gap between runs or one left by a step or a suspend" : "");
	return -ERANGE;
}

static int resolver__read(struct resolver *r, const char *str)
{
	r->range->interval = (struct wall_interval) { WALL_OPEN_START, WALL_OPEN_END };
	r->range->message[0] = '\0';
	if (strlen(str) > MAX_TEXT_LEN) {
		note(r, "A range of wall times has at most %d characters.\n", MAX_TEXT_LEN);
		return -EINVAL;
	}

	if (resolver__split(r, str))
		return -EINVAL;
	if ((!is_absolute(&r->start) && !is_absolute(&r->end)) ||
	    r->start.point.kind == WALL_POINT_AFTER || r->end.point.kind == WALL_POINT_BEFORE) {
		note(r,
		     "Cannot read the range '%s': a duration goes with a time, as in 'TIME,+200ms' or '-200ms,TIME'.\n",
		    str);
		return -EINVAL;
	}

	/* As an end, a date stands for its last instant. */
	if (r->end.point.kind == WALL_POINT_DATE)
		r->end.point.stamp.ns = NSEC_PER_DAY - 1;
	return 0;
}

/* Seconds since the epoch are also what a sample's time may look like. */
static bool may_be_seconds(const struct range_end *end)
{
	return !is_absolute(end) || (end->point.bare && strspn(end->text, "0123456789") <= 10);
}

bool wall_range__is_wall(const char *str)
{
	const char *mark = strpbrk(str, ":@"), *length = strstr(str, ",+");
	struct wall_range range;
	struct resolver r = { .range = &range };

	/* A colon in the length does not count: 1234.5,+0:01:30 */
	if (mark && (!length || mark < length))
		return true;
	if (strchr(str, '%'))
		return false;
	if (!resolver__read(&r, str))
		return !may_be_seconds(&r.start) || !may_be_seconds(&r.end);
	/* A mistyped date deserves the message about dates. */
	return isdigit(*str) && strpbrk(str, "-/");
}

int wall_range__check_syntax(struct wall_range *range, const char *str)
{
	struct resolver r = { .range = range };

	return resolver__read(&r, str);
}

int wall_range__parse(struct wall_range *range, const char *str, const struct wall_coverage *input)
{
	struct resolver r = { .range = range, .input = input };
	int err = resolver__read(&r, str);

	if (err)
		return err;

	tzset();
	err = resolver__place(&r);
	if (!err)
		err = resolver__check(&r);
	if (range->message[0] && input->nr) {
		const struct wall_interval hull = coverage__hull(input);

		note(&r, "The range of %s is %s to %s.\n", input->what,
		     time_text(hull.start_ns).str, time_text(hull.end_ns).str);
	}
	return err;
}
