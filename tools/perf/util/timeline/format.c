// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/timeline/format.h"
#include "util/walltime/duration.h"

static u64 magnitude(s64 value)
{
	return value < 0 ? -(u64)value : (u64)value;
}

void timeline_clock__init(struct timeline_clock *clock, bool on_wall, bool utc)
{
	clock->on_wall = on_wall;
	wall_format__init(&clock->wall, utc ? "%Y-%m-%dT%H:%M:%S.%NZ" : NULL, 9, utc);
}

const char *timeline_clock__seconds(struct timeline_clock *clock, s64 time_ns, size_t *len)
{
	u64 ns = magnitude(time_ns);
	size_t printed;

	printed = scnprintf(clock->seconds, sizeof(clock->seconds), "%s%" PRIu64 ".%09" PRIu64,
			    time_ns < 0 ? "-" : "", (u64)(ns / NSEC_PER_SEC),
			    (u64)(ns % NSEC_PER_SEC));
	if (len)
		*len = printed;
	return clock->seconds;
}

const char *timeline__duration(struct timeline_words *words, u64 ns)
{
	scnprintf(words->text, sizeof(words->text), "%s", duration__format(ns, DURATION_FINE).s);
	return words->text;
}

const char *timeline__number(struct timeline_words *words, double value)
{
	/* Fifteen digits give back what was written, except for the largest whole numbers. */
	bool whole = fabs(value) < 1e20 && value == trunc(value);

	scnprintf(words->text, sizeof(words->text), whole ? "%.0f" : "%.15g", value);
	return words->text;
}

const char *timeline__notice(struct timeline_words *words, const struct timeline_entry *entry)
{
	struct timeline_words length;

	if (entry->kind == TIMELINE_GAP) {
		scnprintf(words->text, sizeof(words->text), "latency gap of %s on CPU %d (%.*s)",
			  timeline__duration(&length, timeline_entry__length_ns(entry)),
			  entry->cpu, (int)entry->len, entry->text);
	} else if (entry->kind == TIMELINE_STEP) {
		scnprintf(words->text, sizeof(words->text), "clock step of %c%s%s%.*s",
			  entry->amount < 0 ? '-' : '+',
			  timeline__duration(&length, magnitude(entry->amount)),
			  entry->len ? ": " : "", (int)entry->len, entry->text);
	} else if (entry->len) {
		scnprintf(words->text, sizeof(words->text), "%.*s", (int)entry->len, entry->text);
	} else {
		scnprintf(words->text, sizeof(words->text), "lost %" PRIu64 " record%s",
			  (u64)entry->amount, entry->amount == 1 ? "" : "s");
	}
	return words->text;
}

size_t timeline__first_line(const char *text, size_t len, size_t max)
{
	const char *newline = memchr(text, '\n', min(len, max));

	if (newline)
		return newline - text;
	if (len <= max)
		return len;

	/* A UTF-8 character has at most three continuation bytes. */
	for (int i = 0; i < 3 && max && (text[max] & 0xc0) == 0x80; i++)
		max--;
	return max;
}
