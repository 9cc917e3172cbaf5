// SPDX-License-Identifier: GPL-2.0
/*
 * Untrusted bytes as text for a terminal, JSON, XML or CSV.
 *
 * Text alternates between runs that are copied as they are, found 16 bytes at
 * a time, and single characters that are replaced.
 */
#include "util/text/escape.h"

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The longest replacement, with its NUL */
#define REPLACEMENT_SIZE	8

/* The compiler maps this to SIMD registers where the machine has them. */
union block {
	__attribute__((vector_size(16))) s8 bytes;
	u64 words[2];
};

/* Valid UTF-8 that moves the cursor, reorders what follows or is illegal in XML */
static const struct {
	u32 first, last;
} unsafe_ranges[] = {
	{ 0x0080, 0x009f },	/* C1 controls */
	{ 0x061c, 0x061c },	/* Arabic letter mark */
	{ 0x200e, 0x200f },	/* left-to-right and right-to-left marks */
	{ 0x2028, 0x202e },	/* line and paragraph separators, embeddings, overrides */
	{ 0x2066, 0x2069 },	/* isolates */
	{ 0xfffe, 0xffff },	/* not characters */
};

static bool is_unsafe(u32 code)
{
	for (size_t i = 0; i < ARRAY_SIZE(unsafe_ranges) && code >= unsafe_ranges[i].first; i++) {
		if (code <= unsafe_ranges[i].last)
			return true;
	}
	return false;
}

