// SPDX-License-Identifier: GPL-2.0
/*
 * Marker text in the grammar of Android's atrace.
 *
 * A name may contain '|', so the pid is taken from the left and a value or a
 * cookie from the right.  Numbers are read here because the text has no NUL
 * for strtod() to stop at, and must not depend on the reader's locale.
 */
#include "util/marker/grammar.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const char *pos, *end;
};

static bool at_end(const struct cursor *c)
{
	return c->pos == c->end;
}

static bool at_digit(const struct cursor *c)
{
	return !at_end(c) && *c->pos >= '0' && *c->pos <= '9';
}

static bool take(struct cursor *c, char ch)
{
	if (at_end(c) || *c->pos != ch)
		return false;
	c->pos++;
	return true;
}

/* Returns true for a minus. */
static bool take_sign(struct cursor *c)
{
	return !take(c, '+') && take(c, '-');
}

static inline bool take_u64(struct cursor *c, u64 *value)
{
	u64 v = 0;

	if (!at_digit(c))
		return false;

	while (at_digit(c)) {
		if (__builtin_mul_overflow(v, 10, &v) ||
		    __builtin_add_overflow(v, *c->pos++ - '0', &v))
			return false;
	}
	*value = v;
	return true;
}

/* Digits with an optional point and exponent.  An 'e' alone starts the unit. */
static bool take_double(struct cursor *c, double *value)
{
	const bool negative = take_sign(c);
	bool point = false, digits = false;
	double mantissa = 0, exponent = 0;
	struct cursor rest;

	while (at_digit(c) || (!point && (point = take(c, '.')) && at_digit(c))) {
		mantissa = mantissa * 10 + (*c->pos++ - '0');
		exponent -= point;
		digits = true;
	}

	rest = *c;
	if (take(&rest, 'e') || take(&rest, 'E')) {
		const bool down = take_sign(&rest);
		u64 power;

		if (take_u64(&rest, &power)) {
			exponent += down ? -(double)power : (double)power;
			*c = rest;
		}
	}

	/* Small powers of ten are exact, and their inverses are not. */
	if (exponent < 0)
		mantissa /= pow(10, -exponent);
	else if (exponent > 0)
		mantissa *= pow(10, exponent);

	*value = negative ? -mantissa : mantissa;
	return digits && isfinite(mantissa);
}

/* Move the last field of @c into @field. */
static bool split_last(struct cursor *c, struct cursor *field)
{
	const char *bar = memrchr(c->pos, '|', c->end - c->pos);

	if (!bar)
		return false;

	*field = (struct cursor){ bar + 1, c->end };
	c->end = bar;
	return true;
}

/* Move the first field of @c, which may be its only one, into the track. */
static bool parse_track(struct marker *marker, struct cursor *c)
{
	const char *bar = memchr(c->pos, '|', c->end - c->pos);

	marker->track = c->pos;
	marker->track_len = (bar ?: c->end) - c->pos;
	c->pos += marker->track_len;
	return take(c, '|');
}

/* Whatever else follows an end is a name. */
static void parse_numbers(struct marker *marker, struct cursor *c)
{
	struct cursor rest = *c;
	u64 closes, latest;

	if (!take(&rest, '#') || !take_u64(&rest, &closes))
		return;
	latest = closes;
	if ((take(&rest, '/') && !take_u64(&rest, &latest)) || !at_end(&rest))
		return;

	marker->numbered = true;
	marker->closes = closes;
	marker->latest = latest;
	*c = rest;
}

static bool parse_cookie(struct marker *marker, struct cursor *c)
{
	struct cursor field;
	bool negative;

	if (!split_last(c, &field))
		return false;

	negative = take_sign(&field);
	if (!take_u64(&field, &marker->cookie))
		return false;
	if (negative)
		marker->cookie = -marker->cookie;
	return at_end(&field);
}

static bool parse_value(struct marker *marker, struct cursor *c)
{
	struct cursor field;

	if (!split_last(c, &field) || !take_double(&field, &marker->value))
		return false;

	/* Without the space, "1,5" and "0x10" would be numbers with odd units. */
	if (!at_end(&field) && !take(&field, ' '))
		return false;

	marker->unit = field.pos;
	marker->unit_len = field.end - field.pos;
	return true;
}

/* The pid may be left empty: a sample says who wrote it anyway. */
static bool parse_pid(struct marker *marker, struct cursor *c)
{
	u64 pid;

	if (!at_digit(c))
		return true;
	if (!take_u64(c, &pid) || pid > INT_MAX)
		return false;

	marker->pid = pid;
	return true;
}

static bool parse_fields(struct marker *marker, struct cursor *c)
{
	const char letter = *c->pos++;
	const bool has_fields = !at_end(c);

	if (has_fields && (!take(c, '|') || !parse_pid(marker, c)))
		return false;
	if (!take(c, '|') && !(at_end(c) && (letter == 'E' || (letter == 'Y' && has_fields))))
		return false;

	switch (letter) {
	case 'B':
		marker->kind = MARKER_BEGIN;
		return true;
	case 'E':
		marker->kind = MARKER_END;
		parse_numbers(marker, c);
		return true;
	case 'I':
		return true;
	case 'N':
		return parse_track(marker, c);
	case 'C':
		/* If the last field is no value, it is Chromium's category. */
		marker->kind = MARKER_COUNTER;
		return parse_value(marker, c) || parse_value(marker, c);
	case 'S':
		marker->kind = MARKER_ASYNC_BEGIN;
		return parse_cookie(marker, c);
	case 'F':
		marker->kind = MARKER_ASYNC_END;
		return parse_cookie(marker, c);
	case 'G':
		marker->kind = MARKER_ASYNC_BEGIN;
		return parse_cookie(marker, c) && parse_track(marker, c);
	case 'H':
		marker->kind = MARKER_ASYNC_END;
		if (!parse_cookie(marker, c))
			return false;
		parse_track(marker, c);
		return true;
	case 'R':
	case 'A':
		marker->kind = letter == 'R' ? MARKER_ENTER : MARKER_ENTER_ALSO;
		return parse_cookie(marker, c);
	case 'Y':
		marker->kind = MARKER_LEAVE;
		return at_end(c);
	default:
		return false;
	}
}

void marker__parse(struct marker *marker, const char *text, size_t len)
{
	static const struct marker plain = { .kind = MARKER_INSTANT, .pid = -1, .unit = "" };
	const struct cursor whole = { text, text + marker__chomp(text, len) };
	struct cursor name = whole;

	*marker = plain;
	if (!at_end(&name) && !parse_fields(marker, &name)) {
		*marker = plain;
		name = whole;
	}
	marker->name = name.pos;
	marker->name_len = name.end - name.pos;
	if (!marker->track) {
		marker->track = marker->name;
		marker->track_len = marker->name_len;
	}
}
