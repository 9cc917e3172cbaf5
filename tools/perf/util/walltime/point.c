// SPDX-License-Identifier: GPL-2.0
/* The spellings of one wall time, and the instants that one may stand for. */
#include <string.h>
#include <strings.h>
#include <time.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/walltime/point.h"

/* Nanoseconds since the epoch fill an s64 in 2262. */
#define LAST_YEAR	2260
#define LAST_DAY	106285
#define MAX_DURATION_NS	((s64)LAST_DAY * SEC_PER_DAY * NSEC_PER_SEC)

static const char not_a_time[] = "it is neither a date, a time of day nor a duration";

struct cursor {
	const char *pos;
	const char *end;
};

static const struct {
	const char	*name;
	s64		ns;
} units[] = {
	{ "ns",		1 },
	{ "us",		NSEC_PER_USEC },
	{ "\xc2\xb5s",	NSEC_PER_USEC },
	{ "\xce\xbcs",	NSEC_PER_USEC },
	{ "ms",		NSEC_PER_MSEC },
	{ "s",		NSEC_PER_SEC },
	{ "sec",	NSEC_PER_SEC },
	{ "m",		60LL * NSEC_PER_SEC },
	{ "min",	60LL * NSEC_PER_SEC },
	{ "h",		3600LL * NSEC_PER_SEC },
	{ "d",		(s64)SEC_PER_DAY * NSEC_PER_SEC },
};

static char peek(const struct cursor *c)
{
	return c->pos < c->end ? *c->pos : '\0';
}

static bool take_any(struct cursor *c, const char *chars)
{
	if (!peek(c) || !strchr(chars, peek(c)))
		return false;
	c->pos++;
	return true;
}

static void skip_blanks(struct cursor *c)
{
	while (isspace(peek(c)))
		c->pos++;
}

/* Takes @word, in either case, unless more letters follow it. */
static bool take_word(struct cursor *c, const char *word)
{
	const size_t len = strlen(word);
	const size_t left = c->end - c->pos;

	if (left < len || strncasecmp(c->pos, word, len) || (left > len && isalpha(c->pos[len])))
		return false;
	c->pos += len;
	return true;
}

static int count_digits(const struct cursor *c)
{
	struct cursor ahead = *c;

	while (isdigit(peek(&ahead)))
		ahead.pos++;
	return ahead.pos - c->pos;
}

static bool take_number(struct cursor *c, int min_digits, int max_digits, s64 *value)
{
	int digits = min(count_digits(c), max_digits);

	if (digits < min_digits)
		return false;
	for (*value = 0; digits; digits--)
		*value = *value * 10 + *c->pos++ - '0';
	return true;
}

/* Takes a decimal sign and its digits, if any. Returns their value in billionths. */
static s64 take_fraction(struct cursor *c, int *digits)
{
	struct cursor ahead = *c;
	s64 value = 0;

	*digits = 0;
	if (!take_any(&ahead, ".,"))
		return 0;
	*digits = count_digits(&ahead);
	if (!*digits)
		return 0;

	c->pos = ahead.pos + *digits;
	take_number(&ahead, 1, 9, &value);
	for (int i = *digits; i < 9; i++)
		value *= 10;
	return value;
}

static bool take_unit(struct cursor *c, s64 *unit_ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (take_word(c, units[i].name)) {
			*unit_ns = units[i].ns;
			return true;
		}
	}
	return false;
}

/* 200ms, 1.5s, 1m30s */
static const char *parse_duration(struct cursor *c, s64 *total_ns)
{
	do {
		s64 whole, billionths, unit_ns, part_ns;
		int digits;

		skip_blanks(c);
		if (!take_number(c, 1, 18, &whole))
			return not_a_time;
		billionths = take_fraction(c, &digits);
		skip_blanks(c);
		if (!take_unit(c, &unit_ns))
			return "a duration needs a unit: ns, us, ms, s, m, h or d";

		if (unit_ns >= NSEC_PER_SEC)
			part_ns = billionths * (unit_ns / NSEC_PER_SEC);
		else
			part_ns = billionths * unit_ns / NSEC_PER_SEC;
		if (*total_ns > MAX_DURATION_NS || whole > (MAX_DURATION_NS - *total_ns) / unit_ns)
			return "the duration is too long";
		*total_ns += whole * unit_ns + part_ns;
	} while (peek(c));
	return NULL;
}