/* Returns the length of the multi-byte character at @s, or 0 if there is none. */
static size_t utf8_decode(const u8 *s, size_t len, u32 *code)
{
	static const u32 smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const size_t n = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
	u32 c = s[0] & (0x7f >> n);

	if (s[0] < 0xc0 || s[0] >= 0xf8 || n > len)
		return 0;

	for (size_t i = 1; i < n; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (s[i] & 0x3f);
	}
	if (c < smallest[n] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return 0;

	*code = c;
	return n;
}

static __always_inline bool is_plain_ascii(u8 c, enum escape_style style)
{
	if (c < ' ' || c > '~')
		return c == '\t' && style == ESCAPE_LINE_TABS;
	if (style == ESCAPE_JSON)
		return c != '"' && c != '\\';
	if (style == ESCAPE_XML)
		return c != '"' && c != '\'' && c != '&' && c != '<' && c != '>';
	return true;
}

static __always_inline bool is_plain_block(const u8 *s, enum escape_style style)
{
	union block in, bad;

	memcpy(&in, s, sizeof(in));
	/* Bytes are signed here, so those past ASCII are below the space too. */
	bad.bytes = (in.bytes < ' ') | (in.bytes == 0x7f);
	if (style == ESCAPE_JSON)
		bad.bytes |= (in.bytes == '"') | (in.bytes == '\\');
	if (style == ESCAPE_XML)
		bad.bytes |= (in.bytes == '"') | (in.bytes == '\'') | (in.bytes == '&') |
			     (in.bytes == '<') | (in.bytes == '>');
	return !(bad.words[0] | bad.words[1]);
}

static __always_inline size_t plain_len(const u8 *s, size_t len, enum escape_style style)
{
	const size_t block = sizeof(union block);
	size_t pos = 0;

	while (pos < len) {
		size_t stop;

		while (len - pos >= block && is_plain_block(s + pos, style))
			pos += block;
		/* A last block that overlaps the one before saves walking the tail. */
		if (len - pos < block && len >= block && is_plain_block(s + len - block, style))
			return len;

		for (stop = min(pos + block, len); pos < stop;) {
			size_t n = 1;
			u32 code;

			if (!is_plain_ascii(s[pos], style)) {
				n = utf8_decode(s + pos, len - pos, &code);
				if (!n || is_unsafe(code))
					return pos;
			}
			pos += n;
		}
	}
	return len;
}

size_t escape__plain_len(const char *text, size_t len, enum escape_style style)
{
	const u8 *s = (const u8 *)text;

	/* A constant style gives each its own loop. */
	switch (style) {
	case ESCAPE_LINE_TABS:
		return plain_len(s, len, ESCAPE_LINE_TABS);
	case ESCAPE_JSON:
		return plain_len(s, len, ESCAPE_JSON);
	case ESCAPE_XML:
		return plain_len(s, len, ESCAPE_XML);
	case ESCAPE_LINE:
	default:
		return plain_len(s, len, ESCAPE_LINE);
	}
}

static const char *named_escape(u8 c, enum escape_style style)
{
	static const char * const names[] = {
		['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t", ['\\'] = "\\\\", ['"'] = "\\\"",
		['\''] = "&#39;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;",
	};

	if (c == '"' && style == ESCAPE_XML)
		return "&quot;";
	return c < ARRAY_SIZE(names) ? names[c] : NULL;
}

static void put_hex(char *out, const char *prefix, u32 value, int digits)
{
	out = stpcpy(out, prefix);
	while (digits--)
		*out++ = "0123456789abcdef"[(value >> (4 * digits)) & 0xf];
	*out = '\0';
}

/* Replace the character at which a plain run ended.  Returns its length. */
static size_t replace(char out[REPLACEMENT_SIZE], const char *text, size_t len,
		      enum escape_style style)
{
	const u8 c = *text;
	const char *name = named_escape(c, style);
	u32 code;
	const size_t n = utf8_decode((const u8 *)text, len, &code);

	if (name)
		stpcpy(out, name);
	else if (n)
		put_hex(out, "\\u", code, 4);
	else if (style != ESCAPE_JSON)
		put_hex(out, "\\x", c, 2);
	else if (c < 0x80)
		put_hex(out, "\\u", c, 4);
	else
		put_hex(out, "\\\\x", c, 2);
	return n ?: 1;
}

size_t escape__fprintf(FILE *fp, const char *text, size_t len, enum escape_style style)
{
	const char *end = text + len;
	size_t printed = 0;

	while (text < end) {
		const size_t plain = escape__plain_len(text, end - text, style);
		char out[REPLACEMENT_SIZE];

		printed += fwrite(text, 1, plain, fp);
		text += plain;
		if (text == end)
			break;

		text += replace(out, text, end - text, style);
		printed += fwrite(out, 1, strlen(out), fp);
	}
	return printed;
}

size_t escape__scnprintf(char *buf, size_t size, const char *text, size_t len,
			 enum escape_style style)
{
	const char *end = text + len;
	size_t used = 0;

	if (!size)
		return 0;

	while (text < end) {
		const size_t room = size - 1 - used, left = end - text;
		/* A character that the limit splits is not valid, so it ends the run. */
		const size_t plain = escape__plain_len(text, min(left, room), style);
		char out[REPLACEMENT_SIZE];

		memcpy(buf + used, text, plain);
		used += plain;
		text += plain;
		if (text == end || plain == room)
			break;

		/* Nor does it fit when replaced: no escape is shorter than its character. */
		text += replace(out, text, end - text, style);
		if (strlen(out) > room - plain)
			break;
		used = stpcpy(buf + used, out) - buf;
	}
	buf[used] = '\0';
	return used;
}

char *escape__strdup(const char *text, size_t len, enum escape_style style)
{
	const size_t plain = escape__plain_len(text, len, style);
	const size_t size = plain + (len - plain) * ESCAPE_MAX_GROWTH + 1;
	char *buf = malloc(size);

	if (buf)
		escape__scnprintf(buf, size, text, len, style);
	return buf;
}

static bool csv_needs_quotes(const char *text, size_t len, const char *sep)
{
	if (!len)
		return false;
	/* An escape could contain the separator too. */
	if (escape__plain_len(text, len, ESCAPE_LINE) < len)
		return true;
	return text[0] == ' ' || text[len - 1] == ' ' || memchr(text, '"', len) ||
	       (*sep && memchr(text, *sep, len));
}

static bool csv_is_formula(const char *text, size_t len)
{
	while (len && *text == ' ') {
		text++;
		len--;
	}
	return len && *text && strchr("=+-@", *text);
}

size_t escape__fprintf_csv(FILE *fp, const char *text, size_t len, const char *sep)
{
	const bool formula = csv_is_formula(text, len);
	const char *end = text + len, *quote;
	size_t printed;

	if (!formula && !csv_needs_quotes(text, len, sep))
		return fwrite(text, 1, len, fp);

	printed = fwrite("\"'", 1, formula ? 2 : 1, fp);
	while ((quote = memchr(text, '"', end - text))) {
		printed += escape__fprintf(fp, text, quote - text, ESCAPE_LINE);
		printed += fwrite("\"\"", 1, 2, fp);
		text = quote + 1;
	}
	printed += escape__fprintf(fp, text, end - text, ESCAPE_LINE);
	return printed + fwrite("\"", 1, 1, fp);
}
