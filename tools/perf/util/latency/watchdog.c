// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the NMIs of the kernel's hard lockup detector from others. It takes
 * them from the PMU, one in every watchdog_thresh seconds' worth of cycles. So
 * they are its own if /proc/interrupts counts each as a PMI too, and if they
 * are too few for a profiler's.
 */
#include "util/latency/watchdog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/latency/result.h"

/* How much faster than its nominal frequency a CPU may run */
#define MAX_TURBO	5

struct counts {
	u32	nmi;
	u32	pmi;
};

struct latency_watchdog {
	const struct latency_result	*result;
	u64				min_period_ns;
	struct watched_cpu {
		struct counts		now;
		struct counts		before;
		u64			before_ns;
	} cpus[];
};

/* @heading names the CPU of each column of @row. */
static void read_row(struct latency_watchdog *watchdog, char *heading, char *row, bool pmi)
{
	while ((heading = strstr(heading, "CPU"))) {
		unsigned int nr = strtoul(heading + strlen("CPU"), &heading, 10);
		const struct latency_cpu *cpu = latency_result__cpu(watchdog->result, nr);
		u32 count = strtoul(row, &row, 10);

		if (cpu) {
			struct counts *now = &watchdog->cpus[cpu - watchdog->result->cpus].now;

			*(pmi ? &now->pmi : &now->nmi) = count;
		}
	}
}

/* Returns whether the PMU's interrupts are counted. */
static bool read_counts(struct latency_watchdog *watchdog)
{
	char *text, *rows, *nmi, *pmi = NULL;
	size_t len;

	if (procfs__read_str("interrupts", &text, &len) < 0)
		return false;
	rows = strchr(text, '\n');
	nmi = rows ? strstr(rows, "NMI:") : NULL;
	if (nmi)
		pmi = strstr(nmi, "PMI:");
	if (pmi) {
		*rows = '\0';
		read_row(watchdog, text, nmi + strlen("NMI:"), /*pmi=*/false);
		read_row(watchdog, text, pmi + strlen("PMI:"), /*pmi=*/true);
	}
	free(text);
	return pmi;
}

struct latency_watchdog *latency_watchdog__new(const struct latency_result *result)
{
	struct latency_watchdog *watchdog;
	int on, seconds;

	if (sysctl__read_int("kernel/nmi_watchdog", &on) || !on ||
	    sysctl__read_int("kernel/watchdog_thresh", &seconds) || seconds <= 0)
		return NULL;

	watchdog = calloc(1, sizeof(*watchdog) + result->nr_cpus * sizeof(*watchdog->cpus));
	if (!watchdog)
		return NULL;
	watchdog->result = result;
	watchdog->min_period_ns = (u64)seconds * NSEC_PER_SEC / MAX_TURBO;
	if (!read_counts(watchdog)) {
		free(watchdog);
		return NULL;
	}
	for (unsigned int i = 0; i < result->nr_cpus; i++)
		watchdog->cpus[i].before = watchdog->cpus[i].now;
	return watchdog;
}

static bool were_its_own(struct latency_watchdog *watchdog, unsigned int nr, u64 elapsed_ns)
{
	const struct latency_result *result = watchdog->result;
	struct watched_cpu *cpu = &watchdog->cpus[latency_result__cpu(result, nr) - result->cpus];
	u64 periods = (elapsed_ns - cpu->before_ns) / watchdog->min_period_ns;
	u32 nmis, pmis;

	/* Too soon after the last. That also spares a large machine the reading. */
	if ((cpu->before_ns && !periods) || !read_counts(watchdog))
		return false;

	nmis = cpu->now.nmi - cpu->before.nmi;
	pmis = cpu->now.pmi - cpu->before.pmi;
	cpu->before = cpu->now;
	cpu->before_ns = elapsed_ns;
	return pmis && pmis == nmis && pmis <= periods + 1;
}

static void rename_nmi(struct latency_source *source)
{
	if (source->kind == LATENCY_KIND_NMI)
		*source = (struct latency_source) { LATENCY_KIND_NMI, "watchdog" };
}

void latency_watchdog__mark(struct latency_watchdog *watchdog, struct latency_window *window,
			    u64 elapsed_ns)
{
	if (!watchdog || !window->summary.nmi ||
	    !were_its_own(watchdog, window->summary.cpu, elapsed_ns))
		return;

	for (unsigned int i = 0; i < window->nr_noise; i++)
		rename_nmi(&window->noise[i].source);
	for (unsigned int i = 0; i < window->summary.nr_listed; i++) {
		struct latency_sighting *seen = &window->gaps[i];

		seen->marks |= seen->gap.nmi ? LATENCY_MARK_WATCHDOG : 0;
		for (unsigned int part = 0; part < seen->nr_parts; part++)
			rename_nmi(&seen->parts[part].source);
	}
}
