/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_KEPT_H
#define __PERF_RECORDING_KEPT_H

/* Each run of perf record --keep-slow has one marker of this event, which tells of all spans. */
#define KEPT_EVENT_NAME	"keep-slow"
/* Its text ends in this, and the limit. */
#define KEPT_LIMIT	" over "

#endif /* __PERF_RECORDING_KEPT_H */
