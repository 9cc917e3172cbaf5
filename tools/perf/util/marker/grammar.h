/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MARKER_GRAMMAR_H
#define __PERF_MARKER_GRAMMAR_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

enum marker_kind {
	MARKER_INSTANT,		/* I|pid|name, N|pid|track|name, and any other text */
	MARKER_BEGIN,		/* B|pid|name */
	MARKER_END,		/* E, E|pid, E|pid|name, E|pid|#closes or E|pid|#closes/latest */
	MARKER_COUNTER,		/* C|pid|name|value[ unit][|category] */
	MARKER_ASYNC_BEGIN,	/* S|pid|name|cookie or G|pid|track|name|cookie */
	MARKER_ASYNC_END,	/* F|pid|name|cookie or H|pid|track[|name]|cookie */
	MARKER_ENTER,		/* R|pid|name|cookie: the thread works for this span alone */
	MARKER_ENTER_ALSO,	/* A|pid|name|cookie: and for this one */
	MARKER_LEAVE,		/* Y|pid: and now for none */
};

/* With these as its top 16 bits, a cookie is never used twice in its process. */
#define MARKER_COOKIE_UNIQUE	0x7065

/**
 * struct marker - what a marker's text means
 * @kind: the form that the text has
 * @pid: as the writer gave it, so in its namespace and not to be trusted; or -1
 * @name: may be empty, and may contain '|'.  Of plain text, all of it.
 * @name_len: its length
 * @track: with @cookie, tells asynchronous spans apart.  It is @name unless given.
 * @track_len: its length
 * @cookie: a number of the writer's choice
 * @numbered: an end that has the next two, which count a thread's begins modulo 2^32
 * @closes: the begin that it closes
 * @latest: the last begin before it
 * @value: a counter's value, always finite
 * @unit: what follows that value, such as "W"; usually empty
 * @unit_len: its length
 *
 * The strings point into the text.  They are never NULL, do not end in a NUL
 * and are not escaped.
 */
struct marker {
	enum marker_kind kind;
	int		 pid;
	const char	 *name;
	size_t		 name_len;
	const char	 *track;
	size_t		 track_len;
	u64		 cookie;
	bool		 numbered;
	u32		 closes;
	u32		 latest;
	double		 value;
	const char	 *unit;
	size_t		 unit_len;
};

/* The length of @text without one final "\n" or "\r\n". */
static inline size_t marker__chomp(const char *text, size_t len)
{
	if (!len || text[len - 1] != '\n')
		return len;
	return len > 1 && text[len - 2] == '\r' ? len - 2 : len - 1;
}

/* Every text means something, so this cannot fail. */
void marker__parse(struct marker *marker, const char *text, size_t len);

#endif /* __PERF_MARKER_GRAMMAR_H */
