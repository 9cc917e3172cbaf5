// SPDX-License-Identifier: GPL-2.0
#include "util/latency/words.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "util/latency/patterns.h"
#include "util/text/escape.h"
#include "util/walltime/format.h"

static __printf(1, 2) struct latency_words words(const char *fmt, ...)
{
	struct latency_words ret;
	va_list args;

	va_start(args, fmt);
	vscnprintf(ret.s, sizeof(ret.s), fmt, args);
	va_end(args);
	return ret;
}

struct latency_words latency_words__tod(s64 wall_ns)
{
	struct wall_format format;

	wall_format__init(&format, NULL, 9, /*utc=*/false);
	return words("%s", wall_format__text(&format, wall_ns, NULL));
}

struct latency_words latency_words__utc(s64 wall_ns)
{
	struct wall_format format;

	wall_format__init(&format, "%Y-%m-%dT%H:%M:%S.%9NZ", 9, /*utc=*/true);
	return words("%s", wall_format__text(&format, wall_ns, NULL));
}

struct latency_words latency_words__cpus(const unsigned long *cpus)
{
	/* Leaves room for the sentence around it. */
	const size_t room = 120;
	struct latency_words ret = {};

	if (bitmap_scnprintf((unsigned long *)cpus, LATENCY_MAX_CPUS, ret.s, room) >= room - 1)
		memcpy(strrchr(ret.s, ','), ",...", sizeof(",..."));
	return ret;
}

static struct latency_words named_cpus(const unsigned long *cpus)
{
	return words("CPU%s %s", bitmap_weight(cpus, LATENCY_MAX_CPUS) > 1 ? "s" : "",
		     latency_words__cpus(cpus).s);
}

struct latency_words latency_words__period(const struct latency_result *result, unsigned int idx)
{
	const struct latency_period *period = &result->periods[idx];
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);

	latency_result__period_cpus(result, idx, cpus);
	return words("every %s, a gap of about %s on %s (seen %u times, cause %s)",
		     duration__text(period->period_ns).s,
		     duration__text(period->mean_ns).s, named_cpus(cpus).s, period->count,
		     latency_cause__name(period->cause));
}

struct latency_words latency_words__method(const struct latency_settings *settings)
{
	if (settings->method == LATENCY_IRQS_OFF)
		return words("irqs-off: in the kernel, with interrupts off");
	return words("traced: with interrupts on; what the kernel takes %s",
		     settings->os ? "counts too" : "is left out");
}

struct latency_words latency_words__source(const struct latency_source *source)
{
	char name[ESCAPE_MAX_GROWTH * sizeof(source->name)];

	escape__scnprintf(name, sizeof(name), source->name, strlen(source->name), ESCAPE_LINE);
	return words("%s%s%s", latency_kind__name(source->kind), *name ? " " : "", name);
}

struct latency_words latency_words__cause(const struct latency_gap *gap)
{
	struct latency_words text = words("%s%s", latency_cause__name(gap->cause),
					  gap->watchdog ? " (the kernel's watchdog)" : "");

	for (unsigned int i = 0; i < gap->nr_parts; i++)
		text = words("%s%s %s %s", text.s, i ? "," : ":",
			     latency_words__source(&gap->parts[i].source).s,
			     duration__text(gap->parts[i].ns).s);
	return text;
}

struct latency_words latency_words__obstacle(const struct latency_result *result,
					     enum latency_obstacle obstacle)
{
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS) = {};
	u64 taken = 0, missed = 0;

	for (const struct latency_cpu *c = result->cpus; c < result->cpus + result->nr_cpus; c++) {
		if (c->obstacle != obstacle)
			continue;
		__set_bit(c->cpu, cpus);
		taken += c->windows;
		missed += c->missed_turns;
	}

	if (bitmap_empty(cpus, LATENCY_MAX_CPUS))
		return (struct latency_words) {};
	if (taken && (!missed || obstacle >= LATENCY_OBSTACLE_UNTRACED))
		return words("%s: %s", named_cpus(cpus).s, latency_obstacle__text(obstacle));
	if (!taken)
		return words("%s could not be measured: %s", named_cpus(cpus).s,
			     latency_obstacle__text(obstacle));
	return words("%s missed %" PRIu64 " of %" PRIu64 " turns: %s", named_cpus(cpus).s, missed,
		     missed + taken, latency_obstacle__text(obstacle));
}

static struct latency_words breach(const struct latency_result *result)
{
	const u64 limit_ns = result->settings.hardlimit_ns;
	struct latency_totals all = latency_result__totals(result);
	struct latency_words length = words("%s", duration__text(all.max_ns).s);

	if (!strcmp(length.s, duration__text(limit_ns).s))
		length = words("%" PRIu64 " ns", all.max_ns);
	return words("a gap of %s on CPU %u exceeds the hard limit of %s", length.s, all.max_cpu,
		     duration__text(limit_ns).s);
}

static struct latency_words doubt(const struct latency_result *result)
{
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS) = {};

	if (result->damaged)
		return words("part of the recording is damaged or missing");
	if (result->interrupted)
		return words("the run of %s was cut short, with no breach until then",
			     duration__text(result->settings.duration_ns).s);

	for (unsigned int i = 0; i < result->nr_cpus; i++) {
		if (result->cpus[i].obstacle >= LATENCY_OBSTACLE_UNTRACED)
			return words("%s", latency_obstacle__text(result->cpus[i].obstacle));
		if (result->cpus[i].obstacle)
			__set_bit(result->cpus[i].cpu, cpus);
	}
	return words("%s could not be measured as asked", named_cpus(cpus).s);
}

struct latency_words latency_words__reason(const struct latency_result *result)
{
	enum latency_verdict verdict = latency_result__verdict(result);

	if (verdict != LATENCY_PASS)
		return verdict == LATENCY_FAIL ? breach(result) : doubt(result);
	return words("no gap exceeded the hard limit of %s",
		     duration__text(result->settings.hardlimit_ns).s);
}

struct latency_words latency_words__verdict(const struct latency_result *result)
{
	static const char * const labels[] = {
		[LATENCY_PASS]		= "PASS",
		[LATENCY_FAIL]		= "FAIL",
		[LATENCY_INCONCLUSIVE]	= "INCONCLUSIVE",
	};

	return words("%s: %s", labels[latency_result__verdict(result)],
		     latency_words__reason(result).s);
}
