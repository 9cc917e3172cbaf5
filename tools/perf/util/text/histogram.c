// SPDX-License-Identifier: GPL-2.0
#include "util/text/histogram.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

/* A decade's buckets are indexed by the three leading digits of a length. */
#define BUCKETS	1000

struct length_bucket {
	u64	count;
	u64	max_ns;
};

int length_histogram__add(struct length_histogram *hist, u64 ns)
{
	struct length_bucket **decade = hist->decades, *bucket;
	u64 digits = ns;

	for (; digits >= BUCKETS; digits /= 10)
		decade++;
	if (!*decade)
		*decade = calloc(BUCKETS, sizeof(**decade));
	if (!*decade)
		return -ENOMEM;

	bucket = &(*decade)[digits];
	bucket->count++;
	bucket->max_ns = max(bucket->max_ns, ns);
	hist->total++;
	return 0;
}

u64 length_histogram__percentile(const struct length_histogram *hist, unsigned int permille)
{
	u64 rank = DIV_ROUND_UP(hist->total * permille, 1000), seen = 0;

	for (size_t d = 0; d < ARRAY_SIZE(hist->decades); d++) {
		const struct length_bucket *buckets = hist->decades[d];

		for (int i = 0; buckets && i < BUCKETS; i++) {
			seen += buckets[i].count;
			if (seen && seen >= rank)
				return buckets[i].max_ns;
		}
	}
	return 0;
}

void length_histogram__exit(struct length_histogram *hist)
{
	for (size_t d = 0; d < ARRAY_SIZE(hist->decades); d++)
		zfree(&hist->decades[d]);
}
