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

/**
 * struct perf_marker_page - the start of the page that mmap() gives
 * @listening: not 0 while a marker event exists anywhere on the system
 */
struct perf_marker_page {
	__u32	listening;
};

#endif /* _UAPI_LINUX_PERF_MARKER_H */
