/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_HWLAT_H
#define _KERNEL_EVENTS_HWLAT_H

#include <linux/perf_event.h>

#ifdef CONFIG_PERF_HWLAT
long perf_hwlat_ioctl(struct perf_event *event, struct perf_hwlat __user *arg);
#else
static inline long perf_hwlat_ioctl(struct perf_event *event, struct perf_hwlat __user *arg)
{
	return -ENOTTY;
}
#endif

#endif /* _KERNEL_EVENTS_HWLAT_H */
