// SPDX-License-Identifier: GPL-2.0
/* Reads a stamp by a pattern. The conversions are listed over stamp_forms[]. */
#include <stddef.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "util/text/decimal.h"
#include "util/walltime/stamp.h"
#include "util/text/scan.h"
#include "util/walltime/duration.h"

#define USER_CONVERSIONS	"YymdeHIMSfbBhaApzZsTF%"

static const char * const months[] = {
	"january", "february", "march", "april", "may", "june", "july", "august", "september",
	"october", "november", "december", NULL
};

/* journalctl and dmesg follow the locale: German, French, Spanish, Italian, Dutch, Portuguese. */
static const char * const foreign_months[] = {
	"janv ene gen", "f\u00e9vr fev", "m\u00e4r mars mrt", "avr avril abr", "mai mag mei",
	"juin giu", "juil lug", "ao\u00fbt ago", "set", "okt ott out", "", "dez d\u00e9c dic",
};

static const char * const weekdays[] = {
	"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", NULL
};

/*
 * Each scan_*() takes the position and returns the one after what it read, or
 * NULL. Given NULL it returns NULL, so a sequence needs one check at its end.
 */

static inline const char *scan_char(const char *p, const char *end, char c)
{
	return p && p < end && *p == c ? p + 1 : NULL;
}

static inline bool digit_at(const char *p, const char *end)
{
	return p < end && isdigit(*p);
}

static inline const char *scan_int(const char *p, const char *end, int least, int most, int *value)
{
	int n = 0, v = 0;

	if (!p)
		return NULL;
	for (; n < most && digit_at(p, end); n++)
		v = v * 10 + *p++ - '0';
	*value = v;
	return n >= least ? p : NULL;
}

/* The no-break spaces are blanks too: Java and browsers put one before AM. */
static const char *skip_blanks(const char *p, const char *end)
{
	for (;; p += nbsp_len(p, end) ?: 1) {
		p = skip_colours(p, end);
		if (p == end || (!is_blank(*p) && !nbsp_len(p, end)))
			return p;
	}
}

static const char *scan_blanks(const char *p, const char *end)
{
	const char *after = skip_blanks(p, end);

	return after > p ? after : NULL;
}

/* One of @marks, blanks, or both. */
static const char *scan_separator(const char *p, const char *end, const char *marks)
{
	const char *after = skip_blanks(p < end && *p && strchr(marks, *p) ? p + 1 : p, end);

	return after > p ? after : NULL;
}

/* A name, or its first three or four letters. */
static const char *scan_name(const char *p, const char *end, const char * const *names, int *nr)
{
	size_t len = 0;

	while (p + len < end && len < 10 && is_letter(p[len]))
		len++;
	for (int i = 0; len >= 3 && names[i]; i++) {
		if (_tolower(*p) == names[i][0] && !strncasecmp(p, names[i], len) &&
		    (len <= 4 || !names[i][len])) {
			*nr = i + 1;
			return p + len;
		}
	}
	return NULL;
}

static const char *scan_month(const char *p, const char *end, int *month)
{
	const char *after = scan_name(p, end, months, month);
	struct text word = { p, 0 };

	while (!after && p + word.len < end && word.len < 6 &&
	       (is_letter(p[word.len]) || !isascii(p[word.len])))
		word.len++;
	for (size_t i = 0; word.len >= 3 && i < ARRAY_SIZE(foreign_months); i++) {
		if (text__among(word, foreign_months[i])) {
			*month = i + 1;
			after = p + word.len;
		}
	}
	return after && end - after >= 2 && !memcmp(after, ". ", 2) ? after + 1 : after;
}

static inline const char *scan_fraction(const char *p, const char *end, struct stamp *stamp)
{
	static const int worth[] = {
		1000000000, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1
	};
	int value = 0;
	const char *after = scan_int(p, end, 1, 9, &value);

	if (!after)
		return NULL;
	stamp->resolution_ns = worth[after - p];
	stamp->ns += value * stamp->resolution_ns;
	while (digit_at(after, end))
		after++;
	return after;
}

