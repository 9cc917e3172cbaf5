// SPDX-License-Identifier: GPL-2.0
#include "util/latency/histogram.h"

#include <linux/kernel.h>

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
	hist->bins[latency_bin__of(ns)]++;
	return length_histogram__add(&hist->lengths, ns);
}
