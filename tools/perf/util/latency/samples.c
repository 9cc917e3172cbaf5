// SPDX-License-Identifier: GPL-2.0
#include "util/latency/samples.h"

#include <errno.h>
#include <string.h>
#include <internal/lib.h>
#include <linux/kernel.h>

/* A field of a sample, and the member of a struct latency_window that it holds */
struct field {
	const char	*name;
	const char	*format;
	size_t		offset;
	size_t		size;
	size_t		member;
};

#define FIELD(type, name, format, member) { \
	#name, format, offsetof(type, name), sizeof(((type *)NULL)->name), \
	offsetof(struct latency_window, member) \
}

#define WINDOW(...)	FIELD(struct latency_window_sample, __VA_ARGS__)
#define GAP(...)	FIELD(struct latency_gap_sample, __VA_ARGS__)

#define IOCTL_WINDOW_SIZE	offsetof(struct latency_window_sample, kernel_ns)
#define TRACED_WINDOW_SIZE	offsetof(struct latency_window_sample, noise)
#define GAP_SIZE		offsetof(struct latency_gap_sample, parts)

/* In the order in which they are printed */
static const struct field window_fields[] = {
	WINDOW(cpu,		"%u",	summary.cpu),
	WINDOW(loops,		"%llu",	summary.loops),
	WINDOW(max,		"%llu",	summary.max_ns),
	WINDOW(min,		"%llu",	summary.min_ns),
	WINDOW(sum,		"%llu",	summary.sum_ns),
	WINDOW(mono_ns,		"%llu",	summary.mono_ns),
	WINDOW(real_ns,		"%lld",	summary.real_ns),
	WINDOW(threshold_ns,	"%llu",	summary.threshold_ns),
	WINDOW(gaps,		"%llu",	summary.nr_gaps),
	WINDOW(gap_sum_ns,	"%llu",	summary.gap_sum_ns),
	WINDOW(nmi,		"%u",	summary.nmi),
	WINDOW(smi,		"%u",	summary.smi),
	WINDOW(steal_ns,	"%llu",	summary.steal_ns),
	WINDOW(known,		"0x%x",	summary.known),
	WINDOW(counter_hz,	"%llu",	summary.counter_hz),
	WINDOW(kernel_ns,	"%llu",	kernel_ns),
	WINDOW(floor_ns,	"%llu",	floor_ns),
	{}
};

static const struct field gap_fields[] = {
	GAP(cpu,		"%u",	summary.cpu),
	GAP(mono_ns,		"%llu",	gaps[0].gap.mono_ns),
	GAP(real_ns,		"%lld",	gaps[0].gap.real_ns),
	GAP(duration_ns,	"%llu",	gaps[0].gap.duration_ns),
	GAP(nmi,		"%u",	gaps[0].gap.nmi),
	GAP(smi,		"%u",	gaps[0].gap.smi),
	GAP(steal_ns,		"%llu",	gaps[0].gap.steal_ns),
	GAP(known,		"0x%x",	summary.known),
	{}
};

/* Walks @f over those of @fields that a sample of @size bytes has. */
#define for_each_field(fields, size) \
	for (const struct field *f = (fields); f->name && f->offset < (size); f++)

size_t latency_window__pack(const struct latency_window *window, bool traced,
			    struct latency_window_sample *sample)
{
	const size_t noise_size = window->nr_noise * sizeof(*window->noise);

	for_each_field(window_fields, sizeof(*sample))
		memcpy((void *)sample + f->offset, (const void *)window + f->member, f->size);
	sample->obstacle = window->obstacle;
	memcpy(sample->noise, window->noise, noise_size);
	return traced ? TRACED_WINDOW_SIZE + noise_size : IOCTL_WINDOW_SIZE;
}

size_t latency_sighting__pack(const struct latency_sighting *seen, const struct perf_hwlat *summary,
			      struct latency_gap_sample *sample)
{
	*sample = (struct latency_gap_sample) {
		.mono_ns	= seen->gap.mono_ns,
		.real_ns	= seen->gap.real_ns,
		.duration_ns	= seen->gap.duration_ns,
		.steal_ns	= seen->gap.steal_ns,
		.cpu		= summary->cpu,
		.nmi		= seen->gap.nmi,
		.smi		= seen->gap.smi,
		.known		= summary->known | seen->marks,
	};
	memcpy(sample->parts, seen->parts, sizeof(sample->parts));
	return GAP_SIZE + seen->nr_parts * sizeof(*seen->parts);
}

