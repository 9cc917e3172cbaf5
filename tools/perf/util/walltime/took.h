/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALLTIME_TOOK_H
#define __PERF_WALLTIME_TOOK_H

#include <stddef.h>
#include <linux/types.h>

/*
 * Reads a duration as logs write it: "7.0ms", "12,5 ms", "1.2e-05s", "1m3.5s",
 * "0:01:03.5". A bare number is in units of @unit_ns. Returns 0, -EINVAL,
 * -ERANGE past a year, or -ENODATA for a bare number when @unit_ns is 0.
 */
int took__parse(const char *text, size_t len, u64 unit_ns, u64 *ns);

/* The unit that @text starts with, after any space: " ms, 3 rows". 0 for none. */
u64 took__unit_after(const char *text, size_t len);

/* The unit in the key that @text ends with: "elapsed_ms=", "\"timeUs\": ". 0 for none. */
u64 took__unit_before(const char *text, size_t len);

#endif /* __PERF_WALLTIME_TOOK_H */
