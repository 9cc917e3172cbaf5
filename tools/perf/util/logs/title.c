// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/logs/title.h"

#define TITLE_MAX	200

/* Whether @mark and then @next would go on with a number, such as a version or an address. */
static bool extends(char mark, char next)
{
	return isdigit(mark) || (mark == '.' && isdigit(next));
}

static bool date_at(const char *p, const char *end, struct stamp *stamp)
{
	const struct stamp_choice date = { .name = "date" };
	struct stamp_parser parser;
	const char *after;

	if (stamp__detect(NULL, FORM_LOG | FORM_WEAK, p, end, &parser, stamp))
		return stamp->date.year;
	after = stamp__detect(&date, 0, p, end, &parser, stamp);
	if (!after || (after < end && extends(*after, after + 1 < end ? after[1] : 0)))
		return false;
	/* 5.10.16 is a version. */
	return after - p >= 8 || !memchr(p, '.', after - p);
}

const char *title__find_date(struct text line, size_t reach, struct stamp *stamp)
{
	for (size_t i = 0; i < min(line.len, reach); i++) {
		const char *p = line.s + i;

		if (is_alnum(*p) && (!i || !is_alnum(p[-1])) && (i < 2 || !extends(p[-1], p[-2])) &&
		    date_at(p, line.s + line.len, stamp))
			return p;
	}
	return NULL;
}

enum title_kind title__parse(struct text line, struct stamp *stamp)
{
	const char *date = title__find_date(line, TITLE_MAX, stamp);
	bool start = false, named = false, version = false;

	if (!date)
		return TITLE_NONE;
	for (const char *p = line.s; p < date; p++) {
		struct text word = { p, 0 };

		while (p + word.len < date && is_letter(p[word.len]))
			word.len++;
		/* The date of something else */
		if (text__among(word, "export exported build built release released compiled") ||
		    text__among(word, "copyright calibrated calibration expires updated") ||
		    text__among(word, "end ended stop stopped closed finished"))
			return TITLE_NONE;
		start |= word.len >= 5 && !strncasecmp(p, "start", 5);
		named |= text__among(word, "date opened created begin begins linux");
		version |= p > line.s && isdigit(p[-1]) && extends(*p, p[1]) && *p == '.';
		p += word.len ? word.len - 1 : 0;
	}
	if (start && stamp__has_time(stamp))
		return TITLE_START;
	return start || named || !version ? TITLE_DATE : TITLE_NONE;
}
