/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_SENSOR_FILE_H
#define __PERF_RECORD_SENSOR_FILE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/* What a sysfs file measures, as its name tells. */
struct sensor_kind {
	const char	*glob;
	/* "" when the file's name does not tell */
	const char	*unit;
	/* The file counts in units of 10^-decimals. */
	int		decimals;
	/* It only grows, until it wraps. */
	bool		cumulative;
	unsigned int	default_interval_ms;
};

/* The sum of a hardware counter's increments. */
struct sensor_total {
	/* The value at which the counter wraps, or 0 if that is not known */
	u64	range;
	u64	last;
	u64	last_ns;
	u64	sum;
	bool	started;
	/* How often it went down for a reason other than a known wrap */
	unsigned long resets;
};

struct sensor {
	char				*path;
	/* Such as "package-0" or "coretemp/Core 0" */
	char				*name;
	const struct sensor_kind	*kind;
	struct sensor_total		total;
};

/* The most that sensor__format() writes, with its NUL */
#define SENSOR_VALUE_SIZE	32

const struct sensor_kind *sensor_kind__find(const char *file_name);

/* Returns how far the counter has come since its first @reading, in microjoules. */
u64 sensor_total__add(struct sensor_total *total, u64 reading, u64 now_ns);

/* Identify the file and try it.  Prints why it cannot be used. */
int sensor__init(struct sensor *sensor, const char *path);
void sensor__exit(struct sensor *sensor);

/* In the file's own unit, and of a cumulative sensor the total.  May sleep. */
int sensor__read(struct sensor *sensor, s64 *value);

/* Such as "12.500000 W": exact, and the same in every locale. */
void sensor__format(const struct sensor_kind *kind, s64 value, char buf[SENSOR_VALUE_SIZE]);

#endif /* __PERF_RECORD_SENSOR_FILE_H */
