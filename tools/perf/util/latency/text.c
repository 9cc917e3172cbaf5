// SPDX-License-Identifier: GPL-2.0
/*
 * The report for a terminal.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/latency/patterns.h"
#include "util/latency/print.h"
#include "util/latency/words.h"

#define LONGEST_SHOWN	10
#define SOURCES_SHOWN	20
#define BAR_WIDTH	40
#define FIELD		"%-11s "

void latency_text__intro(FILE *out, const struct latency_result *result)
{
	const struct latency_settings *s = &result->settings;
	struct latency_plan plan = latency_settings__plan(s);
	double duty = (double)plan.width_ns / plan.cycle_ns;
	bool in_turn = !s->simultaneous && result->nr_cpus > 1;

	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		if (i == LATENCY_NR_IDENTITY_FACTS && *result->platform.facts[i])
			fputs("Tuning\n", out);
		if (*result->platform.facts[i])
			fprintf(out, i < LATENCY_NR_IDENTITY_FACTS ? FIELD "%s\n" : "  %-21s %s\n",
				latency_platform__label(i), result->platform.facts[i]);
	}

	fprintf(out, FIELD "%s\n", "Method", latency_words__method(s).s);
	fprintf(out, FIELD "%s%s\n", "CPUs", latency_words__cpus(s->cpus).s,
		in_turn ? ", one at a time" : result->nr_cpus > 1 ? ", all at once" : "");
	fprintf(out, FIELD "%s of every %s, for %s\n", "Watching",
		duration__text(s->width_ns).s, duration__text(s->window_ns).s,
		duration__text(s->duration_ns).s);
	if (plan.width_ns < s->width_ns)
		fprintf(out, FIELD "chopped into windows of at most %s with interrupts %s\n",
			"", duration__text(plan.width_ns).s,
			s->method == LATENCY_TRACED ? "on" : "off");
	if (plan.capped)
		fprintf(out,
			"%-11s cut to %.3g%% of the time: the duty is capped at %d%%, and a rest is at least %s\n",
			"", 100 * duty, PERF_HWLAT_MAX_DUTY_PCT,
			duration__text(PERF_HWLAT_MIN_REST_NS).s);
	if (in_turn && duty * result->nr_cpus > 1)
		fprintf(out,
			"%-11s taking turns leaves each CPU under %.3g%% of the time; see --simultaneous\n",
			"", 100.0 / result->nr_cpus);
	fprintf(out, FIELD "%s\n", "Threshold", duration__text(s->threshold_ns).s);
	fprintf(out, FIELD "%s\n\n", "Hard limit", duration__text(s->hardlimit_ns).s);
}

void latency_text__gap(FILE *out, const struct latency_gap *gap)
{
	fprintf(out, "%s  cpu %-3u %12" PRIu64 " ns  %s\n", latency_words__tod(gap->wall_ns).s,
		gap->cpu, gap->duration_ns, latency_words__cause(gap).s);
}

/* The hwlat tracer times two halves of its loop. Ours has no outer half. */
void latency_text__sample(FILE *out, const struct latency_gap *gap)
{
	fprintf(out, "ts: %" PRId64 ".%09" PRId64 ", inner:%" PRIu64 ", outer:0",
		(s64)(gap->wall_ns / NSEC_PER_SEC), (s64)(gap->wall_ns % NSEC_PER_SEC),
		(u64)(gap->duration_ns / NSEC_PER_USEC));
	fprintf(out, ", cpu:%u, duration_ns:%" PRIu64 ", cause:%s\n", gap->cpu, gap->duration_ns,
		latency_cause__name(gap->cause));
}

static bool breached(const struct latency_result *result, const struct latency_totals *all)
{
	return all->max_ns > result->settings.hardlimit_ns;
}

static void print_run(FILE *out, const struct latency_result *result,
		      const struct latency_totals *all)
{
	fprintf(out, FIELD "%s\n", "Started", latency_words__tod(result->start_wall_ns).s);
	fprintf(out, FIELD "%s%s\n", "Ran for", duration__text(result->elapsed_ns).s,
		!result->interrupted ? "" : result->settings.stop && breached(result, all) ?
		", until the first breach" : ", until interrupted");
	fprintf(out, FIELD "%s", "Resolution", duration__text(all->resolution_ns).s);
	if (all->counter_hz)
		fprintf(out, " (the counter runs at %.5g MHz and ticks every %.3g ns)",
			all->counter_hz / 1e6, 1e9 / all->counter_hz);
	fputc('\n', out);
	if (all->floor_ns) {
		fprintf(out, FIELD "%s to enter an interrupt, taken off a gap that ends in one\n",
			"Floor", duration__text(all->floor_ns).s);
		fprintf(out, FIELD "%s of the windows%s\n", "Kernel took",
			duration__text(all->kernel_ns).s,
			result->settings.os ? "" : ", not counted as watched; --os names it");
	}
	fputc('\n', out);
	if (result->settings.threshold_ns <= all->resolution_ns)
		fputs("The threshold is within the resolution, so the loop itself makes gaps.\n\n",
		      out);
}

