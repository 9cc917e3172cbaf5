/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MARKER_GRAMMAR_H
#define __PERF_MARKER_GRAMMAR_H

#include <linux/types.h>
#include <stddef.h>

enum marker_kind {
	MARKER_INSTANT,		/* I|pid|name, and any text that is none of these */
	MARKER_BEGIN,		/* B|pid|name */
	MARKER_END,		/* E, E|pid or E|pid|name */
	MARKER_COUNTER,		/* C|pid|name|value, or C|pid|name|value unit */
	MARKER_ASYNC_BEGIN,	/* S|pid|name|cookie */
	MARKER_ASYNC_END,	/* F|pid|name|cookie */
};

/**
 * struct marker - what a marker's text means
 * @kind: the form that the text has
 * @pid: as the writer gave it, so in its namespace and not to be trusted; or -1
 * @name: may be empty, and may contain '|'.  Of plain text, all of it.
 * @name_len: its length
 * @cookie: tells apart asynchronous spans of the same name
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
	u64		 cookie;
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
