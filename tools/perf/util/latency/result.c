// SPDX-License-Identifier: GPL-2.0
/*
 * Folds windows into a result. A live run and its recording both come through
 * here, which is why they agree.
 */
#include "util/latency/result.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

static const char * const verdicts[] = {
	[LATENCY_PASS]		= "pass",
	[LATENCY_FAIL]		= "fail",
	[LATENCY_INCONCLUSIVE]	= "inconclusive",
};

static const struct {
	const char	*name;
	unsigned int	needs;
} causes[LATENCY_NR_CAUSES] = {
	[LATENCY_CAUSE_NMI]	= { "nmi",	PERF_HWLAT_KNOWN_NMI },
	[LATENCY_CAUSE_SMI]	= { "smi",	PERF_HWLAT_KNOWN_SMI },
	[LATENCY_CAUSE_STEAL]	= { "steal",	PERF_HWLAT_KNOWN_STEAL },
	[LATENCY_CAUSE_UNKNOWN]	= { "unknown",	0 },
	[LATENCY_CAUSE_KERNEL]	= { "kernel",	LATENCY_KNOWN_KERNEL },
};

static const char * const kinds[LATENCY_NR_KINDS] = {
	[LATENCY_KIND_OTHER]		= "other",
	[LATENCY_KIND_IRQ]		= "irq",
	[LATENCY_KIND_SOFTIRQ]		= "softirq",
	[LATENCY_KIND_THREAD]		= "thread",
	[LATENCY_KIND_NMI]		= "nmi",
	[LATENCY_KIND_HARDWARE]		= "hardware",
	[LATENCY_KIND_UNEXPLAINED]	= "unexplained",
};

static const struct {
	const char *name, *text;
} obstacles[LATENCY_NR_OBSTACLES] = {
	[LATENCY_OBSTACLE_ABSENT]  = { "absent",  "not present in this machine" },
	[LATENCY_OBSTACLE_OFFLINE] = { "offline", "offline" },
	[LATENCY_OBSTACLE_CPUSET]  = { "cpuset",  "outside this process's cpuset" },
	[LATENCY_OBSTACLE_BUSY]	   = { "busy",	  "held by a task of top real-time priority" },
	[LATENCY_OBSTACLE_ENDED]   = { "ended",	  "the run ended too soon" },
	[LATENCY_OBSTACLE_LATE]	   = { "late",
				       "perf was stopped, or waited for a CPU or for its output" },
	[LATENCY_OBSTACLE_UNTRACED] = { "untraced",
				       "tracing is unavailable, so gaps cannot be explained" },
	[LATENCY_OBSTACLE_LOST]	   = { "lost",
				       "trace records were lost, so gaps cannot be explained" },
};

const char *latency_verdict__name(enum latency_verdict verdict)
{
	return verdicts[verdict];
}

const char *latency_cause__name(enum latency_cause cause)
{
	return causes[cause].name;
}

const char *latency_kind__name(enum latency_kind kind)
{
	return kinds[kind];
}

const char *latency_obstacle__name(enum latency_obstacle obstacle)
{
	return obstacles[obstacle].name;
}

const char *latency_obstacle__text(enum latency_obstacle obstacle)
{
	return obstacles[obstacle].text;
}

/*
 * Steal time is the only evidence that comes with a length, so it decides when
 * it covers most of the gap. An SMI holds NMIs back until it is over, so it
 * goes before them.
 */
static enum latency_cause cause_of(const struct perf_hwlat_gap *gap, unsigned int known)
{
	if (known & LATENCY_MARK_KERNEL)
		return LATENCY_CAUSE_KERNEL;
	if ((known & PERF_HWLAT_KNOWN_STEAL) && gap->steal_ns > gap->duration_ns / 2)
		return LATENCY_CAUSE_STEAL;
	if ((known & PERF_HWLAT_KNOWN_SMI) && gap->smi)
		return LATENCY_CAUSE_SMI;
	if ((known & PERF_HWLAT_KNOWN_NMI) && gap->nmi)
		return LATENCY_CAUSE_NMI;
	return LATENCY_CAUSE_UNKNOWN;
}

struct latency_gap latency_gap__classify(const struct perf_hwlat_gap *gap,
					 const struct perf_hwlat *summary)
{
	return (struct latency_gap) {
		.mono_ns	= gap->mono_ns,
		.wall_ns	= gap->real_ns,
		.duration_ns	= gap->duration_ns,
		.cpu		= summary->cpu,
		.cause		= cause_of(gap, summary->known),
		.stall		= -1,
		.period		= -1,
	};
}

struct latency_gap latency_window__gap(const struct latency_window *window, unsigned int idx)
{
	const struct latency_sighting *seen = &window->gaps[idx];
	const struct perf_hwlat summary = {
		.cpu	= window->summary.cpu,
		.known	= window->summary.known | seen->marks,
	};
	struct latency_gap gap = latency_gap__classify(&seen->gap, &summary);

