/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TEXT_HISTOGRAM_H
#define __PERF_TEXT_HISTOGRAM_H

#include <linux/types.h>

/* Lengths to three digits, in memory that does not grow with their number. Starts as zeroes. */
struct length_histogram {
	u64			total;
	struct length_bucket	*decades[18];
};

int length_histogram__add(struct length_histogram *hist, u64 ns);
void length_histogram__exit(struct length_histogram *hist);

/*
 * The nearest-rank percentile, or a length that was added and is less than 1%
 * above it. 0 for an empty histogram.
 */
u64 length_histogram__percentile(const struct length_histogram *hist, unsigned int permille);

#endif /* __PERF_TEXT_HISTOGRAM_H */
