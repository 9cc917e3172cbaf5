// SPDX-License-Identifier: GPL-2.0
/*
 * The options of perf latency, with the units and defaults of hwlatdetect.
 */
#include "util/latency/settings.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <api/fs/fs.h>
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/perf_hwlat.h>
#include <linux/string.h>
#include <linux/time64.h>

#define SECOND_NS		((u64)NSEC_PER_SEC)
#define DAY_NS			(24 * 3600 * SECOND_NS)
#define MAX_TIME_NS		(365 * DAY_NS)
#define DEFAULT_DURATION_NS	(5 * SECOND_NS)

/* What hwlatdetect assumes when only one of --window and --width is given. */
#define HWLATDETECT_WINDOW_NS	SECOND_NS
#define HWLATDETECT_WIDTH_NS	(SECOND_NS / 2)

static const struct {
	const char	*name;
	u64		ns;
} units[] = {
	{ "ns",	1 },
	{ "us",	NSEC_PER_USEC },
	{ "µs",	NSEC_PER_USEC },
	{ "ms",	NSEC_PER_MSEC },
	{ "s",	SECOND_NS },
	{ "m",	60 * SECOND_NS },
	{ "h",	3600 * SECOND_NS },
	{ "d",	DAY_NS },
	{ "w",	7 * DAY_NS },
};

struct time_option {
	const char	*name;
	const char	*bare_unit;
	u64		min_ns;
	const char	*min_text;
};

static const struct time_option opt_duration  = { "duration", "s", NSEC_PER_MSEC, "1ms" };
static const struct time_option opt_window    = { "window", "us", 2 * NSEC_PER_USEC, "2us" };
static const struct time_option opt_width     = { "width", "us", NSEC_PER_USEC, "1us" };
static const struct time_option opt_threshold = { "threshold", "us", 1, "1ns" };
static const struct time_option opt_hardlimit = { "hardlimit", "us", 0, "0" };

static u64 unit_ns(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcasecmp(name, units[i].name))
			return units[i].ns;
	}
	return 0;
}

/* Leaves @ns alone if the option was not given. */
static int parse_time(const struct time_option *opt, const char *text, u64 *ns,
		      char *err, size_t size)
{
	const char *suffix;
	double value;
	char *end;
	u64 unit;

	if (!text)
		return 0;

	value = strtod(text, &end);
	suffix = skip_spaces(end);
	unit = unit_ns(*suffix ? suffix : opt->bare_unit);
	/* strtod() also takes signs, exponents and "inf". */
	if (!unit || end == text || end != text + strspn(text, "0123456789.")) {
		scnprintf(err, size,
			  "--%s=%s is not a time: give a number and one of ns, us, ms, s, m, h, d, w (a bare number is in %s)",
			  opt->name, text, opt->bare_unit);
		return -EINVAL;
	}

	value = round(value * unit);
	if (value < opt->min_ns || value > MAX_TIME_NS) {
		scnprintf(err, size, "--%s=%s is out of range: give between %s and 365d",
			  opt->name, text, opt->min_text);
		return -EINVAL;
	}
	*ns = value;
	return 0;
}

int latency_settings__parse_hardlimit(const char *text, u64 *ns, char *err, size_t size)
{
	return parse_time(&opt_hardlimit, text, ns, err, size);
}

static bool parse_cpu(const char **list, unsigned long *cpu)
{
	char *end;

	*list = skip_spaces(*list);
	if (!isdigit(**list))
		return false;
	*cpu = strtoul(*list, &end, 10);
	*list = skip_spaces(end);
	return *cpu < LATENCY_MAX_CPUS;
}

/* Unlike perf_cpu_map__new(), and like hwlatdetect, this lets ranges overlap. */
int latency_settings__parse_cpus(struct latency_settings *settings, const char *list)
{
	bitmap_zero(settings->cpus, LATENCY_MAX_CPUS);
	do {
		unsigned long first, last;

		if (!parse_cpu(&list, &first))
			return -EINVAL;
		last = first;
		if (*list == '-') {
			list++;
			if (!parse_cpu(&list, &last) || last < first)
				return -EINVAL;
		}
		while (first <= last)
			__set_bit(first++, settings->cpus);
	} while (*list++ == ',');

	return list[-1] ? -EINVAL : 0;
}