	gap.watchdog = gap.cause == LATENCY_CAUSE_NMI && (summary.known & LATENCY_MARK_WATCHDOG);
	gap.nr_parts = seen->nr_parts;
	memcpy(gap.parts, seen->parts, sizeof(gap.parts));
	return gap;
}

int latency_result__init(struct latency_result *result, const struct latency_settings *settings)
{
	unsigned int cpu;

	memset(result, 0, sizeof(*result));
	result->settings = *settings;
	intern__init(&result->tallies, sizeof(struct latency_tally));
	result->cpus = calloc(latency_settings__nr_cpus(settings), sizeof(*result->cpus));
	result->gaps = calloc(LATENCY_MAX_LISTED, sizeof(*result->gaps));
	if (!result->cpus || !result->gaps) {
		latency_result__exit(result);
		return -ENOMEM;
	}

	for_each_set_bit(cpu, settings->cpus, LATENCY_MAX_CPUS)
		result->cpus[result->nr_cpus++].cpu = cpu;
	return 0;
}

void latency_result__exit(struct latency_result *result)
{
	while (result->nr_cpus)
		length_histogram__exit(&result->cpus[--result->nr_cpus].histogram.lengths);
	intern__clear(&result->tallies);
	zfree(&result->cpus);
	zfree(&result->gaps);
	zfree(&result->stalls);
}

static int cmp_cpu(const void *key, const void *elem)
{
	unsigned int a = *(const unsigned int *)key, b = ((const struct latency_cpu *)elem)->cpu;

	return (a > b) - (a < b);
}

struct latency_cpu *latency_result__cpu(const struct latency_result *result, unsigned int cpu)
{
	return bsearch(&cpu, result->cpus, result->nr_cpus, sizeof(*result->cpus), cmp_cpu);
}

static void list_gap(struct latency_result *result, const struct latency_gap *gap)
{
	struct latency_gap *heap = result->gaps;
	unsigned int pos, child;

	if (result->nr_gaps < LATENCY_MAX_LISTED) {
		pos = result->nr_gaps++;
		while (pos && heap[(pos - 1) / 2].duration_ns > gap->duration_ns) {
			heap[pos] = heap[(pos - 1) / 2];
			pos = (pos - 1) / 2;
		}
		heap[pos] = *gap;
		return;
	}

	if (gap->duration_ns <= heap[0].duration_ns)
		return;
	for (pos = 0; (child = 2 * pos + 1) < result->nr_gaps; pos = child) {
		if (child + 1 < result->nr_gaps &&
		    heap[child + 1].duration_ns < heap[child].duration_ns)
			child++;
		if (heap[child].duration_ns >= gap->duration_ns)
			break;
		heap[pos] = heap[child];
	}
	heap[pos] = *gap;
}

int latency_result__add_gap(struct latency_result *result, const struct latency_gap *gap)
{
	struct latency_cpu *cpu = latency_result__cpu(result, gap->cpu);

	if (!cpu)
		return -EINVAL;
	if (latency_histogram__add(&cpu->histogram, gap->duration_ns))
		return -ENOMEM;
	cpu->causes[gap->cause]++;
	cpu->watchdog_gaps += gap->watchdog;
	list_gap(result, gap);
	return 0;
}

static int add_noise(struct latency_result *result, unsigned int cpu,
		     const struct latency_noise *noise)
{
	const struct { u32 cpu; struct latency_source source; } key = { cpu, noise->source };
	struct latency_tally *tally = intern__findnew(&result->tallies, &key, sizeof(key));

	if (!tally)
		return -ENOMEM;
	tally->cpu = cpu;
	tally->noise.source = noise->source;
	tally->noise.count += noise->count;
	tally->noise.total_ns += noise->total_ns;
	tally->noise.max_ns = max(tally->noise.max_ns, noise->max_ns);
	return 0;
}

static void add_summary(struct latency_result *result, struct latency_cpu *cpu,
			const struct perf_hwlat *w)
{
	if (!result->start_mono_ns || w->mono_ns < result->start_mono_ns) {
		result->start_mono_ns = w->mono_ns;
		result->start_wall_ns = w->real_ns;
	}
	if (!cpu->windows++) {
		cpu->known = w->known;
		cpu->min_ns = w->min_ns;
		cpu->counter_hz = w->counter_hz;
	}
	cpu->known &= w->known;
	cpu->min_ns = min_t(u64, cpu->min_ns, w->min_ns);
	cpu->max_ns = max_t(u64, cpu->max_ns, w->max_ns);
	cpu->loops += w->loops;
	cpu->sum_ns += w->sum_ns;
	cpu->gaps += w->nr_gaps;
	cpu->gap_sum_ns += w->gap_sum_ns;
	cpu->nmi += w->nmi;
	cpu->smi += w->smi;
	cpu->steal_ns += w->steal_ns;
}

