// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include "util/debug.h"
#include "util/text/escape.h"
#include "util/walltime/calendar.h"
#include "util/logs/say.h"

static void __printf(2, 0) say(const struct source_spec *spec, const char *fmt, va_list args)
{
	char line[1024], shown[2 * sizeof(line)];
	int len = scnprintf(line, sizeof(line), "%.256s: ", spec->name);

	vsnprintf(line + len, sizeof(line) - len, fmt, args);
	escape__scnprintf(shown, sizeof(shown), line, strlen(line), ESCAPE_LINE);
	pr_info("%s\n", shown);
}

void source__note(const struct source_spec *spec, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(spec, fmt, args);
	va_end(args);
}

int source__refuse(const struct source_spec *spec, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(spec, fmt, args);
	va_end(args);
	return -EINVAL;
}

int source__fail(const struct source_spec *spec, int err, const char *what)
{
	char buf[STRERR_BUFSIZE];

	source__refuse(spec, "%s: %s", what, str_error_r(-err, buf, sizeof(buf)));
	return err;
}

struct say say_text(const char *text, size_t len)
{
	const size_t most = 80;
	struct say say;

	escape__scnprintf(say.s, most + 1, text, len, ESCAPE_LINE);
	if (len > most)
		strcat(say.s, "...");
	return say;
}

struct say say_offset(int offset_s)
{
	struct say say;

	snprintf(say.s, sizeof(say.s), "%c%02d:%02d", offset_s < 0 ? '-' : '+',
		 abs(offset_s) / 3600, abs(offset_s) / 60 % 60);
	return say;
}

struct say say_day(int day)
{
	struct date date = date__from_day(day);
	struct say say;

	snprintf(say.s, sizeof(say.s), "%04d-%02d-%02d", date.year, date.month, date.day);
	return say;
}

struct say say_utc(s64 wall_ns)
{
	s64 ms = div_floor(wall_ns, NSEC_PER_MSEC);
	int day = div_floor(ms, SEC_PER_DAY * MSEC_PER_SEC);
	int of_day = ms - (s64)day * SEC_PER_DAY * MSEC_PER_SEC;
	struct say say;

	snprintf(say.s, sizeof(say.s), "%.16s %02d:%02d:%02d.%03d UTC", say_day(day).s,
		 of_day / 3600000, of_day / 60000 % 60, of_day / 1000 % 60, of_day % 1000);
	return say;
}

void tally__note(const struct tally *tally, const struct source_spec *spec, const char *noun,
		 const char *nouns, const char *what)
{
	if (tally->nr)
		source__note(spec, "%" PRIu64 " %s %s (%sline %" PRIu64 ")", tally->nr,
			     tally->nr == 1 ? noun : nouns, what, tally->nr == 1 ? "" : "first: ",
			     tally->first_line);
}
