// SPDX-License-Identifier: GPL-2.0
#include "util/latency/histogram.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

/* A decade's buckets are indexed by the three leading digits of a length. */
#define BUCKETS	1000

struct latency_bucket {
	u64	count;
	u64	max_ns;
};

const struct latency_percentile latency_percentiles[LATENCY_NR_PERCENTILES] = {
	{ 500, "p50",	"p50_ns" },
	{ 900, "p90",	"p90_ns" },
	{ 990, "p99",	"p99_ns" },
	{ 999, "p99.9",	"p999_ns" },
};

u64 latency_bin__edge_ns(unsigned int bin)
{
	static const u64 steps[] = { 1, 2, 5 };
	u64 ns = steps[bin % 3];

	for (; bin >= 3; bin -= 3)
		ns *= 10;
	return ns;
}

unsigned int latency_bin__of(u64 ns)
{
	unsigned int bin = 0;

	for (; ns >= 10; ns /= 10)
		bin += 3;
	return min(bin + (ns >= 2) + (ns >= 5), LATENCY_BINS - 1U);
}

int latency_histogram__add(struct latency_histogram *hist, u64 ns)
{
	unsigned int bin = latency_bin__of(ns);
	struct latency_bucket **decade = &hist->decades[bin / 3];
	struct latency_bucket *bucket;
	u64 digits = ns;

	if (!*decade)
		*decade = calloc(BUCKETS, sizeof(**decade));
	if (!*decade)
		return -ENOMEM;

	while (digits >= BUCKETS)
		digits /= 10;
	bucket = &(*decade)[digits];
	bucket->count++;
	bucket->max_ns = max(bucket->max_ns, ns);
	hist->bins[bin]++;
	hist->total++;
	return 0;
}

u64 latency_histogram__percentile(const struct latency_histogram *hist, unsigned int permille)
{
	u64 rank = DIV_ROUND_UP(hist->total * permille, 1000), seen = 0;

	for (int d = 0; d < LATENCY_DECADES; d++) {
		const struct latency_bucket *buckets = hist->decades[d];

		for (int i = 0; buckets && i < BUCKETS; i++) {
			seen += buckets[i].count;
			if (seen && seen >= rank)
				return buckets[i].max_ns;
		}
	}
	return 0;
}

void latency_histogram__exit(struct latency_histogram *hist)
{
	for (int d = 0; d < LATENCY_DECADES; d++)
		zfree(&hist->decades[d]);
}
