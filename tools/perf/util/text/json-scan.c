// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/types.h>
#include "util/text/json-scan.h"

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static const char *skip_space(const char *p, const char *end)
{
	while (p < end && is_space(*p))
		p++;
	return p;
}

/* The quote that closes the string which opens at @open, or @end. */
static const char *string_end(const char *open, const char *end)
{
	for (const char *p = open; (p = memchr(p + 1, '"', end - p - 1));) {
		const char *escapes = p;

		while (escapes[-1] == '\\')
			escapes--;
		if ((p - escapes) % 2 == 0)
			return p;
	}
	return end;
}

/* Returns what follows the value that starts at @p. */
static const char *scan_value(const char *p, const char *end, struct text *value)
{
	const char *start = p;
	size_t depth = 0;

	if (p < end && *p == '"') {
		p = string_end(p, end);
		*value = (struct text){ start + 1, p - start - 1 };
		return p + (p < end);
	}

	while (p < end && isdigit(*p))
		p++;
	for (; p < end; p++) {
		if (*p == '"') {
			p = string_end(p, end);
			if (p == end)
				break;
		} else if (*p == '{' || *p == '[') {
			depth++;
		} else if (*p == '}' || *p == ']') {
			if (!depth--)
				break;
		} else if (!depth && (*p == ',' || is_space(*p))) {
			break;
		}
	}
	*value = (struct text){ start, p - start };
	return p;
}

bool json_scan__next(struct text *rest, struct text *key, struct text *value)
{
	const char *end = rest->s + rest->len;
	const char *p = skip_space(rest->s, end);

	if (p == end || (*p != '{' && *p != ','))
		return false;
	p = skip_space(p + 1, end);
	if (p == end || *p != '"')
		return false;
	p = skip_space(scan_value(p, end, key), end);
	if (p == end || *p != ':')
		return false;
	p = scan_value(skip_space(p + 1, end), end, value);
	*rest = (struct text){ p, end - p };
	return true;
}

bool json_scan__find(struct text object, const char *key, struct text *value)
{
	struct text name;

	while (json_scan__next(&object, &name, value)) {
		if (text__equal(name, text__of(key)))
			return true;
	}
	return false;
}

bool json_scan__next_item(struct text *rest, struct text *value)
{
	const char *end = rest->s + rest->len;
	const char *p = skip_space(rest->s, end);

	if (p == end || (*p != '[' && *p != ','))
		return false;
	p = skip_space(p + 1, end);
	if (p == end || *p == ']')
		return false;
	p = scan_value(p, end, value);
	*rest = (struct text){ p, end - p };
	return true;
}

struct text json_scan__unescape(struct text string, char *buf, size_t size)
{
	static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
	const char *p = string.s, *end = p + string.len;
	size_t len = 0;

	while (p < end && len < size) {
		const char *letter;
		u8 c = *p++;

		if (c != '\\' || p == end) {
			buf[len++] = c;
		} else if (end - p >= 5 && !memcmp(p, "u00", 3) && p[3] < '8' && isxdigit(p[3]) &&
			   isxdigit(p[4])) {
			buf[len++] = (p[3] - '0') << 4 |
				     (isdigit(p[4]) ? p[4] - '0' : (p[4] & 7) + 9);
			p += 5;
		} else if (*p == 'u') {
			buf[len++] = c;
		} else {
			letter = memchr(letters, *p, sizeof(letters) - 1);
			buf[len++] = letter ? controls[letter - letters] : *p;
			p++;
		}
	}
	return (struct text){ buf, len };
}
