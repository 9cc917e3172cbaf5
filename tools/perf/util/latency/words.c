// SPDX-License-Identifier: GPL-2.0
#include "util/latency/words.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "util/walltime/format.h"
#include "util/latency/patterns.h"

static __printf(1, 2) struct latency_words words(const char *fmt, ...)
{
	struct latency_words ret;
	va_list args;

	va_start(args, fmt);
	vscnprintf(ret.s, sizeof(ret.s), fmt, args);
	va_end(args);
	return ret;
}

struct latency_words latency_words__time(u64 ns)
{
	static const struct {
		const char	*name;
		double		ns;
		double		below;
	} units[] = {
		{ "ns",  1,	 1000 },
		{ "us",  1e3,	 999.95 },
		{ "ms",  1e6,	 999.95 },
		{ "s",	 1e9,	 600 },
		{ "min", 60e9,	 120 },
		{ "h",	 3600e9, 0 },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(units) - 1 && ns / units[i].ns >= units[i].below)
		i++;
	return words("%.4g %s", ns / units[i].ns, units[i].name);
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
		     latency_words__time(period->period_ns).s,
		     latency_words__time(period->mean_ns).s, named_cpus(cpus).s, period->count,
		     latency_cause__name(period->cause));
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
	if (!taken)
		return words("%s could not be measured: %s", named_cpus(cpus).s,
			     latency_obstacle__text(obstacle));
	return words("%s missed %" PRIu64 " of %" PRIu64 " turns: %s", named_cpus(cpus).s, missed,
		     missed + taken, latency_obstacle__text(obstacle));
}

struct latency_words latency_words__verdict(const struct latency_result *result)
{
	struct latency_words limit = latency_words__time(result->settings.hardlimit_ns);
	struct latency_totals all = latency_result__totals(result);
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS) = {};

	switch (latency_result__verdict(result)) {
	case LATENCY_FAIL:
		return words("FAIL: a gap of %s on CPU %u exceeds the hard limit of %s",
			     latency_words__time(all.max_ns).s, all.max_cpu, limit.s);
	case LATENCY_INCONCLUSIVE:
		for (unsigned int i = 0; i < result->nr_cpus; i++) {
			if (result->cpus[i].obstacle)
				__set_bit(result->cpus[i].cpu, cpus);
		}
		return words("INCONCLUSIVE: %s could not be measured as asked", named_cpus(cpus).s);
	case LATENCY_PASS:
	default:
		return words("PASS: no gap exceeded the hard limit of %s%s", limit.s,
			     result->interrupted ? " before the run was interrupted" : "");
	}
}
