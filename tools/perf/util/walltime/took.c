// SPDX-License-Identifier: GPL-2.0
#include "util/walltime/took.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#define NSEC_PER_MIN	(60ULL * NSEC_PER_SEC)
#define NSEC_PER_HOUR	(60 * NSEC_PER_MIN)
#define MAX_NS		(366 * 24 * NSEC_PER_HOUR)

/* Each name may also have a plural "s". */
static const struct {
	const char	*name;
	u64		ns;
} units[] = {
	{ "ns", 1 }, { "nsec", 1 }, { "nano", 1 }, { "nanosecond", 1 },
	{ "us", NSEC_PER_USEC }, { "usec", NSEC_PER_USEC }, { "micro", NSEC_PER_USEC },
	{ "microsecond", NSEC_PER_USEC },
	/* The micro sign, and the Greek letter that looks like it */
	{ "\xc2\xb5s", NSEC_PER_USEC }, { "\xce\xbcs", NSEC_PER_USEC },
	{ "ms", NSEC_PER_MSEC }, { "msec", NSEC_PER_MSEC }, { "milli", NSEC_PER_MSEC },
	{ "millisecond", NSEC_PER_MSEC },
	{ "s", NSEC_PER_SEC }, { "sec", NSEC_PER_SEC }, { "second", NSEC_PER_SEC },
	{ "m", NSEC_PER_MIN }, { "min", NSEC_PER_MIN }, { "minute", NSEC_PER_MIN },
	{ "h", NSEC_PER_HOUR }, { "hour", NSEC_PER_HOUR },
};

static u64 unit_named(const char *word, size_t len)
{
	bool plural = len > 3 && tolower(word[len - 1]) == 's';

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		size_t n = strlen(units[i].name);

		if ((n == len || (plural && n == len - 1)) && !strncasecmp(word, units[i].name, n))
			return units[i].ns;
	}
	return 0;
}

static const char *skip_blanks(const char *s, const char *end)
{
	while (s < end && *s == ' ')
		s++;
	return s;
}

static const char *skip_word(const char *s, const char *end)
{
	while (s < end && (isalpha(*s) || (*s & 0x80)))
		s++;
	return s;
}

static const char *skip_digits(const char *s, const char *end)
{
	while (s < end && isdigit(*s))
		s++;
	return s;
}

u64 took__unit_after(const char *text, size_t len)
{
	const char *end = text + len;
	const char *word = skip_blanks(text, end), *rest = skip_word(word, end);

	/* In "12 s=3" or "12 min_size=3" it is the next key. */
	if (word > text && rest < end && (*rest == '=' || *rest == '_'))
		return 0;
	return unit_named(word, rest - word);
}

u64 took__unit_before(const char *text, size_t len)
{
	const char *end = text + len, *word;

	while (end > text && end[-1] && strchr(" \"'=:)]", end[-1]))
		end--;

	word = end;
	while (word > text && islower(word[-1]))
		word--;
	if (word > text && isupper(word[-1])) {
		word--;
		while (word > text && isupper(word[-1]) && isupper(end[-1]))
			word--;
	}

	/* "min" in a key is a minimum. */
	if (unit_named(word, end - word) > NSEC_PER_SEC)
		return 0;
	return unit_named(word, end - word);
}

/* Returns where the number ends, or NULL. It does not depend on the locale. */
static const char *parse_number(const char *s, const char *end, double *value)
{
	const char *p = skip_digits(s, end);
	int exponent = 0;

	for (*value = 0; s < p; s++)
		*value = *value * 10 + (*s - '0');

	if (end - p > 1 && (*p == '.' || *p == ',') && isdigit(p[1])) {
		for (p++; p < end && isdigit(*p); p++, exponent--)
			*value = *value * 10 + (*p - '0');
	}

	if (end - p > 1 && tolower(*p) == 'e') {
		const char *digits = p + 1 + (p[1] == '-' || p[1] == '+');
		const char *rest = skip_digits(digits, end);
		int n = 0;

		if (rest == digits || rest - digits > 3)
			return NULL;
		while (digits < rest)
			n = n * 10 + (*digits++ - '0');
		exponent += p[1] == '-' ? -n : n;
		p = rest;
	}

	*value *= pow(10, exponent);
	return p;
}

static bool at_number(const char *s, const char *end)
{
	return s < end && (isdigit(*s) || (*s == '.' && end - s > 1 && isdigit(s[1])));
}

/* "M:S" or "H:M:S" */
static int parse_clock_form(const char *s, const char *end, double *ns)
{
	double seconds = 0, value;

	for (int field = 0; field < 3; field++) {
		s = at_number(s, end) ? parse_number(s, end, &value) : NULL;
		if (!s)
			break;

		seconds = seconds * 60 + value;
		if (s == end) {
			*ns = seconds * NSEC_PER_SEC;
			return 0;
		}
		if (*s++ != ':')
			break;
	}
	return -EINVAL;
}

static int parse_terms(const char *s, const char *end, u64 bare_unit_ns, double *ns)
{
	const char *start = s;

	*ns = 0;
	do {
		bool first = s == start;
		const char *word;
		double value;
		u64 unit_ns;

		s = at_number(s, end) ? parse_number(s, end, &value) : NULL;
		if (!s)
			return -EINVAL;

		if (first && s == end) {
			*ns = value * bare_unit_ns;
			return bare_unit_ns ? 0 : -ENODATA;
		}

		word = skip_blanks(s, end);
		s = skip_word(word, end);
		unit_ns = unit_named(word, s - word);
		if (!unit_ns)
			return -EINVAL;

		*ns += value * unit_ns;
		s = skip_blanks(s, end);
	} while (s < end);
	return 0;
}

int took__parse(const char *text, size_t len, u64 unit_ns, u64 *ns)
{
	const char *end = text + len;
	double value;
	int err;

	text = skip_blanks(text, end);
	/* \S+ takes in the punctuation that follows a value. */
	while (end > text && end[-1] && strchr(" ,;.)]}\"'\r", end[-1]))
		end--;

	if (memchr(text, ':', end - text))
		err = parse_clock_form(text, end, &value);
	else
		err = parse_terms(text, end, unit_ns, &value);
	if (err)
		return err;
	if (!(value <= MAX_NS))
		return -ERANGE;

	*ns = llround(value);
	return 0;
}
