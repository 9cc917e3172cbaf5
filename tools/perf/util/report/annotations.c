// SPDX-License-Identifier: GPL-2.0
/*
 * Each run counts samples per instruction in its own copy of a symbol. Where
 * the copies are the same code, add the counts up in one and use that for all,
 * so that annotating a merged entry shows every run.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>

#include "util/annotate.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/hashmap.h"
#include "util/hist.h"
#include "util/map.h"
#include "util/report/merge.h"
#include "util/symbol.h"
#include "util/text/array.h"

/* The low bits of a key of annotated_source::samples */
#define EVENT_INDEX_MASK	0xffff

static int code_cmp(const struct map_symbol *a, const struct map_symbol *b)
{
	const struct dso *dso_a = map__dso(a->map), *dso_b = map__dso(b->map);
	const size_t size_a = symbol__size(a->sym), size_b = symbol__size(b->sym);

	return strcmp(a->sym->name, b->sym->name) ?:
	       strcmp(dso__long_name(dso_a), dso__long_name(dso_b)) ?:
	       memcmp(dso__bid_const(dso_a)->data, dso__bid_const(dso_b)->data, BUILD_ID_SIZE) ?:
	       (size_a > size_b) - (size_a < size_b);
}

static int nr_histograms(const struct map_symbol *ms)
{
	const struct annotated_source *src = symbol__annotation(ms->sym)->src;

	return src && src->histograms ? src->nr_histograms : 0;
}

/* Of equal code, the copy that has room for the most events comes first. */
static int entry_cmp(const void *a, const void *b)
{
	const struct hist_entry *left = *(struct hist_entry * const *)a;
	const struct hist_entry *right = *(struct hist_entry * const *)b;

	return code_cmp(&left->ms, &right->ms) ?:
	       nr_histograms(&right->ms) - nr_histograms(&left->ms);
}

static int move_counts(struct annotated_source *to, struct annotated_source *from)
{
	struct hashmap_entry *cur;
	size_t bucket;

	hashmap__for_each_entry(from->samples, cur, bucket) {
		const int event_index = cur->key & EVENT_INDEX_MASK;
		struct sym_hist *total = annotated_source__histogram(to, event_index);
		struct sym_hist_entry *counts = cur->pvalue, *sum;

		if (!hashmap__find(to->samples, cur->key, &sum)) {
			sum = zalloc(sizeof(*sum));
			if (!sum || hashmap__add(to->samples, cur->key, sum)) {
				free(sum);
				return -ENOMEM;
			}
		}
		sum->nr_samples += counts->nr_samples;
		sum->period += counts->period;
		total->nr_samples += counts->nr_samples;
		total->period += counts->period;
		memset(counts, 0, sizeof(*counts));
	}
	return 0;
}

static int share_symbol(struct hist_entry *he, struct map_symbol *shared)
{
	if (he->ms.sym == shared->sym)
		return 0;
	if (nr_histograms(&he->ms) &&
	    move_counts(symbol__annotation(shared->sym)->src, symbol__annotation(he->ms.sym)->src))
		return -ENOMEM;

	he->ip += shared->sym->start - he->ms.sym->start;
	map_symbol__exit(&he->ms);
	map_symbol__copy(&he->ms, shared);
	return 0;
}

int run_merge__annotations(struct evlist *evlist)
{
	struct hist_entry **entries = NULL;
	size_t nr = 0, alloc = 0;
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(evlist, evsel) {
		struct rb_node *node = rb_first_cached(evsel__hists(evsel)->entries_in);

		for (; node && !err; node = rb_next(node)) {
			struct hist_entry *he = rb_entry(node, struct hist_entry, rb_node_in);

			if (he->ms.map && he->ms.sym && !he->ms.sym->inlined)
				err = array__append(entries, nr, alloc, he);
		}
	}
	if (nr)
		qsort(entries, nr, sizeof(*entries), entry_cmp);

	for (size_t i = 1, first = 0; i < nr && !err; i++) {
		if (code_cmp(&entries[first]->ms, &entries[i]->ms))
			first = i;
		else
			err = share_symbol(entries[i], &entries[first]->ms);
	}
	free(entries);
	return err;
}
