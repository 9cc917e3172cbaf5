/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_SAMPLES_H
#define __PERF_LATENCY_SAMPLES_H

#include <stddef.h>
#include <sys/types.h>
#include <linux/perf_hwlat.h>

struct evsel;
struct perf_sample;
struct tep_format_field;

#define LATENCY_NOTES_VERSION	1
/* The config1 of the notes' dummy event: "HWLATRUN". */
#define LATENCY_NOTES_MAGIC	0x48574c415452554eULL
#define LATENCY_MAX_RAW_SIZE	60000
#define LATENCY_MAX_FIELDS	15

enum latency_tracepoint {
	LATENCY_TRACE_RESULT,
	LATENCY_TRACE_GAP,
	LATENCY_NR_TRACEPOINTS
};

/* Either tracepoint's fields, under the names that the ioctl has for them. */
struct latency_values {
	struct perf_hwlat	summary;
	struct perf_hwlat_gap	gap;
};

/* Where one kernel keeps a tracepoint's fields. */
struct latency_layout {
	enum latency_tracepoint	which;
	struct evsel		*evsel;
	struct tep_format_field	*fields[LATENCY_MAX_FIELDS];
	size_t			size;
};

const char *latency_tracepoint__name(enum latency_tracepoint which);

/* These return 0, or -EINVAL if a field is missing. */
int latency_layout__init(struct latency_layout *layout, enum latency_tracepoint which,
			 struct evsel *evsel);
int latency_layout__unpack(const struct latency_layout *layout, struct perf_sample *sample,
			   struct latency_values *values);
/* Fills layout->size bytes of @raw. */
void latency_layout__pack(const struct latency_layout *layout, const struct latency_values *values,
			  pid_t pid, void *raw);

#endif /* __PERF_LATENCY_SAMPLES_H */
