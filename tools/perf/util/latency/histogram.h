/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_HISTOGRAM_H
#define __PERF_LATENCY_HISTOGRAM_H

#include <linux/types.h>
#include "util/text/histogram.h"

/* The bins that are shown: 1-2 ns, 2-5 ns, 5-10 ns, 10-20 ns and so on. */
#define LATENCY_BINS	(3 * 19)

struct latency_histogram {
	struct length_histogram	lengths;
	u64			bins[LATENCY_BINS];
};

int latency_histogram__add(struct latency_histogram *hist, u64 ns);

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
