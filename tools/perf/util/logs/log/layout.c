// SPDX-License-Identifier: GPL-2.0
/* Finds the timestamp in each line of a log whose layout is known. This is the hot path. */
#include <stdio.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "util/text/decimal.h"
#include "util/text/json-scan.h"
#include "util/logs/log/layout.h"
#include "util/logs/title.h"

/* How far into a line to look for a stamp that is not in its place. */
#define SEARCH_MAX	256

static const char *skip_digits(const char *p, const char *end)
{
	while (p < end && isdigit(*p))
		p++;
	return p;
}

static const char *skip_blanks(const char *p, const char *end)
{
	while (p < end && is_blank(*p))
		p++;
	return p;
}

static const char *skip_word(const char *p, const char *end)
{
	while (p < end && !is_blank(*p))
		p++;
	return p;
}

struct text log_line__plain(struct text line, struct strbuf *buf)
{
	const char *p = line.s, *end = p + line.len;

	buf->len = 0;
	if (!memchr(p, '\033', line.len) || strbuf_grow(buf, line.len))
		return line;
	while ((p = skip_colours(p, end)) < end)
		buf->buf[buf->len++] = *p++;
	return (struct text){ buf->buf, buf->len };
}

size_t log_line__offset(struct text line, size_t at)
{
	const char *end = line.s + line.len, *p = skip_colours(line.s, end);

	for (; at && p < end; at--)
		p = skip_colours(p + 1, end);
	return p - line.s;
}

bool log_stamp__add_date(struct log_stamp *found, struct text line)
{
	struct stamp date;

	if (found->stamp.kind != STAMP_CIVIL || found->stamp.date.month ||
	    !title__find_date(line, min(found->end - line.s + 3, (ptrdiff_t)SEARCH_MAX), &date) ||
	    stamp__has_time(&date))
		return false;
	found->stamp.date = date.date;
	found->stamp.flags |= date.flags & STAMP_UNORDERED;
	return true;
}

/* Skips what some lines of a log have before their text, and others do not. */
const char *log_line__skip_preamble(const char *p, const char *end)
{
	const char *after;

	/* The hole that a crash or copytruncate leaves; the separator of json-seq. */
	while (p < end && (!*p || *p == '\036'))
		p++;

	if (end - p > 5 && !memcmp(p, "[pid ", 5)) {
		/* strace -f */
		after = skip_digits(skip_blanks(p + 5, end), end);
		if (end - after > 2 && !memcmp(after, "] ", 2))
			return skip_blanks(after + 2, end);
	} else if (end - p > 3 && *p == '<') {
		/* A syslog priority, and the version of RFC 5424. */
		after = skip_digits(p + 1, end);
		if (after > p + 1 && end - after > 3 && *after == '>')
			return after + (memcmp(after, ">1 ", 3) ? 1 : 3);
	}
	return p;
}

static inline bool parse_at(struct log_layout *layout, const char *p, const char *end,
			    struct log_stamp *found)
{
	found->s = p;
	found->end = stamp__parse(&layout->parser, p, end, &found->stamp);
	return found->end;
}

static inline bool parse_in_word(struct log_layout *layout, const char *p, const char *end,
				 struct log_stamp *found)
{
	if (layout->lead == ' ')
		return parse_at(layout, p, end, found);

	for (; p < end && !is_blank(*p); p++) {
		if (*p == layout->lead && parse_at(layout, p + 1, end, found))
			return true;
	}
	return false;
}

static const char *find_last_word(const char *start, const char *p, int word)
{
	for (; word >= 0; word--) {
		while (p > start && is_blank(p[-1]))
			p--;
		if (p == start)
			return NULL;
		while (p > start && !is_blank(p[-1]))
			p--;
	}
	return p;
}

static bool match_key(struct log_layout *layout, const char *start, const char *end,
		      struct log_stamp *found)
{
	const char *key = layout->keys[0], *counted = start;
	size_t len = strlen(key);
	bool quoted = false;