/*
 * After a colon comes a count of milliseconds, which need not be padded if that
 * is @vouched for, or six or nine digits. Other numbers are the next field.
 */
static const char *scan_millis(const char *colon, const char *end, bool vouched,
			       struct stamp *stamp)
{
	int ms;
	const char *after = scan_int(colon + 1, end, 1, 9, &ms);
	const size_t digits = after - colon - 1;

	if (digit_at(after, end) || (after < end && *after == '.' && digit_at(after + 1, end)))
		return colon;
	if (digits % 3 == 0)
		return scan_fraction(colon + 1, end, stamp);
	if (digits > 3 || !vouched || (after < end && (is_letter(*after) || *after == ':')))
		return colon;
	stamp->ns += ms * NSEC_PER_MSEC;
	stamp->resolution_ns = NSEC_PER_MSEC;
	return after;
}

static inline const char *scan_seconds(const struct stamp_parser *parser, const char *p,
				       const char *end, int least, bool fraction,
				       struct stamp *stamp)
{
	int seconds = 0;

	p = scan_int(p, end, least, 2, &seconds);
	if (!p || seconds > 60)
		return NULL;
	/* The system clock has no leap second: it shows the 59th again. */
	stamp->ns += (s64)min(seconds, 59) * NSEC_PER_SEC;
	stamp->resolution_ns = NSEC_PER_SEC;
	if (!fraction || end - p < 2 || !isdigit(p[1]))
		return p;
	if (*p == ':' || ((*p == '.' || *p == ',') && parser->unpadded))
		return scan_millis(p, end, stamp->date.month || parser->unpadded, stamp);
	return *p == '.' || *p == ',' ? scan_fraction(p + 1, end, stamp) : p;
}

static const char *scan_meridiem(const char *p, const char *end, struct stamp *stamp)
{
	const int dots = end - p >= 4 && p[1] == '.' && p[3] == '.';
	const char *after = p + 2 + 2 * dots;
	bool pm;

	if (after > end || _tolower(p[1 + dots]) != 'm' || (after < end && is_alnum(*after)) ||
	    (_tolower(p[0]) != 'a' && _tolower(p[0]) != 'p') ||
	    stamp->ns < NSEC_PER_HOUR || stamp->ns >= 13 * NSEC_PER_HOUR)
		return NULL;
	pm = _tolower(p[0]) == 'p';
	stamp->ns = stamp->ns % (12 * NSEC_PER_HOUR) + (pm ? 12 * NSEC_PER_HOUR : 0);
	return after;
}

/* What may follow GMT or UTC: +01:00, or just +1. */
static const char *scan_named_offset(const char *p, const char *end, struct stamp *stamp)
{
	if (end - p >= 2 && (*p == '+' || *p == '-') && isdigit(p[1]) &&
	    (end - p == 2 || (!is_alnum(p[2]) && p[2] != ':'))) {
		stamp->offset_s = (p[1] - '0') * (*p == '-' ? -SEC_PER_HOUR : SEC_PER_HOUR);
		return p + 2;
	}
	return zone__parse_offset(p, end, &stamp->offset_s) ?: p;
}

static const char *scan_zone(const char *p, const char *end, struct stamp *stamp)
{
	const char *after = zone__parse_offset(p, end, &stamp->offset_s);
	char abbr[ZONE_ABBR_SIZE] = {};
	size_t len = 0;

	if (after) {
		stamp->flags |= STAMP_OFFSET;
		return after;
	}

	for (; p + len < end && len < 5 && is_capital(p[len]); len++)
		abbr[len] = p[len];
	after = p + len;
	if (!len || (after < end && (is_alnum(*after) || *after == '_' || *after == '=')))
		return NULL;

	if (!strcmp(abbr, "UTC") || !strcmp(abbr, "GMT") || !strcmp(abbr, "Z")) {
		stamp->offset_s = 0;
		stamp->flags |= STAMP_OFFSET;
		return len == 3 ? scan_named_offset(after, end, stamp) : after;
	}
	if (len < 3 || !zone__is_abbr(abbr))
		return NULL;
	memcpy(stamp->abbr, abbr, sizeof(abbr));
	stamp->flags |= STAMP_ABBR;
	return after;
}

