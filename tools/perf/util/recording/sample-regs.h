/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SAMPLE_REGS_H
#define __PERF_RECORDING_SAMPLE_REGS_H

#include <stdlib.h>

#include "util/sample.h"

/*
 * Follows evsel__parse_sample(), which allocates the registers in late 6.12
 * releases. Earlier ones embed them, and have no perf_sample__exit().
 */
static inline void perf_sample__free_regs(struct perf_sample *sample)
{
	free(_Generic(sample->user_regs, struct regs_dump * : sample->user_regs, default : NULL));
	free(_Generic(sample->intr_regs, struct regs_dump * : sample->intr_regs, default : NULL));
}

#endif /* __PERF_RECORDING_SAMPLE_REGS_H */