	for (const char *p = start; (p = memchr(p, '=', end - p)); p++) {
		const char *name = p - len;

		if ((size_t)(p - start) < len || *name != *key || memcmp(name, key, len) ||
		    (name > start && !is_blank(name[-1])))
			continue;
		for (; (counted = memchr(counted, '"', p - counted)); counted++)
			quoted ^= counted == start || counted[-1] != '\\';
		counted = p;
		if (!quoted)
			return parse_at(layout, p + 1 + (p + 1 < end && p[1] == '"'), end, found);
	}
	return false;
}

static bool json_member_ns(struct text object, const char *key, s64 unit_ns, s64 *ns)
{
	struct decimal number;
	struct text value;

	return json_scan__find(object, key, &value) &&
	       decimal__parse(&number, value.s, value.s + value.len, '.') &&
	       decimal__to_ns(&number, unit_ns, ns);
}

/* Protocol buffers and log4j write an object of seconds and nanoseconds. */
static bool parse_json_pair(struct text object, struct stamp *stamp)
{
	static const char * const keys[][2] = {
		{ "seconds", "nanos" }, { "epochSecond", "nanoOfSecond" },
	};
	s64 seconds_ns, ns = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!json_member_ns(object, keys[i][0], NSEC_PER_SEC, &seconds_ns) ||
		    seconds_ns < 1000000000LL * NSEC_PER_SEC)
			continue;
		json_member_ns(object, keys[i][1], 1, &ns);
		*stamp = (struct stamp){ .kind = STAMP_EPOCH,
					 .ns = seconds_ns + ns % NSEC_PER_SEC,
					 .resolution_ns = 1 };
		return true;
	}
	return false;
}

static inline bool parse_json_text(struct stamp_parser *parser, const struct stamp_choice *detect,
				   const char *p, size_t len, struct stamp *stamp)
{
	const char *end = p + len;

	p = skip_blanks(p, end);
	return detect ? stamp__detect(detect, FORM_LOG, p, end, parser, stamp) :
			stamp__parse(parser, p, end, stamp);
}

/* With @detect, finds the form as well and sets up @parser. */
bool log_json__parse(struct stamp_parser *parser, const struct stamp_choice *detect,
		     struct text value, struct stamp *stamp)
{
	char plain[128];

	if (value.len && *value.s == '{') {
		if (detect)
			*parser = (struct stamp_parser){ .form = stamp_form__find("epoch") };
		return parse_json_pair(value, stamp);
	}
	/* PHP escapes a date's slashes, and .NET its plus sign. */
	if (memchr(value.s, '\\', value.len))
		value = json_scan__unescape(value, plain, sizeof(plain));
	return parse_json_text(parser, detect, value.s, value.len, stamp);
}

static bool match_json(struct log_layout *layout, const char *p, const char *end,
		       struct log_stamp *found)
{
	struct text value = { p, end - p };

	for (int i = 0; i < layout->nr_keys; i++) {
		if (!json_scan__find(value, layout->keys[i], &value))
			return false;
	}
	found->s = value.s;
	found->end = value.s + value.len;
	return log_json__parse(&layout->parser, NULL, value, &found->stamp);
}

static inline const char *text_start(const struct log_layout *layout, struct text line)
{
	const char *p = line.s, *end = p + line.len;

	if (likely(line.len && is_alnum(*p)))
		return p;
	p = log_line__skip_preamble(p, end);
	if (p == end || (is_blank(*p) && !layout->indented))
		return NULL;
	return skip_blanks(p, end);
}

bool log_layout__match(struct log_layout *layout, struct text line, struct log_stamp *found)
{
	const char *p = text_start(layout, line), *end = line.s + line.len;

	if (!p)
		return false;

	switch (layout->place) {
	case PLACE_WORD:
		for (int i = 0; i < layout->word && p < end; i++)
			p = skip_blanks(skip_word(p, end), end);
		return parse_in_word(layout, p, end, found);
	case PLACE_LAST_WORD:
		p = find_last_word(p, end, layout->word);
		return p && parse_in_word(layout, p, end, found);
	case PLACE_KEY:
		return match_key(layout, p, end, found);
	case PLACE_JSON:
	default:
		if (layout->prefixed)
			p = memmem(p, end - p, "{\"", 2);
		return p && match_json(layout, p, end, found);
	}
}

