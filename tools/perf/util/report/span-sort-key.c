// SPDX-License-Identifier: GPL-2.0
/* --sort span */
#include "util/report/span-sort-key.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/span/matcher.h"
#include "util/span/name.h"
#include "util/text/escape.h"
#include "util/hashmap.h"
#include "util/hist.h"
#include "util/sort.h"
#include "util/symbol_conf.h"

/* A longer name is cut, unless -w or -t is given. */
#define MAX_COLUMN_WIDTH	100

/* As in perf's other columns, a separator in the text becomes a dot. */
static char *csv_field(const char *name, const char *sep)
{
	char *plain = escape__strdup(name, strlen(name), ESCAPE_LINE), *field = NULL;
	size_t size;
	FILE *fp = plain ? open_memstream(&field, &size) : NULL;

	if (fp) {
		strreplace(plain, *sep, '.');
		escape__fprintf_csv(fp, plain, strlen(plain), sep);
		if (fclose(fp))
			zfree(&field);
	}
	free(plain);
	return field;
}

static const char no_span[] = "[no span]";

static const char *sort_span__key(struct span *span, bool fold)
{
	const char *name = span->name;
	char *folded = NULL, *escaped = NULL;

	if (span->priv)
		return span->priv;

	if (fold) {
		folded = span_name__fold(name);
		name = folded;
	}
	if (name && symbol_conf.field_sep) {
		escaped = csv_field(name, symbol_conf.field_sep);
		name = escaped;
	} else if (name && name[escape__plain_len(name, strlen(name), ESCAPE_LINE)]) {
		escaped = escape__strdup(name, strlen(name), ESCAPE_LINE);
		name = escaped;
	}
	if (name)
		span->priv = (void *)span_name__intern(name);
	free(escaped);
	free(folded);
	return span->priv;
}

static const char *shown_name(const struct hist_entry *he)
{
	return he->keys.span ?: no_span;
}

int sort_span__set_key(struct hist_keys *keys, struct span *span, bool fold)
{
	keys->span = span ? sort_span__key(span, fold) : no_span;
	if (!keys->span)
		return -ENOMEM;

	keys->span_hash = hash_64(str_hash(keys->span), 32);
	/* In bytes, as for every column: lines are formatted in a buffer of the widths' sum. */
	keys->span_width = strnlen(keys->span,
				   symbol_conf.field_sep ? USHRT_MAX : MAX_COLUMN_WIDTH);
	return 0;
}

/*
 * Any order will do that is the same each time, since it shows in rows that tie.
 * Names tend to rise, and adding them in order would always walk the tree's
 * longest path.
 */
static int64_t sort__span_cmp(struct hist_entry *left, struct hist_entry *right)
{
	const struct hist_keys *l = &left->keys, *r = &right->keys;

	/* Entries without a key look for recursion within one sample, and so within one span. */
	if (l->span == r->span || !l->span || !r->span)
		return 0;
	return (s64)r->span_hash - l->span_hash ?: strcmp(r->span, l->span);
}

static int64_t sort__span_sort(struct hist_entry *left, struct hist_entry *right)
{
	return strcmp(shown_name(right), shown_name(left));
}

static int hist_entry__span_snprintf(struct hist_entry *he, char *bf, size_t size,
				     unsigned int width)
{
	const char *name = shown_name(he);
	int len = strnlen(name, width);

	/* Cut between characters. */
	while (len && (name[len] & 0xc0) == 0x80)
		len--;

	return scnprintf(bf, size, "%-*.*s", width, len, name);
}

struct sort_entry sort_span = {
	.se_header	= "Span",
	.se_cmp		= sort__span_cmp,
	.se_sort	= sort__span_sort,
	.se_snprintf	= hist_entry__span_snprintf,
	.se_width_idx	= HISTC_SPAN,
};

bool sort_span__in_use(void)
{
	struct perf_hpp_fmt *fmt;

	perf_hpp_list__for_each_sort_list(&perf_hpp_list, fmt) {
		if (fmt->name == sort_span.se_header)
			return true;
	}
	return false;
}
