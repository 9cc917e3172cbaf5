// SPDX-License-Identifier: GPL-2.0
/*
 * Two results side by side, such as before and after a firmware change. Counts
 * are given per second watched, because the runs may differ in length.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/latency/patterns.h"
#include "util/latency/print.h"
#include "util/latency/words.h"

#define UNKNOWN		(-1.0)
#define ROW		"%-4s %-9s %12s %12s"

static double per_second(const struct latency_cpu *cpu, bool known, u64 count)
{
	return known ? (double)count * NSEC_PER_SEC / cpu->sum_ns : UNKNOWN;
}

static double percentile(const struct latency_cpu *cpu, unsigned int permille)
{
	if (!cpu->histogram.lengths.total)
		return UNKNOWN;
	return length_histogram__percentile(&cpu->histogram.lengths, permille);
}

static double get_watched(const struct latency_cpu *cpu)
{
	return cpu->sum_ns;
}

static double get_max(const struct latency_cpu *cpu)
{
	return cpu->max_ns;
}

static double get_p50(const struct latency_cpu *cpu)
{
	return percentile(cpu, 500);
}

static double get_p99(const struct latency_cpu *cpu)
{
	return percentile(cpu, 990);
}

static double get_gaps(const struct latency_cpu *cpu)
{
	return per_second(cpu, true, cpu->gaps);
}

static double get_lost(const struct latency_cpu *cpu)
{
	return per_second(cpu, true, cpu->gap_sum_ns);
}

static double get_nmi(const struct latency_cpu *cpu)
{
	return per_second(cpu, latency_cpu__knows(cpu, LATENCY_CAUSE_NMI), cpu->nmi);
}

static double get_smi(const struct latency_cpu *cpu)
{
	return per_second(cpu, latency_cpu__knows(cpu, LATENCY_CAUSE_SMI), cpu->smi);
}

static double get_steal(const struct latency_cpu *cpu)
{
	return per_second(cpu, latency_cpu__knows(cpu, LATENCY_CAUSE_STEAL), cpu->steal_ns);
}

static const struct metric {
	const char	*key;
	const char	*label;
	bool		is_time;
	double		(*get)(const struct latency_cpu *cpu);
} metrics[] = {
	{ "measured_ns",	"Watched",	true,	get_watched },
	{ "max_ns",		"Max",		true,	get_max },
	{ "p50_ns",		"p50",		true,	get_p50 },
	{ "p99_ns",		"p99",		true,	get_p99 },
	{ "gaps_per_s",		"Gaps/s",	false,	get_gaps },
	{ "gap_ns_per_s",	"Lost/s",	true,	get_lost },
	{ "nmi_per_s",		"NMIs/s",	false,	get_nmi },
	{ "smi_per_s",		"SMIs/s",	false,	get_smi },
	{ "steal_ns_per_s",	"Steal/s",	true,	get_steal },
};

static double value_of(const struct metric *metric, const struct latency_result *result,
		       unsigned int nr)
{
	const struct latency_cpu *cpu = latency_result__cpu(result, nr);

	return cpu && cpu->sum_ns ? metric->get(cpu) : UNKNOWN;
}

static bool has_period(const struct latency_result *result, const struct latency_period *period)
{
	return latency_result__period_like(result, period->period_ns, period->cause) >= 0;
}

/* A recording that lacks the tuning does not show that it was another. */
static bool fact_changed(const struct latency_result *before, const struct latency_result *after,
			 int fact)
{
	const char *a = before->platform.facts[fact], *b = after->platform.facts[fact];

	return strcmp(a, b) && (fact < LATENCY_NR_IDENTITY_FACTS || (*a && *b));
}

static bool same_method(const struct latency_settings *a, const struct latency_settings *b)
{
	return a->method == b->method && a->os == b->os;
}

static struct figure value_text(const struct metric *metric, double value)
{
	struct figure text = { "n/a" };

	if (value >= 0 && metric->is_time)
		text = duration__text(value);
	else if (value >= 0)
		scnprintf(text.s, sizeof(text.s), "%.2f", value);
	return text;
}

static void print_cpu(FILE *out, const struct latency_result *before,
		      const struct latency_result *after, unsigned int cpu)
{
	char name[16];

	scnprintf(name, sizeof(name), "%u", cpu);
	for (const struct metric *m = metrics; m < metrics + ARRAY_SIZE(metrics); m++) {
		double a = value_of(m, before, cpu), b = value_of(m, after, cpu);

		if (a < 0 && b < 0 && m != metrics)
			continue;
		fprintf(out, ROW, m == metrics ? name : "", m->label, value_text(m, a).s,
			value_text(m, b).s);
		if (a > 0 && b > 10 * a)
			fprintf(out, " %9.0fx", b / a);
		else if (a > 0 && b >= 0)
			fprintf(out, " %+9.1f%%", 100 * (b - a) / a);
		else if (a == 0 && b > 0)
			fprintf(out, " %10s", "new");
		fputc('\n', out);
	}
}

static void print_change(FILE *out, const char *label, const char *before, const char *after)
{
	if (strcmp(before, after))
		fprintf(out, "%-11s %s -> %s\n", label, *before ? before : "n/a",
			*after ? after : "n/a");
}

