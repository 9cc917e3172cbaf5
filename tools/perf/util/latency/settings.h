/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_SETTINGS_H
#define __PERF_LATENCY_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/bitmap.h>
#include <linux/types.h>

#define LATENCY_MAX_CPUS	8192

/* The options as they were typed; NULL for those left out. */
struct latency_args {
	const char	*duration;
	const char	*window;
	const char	*width;
	const char	*threshold;
	const char	*hardlimit;
	const char	*cpu_list;
	bool		simultaneous;
	bool		os;
	bool		stop;
};

enum latency_method {
	LATENCY_IRQS_OFF,
	LATENCY_TRACED,
};

/**
 * struct latency_settings - what a run is asked to do
 * @duration_ns:  length of the run
 * @window_ns:	  hwlatdetect's "window": the period that @width_ns is a share of
 * @width_ns:	  for how long each CPU is watched in each @window_ns
 * @threshold_ns: a longer interval between two counter reads is a gap
 * @hardlimit_ns: a longer interval fails the run
 * @simultaneous: the CPUs are watched at the same instant, and not in turn
 * @os:		  the kernel's own interruptions are gaps too
 * @stop:	  the first breach ends the run
 * @method:	  how the CPUs are watched
 * @cpus:	  the CPUs to watch
 */
struct latency_settings {
	u64	duration_ns;
	u64	window_ns;
	u64	width_ns;
	u64	threshold_ns;
	u64	hardlimit_ns;
	bool	simultaneous;
	bool	os;
	bool	stop;
	enum latency_method method;
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);
};

/**
 * struct latency_plan - the settings, fitted to the kernel's caps
 * @width_ns:	 the longest stretch of watching
 * @cycle_ns:	 from the start of one such stretch to the next on the same CPU
 * @capped:	 the kernel's rest makes @cycle_ns longer than was asked for
 */
struct latency_plan {
	u64	width_ns;
	u64	cycle_ns;
	bool	capped;
};

/* These two say why when they return -EINVAL. */
int latency_settings__parse(struct latency_settings *settings, const struct latency_args *args);
int latency_settings__parse_hardlimit(const char *text, u64 *ns);

/* Adds those of @list to @cpus, which has LATENCY_MAX_CPUS bits. */
int latency_cpus__parse(unsigned long *cpus, const char *list);
/* Those that are online and in our cpuset, whatever our affinity. Returns 0 or -errno. */
int latency_cpus__usable(unsigned long *cpus);

const char *latency_method__name(enum latency_method method);
unsigned int latency_settings__nr_cpus(const struct latency_settings *settings);
struct latency_plan latency_settings__plan(const struct latency_settings *settings);

#endif /* __PERF_LATENCY_SETTINGS_H */
