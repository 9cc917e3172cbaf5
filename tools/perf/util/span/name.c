// SPDX-License-Identifier: GPL-2.0
/* Choosing spans by name, and telling which names are of one kind. */
#include "util/span/name.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "util/text/array.h"
#include "util/text/escape.h"
#include "util/text/intern.h"

/* Shorter runs of hexadecimal digits may well be words: "add1", "e2e". */
#define MIN_HEX_ID	6
#define UUID_LEN	36

int span_globs__parse(const struct option *opt, const char *arg, int unset)
{
	struct span_globs *globs = opt->value;

	if (unset) {
		span_globs__exit(globs);
		return 0;
	}

	return array__append(globs->globs, globs->nr, globs->alloc, arg);
}

void span_globs__exit(struct span_globs *globs)
{
	free(globs->globs);
	*globs = (struct span_globs){};
}

static bool reads_like(const char *name, const char *text)
{
	char *shown;
	bool same;

	if (!strcmp(name, text))
		return true;
	if (!strchr(text, '\\'))
		return false;

	shown = escape__strdup(name, strlen(name), ESCAPE_LINE);
	same = shown && !strcmp(shown, text);
	free(shown);
	return same;
}

bool span_globs__has(const struct span_globs *globs, const char *id)
{
	for (size_t i = 0; i < globs->nr; i++) {
		if (!strcasecmp(globs->globs[i], id))
			return true;
	}
	return false;
}

bool span_globs__match(const struct span_globs *globs, const char *name)
{
	for (size_t i = 0; i < globs->nr; i++) {
		if (reads_like(name, globs->globs[i]) || !fnmatch(globs->globs[i], name, 0))
			return true;
	}
	return !globs->nr;
}

static bool is_uuid(const char *s)
{
	for (int i = 0; i < UUID_LEN; i++) {
		bool dash = i == 8 || i == 13 || i == 18 || i == 23;

		if (dash ? s[i] != '-' : !isxdigit(s[i]))
			return false;
	}
	return true;
}

/* The length of the id that fills the word at @s, or 0 */
static size_t hex_id_len(const char *s)
{
	bool prefixed = s[0] == '0' && s[1] == 'x', digit = false;
	size_t len = prefixed ? 2 : 0;

	if (is_uuid(s))
		return UUID_LEN;

	for (; isxdigit(s[len]); len++)
		digit |= isdigit(s[len]);
	if (isalnum(s[len]))
		return 0;
	return prefixed || (digit && len >= MIN_HEX_ID) ? len : 0;
}

/* The length of the word at @s if its digits are no id, or 0 */
static size_t term_len(const char *s)
{
	static const char * const terms[] = {
		"aes128", "aes256", "arm64", "base32", "base64", "bzip2", "crc32", "crc32c", "ec2",
		"ext4", "h264", "h265", "http2", "http3", "ipv4", "ipv6", "k8s", "lz4", "md4",
		"md5", "mp3", "mp4", "oauth2", "pbkdf2", "s3", "sha1", "sha3", "sha224", "sha256",
		"sha384", "sha512", "sqlite3", "utf8", "utf16", "x509", "x86",
	};
	size_t len = 0;

	while (isalpha(s[len]))
		len++;
	if (!len || !isdigit(s[len]))
		return 0;
	while (isalnum(s[len]))
		len++;

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (!strncasecmp(s, terms[i], len) && !terms[i][len])
			return len;
	}
	return 0;
}

char *span_name__fold(const char *name)
{
	char *folded = malloc(strlen(name) + 1), *out = folded;

	if (!folded)
		return NULL;

	for (const char *s = name; *s;) {
		bool starts_word = s == name || !isalnum(s[-1]);
		size_t len = starts_word ? term_len(s) : 0;

		if (len) {
			out = mempcpy(out, s, len);
			s += len;
			continue;
		}

		len = starts_word ? hex_id_len(s) : 0;
		if (!len) {
			while (isdigit(s[len]))
				len++;
		}
		*out++ = len ? '*' : *s;
		s += len ?: 1;
	}
	*out = '\0';
	return folded;
}

char *span_name__first_word(const char *name)
{
	size_t len = strspn(name, "/");
	char *glob;

	len += strcspn(name + len, " :/=#?");
	if (!name[len])
		return strdup(name);
	return asprintf(&glob, "%.*s*", (int)len + 1, name) < 0 ? NULL : glob;
}

const char *span_name__intern(const char *name)
{
	static struct intern_table names;

	return intern__string(&names, name);
}
