// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include "util/logs/json-scan.h"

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

static inline bool is_key_at(struct text object, struct text key, size_t at)
{
	const char *p;

	if (at < 2 || at >= object.len || object.len - at < key.len + 2)
		return false;
	p = object.s + at;
	return p[key.len] == '"' && p[key.len + 1] == ':' && p[-1] == '"' && p[-2] != '\\' &&
	       !memcmp(p, key.s, key.len);
}

/* Where @key is a whole key, or 0. Searching is far quicker than stepping through members. */
static size_t search(struct text object, struct text key, const struct json_hint *hint)
{
	const char *end = object.s + object.len;

	if (is_key_at(object, key, hint->from_start))
		return hint->from_start;
	if (is_key_at(object, key, object.len - hint->from_end))
		return object.len - hint->from_end;
	for (const char *p = object.s; (p = memchr(p, *key.s, end - p)); p++) {
		if (is_key_at(object, key, p - object.s))
			return p - object.s;
	}
	return 0;
}

bool json_scan__find(struct text object, struct text key, struct json_hint *hint,
		     struct text *value)
{
	const char *end = object.s + object.len;
	struct text name;
	size_t at;

	if (!object.len || *object.s != '{')
		return false;

	/* It is the object's own if no other has opened before it. */
	at = search(object, key, hint);
	if (at && !memchr(object.s + 1, '{', at - 1)) {
		*hint = (struct json_hint){ at, object.len - at };
		scan_value(skip_space(object.s + at + key.len + 2, end), end, value);
		return true;
	}

	while (json_scan__next(&object, &name, value)) {
		if (text__equal(name, key))
			return true;
	}
	return false;
}
