// SPDX-License-Identifier: GPL-2.0
#include "util/walltime/format.h"

#include <errno.h>
#include <linux/compiler.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <string.h>
#include <time.h>

#define DEFAULT_SPEC	"%F %H:%M:%S"
#define MAX_DIGITS	9
/* Each side of the fraction may use this much of the text. */
#define PART_SIZE	((WALL_FORMAT_SIZE - MAX_DIGITS - 1) / 2)

/* Where the fraction goes: it replaces spec[from] up to spec[to]. */
struct fraction {
	size_t	from;
	size_t	to;
	int	digits;
	bool	point;
};

static int find_fraction(const char *spec, int digits, struct fraction *fraction)
{
	size_t len = strlen(spec);
	bool placed = false;

	*fraction = (struct fraction){ len, len, 0, false };

	for (const char *p = strchr(spec, '%'); p; p = strchr(p + 1, '%')) {
		const char *start = p++;

		p += strspn(p, "_-^#0123456789EO");
		if (!*p)
			break;

		if (*p == 'N') {
			if (placed)
				return -EINVAL;
			placed = true;
			*fraction = (struct fraction){
				.from	= start - spec,
				.to	= p + 1 - spec,
				.digits	= isdigit(p[-1]) ? p[-1] - '0' : MAX_DIGITS,
			};
		} else if (!placed && strchr("STs", *p)) {
			*fraction = (struct fraction){ p + 1 - spec, p + 1 - spec, digits, digits };
		}
	}
	return 0;
}

/* The leading space in @spec tells an empty result from one that did not fit. */
static int format_part(char *text, const char *spec, const struct tm *tm)
{
	char part[PART_SIZE];
	size_t len = strftime(part, sizeof(part), spec, tm);

	if (!len)
		return -E2BIG;
	memcpy(text, part + 1, len);
	return len - 1;
}

static int format_second(struct wall_format *format, s64 second)
{
	time_t t = second;
	struct tm tm;
	int len;

	format->cached = false;
	if (!(format->utc ? gmtime_r(&t, &tm) : localtime_r(&t, &tm)))
		return -ERANGE;

	len = format_part(format->text, format->before, &tm);
	if (len < 0)
		return len;
	format->fraction_at = len;

	len = format_part(format->text + len + format->digits, format->after, &tm);
	if (len < 0)
		return len;

	format->len = format->fraction_at + format->digits + len;
	format->second = second;
	format->cached = true;
	return 0;
}

int wall_format__init(struct wall_format *format, const char *spec, int digits, bool utc)
{
	struct fraction fraction;
	int err;

	spec = spec ?: DEFAULT_SPEC;
	if (strlen(spec) >= WALL_FORMAT_MAX_SPEC)
		return -E2BIG;
	err = find_fraction(spec, digits, &fraction);
	if (err)
		return err;

	scnprintf(format->before, sizeof(format->before), " %.*s%s",
		  (int)fraction.from, spec, fraction.point ? "." : "");
	scnprintf(format->after, sizeof(format->after), " %s", spec + fraction.to);
	format->utc = utc;
	format->digits = fraction.digits;

	tzset();
	return format_second(format, 0);
}

static void put_three_digits(char *text, u32 number)
{
	text[0] = '0' + number / 100;
	text[1] = '0' + number / 10 % 10;
	text[2] = '0' + number % 10;
}

const char *wall_format__text(struct wall_format *format, s64 wall_ns, size_t *len)
{
	s64 second = wall_ns / (s64)NSEC_PER_SEC;
	s32 nsec = wall_ns % (s64)NSEC_PER_SEC;
	char fraction[MAX_DIGITS];

	if (nsec < 0) {
		nsec += NSEC_PER_SEC;
		second--;
	}

	if (unlikely(!format->cached || second != format->second) &&
	    format_second(format, second)) {
		format->len = scnprintf(format->text, sizeof(format->text), "failed");
		goto out;
	}

	put_three_digits(fraction, nsec / 1000000);
	put_three_digits(fraction + 3, nsec / 1000 % 1000);
	put_three_digits(fraction + 6, nsec % 1000);
	memcpy(format->text + format->fraction_at, fraction, format->digits);
out:
	if (len)
		*len = format->len;
	return format->text;
}