static void print_count(FILE *out, const struct latency_cpu *cpu, enum latency_cause cause,
			u64 count)
{
	if (latency_cpu__knows(cpu, cause))
		fprintf(out, " %7" PRIu64, count);
	else
		fprintf(out, " %7s", "n/a");
}

static void print_cpus(FILE *out, const struct latency_result *result)
{
	fprintf(out, "%4s %9s %8s %12s %8s %8s %9s %7s %7s %7s %9s\n", "CPU", "Watched", "Coverage",
		"Loops", "Min", "Mean", "Max", "Gaps", "NMIs", "SMIs", "Steal");

	for (unsigned int idx = 0; idx < result->nr_cpus; idx++) {
		const struct latency_cpu *cpu = &result->cpus[idx];

		if (!cpu->loops) {
			fprintf(out, "%4u   not measured\n", cpu->cpu);
			continue;
		}
		fprintf(out, "%4u %9s %7.1f%% %12" PRIu64 " %8s %8s %9s %7" PRIu64, cpu->cpu,
			duration__text(cpu->sum_ns).s,
			100 * latency_cpu__coverage(cpu, result), cpu->loops,
			duration__text(cpu->min_ns).s,
			duration__text(latency_cpu__mean_ns(cpu)).s,
			duration__text(cpu->max_ns).s, cpu->gaps);
		print_count(out, cpu, LATENCY_CAUSE_NMI, cpu->nmi);
		print_count(out, cpu, LATENCY_CAUSE_SMI, cpu->smi);
		fprintf(out, " %9s\n", latency_cpu__knows(cpu, LATENCY_CAUSE_STEAL) ?
				       duration__text(cpu->steal_ns).s : "n/a");
	}
	fputc('\n', out);
}

static void print_percentiles(FILE *out, const struct latency_result *result)
{
	const int nr_causes = result->settings.os ? LATENCY_NR_CAUSES : LATENCY_CAUSE_KERNEL;

	fprintf(out, "%-48s Gaps by cause\n%4s", "Gap lengths", "CPU");
	for (int i = 0; i < LATENCY_NR_PERCENTILES; i++)
		fprintf(out, " %9s", latency_percentiles[i].label);
	for (int cause = 0; cause < nr_causes; cause++)
		fprintf(out, " %7s", latency_cause__name(cause));
	fputc('\n', out);

	for (unsigned int idx = 0; idx < result->nr_cpus; idx++) {
		const struct latency_cpu *cpu = &result->cpus[idx];

		if (!cpu->histogram.lengths.total)
			continue;
		fprintf(out, "%4u", cpu->cpu);
		for (int i = 0; i < LATENCY_NR_PERCENTILES; i++) {
			u64 ns = length_histogram__percentile(&cpu->histogram.lengths,
							      latency_percentiles[i].permille);

			fprintf(out, " %9s", duration__text(ns).s);
		}
		for (int cause = 0; cause < nr_causes; cause++)
			print_count(out, cpu, cause, cpu->causes[cause]);
		fputc('\n', out);
	}
	fputc('\n', out);
}

static void print_histogram(FILE *out, const struct latency_totals *all)
{
	fputs("Histogram\n", out);
	for (unsigned int bin = all->first_bin; bin < all->end_bin; bin++) {
		u64 count = all->bins[bin];

		fprintf(out, "%9s - %-7s %9" PRIu64 "%s",
			duration__text(latency_bin__edge_ns(bin)).s,
			duration__text(latency_bin__edge_ns(bin + 1)).s, count,
			count ? " " : "");
		for (u64 n = DIV_ROUND_UP(count * BAR_WIDTH, all->fullest_bin); n; n--)
			fputc('#', out);
		fputc('\n', out);
	}
	fputc('\n', out);
}

static void print_cpu_histograms(FILE *out, const struct latency_result *result,
				 const struct latency_totals *all)
{
	fprintf(out, "Histogram per CPU, by the start of each bin\n%4s", "CPU");
	for (unsigned int bin = all->first_bin; bin < all->end_bin; bin++) {
		if (all->bins[bin])
			fprintf(out, " %7s", duration__text(latency_bin__edge_ns(bin)).s);
	}
	fputc('\n', out);

	for (unsigned int idx = 0; idx < result->nr_cpus; idx++) {
		const struct latency_cpu *cpu = &result->cpus[idx];

		if (!cpu->histogram.lengths.total)
			continue;
		fprintf(out, "%4u", cpu->cpu);
		for (unsigned int bin = all->first_bin; bin < all->end_bin; bin++) {
			if (all->bins[bin])
				fprintf(out, " %7" PRIu64, cpu->histogram.bins[bin]);
		}
		fputc('\n', out);
	}
	fputc('\n', out);
}