/* 2026-12-25, 2026/12/25, 2026.12.25, or 20261225 before a T */
static bool take_date(struct cursor *c, struct tm *tm)
{
	struct cursor ahead = *c;
	const bool basic = count_digits(c) == 8;
	s64 year, month = 0, day = 0;
	char sign[2] = "";

	if (!take_number(&ahead, 4, 4, &year))
		return false;
	if (basic) {
		take_number(&ahead, 2, 2, &month);
		take_number(&ahead, 2, 2, &day);
		if (toupper(peek(&ahead)) != 'T')
			return false;
	} else {
		sign[0] = peek(&ahead);
		if (!take_any(&ahead, "-/.") || !take_number(&ahead, 1, 2, &month) ||
		    !take_any(&ahead, sign) || !take_number(&ahead, 1, 2, &day) ||
		    isdigit(peek(&ahead)))
			return false;
	}

	*tm = (struct tm) { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	*c = ahead;
	return true;
}

static const char *date_to_day(const struct tm *date, s64 *day)
{
	struct tm normal = *date;

	if (date->tm_year < 70 || date->tm_year > LAST_YEAR - 1900)
		return "the year is not between 1970 and 2260";
	*day = timegm(&normal) / SEC_PER_DAY;
	if (normal.tm_mon != date->tm_mon || normal.tm_mday != date->tm_mday)
		return "there is no such date";
	return NULL;
}

static const char *parse_meridiem(struct cursor *c, s64 *hour)
{
	bool pm;

	skip_blanks(c);
	pm = take_word(c, "pm");
	if (!pm && !take_word(c, "am"))
		return NULL;
	if (*hour < 1 || *hour > 12)
		return "with AM or PM the hour goes from 1 to 12";
	*hour = *hour % 12 + (pm ? 12 : 0);
	return NULL;
}

/* 11:15, 11:15:18, 11:15:18.25, 11:15:18,25, or 111518.25 after a date */
static const char *parse_time_of_day(struct cursor *c, struct wall_point *point)
{
	const bool basic = point->kind == WALL_POINT_DATE_TIME && count_digits(c) > 2;
	s64 hour, minute, second = 0, fraction_ns = 0;
	const char *problem;

	if (!take_number(c, 1, 2, &hour) || (!basic && !take_any(c, ":")) ||
	    !take_number(c, 2, 2, &minute))
		return not_a_time;
	if (basic ? isdigit(peek(c)) : take_any(c, ":")) {
		if (!take_number(c, 2, 2, &second))
			return not_a_time;
		fraction_ns = take_fraction(c, &point->digits);
	}
	problem = parse_meridiem(c, &hour);
	if (problem)
		return problem;
	if (hour > 24 || minute > 59 || second > 60 ||
	    (hour == 24 && (minute || second || fraction_ns)))
		return "there is no such time of day";

	/* The system clock has no 60th second: it shows the 59th again. */
	if (second == 60)
		second = 59;
	point->ns = ((hour * 60 + minute) * 60 + second) * NSEC_PER_SEC + fraction_ns;
	return NULL;
}

/* +01, +0100, +01:00 */
static const char *parse_utc_offset(struct cursor *c, struct wall_point *point)
{
	const bool west = peek(c) == '-';
	s64 hours, minutes = 0;

	if (!take_any(c, "+-"))
		return NULL;
	if (!take_number(c, 1, count_digits(c) == 3 ? 1 : 2, &hours))
		return not_a_time;
	if ((take_any(c, ":") || isdigit(peek(c))) && !take_number(c, 2, 2, &minutes))
		return not_a_time;
	if (hours > 18 || minutes > 59)
		return "there is no such zone";

	point->has_offset = true;
	point->utc_offset_s = (west ? -60 : 60) * (hours * 60 + minutes);
	return NULL;
}

static const char *parse_zone(struct cursor *c, struct wall_point *point)
{
	const char *problem;
	size_t len = 0;

	skip_blanks(c);
	if (take_word(c, "Z") || take_word(c, "UTC") || take_word(c, "GMT"))
		point->has_offset = true;
	problem = parse_utc_offset(c, point);
	if (problem)
		return problem;

	/* Go prints a name after the offset; the offset is what counts. */
	skip_blanks(c);
	while (isalpha(peek(c)) && len < sizeof(point->zone_name) - 1)
		point->zone_name[len++] = *c->pos++;
	if (len && len < 3)
		return not_a_time;
	if (point->has_offset)
		point->zone_name[0] = '\0';
	return NULL;
}

/* @1798197318.25 */
static const char *parse_epoch(struct cursor *c, struct wall_point *point)
{
	s64 seconds;

	if (!take_number(c, 1, 18, &seconds))
		return not_a_time;
	point->kind = WALL_POINT_DATE_TIME;
	point->has_offset = true;
	point->day = seconds / SEC_PER_DAY;
	point->ns = seconds % SEC_PER_DAY * NSEC_PER_SEC + take_fraction(c, &point->digits);
	return point->day > LAST_DAY ? "the year is not between 1970 and 2260" : NULL;
}

/* 25.12.2026 and 12/25/2026 cannot always be told apart, so neither is taken. */
static bool starts_with_day_or_month(struct cursor c)
{
	s64 number;

	return take_number(&c, 1, 2, &number) && take_any(&c, "-/.") &&
	       take_number(&c, 1, 2, &number) && take_any(&c, "-/.");
}

static const char *parse_absolute(struct cursor *c, struct wall_point *point)
{
	const char *problem;
	struct tm date;

	point->kind = WALL_POINT_TIME_OF_DAY;
	if (take_date(c, &date)) {
		problem = date_to_day(&date, &point->day);
		if (problem)
			return problem;
		skip_blanks(c);
		if (!take_any(c, "Tt_") && !isdigit(peek(c))) {
			point->kind = WALL_POINT_DATE;
			return parse_zone(c, point);
		}
		point->kind = WALL_POINT_DATE_TIME;
	} else {
		if (starts_with_day_or_month(*c))
			return "a date starts with its year, as in 2026-12-25";
		take_any(c, "Tt");
	}
	return parse_time_of_day(c, point) ?: parse_zone(c, point);
}

const char *wall_point__parse(struct wall_point *point, const char *str, const char *end)
{
	struct cursor c = { .pos = str, .end = end };
	const char *problem;

	memset(point, 0, sizeof(*point));
	skip_blanks(&c);
	while (c.end > c.pos && isspace(c.end[-1]))
		c.end--;

	if (!peek(&c))
		return NULL;
	if (peek(&c) == '+' || peek(&c) == '-') {
		point->kind = *c.pos++ == '+' ? WALL_POINT_AFTER : WALL_POINT_BEFORE;
		return parse_duration(&c, &point->ns);
	}

	problem = take_any(&c, "@") ? parse_epoch(&c, point) : parse_absolute(&c, point);
	return problem ?: peek(&c) ? not_a_time : NULL;
}

bool wall_point__starts_with_date(const char *str)
{
	struct cursor c = { .pos = str, .end = str + strlen(str) };
	struct tm date;

	skip_blanks(&c);
	return take_date(&c, &date) || starts_with_day_or_month(c);
}

static s64 divide_down(s64 value, s64 divisor)
{
	return value / divisor - (value % divisor < 0);
}

static struct tm local_time(s64 wall_s)
{
	const time_t t = wall_s;
	struct tm tm = { .tm_zone = "" };

	localtime_r(&t, &tm);
	return tm;
}

s64 wall_point__day_of(const struct wall_point *point, s64 wall_ns)
{
	const s64 wall_s = divide_down(wall_ns, NSEC_PER_SEC);
	const long offset_s = point->has_offset ? point->utc_offset_s :
						  local_time(wall_s).tm_gmtoff;

	return divide_down(wall_s + offset_s, SEC_PER_DAY);
}

int wall_point__instants(const struct wall_point *point, s64 day, s64 wall_ns[2])
{
	const s64 shown_s = day * SEC_PER_DAY + point->ns / NSEC_PER_SEC;
	const s64 fraction_ns = point->ns % NSEC_PER_SEC;
	int nr = 0;

	if (day < -1 || day > LAST_DAY + 1)
		return 0;
	if (point->has_offset) {
		wall_ns[0] = (shown_s - point->utc_offset_s) * NSEC_PER_SEC + fraction_ns;
		return 1;
	}

	/* The offset in force is that of the day before or that of the day after. */
	for (int side = -1; side <= 1; side += 2) {
		const long offset_s = local_time(shown_s + side * SEC_PER_DAY).tm_gmtoff;
		const struct tm tm = local_time(shown_s - offset_s);

		if (tm.tm_gmtoff != offset_s ||
		    (point->zone_name[0] && strcasecmp(point->zone_name, tm.tm_zone)))
			continue;
		wall_ns[nr] = (shown_s - offset_s) * NSEC_PER_SEC + fraction_ns;
		if (!nr || wall_ns[1] != wall_ns[0])
			nr++;
	}
	return nr;
}