static void unpack(struct latency_window *window, const struct field *fields, const void *raw,
		   size_t size)
{
	memset(window, 0, offsetof(struct latency_window, noise));
	for_each_field(fields, size)
		memcpy((void *)window + f->member, raw + f->offset, f->size);
}

static bool is_sound(const struct latency_source *source)
{
	return source->kind < LATENCY_NR_KINDS && !source->name[sizeof(source->name) - 1];
}

int latency_window__unpack(struct latency_window *window, const void *raw, size_t size)
{
	u64 obstacle;

	if (size < IOCTL_WINDOW_SIZE)
		return -EINVAL;
	unpack(window, window_fields, raw, size < TRACED_WINDOW_SIZE ? IOCTL_WINDOW_SIZE : size);
	if (size < TRACED_WINDOW_SIZE)
		return 0;

	memcpy(&obstacle, raw + offsetof(struct latency_window_sample, obstacle), sizeof(obstacle));
	window->obstacle = obstacle;
	window->nr_noise = (size - TRACED_WINDOW_SIZE) / sizeof(*window->noise);
	if (obstacle >= LATENCY_NR_OBSTACLES || window->nr_noise > LATENCY_MAX_NOISE)
		return -EINVAL;

	memcpy(window->noise, raw + TRACED_WINDOW_SIZE, window->nr_noise * sizeof(*window->noise));
	for (unsigned int i = 0; i < window->nr_noise; i++) {
		if (!is_sound(&window->noise[i].source))
			return -EINVAL;
	}
	return 0;
}

int latency_sighting__unpack(struct latency_window *window, const void *raw, size_t size)
{
	struct latency_sighting *seen = window->gaps;

	if (size < GAP_SIZE || (size - GAP_SIZE) / sizeof(*seen->parts) > LATENCY_MAX_PARTS)
		return -EINVAL;

	*seen = (struct latency_sighting) { .nr_parts = (size - GAP_SIZE) / sizeof(*seen->parts) };
	unpack(window, gap_fields, raw, size);
	memcpy(seen->parts, raw + GAP_SIZE, seen->nr_parts * sizeof(*seen->parts));
	for (unsigned int i = 0; i < seen->nr_parts; i++) {
		if (!is_sound(&seen->parts[i].source))
			return -EINVAL;
	}
	return 0;
}

#define put(out, type, value)	fwrite(&(type){ value }, sizeof(type), 1, out)

/* As tracefs has it in "format", after its length */
static void describe(FILE *out, const char *name, enum latency_sample_type type,
		     const struct field *fields, size_t size)
{
	char text[4096];
	size_t len = 0;

#define add(...)	(len += scnprintf(text + len, sizeof(text) - len, __VA_ARGS__))
	add("name: %s\nID: %d\nformat:\n", name, LATENCY_TRACEPOINT_ID(type));
	add("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
	for_each_field(fields, size) {
		bool sign = strchr(f->format, 'd');

		add("\tfield:%c%zu %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", sign ? 's' : 'u',
		    8 * f->size, f->name, f->offset, f->size, sign);
	}
	add("\nprint fmt: \"");
	for_each_field(fields, size)
		add("%s%s=%s", f == fields ? "" : " ", f->name, f->format);
	add("\"");
	for_each_field(fields, size)
		add(", REC->%s", f->name);
	add("\n");
#undef add

	put(out, u64, len);
	fwrite(text, len, 1, out);
}

/* trace_report() reads this. Only the two formats matter, but it insists on a page header. */
void latency_samples__describe(FILE *out, bool traced)
{
	static const char magic[] = "\027\010\104tracing0.6";
	static const char page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				   "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				   "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

	fwrite(magic, sizeof(magic), 1, out);
	put(out, u8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	put(out, u8, sizeof(long));
	put(out, u32, page_size);
	fprintf(out, "header_page%c", 0);
	put(out, u64, strlen(page));
	fputs(page, out);
	fprintf(out, "header_event%c", 0);
	put(out, u64, 0);
	put(out, u32, 0);	/* ftrace's own events */

	put(out, u32, 1);
	fprintf(out, "hwlat%c", 0);
	put(out, u32, 2);
	describe(out, "hwlat_result", LATENCY_SAMPLE_WINDOW, window_fields,
		 traced ? TRACED_WINDOW_SIZE : IOCTL_WINDOW_SIZE);
	describe(out, "hwlat_gap", LATENCY_SAMPLE_GAP, gap_fields, GAP_SIZE);

	put(out, u32, 0);	/* kallsyms */
	put(out, u32, 0);	/* printk formats */
	put(out, u64, 0);	/* saved command lines */
}
