// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <linux/kernel.h>
#include "util/logs/log/framing.h"
#include "util/text/json-scan.h"

static size_t indent_of(struct text line)
{
	size_t len = 0;

	while (len < line.len && is_blank(line.s[len]))
		len++;
	return len;
}

/* A brace on a line of its own goes on to the one that closes it, in the same column. */
static int next_block(struct log_framing *framing, struct lines *lines, struct text *line)
{
	int ret = lines__next(lines, line);
	u64 start, keep = lines->keep;
	size_t indent, len;

	framing->line = lines->nr;
	if (!framing->blocks || ret <= 0)
		return ret;
	indent = indent_of(*line);
	if (line->len != indent + 1 || line->s[indent] != '{')
		return 1;

	start = lines__offset(lines, line->s);
	len = line->len;
	lines->keep = min(keep, start);
	while (len < SOURCE_LINE_MAX && (ret = lines__next(lines, line)) > 0) {
		len = lines__offset(lines, line->s) + line->len - start;
		if (line->len > indent && line->s[indent] == '}' && indent_of(*line) == indent)
			break;
	}
	lines->keep = keep;
	*line = (struct text){ lines__text(lines, start), len };
	return ret < 0 ? ret : 1;
}

/* OTLP says once, ahead of its arrays, which process they are from. */
static void find_resource(struct log_framing *framing, const char *p, const char *end)
{
	static const char resource[] = "\"resource\"", key[] = "\"process.pid\"";
	const char *next;

	for (; (next = memmem(p, end - p, resource, strlen(resource))); p = next + 1)
		framing->pid = 0;
	p = memmem(p, end - p, key, strlen(key));
	if (!p)
		return;

	while (p < end && !isdigit(*p) && *p != '}')
		p++;
	for (framing->pid = 0; p < end && isdigit(*p) && framing->pid < INT_MAX / 10; p++)
		framing->pid = 10 * framing->pid + *p - '0';
}

/* Within a string the name's last quote would be escaped, so it is found without parsing. */
static bool next_record(struct log_framing *framing, struct lines *lines, struct text *record)
{
	const size_t len = strlen(framing->records);

	while (framing->at < framing->end) {
		struct text rest = { lines__text(lines, framing->at), framing->end - framing->at };
		const char *end = rest.s + rest.len, *p;

		if (framing->in_array && json_scan__next_item(&rest, record)) {
			framing->at = lines__offset(lines, rest.s);
			return true;
		}
		p = memmem(rest.s, rest.len, framing->records, len);
		if (p)
			find_resource(framing, rest.s, p);
		for (p = p ? p + len : end; p < end && is_blank(*p); p++)
			;
		framing->in_array = p < end && *p == ':';
		framing->at = lines__offset(lines, p) + framing->in_array;
	}
	return false;
}

int log_framing__next_json(struct log_framing *framing, struct lines *lines, struct text *piece)
{
	while (!next_record(framing, lines, piece)) {
		int ret = next_block(framing, lines, piece);

		if (ret <= 0 || !*framing->records ||
		    !memmem(piece->s, piece->len, framing->records, strlen(framing->records)))
			return ret;
		framing->at = lines__offset(lines, piece->s);
		framing->end = framing->at + piece->len;
		framing->in_array = false;
		framing->pid = 0;
	}
	return 1;
}

int log_framing__rewind(struct log_framing *framing, struct lines *lines)
{
	framing->at = framing->end;
	return lines__rewind(lines);
}