/* Db2 alone writes 10.00.00.123456+060, and means minutes. @p is past the fraction. */
static const char *scan_db2_offset(const char *p, const char *end, struct stamp *stamp)
{
	int minutes = 0;
	const char *after = scan_int(p + 1, end, 3, 3, &minutes);

	if (!after || digit_at(after, end) || minutes % 15 || !stamp->date.year ||
	    stamp->resolution_ns != NSEC_PER_USEC || p[-(int)strlen(".00.123456")] != '.')
		return NULL;
	stamp->offset_s = (*p == '-' ? -minutes : minutes) * 60;
	stamp->flags |= STAMP_OFFSET;
	return after;
}

/* What may follow a time of day: AM or PM, then a zone. */
static inline const char *scan_suffixes(const struct stamp_parser *parser, const char *p,
					const char *end, struct stamp *stamp)
{
	const char *word, *after;

	if (!p || p == end)
		return p;
	if (isdigit(*p))
		return NULL;
	if ((*p == 'Z' || *p == 'z') && (p + 1 == end || !is_alnum(p[1]))) {
		stamp->offset_s = 0;
		stamp->flags |= STAMP_OFFSET;
		return p + 1;
	}
	/* The usual case, kept short: a blank, and then something that is neither. */
	if (parser->no_zone_apart && *p == ' ' && end - p > 2 && _tolower(p[2]) != 'm' &&
	    p[2] != '.')
		return p;

	after = *p == '+' || *p == '-' ? scan_db2_offset(p, end, stamp) : NULL;
	if (after)
		return after;

	word = skip_blanks(p, end);
	after = scan_meridiem(word, end, stamp);
	if (after) {
		p = after;
		word = skip_blanks(p, end);
	}
	if (word > p && parser->no_zone_apart)
		return p;
	after = scan_zone(word, end, stamp);
	if (after && word > p)
		stamp->flags |= STAMP_APART;
	return after ?: p;
}

static const char *scan_field(const char *p, const char *end, int least, int limit, s64 worth_ns,
			      struct stamp *stamp)
{
	int value = 0;

	p = scan_int(p, end, least, 2, &value);
	stamp->ns += value * worth_ns;
	stamp->resolution_ns = worth_ns;
	return value < limit ? p : NULL;
}

/* Four digits, or two. */
static int full_year(int year, long digits)
{
	return digits > 2 ? year ?: -1 : year__full(year);
}

static const char *scan_year(const char *p, const char *end, int digits, struct stamp *stamp)
{
	p = scan_int(p, end, digits, digits, &stamp->date.year);
	stamp->date.year = full_year(stamp->date.year, digits);
	return p;
}

static const char *scan_month_day(const char *p, const char *end, struct stamp *stamp)
{
	p = scan_int(p, end, 2, 2, &stamp->date.month);
	p = scan_int(p, end, 2, 2, &stamp->date.day);
	return stamp->date.month ? p : NULL;
}

static const char *scan_unordered(const char *p, const char *end, struct stamp *stamp)
{
	int first = 0, second = 0, third = 0;
	const char *year;
	char mark;

	p = scan_int(p, end, 1, 2, &first);
	if (!p || p == end || (*p != '/' && *p != '-' && *p != '.'))
		return NULL;
	mark = *p;
	year = scan_char(scan_int(p + 1, end, 1, 2, &second), end, mark);
	p = scan_int(year, end, 2, 4, &third);
	if (!p || p - year == 3 || !second || (p - year == 4 && third < YEAR_MIN))
		return NULL;

	/* Nobody who writes dots puts the month first. */
	if (mark == '.') {
		stamp->date = (struct date){ full_year(third, p - year), second, first };
	} else {
		stamp->date = (struct date){ first, second, third };
		stamp->flags |= STAMP_UNORDERED;
	}
	return p;
}

