/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share. */
#ifndef __FUZZ_H
#define __FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include "util/logs/source.h"

static inline void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "does not hold: %s\n", what);
		abort();
	}
}

/*
 * An input is a line of settings (",zone=UTC,offset=1s", perhaps empty) and
 * then the file. If that line starts with 'R', there is a recording. Returns
 * false if the settings are refused.
 */
bool fuzz_source(struct source_list *list, enum source_kind kind, struct source_context **ctx,
		 const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif /* __FUZZ_H */
