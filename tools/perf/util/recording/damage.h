/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_DAMAGE_H
#define __PERF_RECORDING_DAMAGE_H

#include <stdbool.h>
#include <linux/types.h>

/**
 * struct perf_damage - what a session had to leave out of its input
 * @lost_features: a bit for each HEADER_* whose section must not be read
 * @skipped_bytes: the size of what was left out of the records
 * @first_offset:  where the first of that is
 * @open_ended:	   the header does not give the true end of the records
 */
struct perf_damage {
	u64	lost_features;
	u64	skipped_bytes;
	u64	first_offset;
	bool	open_ended;
};

#endif /* __PERF_RECORDING_DAMAGE_H */
