/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes from a file, which are not NUL-terminated. */
#ifndef __PERF_TEXT_SCAN_H
#define __PERF_TEXT_SCAN_H

#include <stdbool.h>
#include <string.h>
#include <linux/ctype.h>

struct text {
	const char *s;
	size_t len;
};

static inline struct text text__of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline bool text__equal(struct text a, struct text b)
{
	return a.len == b.len && (!a.len || !memcmp(a.s, b.s, a.len));
}

/* Whether it is one of the blank-separated @words, in any letter case. */
static inline bool text__among(struct text text, const char *words)
{
	while (*words) {
		size_t len = strcspn(words, " ");

		if (len == text.len && !strncasecmp(words, text.s, len))
			return true;
		words += len + !!words[len];
	}
	return false;
}

/* linux/ctype.h takes the bytes of UTF-8 for letters of Latin-1. */
static inline bool is_capital(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool is_letter(char c)
{
	return is_capital(c & ~0x20);
}

static inline bool is_alnum(char c)
{
	return isdigit(c) || is_letter(c);
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* The length of the no-break space at @p, wide or narrow, or 0. */
static inline size_t nbsp_len(const char *p, const char *end)
{
	if (end - p >= 2 && !memcmp(p, "\xc2\xa0", 2))
		return 2;
	return end - p >= 3 && !memcmp(p, "\xe2\x80\xaf", 3) ? 3 : 0;
}

/* Skips a terminal's control sequences. */
static inline const char *skip_colours(const char *p, const char *end)
{
	while (end - p >= 3 && p[0] == '\033' && p[1] == '[') {
		for (p += 2; p < end && (isdigit(*p) || *p == ';'); p++)
			;
		p += p < end;
	}
	return p;
}

/* Without the blanks, and the NULs that pad some exports, at either end. */
static inline struct text text__trim(struct text text)
{
	const char *p = text.s, *end = p + text.len;

	while (p < end && ((unsigned char)*p <= ' ' ? *p != '\033' : nbsp_len(p, end) > 0))
		p += nbsp_len(p, end) ?: 1;
	for (;;) {
		if (p < end && (unsigned char)end[-1] <= ' ')
			end--;
		else if (end - p >= 2 && nbsp_len(end - 2, end))
			end -= 2;
		else
			break;
	}
	return (struct text){ p, end - p };
}

#endif /* __PERF_TEXT_SCAN_H */