static int choose_cpus(struct latency_settings *settings, const char *list, char *err, size_t size)
{
	char *online = NULL;
	size_t len;
	int ret;

	if (list) {
		ret = latency_settings__parse_cpus(settings, list);
		if (ret)
			scnprintf(err, size,
				  "--cpu-list=%s is not a list of CPUs: give numbers below %d, such as 0,2-5",
				  list, LATENCY_MAX_CPUS);
		return ret;
	}

	if (sysfs__read_str("devices/system/cpu/online", &online, &len) < 0)
		ret = -EINVAL;
	else
		ret = latency_settings__parse_cpus(settings, online);
	if (ret)
		scnprintf(err, size, "cannot tell which CPUs are online: mount /sys, or give -C");
	free(online);
	return ret;
}

static void default_window(struct latency_settings *s)
{
	if (!s->window_ns && !s->width_ns) {
		s->width_ns = PERF_HWLAT_DEFAULT_WIDTH_NS;
		s->window_ns = s->width_ns * 100 / PERF_HWLAT_DEFAULT_DUTY_PCT;
	} else if (!s->width_ns) {
		s->width_ns = s->window_ns < HWLATDETECT_WIDTH_NS ? s->window_ns / 2 :
								    HWLATDETECT_WIDTH_NS;
	} else if (!s->window_ns) {
		s->window_ns = s->width_ns > HWLATDETECT_WINDOW_NS ? s->width_ns * 2 :
								     HWLATDETECT_WINDOW_NS;
	}
}

int latency_settings__parse(struct latency_settings *s, const struct latency_args *args,
			    char *err, size_t size)
{
	*s = (struct latency_settings) {
		.duration_ns	= DEFAULT_DURATION_NS,
		.threshold_ns	= PERF_HWLAT_DEFAULT_THRESHOLD_NS,
		.simultaneous	= args->simultaneous,
	};

	if (parse_time(&opt_duration, args->duration, &s->duration_ns, err, size) ||
	    parse_time(&opt_window, args->window, &s->window_ns, err, size) ||
	    parse_time(&opt_width, args->width, &s->width_ns, err, size) ||
	    parse_time(&opt_threshold, args->threshold, &s->threshold_ns, err, size) ||
	    parse_time(&opt_hardlimit, args->hardlimit, &s->hardlimit_ns, err, size))
		return -EINVAL;

	default_window(s);
	if (s->width_ns > s->window_ns) {
		scnprintf(err, size,
			  "--width=%s is longer than --window=%s, of which it is the part that is watched (bare numbers are in us)",
			  args->width, args->window);
		return -EINVAL;
	}

	/* Whatever fails the run has to be listed as a gap. */
	s->hardlimit_ns = s->hardlimit_ns ?: s->threshold_ns;
	s->threshold_ns = min(s->threshold_ns, s->hardlimit_ns);

	return choose_cpus(s, args->cpu_list, err, size);
}

unsigned int latency_settings__nr_cpus(const struct latency_settings *settings)
{
	return bitmap_weight(settings->cpus, LATENCY_MAX_CPUS);
}

struct latency_plan latency_settings__plan(const struct latency_settings *s)
{
	u64 pieces = DIV_ROUND_UP(s->width_ns, PERF_HWLAT_MAX_WIDTH_NS);
	u64 turns = s->simultaneous ? 1 : latency_settings__nr_cpus(s);
	struct latency_plan plan;
	u64 shortest_ns;

	/* Even a short run gives every CPU its turn. */
	plan.irqs_off_ns = min(s->width_ns / pieces, DIV_ROUND_UP(s->duration_ns, turns));
	plan.cycle_ns = (double)plan.irqs_off_ns * s->window_ns / s->width_ns + 0.5;

	shortest_ns = max(plan.irqs_off_ns * 100 / PERF_HWLAT_MAX_DUTY_PCT,
			  plan.irqs_off_ns + PERF_HWLAT_MIN_REST_NS);
	plan.capped = plan.cycle_ns < shortest_ns;
	if (plan.capped)
		plan.cycle_ns = shortest_ns;
	return plan;
}