static void print_sources(FILE *out, const struct latency_result *result)
{
	unsigned int shown = 0;

	fprintf(out, "Interruptions by source, while watched\n%4s %9s %9s %9s  %s\n", "CPU",
		"Count", "Total", "Max", "Source");
	for (size_t i = 0; i < result->tallies.nr; i++) {
		const struct latency_tally *tally = result->tallies.items[i];
		const struct latency_tally *before = result->tallies.items[i - !!i];

		shown = tally->cpu == before->cpu ? shown + 1 : 1;
		/* Whoever breached the limit is named, however small its total. */
		if (shown <= SOURCES_SHOWN || tally->noise.max_ns > result->settings.hardlimit_ns)
			fprintf(out, "%4u %9" PRIu64 " %9s %9s  %s\n", tally->cpu,
				tally->noise.count, duration__text(tally->noise.total_ns).s,
				duration__text(tally->noise.max_ns).s,
				latency_words__source(&tally->noise.source).s);
		if (shown == SOURCES_SHOWN + 1)
			fprintf(out, "%4u   (--json lists the smaller sources)\n", tally->cpu);
	}
	fputc('\n', out);
}

static void print_long_gap(FILE *out, const struct latency_result *result,
			   const struct latency_gap *gap)
{
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);

	if (gap->stall < 0) {
		latency_text__gap(out, gap);
		return;
	}
	latency_result__stall_cpus(result, gap->stall, cpus);
	fprintf(out, "%s  cpu %-3s %12" PRIu64 " ns  %s, machine-wide stall\n",
		latency_words__tod(gap->wall_ns).s, latency_words__cpus(cpus).s, gap->duration_ns,
		latency_words__cause(gap).s);
}

static int print_longest(FILE *out, const struct latency_result *result)
{
	struct latency_gap **gaps = calloc(result->nr_gaps, sizeof(*gaps));
	unsigned int nr;

	if (!gaps)
		return -ENOMEM;

	nr = latency_result__longest_first(result, gaps);
	fprintf(out, "Longest gaps%s\n",
		nr > LONGEST_SHOWN ? " (--json, --report and --watch list the others)" : "");
	for (unsigned int i = 0; i < nr && i < LONGEST_SHOWN; i++)
		print_long_gap(out, result, gaps[i]);
	fputc('\n', out);
	free(gaps);
	return 0;
}

static void print_findings(FILE *out, const struct latency_result *result,
			   const struct latency_totals *all)
{
	for (unsigned int i = 0; i < result->nr_periods; i++)
		fprintf(out, "Periodic: %s\n", latency_words__period(result, i).s);
	if (result->nr_stalls)
		fprintf(out, "Machine-wide stalls, which hit several CPUs at once: %u\n",
			result->nr_stalls);
	if (all->watchdog_gaps)
		fprintf(out, "The kernel's own NMI watchdog made %" PRIu64
			" of the gaps. Turn it off: sysctl kernel.nmi_watchdog=0\n",
			all->watchdog_gaps);
	if (all->binned < all->gaps)
		fprintf(out, "%" PRIu64
			" gaps overflowed their window's list: they are in the counts and maxima only. Raise --threshold.\n",
			all->gaps - all->binned);
	if (result->nr_gaps < all->binned)
		fprintf(out, "Only the %u longest gaps are listed and searched for patterns.\n",
			result->nr_gaps);

	for (int i = LATENCY_OBSTACLE_NONE + 1; i < LATENCY_NR_OBSTACLES; i++) {
		struct latency_words text = latency_words__obstacle(result, i);

		if (*text.s)
			fprintf(out, "%s\n", text.s);
	}
}

static bool has_unexplained(const struct latency_result *result)
{
	for (unsigned int i = 0; i < result->nr_cpus; i++) {
		if (result->cpus[i].obstacle >= LATENCY_OBSTACLE_UNTRACED)
			return true;
	}
	return false;
}

/* Scripts written for hwlatdetect look for these lines. */
static void print_hwlatdetect_lines(FILE *out, const struct latency_result *result,
				    const struct latency_totals *all)
{
	u64 max_us = all->max_ns / NSEC_PER_USEC;

	/* Rounding down must not make a breach look as if it were within the limit. */
	if (breached(result, all) && max_us * NSEC_PER_USEC <= result->settings.hardlimit_ns)
		max_us++;
	if (all->gaps || breached(result, all))
		fprintf(out, "Max Latency: %" PRIu64 "us\n", max_us);
	else
		fputs("Max Latency: Below threshold\n", out);
	fprintf(out, "Samples exceeding threshold: %" PRIu64 "\n", all->gaps);
}

int latency_text__report(FILE *out, const struct latency_result *result)
{
	struct latency_totals all = latency_result__totals(result);

	if (all.sum_ns) {
		print_run(out, result, &all);
		print_cpus(out, result);
	}
	if (result->tallies.nr)
		print_sources(out, result);
	if (all.binned) {
		print_percentiles(out, result);
		print_histogram(out, &all);
		if (result->nr_cpus > 1)
			print_cpu_histograms(out, result, &all);
		if (print_longest(out, result))
			return -ENOMEM;
	}
	print_findings(out, result, &all);
	if (all.sum_ns && (breached(result, &all) || !has_unexplained(result)))
		print_hwlatdetect_lines(out, result, &all);
	fprintf(out, "%s\n", latency_words__verdict(result).s);
	return 0;
}
