// SPDX-License-Identifier: GPL-2.0
/*
 * Between the ioctl's structures and the raw data of the hwlat tracepoints.
 */
#include "util/latency/samples.h"

#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <traceevent/event-parse.h>
#include "util/evsel.h"
#include "util/sample.h"

struct trace_field {
	const char	*name;
	size_t		offset;
	size_t		size;
};

#define FIELD(name, member) { \
	name, offsetof(struct latency_values, member), \
	sizeof(((struct latency_values *)0)->member) \
}

static const struct {
	const char		*name;
	struct trace_field	fields[LATENCY_MAX_FIELDS + 1];
} tracepoints[LATENCY_NR_TRACEPOINTS] = {
	[LATENCY_TRACE_RESULT] = { "hwlat_result", {
		FIELD("cpu",		summary.cpu),
		FIELD("loops",		summary.loops),
		FIELD("max",		summary.max_ns),
		FIELD("min",		summary.min_ns),
		FIELD("sum",		summary.sum_ns),
		FIELD("mono_ns",	summary.mono_ns),
		FIELD("real_ns",	summary.real_ns),
		FIELD("threshold_ns",	summary.threshold_ns),
		FIELD("gaps",		summary.nr_gaps),
		FIELD("gap_sum_ns",	summary.gap_sum_ns),
		FIELD("nmi",		summary.nmi),
		FIELD("smi",		summary.smi),
		FIELD("steal_ns",	summary.steal_ns),
		FIELD("known",		summary.known),
		FIELD("counter_hz",	summary.counter_hz),
	} },
	[LATENCY_TRACE_GAP] = { "hwlat_gap", {
		FIELD("cpu",		summary.cpu),
		FIELD("mono_ns",	gap.mono_ns),
		FIELD("real_ns",	gap.real_ns),
		FIELD("duration_ns",	gap.duration_ns),
		FIELD("nmi",		gap.nmi),
		FIELD("smi",		gap.smi),
		FIELD("steal_ns",	gap.steal_ns),
		FIELD("known",		summary.known),
	} },
};

const char *latency_tracepoint__name(enum latency_tracepoint which)
{
	return tracepoints[which].name;
}

int latency_layout__init(struct latency_layout *layout, enum latency_tracepoint which,
			 struct evsel *evsel)
{
	const struct trace_field *ours = tracepoints[which].fields;

	*layout = (struct latency_layout) { .which = which, .evsel = evsel };
	for (int i = 0; ours[i].name; i++) {
		struct tep_format_field *field = evsel__field(evsel, ours[i].name);

		if (!field || (field->size != sizeof(u32) && field->size != sizeof(u64)) ||
		    field->offset < 0 || field->offset > LATENCY_MAX_RAW_SIZE - field->size)
			return -EINVAL;
		layout->fields[i] = field;
		layout->size = max(layout->size, (size_t)field->offset + field->size);
	}
	return 0;
}

static u64 load(const void *from, size_t size)
{
	return size == sizeof(u64) ? *(const u64 *)from : *(const u32 *)from;
}

static void store(void *to, size_t size, u64 value)
{
	u32 word = value;
	u16 half = value;

	if (size == sizeof(half))
		memcpy(to, &half, sizeof(half));
	else if (size == sizeof(word))
		memcpy(to, &word, sizeof(word));
	else
		memcpy(to, &value, sizeof(value));
}

static void store_field(void *raw, const struct tep_format_field *field, u64 value)
{
	if (field)
		store(raw + field->offset, field->size, value);
}

void latency_layout__pack(const struct latency_layout *layout, const struct latency_values *values,
			  pid_t pid, void *raw)
{
	const struct trace_field *ours = tracepoints[layout->which].fields;
	struct evsel *evsel = layout->evsel;

	memset(raw, 0, layout->size);
	store_field(raw, evsel__common_field(evsel, "common_type"), evsel->core.attr.config);
	store_field(raw, evsel__common_field(evsel, "common_pid"), pid);
	for (int i = 0; ours[i].name; i++)
		store_field(raw, layout->fields[i],
			    load((const void *)values + ours[i].offset, ours[i].size));
}

int latency_layout__unpack(const struct latency_layout *layout, struct perf_sample *sample,
			   struct latency_values *values)
{
	const struct trace_field *ours = tracepoints[layout->which].fields;

	if (sample->raw_size < layout->size)
		return -EINVAL;

	memset(values, 0, sizeof(*values));
	for (int i = 0; ours[i].name; i++)
		store((void *)values + ours[i].offset, ours[i].size,
		      format_field__intval(layout->fields[i], sample, layout->evsel->needs_swap));
	return 0;
}