static bool set_number(struct stamp *stamp, enum stamp_kind kind, const struct decimal *number,
		       s64 unit_ns)
{
	stamp->kind = kind;
	stamp->resolution_ns = decimal__resolution_ns(number, unit_ns);
	return decimal__to_ns(number, unit_ns, &stamp->ns);
}

/* From 2001 to 2100. The four units' ranges do not overlap. */
static bool is_epoch(s64 ns)
{
	return ns >= 1000000000LL * NSEC_PER_SEC && ns < 4102444800LL * NSEC_PER_SEC;
}

static bool set_epoch(struct stamp *stamp, const struct decimal *number, s64 unit_ns)
{
	static const s64 units_ns[] = { NSEC_PER_SEC, NSEC_PER_MSEC, NSEC_PER_USEC, 1 };
	int extra_digits = decimal__whole_digits(number) - 10;

	if (!unit_ns && (extra_digits < 0 || extra_digits > 9))
		return false;
	return set_number(stamp, STAMP_EPOCH, number, unit_ns ?: units_ns[extra_digits / 3]) &&
	       is_epoch(stamp->ns);
}

static const char *scan_time_unit(const char *p, const char *end, s64 *unit_ns)
{
	const char *after = p;
	s64 ns;

	while (after < end && (is_letter(*after) || !isascii(*after)))
		after++;
	ns = duration__unit_strict(p, after - p);
	if (!ns)
		return NULL;
	*unit_ns = ns;
	return after;
}

static const char *scan_serial(const char *p, struct decimal *number, struct stamp *stamp)
{
	double days = decimal__to_double(number) - SERIAL_1970;
	s64 ms;

	if (!(days >= 0 && days < (YEAR_MAX - 1970) * 365))
		return NULL;
	/* A spreadsheet keeps milliseconds; the digits beyond them are noise. */
	ms = days * SEC_PER_DAY * MSEC_PER_SEC + 0.5;
	stamp->date = date__from_day(ms / (SEC_PER_DAY * MSEC_PER_SEC));
	stamp->ns = ms % (SEC_PER_DAY * MSEC_PER_SEC) * NSEC_PER_MSEC;
	stamp->resolution_ns =
		max_t(s64, decimal__resolution_ns(number, NSEC_PER_DAY), NSEC_PER_MSEC);
	return p;
}

static const char *scan_number(const struct stamp_parser *parser, char conversion, const char *p,
			       const char *end, struct stamp *stamp)
{
	enum stamp_kind kind = conversion == 'r' ? STAMP_DELTA : STAMP_ELAPSED;
	s64 unit_ns = parser->unit_ns;
	struct decimal number;

	if (conversion != 'v' && !digit_at(p, end))
		return NULL;
	/* In a log, the comma after an epoch starts the next field. */
	p = decimal__parse(&number, p, end,
			   conversion == 's' || conversion == 'u' ? parser->point ?: '.' :
								    parser->point);
	if (!p)
		return NULL;

	switch (conversion) {
	case 's':
		return set_epoch(stamp, &number, unit_ns) && (p == end || !is_letter(*p)) ? p :
											    NULL;
	case 'X':
		return scan_serial(p, &number, stamp);
	case 'u':
		return set_number(stamp, kind, &number, NSEC_PER_USEC) ? p : NULL;
	case 'N':
		p = scan_time_unit(p, end, &unit_ns);
		break;
	case 'v':
		p = scan_time_unit(skip_blanks(p, end), end, &unit_ns) ?: p;
		if (!unit_ns)
			stamp->flags |= STAMP_NO_UNIT;
		break;
	default:
		if (!number.has_point || number.exponent > -3)
			return NULL;
		unit_ns = NSEC_PER_SEC;
	}
	if (!p || !set_number(stamp, kind, &number, unit_ns ?: NSEC_PER_SEC))
		return NULL;
	if (kind == STAMP_ELAPSED && is_epoch(stamp->ns)) {
		stamp->kind = STAMP_EPOCH;
		stamp->flags &= ~STAMP_NO_UNIT;
	}
	return p;
}

