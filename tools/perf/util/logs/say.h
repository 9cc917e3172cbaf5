/* SPDX-License-Identifier: GPL-2.0 */
/* Messages about a source. Each is one line on stderr that starts with its name. */
#ifndef __PERF_LOGS_SAY_H
#define __PERF_LOGS_SAY_H

#include <linux/compiler.h>
#include "util/logs/source.h"
#include "util/walltime/duration.h"

static inline const char *source__option(const struct source_spec *spec)
{
	return spec->kind == SOURCE_LOG ? "log" : "csv";
}

/* A line of the account. */
void source__note(const struct source_spec *spec, const char *fmt, ...) __printf(2, 3);
/* Why the source cannot be used. Returns -EINVAL. */
int source__refuse(const struct source_spec *spec, const char *fmt, ...) __printf(2, 3);
/* "@what: " and the text of the negative errno @err, which it returns. */
int source__fail(const struct source_spec *spec, int err, const char *what);

/* Short texts for use as arguments of the above: say_text(s, len).s */
struct say {
	char s[128];
};

/* The start of some text from the file. */
struct say say_text(const char *text, size_t len);
struct say say_offset(int offset_s);
struct say say_day(int day);
struct say say_utc(s64 wall_ns);

/* Some lines that the account must mention. */
struct tally {
	u64 nr, first_line;
};

static inline void tally__add(struct tally *tally, u64 line)
{
	if (!tally->nr++)
		tally->first_line = line;
}

/* "3 @nouns @what (first: line 7)", unless there were none. */
void tally__note(const struct tally *tally, const struct source_spec *spec, const char *noun,
		 const char *nouns, const char *what);

#endif /* __PERF_LOGS_SAY_H */
