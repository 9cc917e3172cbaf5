/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LOGS_LOG_DETECT_H
#define __PERF_LOGS_LOG_DETECT_H

#include "util/logs/log/ballot.h"
#include "util/logs/log/framing.h"

/* Returns 1, 0 if the log is empty, or a negative errno after printing why. */
int log__detect(struct lines *lines, const struct stamp_choice *forms, struct timebase *tb,
		struct log_framing *framing, struct log_choice *choice);

#endif /* __PERF_LOGS_LOG_DETECT_H */
