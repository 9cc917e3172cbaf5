// SPDX-License-Identifier: GPL-2.0
#include "util/walltime/point.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/walltime/duration.h"

static const char not_a_time[] = "there is no such date or time of day";

static const char *parse_relative(struct wall_point *point, struct text text)
{
	u64 length_ns;
	int err = duration__parse(text.s + 1, text.len - 1, 0, DURATION_COMMA_UNKNOWN, &length_ns);

	/* +00 is a zone. */
	if (!err && !length_ns && isdigit(text.s[text.len - 1]))
		err = -ENODATA;
	point->kind = *text.s == '+' ? WALL_POINT_AFTER : WALL_POINT_BEFORE;
	point->length_ns = length_ns;
	return err ? duration__strerror(err) : NULL;
}

/* Where nothing but a zone can follow the time, more passes for one than in a log. */
static bool parse_zone(struct stamp *stamp, const char *s, const char *end)
{
	struct text word = text__trim((struct text){ s, end - s - (end > s && end[-1] == ']') });
	char name[16] = "";
	size_t letters = 0;

	if (!word.len)
		return true;
	if (word.len >= sizeof(name))
		return false;
	for (size_t i = 0; i < word.len; i++) {
		name[i] = toupper(word.s[i]);
		letters += is_letter(name[i]);
	}

	if (letters == word.len && letters >= 3 && (stamp->flags & STAMP_OFFSET))
		return true;	/* Go prints a name after the offset, which is what counts. */
	if (stamp->flags & (STAMP_OFFSET | STAMP_ABBR))
		return false;
	if (zone__parse_fixed(name, &stamp->offset_s)) {
		stamp->flags |= STAMP_OFFSET;
		return true;
	}
	if (letters != word.len || letters < 3 || letters >= ZONE_ABBR_SIZE)
		return false;
	memcpy(stamp->abbr, name, letters + 1);
	stamp->flags |= STAMP_ABBR;
	return true;
}

static bool parse_stamp(struct stamp *stamp, const char *s, const char *end)
{
	const struct stamp_form *form;

	stamp_forms__for_each(form) {
		struct stamp_parser parser = { .form = form, .typed = true };
		const char *after;

		if ((form->flags & FORM_NAMED) && !(form->flags & FORM_TYPED))
			continue;
		after = stamp__parse(&parser, s, end, stamp);
		if (!after && *s == '[')
			after = stamp__parse(&parser, s + 1, end, stamp);
		if (!after)
			continue;
		if (stamp->kind == STAMP_EPOCH && after == end)
			return true;
		if (stamp->kind == STAMP_CIVIL && parse_zone(stamp, after, end))
			return true;
	}
	return false;
}

/* After an @, a number that is too small for a log's epoch is seconds too. */
static bool parse_epoch(struct stamp *stamp, const char *s, const char *end)
{
	struct decimal number;

	if (s == end || !isdigit(*s))
		return false;
	if (parse_stamp(stamp, s, end) && stamp->kind == STAMP_EPOCH)
		return true;
	if (decimal__parse(&number, s, end, 0) != end)
		return false;
	*stamp = (struct stamp){
		.kind = STAMP_EPOCH, .resolution_ns = decimal__resolution_ns(&number, NSEC_PER_SEC),
	};
	return decimal__to_ns(&number, NSEC_PER_SEC, &stamp->ns) &&
	       stamp->ns / NSEC_PER_DAY < (YEAR_MAX - 1970) * 365;
}

