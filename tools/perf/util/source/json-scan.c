// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include "json-scan.h"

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

/*
 * Searching is far quicker than stepping through members. What it finds is the
 * member if it is a whole key and no other object has opened before it.
 */
static bool search(struct text object, struct text key, struct text *value)
{
	const char *end = object.s + object.len;
	const char *p = object.s + 1;

	for (int tries = 0; tries < 4 && (p = memmem(p, end - p, key.s, key.len)); tries++, p++) {
		const char *after = p + key.len;

		if (p - object.s < 2 || end - after < 2 || p[-1] != '"' || p[-2] == '\\' ||
		    after[0] != '"' || after[1] != ':')
			continue;
		if (memchr(object.s + 1, '{', p - object.s - 1))
			return false;
		scan_value(skip_space(after + 2, end), end, value);
		return true;
	}
	return false;
}

bool json_scan__find(struct text object, struct text key, struct text *value)
{
	struct text name;

	if (!object.len || *object.s != '{')
		return false;
	if (key.len && search(object, key, value))
		return true;
	while (json_scan__next(&object, &name, value)) {
		if (name.len == key.len && !memcmp(name.s, key.s, key.len))
			return true;
	}
	return false;
}
