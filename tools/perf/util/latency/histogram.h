/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_HISTOGRAM_H
#define __PERF_LATENCY_HISTOGRAM_H

#include <linux/types.h>

#define LATENCY_DECADES		19
/* The bins that are shown: 1-2 ns, 2-5 ns, 5-10 ns, 10-20 ns and so on. */
#define LATENCY_BINS		(3 * LATENCY_DECADES)

struct latency_bucket;

/* Lengths to three digits, in memory that does not grow with their number. */
struct latency_histogram {
	u64			total;
	u64			bins[LATENCY_BINS];
	struct latency_bucket	*decades[LATENCY_DECADES];
};

int latency_histogram__add(struct latency_histogram *hist, u64 ns);
void latency_histogram__exit(struct latency_histogram *hist);

/*
 * The nearest-rank percentile, or a length that was added and is less than 1%
 * above it. 0 for an empty histogram.
 */
u64 latency_histogram__percentile(const struct latency_histogram *hist, unsigned int permille);

#define LATENCY_NR_PERCENTILES	4

/* The ones that are reported. */
extern const struct latency_percentile {
	unsigned int	permille;
	const char	*label;
	const char	*key;
} latency_percentiles[LATENCY_NR_PERCENTILES];

/* A bin holds the lengths from its own edge up to, but without, the next bin's. */
u64 latency_bin__edge_ns(unsigned int bin);
unsigned int latency_bin__of(u64 ns);

#endif /* __PERF_LATENCY_HISTOGRAM_H */
