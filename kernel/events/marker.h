/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_MARKER_H
#define _KERNEL_EVENTS_MARKER_H

#include <linux/perf_event.h>

/* In core.c */
void perf_swevent_event(struct perf_event *event, u64 nr, struct perf_sample_data *data,
			struct pt_regs *regs);

#ifdef CONFIG_PERF_MARKER
void perf_marker_forward(struct perf_event *event);
long perf_marker_inject(struct perf_event *event, const char __user *text);
#else
static inline void perf_marker_forward(struct perf_event *event) { }

static inline long perf_marker_inject(struct perf_event *event, const char __user *text)
{
	return -ENOTTY;
}
#endif

#endif /* _KERNEL_EVENTS_MARKER_H */