const char *wall_point__parse(struct wall_point *point, const char *str, const char *end)
{
	const struct text text = text__trim((struct text){ str, end - str });
	struct stamp *stamp = &point->stamp;
	s64 days[WALL_POINT_MAX_DAYS];

	*point = (struct wall_point){ .kind = WALL_POINT_OPEN };
	str = text.s;
	end = str + text.len;
	if (str == end)
		return NULL;
	if (*str == '+' || *str == '-')
		return parse_relative(point, text);
	if (*str == '@' ? !parse_epoch(stamp, str + 1, end) : !parse_stamp(stamp, str, end))
		return not_a_time;

	point->kind = WALL_POINT_DATE_TIME;
	if (stamp->kind == STAMP_EPOCH) {
		point->bare = isdigit(*str);
		stamp->date = date__from_day(stamp->ns / NSEC_PER_DAY);
		stamp->ns %= NSEC_PER_DAY;
		stamp->kind = STAMP_CIVIL;
		stamp->flags = STAMP_OFFSET;
	} else if (!stamp->date.month) {
		point->kind = WALL_POINT_TIME_OF_DAY;
	} else if (stamp->resolution_ns == NSEC_PER_DAY) {
		point->kind = WALL_POINT_DATE;
	}

	if ((stamp->flags & STAMP_UNORDERED) && !wall_point__days(point, 0, days))
		return not_a_time;
	return stamp->ns > NSEC_PER_DAY ? not_a_time : NULL;
}

static int add_day(s64 *days, int nr, int year, int month, int day)
{
	const struct date date = { year, month, day };

	if (!date__valid(date))
		return nr;
	days[nr] = date__to_day(date);
	for (int i = 0; i < nr; i++) {
		if (days[i] == days[nr])
			return nr;
	}
	return nr + 1;
}

int wall_point__days(const struct wall_point *point, s64 near_ns, s64 days[WALL_POINT_MAX_DAYS])
{
	const struct date date = point->stamp.date;
	int nr = 0;

	if (point->stamp.flags & STAMP_UNORDERED) {
		const int first = date.year, second = date.month, third = date.day;

		nr = add_day(days, nr, year__full(third), first, second);
		nr = add_day(days, nr, year__full(third), second, first);
		return add_day(days, nr, year__full(first), second, third);
	}
	if (date.year)
		return add_day(days, nr, date.year, date.month, date.day);

	for (int i = -1, year = date__from_day(near_ns / NSEC_PER_DAY).year; i <= 1; i++)
		nr = add_day(days, nr, year + i, date.month, date.day);
	return nr;
}

/* Whether @point states a zone that is understood */
static bool own_offset(const struct wall_point *point, const struct zone *local, s64 near_s,
		       int *offset_s)
{
	*offset_s = point->stamp.offset_s;
	if (point->stamp.flags & STAMP_ABBR)
		return !zone__abbr_offset(local, point->stamp.abbr, near_s, offset_s);
	return point->stamp.flags & STAMP_OFFSET;
}

s64 wall_point__day_of(const struct wall_point *point, s64 wall_ns)
{
	const s64 wall_s = div_floor(wall_ns, NSEC_PER_SEC);
	const struct zone local = {};
	int offset_s;

	if (!own_offset(point, &local, wall_s, &offset_s))
		offset_s = zone__offset_at(&local, wall_s);
	return div_floor(wall_s + offset_s, SEC_PER_DAY);
}

int wall_point__instants(const struct wall_point *point, s64 day, s64 wall_ns[2])
{
	const s64 shown_s = day * SEC_PER_DAY + point->stamp.ns / NSEC_PER_SEC;
	struct zone local = {};
	int offsets_s[2];

	if (llabs(day) > INT64_MAX / NSEC_PER_DAY - 3)
		return 0;

	if (own_offset(point, &local, shown_s, &offsets_s[0])) {
		offsets_s[1] = offsets_s[0];
	} else {
		zone__local_offsets(&local, shown_s, &offsets_s[0], &offsets_s[1]);
		if ((point->stamp.flags & STAMP_ABBR) ||
		    zone__offset_at(&local, shown_s - offsets_s[0]) != offsets_s[0])
			return 0;
	}

	for (int i = 0; i < 2; i++)
		wall_ns[i] = (shown_s - offsets_s[i]) * NSEC_PER_SEC +
			     point->stamp.ns % NSEC_PER_SEC;
	return offsets_s[0] == offsets_s[1] ? 1 : 2;
}