int latency_result__add(struct latency_result *result, const struct latency_window *window)
{
	struct latency_cpu *cpu = latency_result__cpu(result, window->summary.cpu);
	int err = 0;

	if (!cpu)
		return -EINVAL;

	add_summary(result, cpu, &window->summary);
	cpu->kernel_ns += window->kernel_ns;
	cpu->floor_ns = max(cpu->floor_ns, window->floor_ns);
	cpu->obstacle = cpu->obstacle ?: window->obstacle;
	for (unsigned int i = 0; !err && i < window->nr_noise; i++)
		err = add_noise(result, cpu->cpu, &window->noise[i]);
	for (unsigned int i = 0; !err && i < window->summary.nr_listed; i++) {
		struct latency_gap gap = latency_window__gap(window, i);

		err = latency_result__add_gap(result, &gap);
	}
	return err;
}

static int cmp_start(const void *left, const void *right)
{
	const struct latency_gap *a = left, *b = right;

	if (a->mono_ns != b->mono_ns)
		return a->mono_ns < b->mono_ns ? -1 : 1;
	return (int)a->cpu - (int)b->cpu;
}

static int cmp_tally(const void *left, const void *right)
{
	const struct latency_tally *a = *(void * const *)left, *b = *(void * const *)right;

	if (a->cpu != b->cpu)
		return (int)a->cpu - (int)b->cpu;
	if (a->noise.total_ns != b->noise.total_ns)
		return a->noise.total_ns > b->noise.total_ns ? -1 : 1;
	return memcmp(&a->noise.source, &b->noise.source, sizeof(a->noise.source));
}

void latency_result__finish(struct latency_result *result)
{
	for (unsigned int i = 0; i < result->nr_cpus; i++) {
		struct latency_cpu *cpu = &result->cpus[i];

		if (!cpu->windows && !cpu->obstacle)
			cpu->obstacle = LATENCY_OBSTACLE_ENDED;
	}

	qsort(result->gaps, result->nr_gaps, sizeof(*result->gaps), cmp_start);
	if (result->tallies.nr)
		qsort(result->tallies.items, result->tallies.nr, sizeof(void *), cmp_tally);
}

struct latency_totals latency_result__totals(const struct latency_result *result)
{
	struct latency_totals all = {};

	for (unsigned int i = 0; i < result->nr_cpus; i++) {
		const struct latency_cpu *cpu = &result->cpus[i];

		if (cpu->max_ns > all.max_ns) {
			all.max_ns = cpu->max_ns;
			all.max_cpu = cpu->cpu;
		}
		all.nr_measured += !!cpu->windows;
		all.gaps += cpu->gaps;
		all.sum_ns += cpu->sum_ns;
		all.resolution_ns = max(all.resolution_ns, latency_cpu__resolution_ns(cpu));
		all.floor_ns = max(all.floor_ns, cpu->floor_ns);
		all.kernel_ns += cpu->kernel_ns;
		all.watchdog_gaps += cpu->watchdog_gaps;
		all.counter_hz = all.counter_hz ?: cpu->counter_hz;
		all.binned += cpu->histogram.lengths.total;
		for (int cause = 0; cause < LATENCY_NR_CAUSES; cause++)
			all.causes[cause] += cpu->causes[cause];
		for (int bin = 0; bin < LATENCY_BINS; bin++)
			all.bins[bin] += cpu->histogram.bins[bin];
	}

	for (int bin = 0; bin < LATENCY_BINS; bin++) {
		if (!all.bins[bin])
			continue;
		if (!all.end_bin)
			all.first_bin = bin;
		all.end_bin = bin + 1;
		all.fullest_bin = max(all.fullest_bin, all.bins[bin]);
	}
	return all;
}

/* A breach on one CPU fails the machine, whatever the rest of the run would have shown. */
enum latency_verdict latency_result__verdict(const struct latency_result *result)
{
	enum latency_verdict verdict = result->interrupted || result->damaged ?
				       LATENCY_INCONCLUSIVE : LATENCY_PASS;

	for (unsigned int i = 0; i < result->nr_cpus; i++) {
		if (result->cpus[i].max_ns > result->settings.hardlimit_ns)
			return LATENCY_FAIL;
		if (result->cpus[i].obstacle)
			verdict = LATENCY_INCONCLUSIVE;
	}
	return verdict;
}

bool latency_cpu__knows(const struct latency_cpu *cpu, enum latency_cause cause)
{
	return cpu->windows && (cpu->known & causes[cause].needs) == causes[cause].needs;
}

u64 latency_cpu__mean_ns(const struct latency_cpu *cpu)
{
	return cpu->loops ? (cpu->sum_ns + cpu->loops / 2) / cpu->loops : 0;
}

double latency_cpu__coverage(const struct latency_cpu *cpu, const struct latency_result *result)
{
	return cpu->sum_ns ? (double)cpu->sum_ns / max(result->elapsed_ns, cpu->sum_ns) : 0;
}

u64 latency_cpu__resolution_ns(const struct latency_cpu *cpu)
{
	u64 tick_ns = cpu->counter_hz ? DIV_ROUND_UP((u64)NSEC_PER_SEC, cpu->counter_hz) : 0;
	u64 quiet = cpu->loops - cpu->gaps;

	if (!quiet)
		return max(tick_ns, cpu->min_ns);
	return max(tick_ns, (cpu->sum_ns - cpu->gap_sum_ns + quiet / 2) / quiet);
}