bool log_layout__match_moved(struct log_layout *layout, struct text line, struct log_stamp *found)
{
	const char *p = text_start(layout, line), *end = line.s + line.len;

	/* What comes before a stamp may vary in length. Where nothing does, it cannot move. */
	if (!p || layout->place > PLACE_LAST_WORD || (layout->place == PLACE_WORD && !layout->word))
		return false;
	for (; p < end && p < line.s + SEARCH_MAX; p = skip_blanks(skip_word(p, end), end)) {
		if (parse_in_word(layout, p, end, found))
			return true;
	}
	return false;
}

static bool detect_dated(const char *p, const char *end, struct log_stamp *found)
{
	struct stamp_parser parser;

	if (end - p < 12 || !is_alnum(*p) || !memchr(p, ':', min(end - p, (ptrdiff_t)32)))
		return false;
	found->s = p;
	found->end = stamp__detect(NULL, FORM_WEAK | FORM_LEADING, p, end, &parser, &found->stamp);
	return found->end && found->stamp.kind == STAMP_CIVIL &&
	       !(found->stamp.flags & STAMP_UNORDERED);
}

/* Programs that share a file each have their own name for the time. */
static bool detect_json(struct text object, struct log_stamp *found)
{
	const struct stamp_choice any = {};
	struct stamp_parser parser;
	struct text key, value;

	while (json_scan__next(&object, &key, &value)) {
		if (!text__among(key, "time timestamp @timestamp ts t observedTimeUnixNano"))
			continue;
		found->s = value.s;
		found->end = value.s + value.len;
		return log_json__parse(&parser, &any, value, &found->stamp) &&
		       !(found->stamp.flags & STAMP_UNORDERED);
	}
	return false;
}

bool log_layout__match_other(struct text line, struct log_stamp *found)
{
	/* The last is for the names that docker compose puts before each line. */
	static const char * const leads[] = { "[", "time=", "ts=", "| " };
	const char *end = line.s + line.len;
	const char *start = log_line__skip_preamble(line.s, end), *p = start;

	if (p == end || is_blank(*p))
		return false;
	for (size_t i = 0; ; i++) {
		if (p && p < end && (*p == '{' ? detect_json((struct text){ p, end - p }, found) :
						 detect_dated(p + (*p == '"'), end, found)))
			return true;
		if (i == ARRAY_SIZE(leads))
			return false;
		p = memmem(start, min(end - start, (ptrdiff_t)SEARCH_MAX), leads[i],
			   strlen(leads[i]));
		p = p && (p == start || is_blank(p[-1])) ? p + strlen(leads[i]) : NULL;
	}
}

void log_layout__column(const struct log_layout *layout, char *buf, size_t size)
{
	int len = 0;

	if (layout->place == PLACE_WORD || layout->place == PLACE_LAST_WORD)
		scnprintf(buf, size, "%s%d", layout->place == PLACE_WORD ? "" : "-",
			  layout->word + 1);
	for (int i = 0; i < layout->nr_keys; i++)
		len += scnprintf(buf + len, size - len, "%s%s", i ? "." : "", layout->keys[i]);
}

void log_layout__describe(const struct log_layout *layout, char *buf, size_t size)
{
	char column[LOG_KEY_DEPTH * LOG_KEY_SIZE];

	log_layout__column(layout, column, sizeof(column));
	if (layout->place == PLACE_JSON)
		scnprintf(buf, size, "in the JSON member \"%s\"", column);
	else if (layout->place == PLACE_KEY)
		scnprintf(buf, size, "after %s=", column);
	else if (layout->place == PLACE_WORD && !layout->word)
		scnprintf(buf, size, "at the start of the line");
	else
		scnprintf(buf, size, "in word %d%s", layout->word + 1,
			  layout->place == PLACE_LAST_WORD ? " from the end" : "");
}
