// SPDX-License-Identifier: GPL-2.0
/*
 * The report as JSON. perf-latency(1) documents the keys: one may be added, but
 * to change or drop one takes a new LATENCY_JSON_VERSION.
 */
#include <linux/bitops.h>
#include <linux/kernel.h>
#include "util/latency/patterns.h"
#include "util/latency/print.h"
#include "util/latency/words.h"

static void number_if(struct json_writer *json, const char *key, bool known, u64 value)
{
	if (known)
		json__u64(json, key, value);
	else
		json__null(json, key);
}

static void cpu_list(struct json_writer *json, const unsigned long *cpus)
{
	unsigned int cpu;

	json__begin_array(json, "cpus");
	for_each_set_bit(cpu, cpus, LATENCY_MAX_CPUS)
		json__u64(json, NULL, cpu);
	json__end_array(json);
}

void latency_json__intro(struct json_writer *json, const struct latency_result *result)
{
	const struct latency_settings *s = &result->settings;

	json__string(json, "method", latency_method__name(s->method));
	json__begin_object(json, "machine");
	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		const char *fact = result->platform.facts[i];

		json__string(json, latency_platform__key(i), *fact ? fact : NULL);
	}
	json__end_object(json);

	json__begin_object(json, "settings");
	json__u64(json, "duration_ns", s->duration_ns);
	json__u64(json, "window_ns", s->window_ns);
	json__u64(json, "width_ns", s->width_ns);
	json__u64(json, "irqs_off_ns",
		  s->method == LATENCY_IRQS_OFF ? latency_settings__plan(s).width_ns : 0);
	json__u64(json, "threshold_ns", s->threshold_ns);
	json__u64(json, "hardlimit_ns", s->hardlimit_ns);
	json__bool(json, "simultaneous", s->simultaneous);
	json__bool(json, "os", s->os);
	json__bool(json, "stop", s->stop);
	cpu_list(json, s->cpus);
	json__end_object(json);
}

static void put_lengths(struct json_writer *json, const struct latency_histogram *hist)
{
	json__begin_object(json, "percentiles");
	for (int i = 0; i < LATENCY_NR_PERCENTILES; i++)
		number_if(json, latency_percentiles[i].key, hist->lengths.total,
			  length_histogram__percentile(&hist->lengths,
						       latency_percentiles[i].permille));
	json__end_object(json);

	json__begin_array(json, "histogram");
	for (int bin = 0; bin < LATENCY_BINS; bin++) {
		if (!hist->bins[bin])
			continue;
		json__begin_object(json, NULL);
		json__u64(json, "from_ns", latency_bin__edge_ns(bin));
		json__u64(json, "to_ns", latency_bin__edge_ns(bin + 1));
		json__u64(json, "count", hist->bins[bin]);
		json__end_object(json);
	}
	json__end_array(json);
}

static void put_cpu(struct json_writer *json, const struct latency_result *result, unsigned int idx)
{
	const struct latency_cpu *cpu = &result->cpus[idx];
	const bool measured = cpu->loops;

	json__u64(json, "cpu", cpu->cpu);
	json__u64(json, "loops", cpu->loops);
	json__u64(json, "measured_ns", cpu->sum_ns);
	number_if(json, "min_ns", measured, cpu->min_ns);
	number_if(json, "mean_ns", measured, latency_cpu__mean_ns(cpu));
	number_if(json, "max_ns", measured, cpu->max_ns);
	json__u64(json, "sum_ns", cpu->sum_ns);
	json__u64(json, "gaps", cpu->gaps);
	json__u64(json, "gap_sum_ns", cpu->gap_sum_ns);
	number_if(json, "nmi", latency_cpu__knows(cpu, LATENCY_CAUSE_NMI), cpu->nmi);
	number_if(json, "smi", latency_cpu__knows(cpu, LATENCY_CAUSE_SMI), cpu->smi);
	number_if(json, "steal_ns", latency_cpu__knows(cpu, LATENCY_CAUSE_STEAL), cpu->steal_ns);
	number_if(json, "kernel_ns", cpu->floor_ns, cpu->kernel_ns);
	number_if(json, "floor_ns", cpu->floor_ns, cpu->floor_ns);
	json__double(json, "coverage", latency_cpu__coverage(cpu, result), 6);
	number_if(json, "resolution_ns", measured, latency_cpu__resolution_ns(cpu));
	number_if(json, "counter_hz", cpu->counter_hz, cpu->counter_hz);
	json__u64(json, "windows", cpu->windows);
	json__u64(json, "missed_turns", cpu->missed_turns);
	json__string(json, "obstacle", latency_obstacle__name(cpu->obstacle));
	json__u64(json, "gaps_overflowed",
		  cpu->gaps - min(cpu->gaps, cpu->histogram.lengths.total));

	json__begin_object(json, "causes");
	for (int cause = 0; cause < LATENCY_NR_CAUSES; cause++)
		number_if(json, latency_cause__name(cause), latency_cpu__knows(cpu, cause),
			  cpu->causes[cause]);
	json__end_object(json);
	put_lengths(json, &cpu->histogram);
}

