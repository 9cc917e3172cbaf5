// SPDX-License-Identifier: GPL-2.0
/*
 * The options of perf latency, with the units and defaults of hwlatdetect.
 */
#include "util/latency/settings.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/perf_hwlat.h>
#include <linux/string.h>
#include <linux/time64.h>
#include "util/debug.h"
#include "util/walltime/duration.h"

#define SECOND_NS		((u64)NSEC_PER_SEC)
#define MAX_TIME_NS		(365 * NSEC_PER_DAY)
#define DEFAULT_DURATION_NS	(5 * SECOND_NS)

/* What hwlatdetect assumes when only one of --window and --width is given. */
#define HWLATDETECT_WINDOW_NS	SECOND_NS
#define HWLATDETECT_WIDTH_NS	(SECOND_NS / 2)

static const struct duration_option
	opt_duration	= { "--duration",  SECOND_NS,	  NSEC_PER_MSEC,     MAX_TIME_NS },
	opt_window	= { "--window",	   NSEC_PER_USEC, 2 * NSEC_PER_USEC, MAX_TIME_NS },
	opt_width	= { "--width",	   NSEC_PER_USEC, NSEC_PER_USEC,     MAX_TIME_NS },
	opt_threshold	= { "--threshold", NSEC_PER_USEC, 1,		     MAX_TIME_NS },
	opt_hardlimit	= { "--hardlimit", NSEC_PER_USEC, 0,		     MAX_TIME_NS };

const char *latency_method__name(enum latency_method method)
{
	return method == LATENCY_TRACED ? "traced" : "irqs-off";
}

int latency_settings__parse_hardlimit(const char *text, u64 *ns)
{
	return duration_option__parse(&opt_hardlimit, text, ns);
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
int latency_cpus__parse(unsigned long *cpus, const char *list)
{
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
			__set_bit(first++, cpus);
	} while (*list++ == ',');

	return list[-1] ? -EINVAL : 0;
}

/* Our affinity leaves out the isolated CPUs. The kernel cuts a full one down to the cpuset. */
int latency_cpus__usable(unsigned long *cpus)
{
	DECLARE_BITMAP(before, LATENCY_MAX_CPUS);
	int err = 0;

	if (sched_getaffinity(0, sizeof(before), (cpu_set_t *)before))
		return -errno;

	bitmap_fill(cpus, LATENCY_MAX_CPUS);
	if (sched_setaffinity(0, sizeof(before), (cpu_set_t *)cpus) ||
	    sched_getaffinity(0, sizeof(before), (cpu_set_t *)cpus))
		err = -errno;
	sched_setaffinity(0, sizeof(before), (cpu_set_t *)before);
	return err;
}

static int choose_cpus(unsigned long *cpus, const char *list)
{
	if (!(list ? latency_cpus__parse(cpus, list) : latency_cpus__usable(cpus)))
		return 0;

	if (list)
		pr_err("--cpu-list=%s is not a list of CPUs: give numbers below %d, such as 0,2-5.\n",
		       list, LATENCY_MAX_CPUS);
	else
		pr_err("Cannot tell which CPUs may be used: name them with -C.\n");
	return -EINVAL;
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

int latency_settings__parse(struct latency_settings *s, const struct latency_args *args)
{
	*s = (struct latency_settings) {
		.duration_ns	= DEFAULT_DURATION_NS,
		.threshold_ns	= PERF_HWLAT_DEFAULT_THRESHOLD_NS,
		.simultaneous	= args->simultaneous,
		.os		= args->os,
		.stop		= args->stop,
	};

	if (duration_option__parse(&opt_duration, args->duration, &s->duration_ns) ||
	    duration_option__parse(&opt_window, args->window, &s->window_ns) ||
	    duration_option__parse(&opt_width, args->width, &s->width_ns) ||
	    duration_option__parse(&opt_threshold, args->threshold, &s->threshold_ns) ||
	    duration_option__parse(&opt_hardlimit, args->hardlimit, &s->hardlimit_ns))
		return -EINVAL;

	default_window(s);
	if (s->width_ns > s->window_ns) {
		pr_err("--width=%s is longer than --window=%s, of which it is the part that is watched (bare numbers are in us).\n",
		       args->width, args->window);
		return -EINVAL;
	}

	/* Whatever fails the run has to be listed as a gap. */
	s->hardlimit_ns = s->hardlimit_ns ?: s->threshold_ns;
	s->threshold_ns = min(s->threshold_ns, s->hardlimit_ns);

	return choose_cpus(s->cpus, args->cpu_list);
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
	plan.width_ns = min(s->width_ns / pieces, DIV_ROUND_UP(s->duration_ns, turns));
	plan.cycle_ns = (double)plan.width_ns * s->window_ns / s->width_ns + 0.5;

	shortest_ns = max(plan.width_ns * 100 / PERF_HWLAT_MAX_DUTY_PCT,
			  plan.width_ns + PERF_HWLAT_MIN_REST_NS);
	plan.capped = plan.cycle_ns < shortest_ns;
	if (plan.capped)
		plan.cycle_ns = shortest_ns;
	return plan;
}
