// SPDX-License-Identifier: GPL-2.0
/*
 * The method in which the kernel runs the loop: PERF_EVENT_IOC_HWLAT.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/time64.h>
#include "perf-sys.h"
#include "util/latency/method.h"
#include "util/latency/result.h"

struct irqs_off {
	u64		threshold_ns;
	unsigned int	nr_fds;
	/* Each is bound to its CPU, so that a thread that was moved measures no other. */
	int		fds[];
};

static int open_event(int cpu)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.size		= sizeof(attr),
		.disabled	= 1,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};
	int fd = sys_perf_event_open(&attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int hwlat(int fd, struct perf_hwlat *request)
{
	/* Signals are blocked or harmless, but the freezer interrupts too. */
	while (ioctl(fd, PERF_EVENT_IOC_HWLAT, request)) {
		if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int latency_irqs_off__probe(void)
{
	struct perf_hwlat request = { .width_ns = NSEC_PER_USEC };
	int fd = open_event(-1), err;

	if (fd < 0)
		return fd == -EPERM ? -EACCES : fd;
	err = hwlat(fd, &request);
	close(fd);
	return err;
}

static int irqs_off__measure(void *state, unsigned int idx, u64 width_ns,
			     struct latency_window *window)
{
	struct perf_hwlat_gap gaps[PERF_HWLAT_MAX_GAPS];
	const struct irqs_off *method = state;
	int err;

	/* The highest duty has the shortest rest inside the call; the caller does the pacing. */
	window->summary = (struct perf_hwlat) {
		.duty_pct	= PERF_HWLAT_MAX_DUTY_PCT,
		.width_ns	= width_ns,
		.threshold_ns	= method->threshold_ns,
		.gaps		= (uintptr_t)gaps,
		.max_gaps	= ARRAY_SIZE(gaps),
	};
	err = hwlat(method->fds[idx], &window->summary);
	if (err)
		return err == -EXDEV ? LATENCY_OBSTACLE_OFFLINE : err;

	for (unsigned int i = 0; i < window->summary.nr_listed; i++)
		window->gaps[i] = (struct latency_sighting) { .gap = gaps[i] };
	return 0;
}

static void irqs_off__close(void *state)
{
	struct irqs_off *method = state;

	while (method->nr_fds--) {
		if (method->fds[method->nr_fds] >= 0)
			close(method->fds[method->nr_fds]);
	}
	free(method);
}

static void *irqs_off__open(const struct latency_result *result)
{
	struct irqs_off *method = calloc(1, sizeof(*method) + result->nr_cpus * sizeof(int));

	if (!method)
		return ERR_PTR(-ENOMEM);

	method->threshold_ns = result->settings.threshold_ns;
	while (method->nr_fds < result->nr_cpus) {
		int fd = open_event(result->cpus[method->nr_fds].cpu);

		/* EINVAL is for a CPU that cannot exist, which the report will name. */
		if (fd < 0 && fd != -EINVAL) {
			irqs_off__close(method);
			return ERR_PTR(fd);
		}
		method->fds[method->nr_fds++] = fd;
	}
	return method;
}

const struct latency_method_ops latency_irqs_off_ops = {
	.open		= irqs_off__open,
	.measure	= irqs_off__measure,
	.close		= irqs_off__close,
};