static void put_source(struct json_writer *json, const struct latency_source *source)
{
	const char *kind = latency_kind__name(source->kind);

	json__string(json, "kind", kind);
	json__string(json, "name", *source->name ? source->name : kind);
}

static void put_tally(struct json_writer *json, const struct latency_result *result,
		      unsigned int idx)
{
	const struct latency_tally *tally = result->tallies.items[idx];

	json__u64(json, "cpu", tally->cpu);
	put_source(json, &tally->noise.source);
	json__u64(json, "count", tally->noise.count);
	json__u64(json, "total_ns", tally->noise.total_ns);
	json__u64(json, "max_ns", tally->noise.max_ns);
}

static void put_event(struct json_writer *json, const struct latency_gap *gap)
{
	json__string(json, "tod", latency_words__utc(gap->wall_ns).s);
	json__u64(json, "duration_ns", gap->duration_ns);
	json__string(json, "cause", latency_cause__name(gap->cause));
}

static void put_gap(struct json_writer *json, const struct latency_result *result, unsigned int idx)
{
	const struct latency_gap *gap = &result->gaps[idx];

	json__u64(json, "cpu", gap->cpu);
	put_event(json, gap);
	json__u64(json, "offset_ns", gap->mono_ns - result->start_mono_ns);
	number_if(json, "stall", gap->stall >= 0, gap->stall);
	number_if(json, "period", gap->period >= 0, gap->period);
	json__bool(json, "watchdog", gap->watchdog);
	if (!result->settings.os)
		return;

	json__begin_array(json, "parts");
	for (unsigned int i = 0; i < gap->nr_parts; i++) {
		json__begin_object(json, NULL);
		put_source(json, &gap->parts[i].source);
		json__u64(json, "duration_ns", gap->parts[i].ns);
		json__end_object(json);
	}
	json__end_array(json);
}

static void put_stall(struct json_writer *json, const struct latency_result *result,
		      unsigned int idx)
{
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);

	latency_result__stall_cpus(result, idx, cpus);
	cpu_list(json, cpus);
	put_event(json, result->stalls[idx].longest);
}

void latency_json__period(struct json_writer *json, const struct latency_result *result,
			  unsigned int idx)
{
	const struct latency_period *period = &result->periods[idx];
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);

	latency_result__period_cpus(result, idx, cpus);
	json__u64(json, "period_ns", period->period_ns);
	json__u64(json, "duration_ns", period->mean_ns);
	json__u64(json, "count", period->count);
	cpu_list(json, cpus);
	json__string(json, "cause", latency_cause__name(period->cause));
}

static void put_objects(struct json_writer *json, const char *key,
			const struct latency_result *result, unsigned int nr,
			void (*put)(struct json_writer *json, const struct latency_result *result,
				    unsigned int idx))
{
	json__begin_array(json, key);
	for (unsigned int i = 0; i < nr; i++) {
		json__begin_object(json, NULL);
		put(json, result, i);
		json__end_object(json);
	}
	json__end_array(json);
}

void latency_json__result(struct json_writer *json, const char *key,
			  const struct latency_result *result)
{
	struct latency_totals all = latency_result__totals(result);

	json__begin_object(json, key);
	json__u64(json, "version", LATENCY_JSON_VERSION);
	json__string(json, "verdict", latency_verdict__name(latency_result__verdict(result)));
	json__string(json, "reason", latency_words__reason(result).s);
	latency_json__intro(json, result);
	json__string(json, "start",
		     all.sum_ns ? latency_words__utc(result->start_wall_ns).s : NULL);
	json__u64(json, "elapsed_ns", result->elapsed_ns);
	json__bool(json, "interrupted", result->interrupted);
	number_if(json, "max_ns", all.sum_ns, all.max_ns);
	number_if(json, "floor_ns", all.floor_ns, all.floor_ns);
	put_objects(json, "cpus", result, result->nr_cpus, put_cpu);
	put_objects(json, "sources", result, result->tallies.nr, put_tally);
	put_objects(json, "periods", result, result->nr_periods, latency_json__period);
	put_objects(json, "stalls", result, result->nr_stalls, put_stall);
	json__u64(json, "gaps_unlisted", all.gaps - min_t(u64, all.gaps, result->nr_gaps));
	put_objects(json, "gaps", result, result->nr_gaps, put_gap);
	json__end_object(json);
}
