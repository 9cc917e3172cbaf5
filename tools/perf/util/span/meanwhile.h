/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_MEANWHILE_H
#define __PERF_SPAN_MEANWHILE_H

#include <sys/types.h>
#include <linux/types.h>

struct span_instance;

/**
 * struct span_meanwhile - who had the thread while an async span waited for it
 * @name:      the span that had it longest, or NULL if there was none
 * @tid:       the thread
 * @ns:        for how long
 * @others_ns: and the other spans together
 *
 * The thread of a wait is the one that next entered the span.
 */
struct span_meanwhile {
	const char	*name;
	pid_t		tid;
	u64		ns;
	u64		others_ns;
};

/* @instance has turns. Returns 0 or -ENOMEM. */
int span_meanwhile__find(struct span_meanwhile *result, const struct span_instance *instance);

#endif /* __PERF_SPAN_MEANWHILE_H */
