/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/perf-marker.
 * See Documentation/userspace-api/perf_marker.rst.
 */
#ifndef _UAPI_LINUX_PERF_MARKER_H
#define _UAPI_LINUX_PERF_MARKER_H

#include <linux/types.h>

/* The longest text, with its terminating NUL */
#define PERF_MARKER_MAX_SIZE	4096

/* In attr.config2: the event's owner also collects markers from writers' memory. */
#define PERF_MARKER_ATTR_SHARED	0x1

/* The value of @listening while every marker event has PERF_MARKER_ATTR_SHARED */
#define PERF_MARKER_LISTENING_SHARED	2

/**
 * struct perf_marker_page - the start of the page that mmap() gives
 * @listening: not 0 while a marker event exists anywhere on the system
 */
struct perf_marker_page {
	__u32	listening;
};

#endif /* _UAPI_LINUX_PERF_MARKER_H */
