// SPDX-License-Identifier: GPL-2.0
/*
 * The report as JSON. perf-latency(1) documents the keys: one may be added, but
 * to change or drop one takes a new LATENCY_JSON_VERSION.
 *
 * An array or object that is given a NULL becomes NULL itself, so running out
 * of memory anywhere makes the whole document NULL.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include "util/latency/patterns.h"
#include "util/latency/print.h"
#include "util/latency/words.h"

static json_t *number(u64 value)
{
	return json_integer(value);
}

static json_t *number_if(bool known, u64 value)
{
	return known ? number(value) : json_null();
}

static json_t *string_if(const char *text)
{
	return text && *text ? json_string(text) : json_null();
}

static json_t *tod(s64 wall_ns)
{
	return json_string(latency_words__utc(wall_ns).s);
}

json_t *latency_json__append(json_t *array, json_t *value)
{
	if (!json_array_append_new(array, value))
		return array;
	json_decref(array);
	return NULL;
}

json_t *latency_json__set(json_t *object, const char *key, json_t *value)
{
	if (!json_object_set_new(object, key, value))
		return object;
	json_decref(object);
	return NULL;
}

json_t *latency_json__object(const struct latency_member *members)
{
	json_t *object = json_object();

	for (; members->key; members++)
		object = latency_json__set(object, members->key, members->value);
	return object;
}

static json_t *cpu_numbers(const unsigned long *cpus)
{
	json_t *array = json_array();
	unsigned int cpu;

	for_each_set_bit(cpu, cpus, LATENCY_MAX_CPUS)
		array = latency_json__append(array, number(cpu));
	return array;
}

json_t *latency_json__platform(const struct latency_platform *platform)
{
	json_t *object = json_object();

	for (int i = 0; i < LATENCY_NR_FACTS; i++)
		object = latency_json__set(object, latency_platform__key(i),
					   string_if(platform->facts[i]));
	return object;
}

json_t *latency_json__settings(const struct latency_settings *s)
{
	return latency_json__object((const struct latency_member[]) {
		{ "duration_ns", number(s->duration_ns) },
		{ "window_ns", number(s->window_ns) },
		{ "width_ns", number(s->width_ns) },
		{ "irqs_off_ns", number(latency_settings__plan(s).irqs_off_ns) },
		{ "threshold_ns", number(s->threshold_ns) },
		{ "hardlimit_ns", number(s->hardlimit_ns) },
		{ "simultaneous", json_boolean(s->simultaneous) },
		{ "cpus", cpu_numbers(s->cpus) },
		{}
	});
}

static json_t *bin_object(const struct latency_histogram *hist, unsigned int bin)
{
	return latency_json__object((const struct latency_member[]) {
		{ "from_ns", number(latency_bin__edge_ns(bin)) },
		{ "to_ns", number(latency_bin__edge_ns(bin + 1)) },
		{ "count", number(hist->bins[bin]) },
		{}
	});
}

static json_t *histogram(const struct latency_histogram *hist)
{
	json_t *array = json_array();

	for (int bin = 0; bin < LATENCY_BINS; bin++) {
		if (hist->bins[bin])
			array = latency_json__append(array, bin_object(hist, bin));
	}
	return array;
}

static json_t *percentiles(const struct latency_histogram *hist)
{
	json_t *object = json_object();

	for (int i = 0; i < LATENCY_NR_PERCENTILES; i++) {
		u64 ns = latency_histogram__percentile(hist, latency_percentiles[i].permille);

		object = latency_json__set(object, latency_percentiles[i].key,
					   number_if(hist->total, ns));
	}
	return object;
}

static json_t *causes(const struct latency_cpu *cpu)
{
	json_t *object = json_object();

	for (int cause = 0; cause < LATENCY_NR_CAUSES; cause++)
		object = latency_json__set(object, latency_cause__name(cause),
					   number_if(latency_cpu__knows(cpu, cause),
						     cpu->causes[cause]));
	return object;
}

static json_t *cpu_object(const struct latency_result *result, const struct latency_cpu *cpu)
{
	bool measured = cpu->loops, steal = latency_cpu__knows(cpu, LATENCY_CAUSE_STEAL);

	return latency_json__object((const struct latency_member[]) {
		{ "cpu", number(cpu->cpu) },
		{ "loops", number(cpu->loops) },
		{ "measured_ns", number(cpu->sum_ns) },
		{ "min_ns", number_if(measured, cpu->min_ns) },
		{ "mean_ns", number_if(measured, latency_cpu__mean_ns(cpu)) },
		{ "max_ns", number_if(measured, cpu->max_ns) },
		{ "sum_ns", number(cpu->sum_ns) },
		{ "gaps", number(cpu->gaps) },
		{ "gap_sum_ns", number(cpu->gap_sum_ns) },
		{ "nmi", number_if(latency_cpu__knows(cpu, LATENCY_CAUSE_NMI), cpu->nmi) },
		{ "smi", number_if(latency_cpu__knows(cpu, LATENCY_CAUSE_SMI), cpu->smi) },
		{ "steal_ns", number_if(steal, cpu->steal_ns) },
		{ "coverage", json_real(latency_cpu__coverage(cpu, result)) },
		{ "resolution_ns", number_if(measured, latency_cpu__resolution_ns(cpu)) },
		{ "counter_hz", number_if(cpu->counter_hz, cpu->counter_hz) },
		{ "windows", number(cpu->windows) },
		{ "missed_turns", number(cpu->missed_turns) },
		{ "obstacle", string_if(latency_obstacle__name(cpu->obstacle)) },
		{ "gaps_overflowed", number(cpu->gaps - min(cpu->gaps, cpu->histogram.total)) },
		{ "causes", causes(cpu) },
		{ "percentiles", percentiles(&cpu->histogram) },
		{ "histogram", histogram(&cpu->histogram) },
		{}
	});
}

static json_t *gap_object(const struct latency_result *result, const struct latency_gap *gap)
{
	return latency_json__object((const struct latency_member[]) {
		{ "cpu", number(gap->cpu) },
		{ "tod", tod(gap->wall_ns) },
		{ "duration_ns", number(gap->duration_ns) },
		{ "cause", json_string(latency_cause__name(gap->cause)) },
		{ "offset_ns", number(gap->mono_ns - result->start_mono_ns) },
		{ "stall", number_if(gap->stall >= 0, gap->stall) },
		{ "period", number_if(gap->period >= 0, gap->period) },
		{}
	});
}

static json_t *stall_object(const struct latency_result *result, unsigned int idx)
{
	const struct latency_gap *gap = result->stalls[idx].longest;
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);

	latency_result__stall_cpus(result, idx, cpus);
	return latency_json__object((const struct latency_member[]) {
		{ "cpus", cpu_numbers(cpus) },
		{ "tod", tod(gap->wall_ns) },
		{ "duration_ns", number(gap->duration_ns) },
		{ "cause", json_string(latency_cause__name(gap->cause)) },
		{}
	});
}

json_t *latency_json__period(const struct latency_result *result, unsigned int idx)
{
	const struct latency_period *period = &result->periods[idx];
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);

	latency_result__period_cpus(result, idx, cpus);
	return latency_json__object((const struct latency_member[]) {
		{ "period_ns", number(period->period_ns) },
		{ "duration_ns", number(period->mean_ns) },
		{ "count", number(period->count) },
		{ "cpus", cpu_numbers(cpus) },
		{ "cause", json_string(latency_cause__name(period->cause)) },
		{}
	});
}

json_t *latency_json__result(const struct latency_result *result)
{
	json_t *cpus = json_array(), *gaps = json_array();
	json_t *stalls = json_array(), *periods = json_array();
	struct latency_totals all = latency_result__totals(result);

	for (unsigned int i = 0; i < result->nr_cpus; i++)
		cpus = latency_json__append(cpus, cpu_object(result, &result->cpus[i]));
	for (unsigned int i = 0; i < result->nr_gaps; i++)
		gaps = latency_json__append(gaps, gap_object(result, &result->gaps[i]));
	for (unsigned int i = 0; i < result->nr_stalls; i++)
		stalls = latency_json__append(stalls, stall_object(result, i));
	for (unsigned int i = 0; i < result->nr_periods; i++)
		periods = latency_json__append(periods, latency_json__period(result, i));

	return latency_json__object((const struct latency_member[]) {
		{ "version", json_integer(LATENCY_JSON_VERSION) },
		{ "verdict", json_string(latency_verdict__name(latency_result__verdict(result))) },
		{ "machine", latency_json__platform(&result->platform) },
		{ "settings", latency_json__settings(&result->settings) },
		{ "start", all.sum_ns ? tod(result->start_wall_ns) : json_null() },
		{ "elapsed_ns", number(result->elapsed_ns) },
		{ "interrupted", json_boolean(result->interrupted) },
		{ "max_ns", number_if(all.sum_ns, all.max_ns) },
		{ "cpus", cpus },
		{ "periods", periods },
		{ "stalls", stalls },
		{ "gaps_unlisted", number(all.gaps - min_t(u64, all.gaps, result->nr_gaps)) },
		{ "gaps", gaps },
		{}
	});
}

int latency_json__print(FILE *out, json_t *json)
{
	int err;

	if (!json)
		return -ENOMEM;

	err = json_dumpf(json, out, JSON_INDENT(1) | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(6));
	fputc('\n', out);
	json_decref(json);
	return err ? -errno : 0;
}