static void print_changes(FILE *out, const struct latency_result *before,
			  const struct latency_result *after)
{
	const struct latency_settings *a = &before->settings, *b = &after->settings;

	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		if (fact_changed(before, after, i))
			print_change(out, latency_platform__label(i), before->platform.facts[i],
				     after->platform.facts[i]);
	}
	print_change(out, "Method", latency_words__method(a).s, latency_words__method(b).s);
	print_change(out, "CPUs", latency_words__cpus(a->cpus).s, latency_words__cpus(b->cpus).s);
	print_change(out, "Turns", a->simultaneous ? "all at once" : "one at a time",
		     b->simultaneous ? "all at once" : "one at a time");
	print_change(out, "Threshold", duration__text(a->threshold_ns).s,
		     duration__text(b->threshold_ns).s);
	print_change(out, "Hard limit", duration__text(a->hardlimit_ns).s,
		     duration__text(b->hardlimit_ns).s);
	if (!same_method(a, b))
		fputs("The methods differ, and so may the gaps that they find on one machine.\n",
		      out);
	if (a->threshold_ns != b->threshold_ns)
		fputs("The thresholds differ, so gap rates and percentiles cannot be compared.\n",
		      out);
}

static void print_patterns(FILE *out, const struct latency_result *before,
			   const struct latency_result *after)
{
	for (unsigned int i = 0; i < before->nr_periods; i++) {
		if (!has_period(after, &before->periods[i]))
			fprintf(out, "Periodic, gone: %s\n", latency_words__period(before, i).s);
	}
	for (unsigned int i = 0; i < after->nr_periods; i++)
		fprintf(out, "Periodic, %s: %s\n",
			has_period(before, &after->periods[i]) ? "still there" : "new",
			latency_words__period(after, i).s);
	if (before->nr_stalls || after->nr_stalls)
		fprintf(out, "Machine-wide stalls: %u -> %u\n", before->nr_stalls,
			after->nr_stalls);
}

void latency_diff__print(FILE *out, const struct latency_result *before,
			 const struct latency_result *after)
{
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);
	unsigned int cpu;

	print_change(out, "Started",
		     before->start_mono_ns ? latency_words__tod(before->start_wall_ns).s : "",
		     after->start_mono_ns ? latency_words__tod(after->start_wall_ns).s : "");
	print_changes(out, before, after);

	fprintf(out, "\n" ROW " %10s\n", "CPU", "", "Before", "After", "Change");
	bitmap_or(cpus, before->settings.cpus, after->settings.cpus, LATENCY_MAX_CPUS);
	for_each_set_bit(cpu, cpus, LATENCY_MAX_CPUS)
		print_cpu(out, before, after, cpu);
	fputc('\n', out);

	print_patterns(out, before, after);
	fprintf(out, "Before: %s\n", latency_words__verdict(before).s);
	fprintf(out, "After:  %s\n", latency_words__verdict(after).s);
}

static void put_value(struct json_writer *json, const char *key, const struct metric *metric,
		      double value)
{
	if (value < 0)
		json__null(json, key);
	else if (metric->is_time)
		json__number(json, key, "%.0f", value);
	else
		json__double(json, key, value, 6);
}

static void put_cpu(struct json_writer *json, const struct latency_result *before,
		    const struct latency_result *after, unsigned int cpu)
{
	json__begin_object(json, NULL);
	json__u64(json, "cpu", cpu);
	for (const struct metric *m = metrics; m < metrics + ARRAY_SIZE(metrics); m++) {
		json__begin_object(json, m->key);
		put_value(json, "before", m, value_of(m, before, cpu));
		put_value(json, "after", m, value_of(m, after, cpu));
		json__end_object(json);
	}
	json__end_object(json);
}

/* Those that @other lacks */
static void put_periods(struct json_writer *json, const char *key,
			const struct latency_result *result, const struct latency_result *other)
{
	json__begin_array(json, key);
	for (unsigned int i = 0; i < result->nr_periods; i++) {
		if (has_period(other, &result->periods[i]))
			continue;
		json__begin_object(json, NULL);
		latency_json__period(json, result, i);
		json__end_object(json);
	}
	json__end_array(json);
}

void latency_diff__json(struct json_writer *json, const struct latency_result *before,
			const struct latency_result *after)
{
	const struct latency_settings *a = &before->settings, *b = &after->settings;
	DECLARE_BITMAP(both, LATENCY_MAX_CPUS);
	unsigned int cpu;

	json__begin_object(json, NULL);
	json__u64(json, "version", LATENCY_JSON_VERSION);
	json__string(json, "verdict", latency_verdict__name(latency_result__verdict(after)));
	json__bool(json, "comparable", same_method(a, b) && a->threshold_ns == b->threshold_ns);
	json__bool(json, "method_changed", !same_method(a, b));

	json__begin_array(json, "machine_changed");
	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		if (fact_changed(before, after, i))
			json__string(json, NULL, latency_platform__key(i));
	}
	json__end_array(json);

	json__begin_array(json, "cpus");
	bitmap_or(both, a->cpus, b->cpus, LATENCY_MAX_CPUS);
	for_each_set_bit(cpu, both, LATENCY_MAX_CPUS)
		put_cpu(json, before, after, cpu);
	json__end_array(json);

	put_periods(json, "periods_gone", before, after);
	put_periods(json, "periods_new", after, before);
	latency_json__result(json, "before", before);
	latency_json__result(json, "after", after);
	json__end_object(json);
}