/* One conversion, other than %T and %t. @rest is the pattern that follows it. */
static const char *scan_conversion(const struct stamp_parser *parser, char conversion,
				   const char *rest, const char *p, const char *end,
				   struct stamp *stamp)
{
	int ignored;

	switch (conversion) {
	case 'Y':
		return scan_year(p, end, 4, stamp);
	case 'y':
		return scan_year(p, end, 2, stamp);
	case 'm':
		p = scan_int(p, end, 1, 2, &stamp->date.month);
		return stamp->date.month ? p : NULL;
	case 'e':
		return scan_int(skip_blanks(p, end), end, 1, 2, &stamp->date.day);
	case 'd':
		return scan_int(p, end, 1, 2, &stamp->date.day);
	case 'b':
	case 'B':
	case 'h':
		return scan_month(p, end, &stamp->date.month);
	case 'a':
	case 'A':
		return scan_name(p, end, weekdays, &ignored);
	case 'F':
		p = scan_char(scan_year(p, end, 4, stamp), end, '-');
		p = scan_char(scan_int(p, end, 1, 2, &stamp->date.month), end, '-');
		return scan_int(p, end, 1, 2, &stamp->date.day);
	case 'C':
		return scan_month_day(scan_year(p, end, 4, stamp), end, stamp);
	case 'G':
		return scan_month_day(p, end, stamp);
	case 'D':
		return scan_unordered(p, end, stamp);
	case 'H':
	case 'I':
		return scan_field(p, end, 1, 24, NSEC_PER_HOUR, stamp);
	case 'M':
		return scan_field(p, end, 1, 60, NSEC_PER_MIN, stamp);
	case 'S':
		return scan_seconds(parser, p, end, 1, !strstr(rest, "%f"), stamp);
	case 'K':
		p = scan_field(p, end, 2, 24, NSEC_PER_HOUR, stamp);
		p = scan_field(p, end, 2, 60, NSEC_PER_MIN, stamp);
		if (p && (!parser->typed || digit_at(p, end)))
			p = scan_seconds(parser, p, end, 2, true, stamp);
		return scan_suffixes(parser, p, end, stamp);
	case 'f':
		return scan_fraction(p, end, stamp);
	case 'p':
		return scan_meridiem(p, end, stamp);
	case 'z':
	case 'Z':
		return scan_zone(p, end, stamp);
	case 'L':
		return p < end && *p && strchr("IWEFD", *p) ? p + 1 : NULL;
	case 'i':
		return scan_int(p, end, 1, 9, &ignored);
	case '~':
		return skip_blanks(p, end);
	case '-':
		return scan_separator(p, end, "-/.");
	case '_':
		return scan_separator(p, end, "Tt_-:,");
	case '%':
		return scan_char(p, end, '%');
	default:
		return scan_number(parser, conversion, p, end, stamp);
	}
}

/* The end of %T. A user's pattern may spell out what %T would take by itself. */
static inline const char *scan_clock_end(const struct stamp_parser *parser, const char *rest,
					 const char *p, const char *end, struct stamp *stamp)
{
	/* Some loggers do not pad. With no date to vouch for it, 1:2:3 is not a time. */
	int least = stamp->date.month ? 1 : 2;

	if (unlikely(*rest)) {
		p = scan_seconds(parser, p, end, least, !strstr(rest, "%f"), stamp);
		if (strpbrk(rest, "fpzZ"))
			return p;
	} else {
		p = scan_seconds(parser, p, end, least, true, stamp);
	}
	return scan_suffixes(parser, p, end, stamp);
}

