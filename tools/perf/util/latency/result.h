/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_RESULT_H
#define __PERF_LATENCY_RESULT_H

#include <stdbool.h>
#include "util/latency/histogram.h"
#include "util/latency/platform.h"
#include "util/latency/settings.h"
#include "util/latency/window.h"
#include "util/text/intern.h"

/* Past this many gaps, only the longest stay listed. All are still counted. */
#define LATENCY_MAX_LISTED	10000

/* The values are the exit codes. */
enum latency_verdict {
	LATENCY_PASS		= 0,
	LATENCY_FAIL		= 2,
	LATENCY_INCONCLUSIVE	= 3,
};

enum latency_cause {
	LATENCY_CAUSE_NMI,
	LATENCY_CAUSE_SMI,
	LATENCY_CAUSE_STEAL,
	LATENCY_CAUSE_UNKNOWN,
	LATENCY_CAUSE_KERNEL,
	LATENCY_NR_CAUSES
};

struct latency_gap {
	u64			mono_ns;
	s64			wall_ns;
	u64			duration_ns;
	unsigned int		cpu;
	enum latency_cause	cause;
	/* Index into latency_result::stalls and ::periods, or -1. */
	int			stall;
	int			period;
	bool			watchdog;
	unsigned int		nr_parts;
	struct latency_part	parts[LATENCY_MAX_PARTS];
};

/* What one source took from one CPU */
struct latency_tally {
	unsigned int		cpu;
	struct latency_noise	noise;
};

/* Gaps on several CPUs at once. It is described by the longest of them. */
struct latency_stall {
	const struct latency_gap	*first;
	const struct latency_gap	*longest;
	unsigned int			nr_cpus;
};

/* Gaps of like length and cause that recur. A stall counts once. */
struct latency_period {
	u64			period_ns;
	u64			mean_ns;
	unsigned int		count;
	enum latency_cause	cause;
};

#define LATENCY_MAX_PERIODS	8

struct latency_cpu {
	unsigned int		cpu;
	/* PERF_HWLAT_KNOWN_*: which of @nmi, @smi and @steal_ns mean something. */
	unsigned int		known;
	u64			windows;
	u64			loops;
	u64			min_ns;
	u64			max_ns;
	u64			sum_ns;
	u64			gaps;
	u64			gap_sum_ns;
	u64			nmi;
	u64			smi;
	u64			steal_ns;
	u64			kernel_ns;
	u64			floor_ns;
	u64			counter_hz;
	u64			missed_turns;
	enum latency_obstacle	obstacle;
	/* These leave out the gaps that overflowed a window's list. */
	u64			watchdog_gaps;
	u64			causes[LATENCY_NR_CAUSES];
	struct latency_histogram histogram;
};

/*
 * All that is known of a run, whether live or read back. The printers take it
 * after latency_result__analyze().
 */
struct latency_result {
	struct latency_settings	settings;
	struct latency_platform	platform;
	/* When the first window began; 0 if there was none. */
	u64			start_mono_ns;
	s64			start_wall_ns;
	u64			elapsed_ns;
	bool			interrupted;
	/* Its recording has lost some of it. */
	bool			damaged;

	struct latency_cpu	*cpus;
	unsigned int		nr_cpus;
	/* Of struct latency_tally; by CPU and the largest first once finished. */
	struct intern_table	tallies;
	/* A heap with the shortest gap on top; in time order once finished. */
	struct latency_gap	*gaps;
	unsigned int		nr_gaps;
	struct latency_stall	*stalls;
	unsigned int		nr_stalls;
	struct latency_period	periods[LATENCY_MAX_PERIODS];
	unsigned int		nr_periods;
};

/* The CPUs of a result, taken together. */
struct latency_totals {
	u64		max_ns;
	unsigned int	max_cpu;
	unsigned int	nr_measured;
	u64		gaps;
	u64		sum_ns;
	u64		resolution_ns;
	u64		floor_ns;
	u64		kernel_ns;
	u64		watchdog_gaps;
	u64		counter_hz;
	u64		causes[LATENCY_NR_CAUSES];
	/* The gaps in the histograms, and the range of bins that they fall in. */
	u64		binned;
	u64		bins[LATENCY_BINS];
	u64		fullest_bin;
	unsigned int	first_bin;
	unsigned int	end_bin;
};

int latency_result__init(struct latency_result *result, const struct latency_settings *settings);
void latency_result__exit(struct latency_result *result);
/* These return -EINVAL for a CPU that was not asked for. */
int latency_result__add_gap(struct latency_result *result, const struct latency_gap *gap);
int latency_result__add(struct latency_result *result, const struct latency_window *window);
void latency_result__finish(struct latency_result *result);

struct latency_cpu *latency_result__cpu(const struct latency_result *result, unsigned int cpu);
struct latency_totals latency_result__totals(const struct latency_result *result);
enum latency_verdict latency_result__verdict(const struct latency_result *result);

/* These give a gap its cause. Of a summary, only the CPU and the known causes are read. */
struct latency_gap latency_window__gap(const struct latency_window *window, unsigned int idx);
struct latency_gap latency_gap__classify(const struct perf_hwlat_gap *gap,
					 const struct perf_hwlat *summary);

/* Whether the CPU was measured, on a machine that can tell this cause. */
bool latency_cpu__knows(const struct latency_cpu *cpu, enum latency_cause cause);
u64 latency_cpu__mean_ns(const struct latency_cpu *cpu);
/* The share of the run for which the CPU was watched, from 0 to 1. */
double latency_cpu__coverage(const struct latency_cpu *cpu, const struct latency_result *result);
/* An undisturbed pass of the loop, or a tick of the counter if that is longer. */
u64 latency_cpu__resolution_ns(const struct latency_cpu *cpu);

const char *latency_verdict__name(enum latency_verdict verdict);
const char *latency_cause__name(enum latency_cause cause);
const char *latency_kind__name(enum latency_kind kind);
const char *latency_obstacle__name(enum latency_obstacle obstacle);
const char *latency_obstacle__text(enum latency_obstacle obstacle);

#endif /* __PERF_LATENCY_RESULT_H */
