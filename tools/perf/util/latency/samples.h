/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of a recording. The first two are laid out as the kernel's hwlat
 * tracepoints are, and the recording brings their formats itself. So any kernel
 * can make one, and one that has lost its end can still be read.
 */
#ifndef __PERF_LATENCY_SAMPLES_H
#define __PERF_LATENCY_SAMPLES_H

#include <stdbool.h>
#include <stdio.h>
#include "util/latency/window.h"

/* 1 is still written for the ioctl's windows, which it has all there is of. */
#define LATENCY_NOTES_VERSION	2
/* The config1 of the notes' dummy event: "HWLATRUN". */
#define LATENCY_NOTES_MAGIC	0x48574c415452554eULL

/* In the order of the file's events */
enum latency_sample_type {
	LATENCY_SAMPLE_WINDOW,
	LATENCY_SAMPLE_GAP,
	LATENCY_SAMPLE_NOTE,
	LATENCY_NR_SAMPLE_TYPES
};

#define LATENCY_TRACEPOINT_ID(which)	((which) + 1)

struct latency_sample_head {
	u16	type;
	u8	flags;
	u8	preempt_count;
	s32	pid;
};

/* The ioctl's windows end before @kernel_ns. Others have as much of @noise as they need. */
struct latency_window_sample {
	struct latency_sample_head head;
	u64	loops, max, min, sum, mono_ns;
	s64	real_ns;
	u64	threshold_ns, gaps, gap_sum_ns, steal_ns, counter_hz;
	u32	cpu, nmi, smi, known;
	u64	kernel_ns, floor_ns, obstacle;
	struct latency_noise noise[LATENCY_MAX_NOISE];
};

/* @known has the gap's marks too. It has as many @parts as it needs. */
struct latency_gap_sample {
	struct latency_sample_head head;
	u64	mono_ns;
	s64	real_ns;
	u64	duration_ns, steal_ns;
	u32	cpu, nmi, smi, known;
	struct latency_part parts[LATENCY_MAX_PARTS];
};

/* These return the size of the sample, of which they leave the head to the caller. */
size_t latency_window__pack(const struct latency_window *window, bool traced,
			    struct latency_window_sample *sample);
size_t latency_sighting__pack(const struct latency_sighting *seen, const struct perf_hwlat *summary,
			      struct latency_gap_sample *sample);

/* These return 0 or -EINVAL. A window comes without its gaps, and a gap as a window's only one. */
int latency_window__unpack(struct latency_window *window, const void *raw, size_t size);
int latency_sighting__unpack(struct latency_window *window, const void *raw, size_t size);

/* What HEADER_TRACING_DATA holds */
void latency_samples__describe(FILE *out, bool traced);

#endif /* __PERF_LATENCY_SAMPLES_H */
