/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines of a source, which can be read any number of times whether it is a
 * file or a pipe, plain or gzip. Line ends become '\n' and UTF-16 becomes
 * UTF-8. Functions that fail have printed why.
 */
#ifndef __PERF_LOGS_LINES_H
#define __PERF_LOGS_LINES_H

#include <iconv.h>
#include <string.h>
#include <linux/compiler.h>
#include "util/logs/source.h"
#include "util/text/scan.h"

#define LINES_KEEP_NONE	(~0ULL)

struct lines {
	char *buf;
	size_t size, len;
	size_t at;		/* where the next line starts */
	u64 base;		/* the offset of buf[0] in the text */
	u64 keep;		/* the reader still needs the text from this offset */
	u64 nr;			/* of the last line returned */
	bool eof;
	bool cr_ends_lines;

	const struct source_spec *spec;
	s64 mtime_ns;		/* or the present, for a pipe */
	void *file;		/* zlib's */
	bool seekable;
	int spool;		/* a copy of what a pipe has given */
	u64 raw_at;
	u64 raw_len;		/* how much the input has given */
	bool raw_complete;	/* and later readings stop there, though the file grows */

	bool utf16;
	iconv_t iconv;
	char *wide;
	size_t wide_len;
};

int lines__open(struct lines *lines, const struct source_spec *spec);
void lines__close(struct lines *lines);
int lines__rewind(struct lines *lines);
int lines__next_slow(struct lines *lines, struct text *line);

/* Returns 1 and a line, without its end, that is valid until the next call; or 0. */
static inline int lines__next(struct lines *lines, struct text *line)
{
	const char *start = lines->buf + lines->at;
	const char *end = memchr(start, '\n', lines->len - lines->at);

	if (unlikely(!end))
		return lines__next_slow(lines, line);
	*line = (struct text){ start, end - start };
	lines->at += line->len + 1;
	lines->nr++;
	return 1;
}

static inline u64 lines__offset(const struct lines *lines, const char *s)
{
	return lines->base + (s - lines->buf);
}

static inline const char *lines__text(const struct lines *lines, u64 offset)
{
	return lines->buf + (offset - lines->base);
}

#endif /* __PERF_LOGS_LINES_H */