static const char *scan_clock(struct stamp_parser *parser, char conversion, const char *rest,
			      const char *s, const char *p, const char *end, struct stamp *stamp)
{
	const char *seconds;
	char mark = ':';

	p = scan_field(p, end, 1, parser->typed ? 25 : 24, NSEC_PER_HOUR, stamp);
	if (p && p < end && stamp->date.year && (*p == '.' || *p == '-'))
		mark = *p;
	p = scan_char(p, end, mark);
	p = scan_field(p, end, stamp->date.month && mark == ':' ? 1 : 2, 60, NSEC_PER_MIN, stamp);
	seconds = scan_char(p, end, mark);
	if (!seconds || !digit_at(seconds, end)) {
		if (mark != ':' || (conversion != 't' && !parser->typed))
			return NULL;
		return scan_suffixes(parser, p, end, stamp);
	}

	if (seconds - s <= STAMP_PREFIX_MAX &&
	    (!stamp->date.month || (stamp->flags & STAMP_UNORDERED) || date__valid(stamp->date))) {
		parser->prefix_len = seconds - s;
		memcpy(parser->prefix, s, parser->prefix_len);
		parser->partial = *stamp;
		parser->rest = rest;
	}
	return scan_clock_end(parser, rest, seconds, end, stamp);
}

/* Goes on from @p with a stamp that starts at @s. */
static const char *scan_pattern(struct stamp_parser *parser, const char *pattern, const char *s,
				const char *p, const char *end, struct stamp *stamp)
{
	while (p && *pattern) {
		char c = *pattern++;

		if (c == ' ') {
			p = scan_blanks(p, end);
		} else if (c != '%') {
			p = scan_char(p, end, c);
		} else {
			c = *pattern++;
			if (c == 'T' || c == 't')
				p = scan_clock(parser, c, pattern, s, p, end, stamp);
			else
				p = scan_conversion(parser, c, pattern, p, end, stamp);
		}
	}
	if (!p || stamp->ns >= (stamp->kind == STAMP_CIVIL ? 2 * NSEC_PER_DAY : TIME_LIMIT_NS))
		return NULL;
	if (stamp->flags & STAMP_UNORDERED)
		return p;
	if (stamp->date.year || stamp->date.month || stamp->date.day)
		return date__valid(stamp->date) ? p : NULL;
	return p;
}

const char *stamp__parse(struct stamp_parser *parser, const char *s, const char *end,
			 struct stamp *stamp)
{
	const struct stamp_form *form = parser->form;
	size_t len = parser->prefix_len;
	const char *p;

	if (stamp__continues(parser, s, end)) {
		*stamp = parser->partial;
		p = scan_clock_end(parser, parser->rest, s + len, end, stamp);
		return *parser->rest ? scan_pattern(parser, parser->rest, s, p, end, stamp) : p;
	}

	*stamp = (struct stamp){ .resolution_ns = NSEC_PER_DAY };
	/* An epoch has no minute to remember, so it gets a short way of its own. */
	if (form->pattern[0] == '%' && form->pattern[1] == 's' && !form->pattern[2])
		return scan_number(parser, 's', s, end, stamp);
	p = scan_pattern(parser, form->pattern, s, s, end, stamp);
	if (p || !form->other_pattern)
		return p;
	*stamp = (struct stamp){ .resolution_ns = NSEC_PER_DAY };
	return scan_pattern(parser, form->other_pattern, s, s, end, stamp);
}

const char *stamp_pattern__check(const char *pattern)
{
	char seen[sizeof(USER_CONVERSIONS)] = {};

	for (const char *p = pattern; (p = strchr(p, '%')); p += 2) {
		const char *known = p[1] ? strchr(USER_CONVERSIONS, p[1]) : NULL;

		if (!known || (p[1] != '%' && seen[known - USER_CONVERSIONS]++))
			return p;
	}
	return NULL;
}
