/* SPDX-License-Identifier: GPL-2.0 */
/* How the printers put times, numbers and entries into words. */
#ifndef __PERF_TIMELINE_FORMAT_H
#define __PERF_TIMELINE_FORMAT_H

#include "util/walltime/format.h"
#include "util/timeline/entry.h"

#define TIMELINE_WORDS_SIZE	192

struct timeline_words {
	char text[TIMELINE_WORDS_SIZE];
};

/* Prints a time with nine digits: as a date if it is on the wall, else as seconds. */
struct timeline_clock {
	bool			on_wall;
	struct wall_format	wall;
	char			seconds[32];
};

void timeline_clock__init(struct timeline_clock *clock, bool on_wall, bool utc);
const char *timeline_clock__seconds(struct timeline_clock *clock, s64 time_ns, size_t *len);

/* The text is valid until the next call. Its length goes to @len, if not NULL. */
static inline const char *timeline_clock__text(struct timeline_clock *clock, s64 time_ns,
					       size_t *len)
{
	return clock->on_wall ? wall_format__text(&clock->wall, time_ns, len) :
				timeline_clock__seconds(clock, time_ns, len);
}

/* These return @words->text, which needs no escaping. */
const char *timeline__duration(struct timeline_words *words, u64 ns);
const char *timeline__number(struct timeline_words *words, double value);
/* What a TIMELINE_GAP, TIMELINE_STEP or TIMELINE_LOST says. */
const char *timeline__notice(struct timeline_words *words, const struct timeline_entry *entry);

/* The length of the first line of @text, cut to @max bytes between characters. */
size_t timeline__first_line(const char *text, size_t len, size_t max);

#endif /* __PERF_TIMELINE_FORMAT_H */
