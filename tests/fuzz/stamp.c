// SPDX-License-Identifier: GPL-2.0
/*
 * No form reads beyond the text, and what a parser remembers of one stamp does
 * not change how it reads the next. An input is two stamps, a line each.
 */
#include <string.h>
#include "util/walltime/stamp.h"
#include "fuzz.h"

static bool same(const struct stamp *a, const struct stamp *b)
{
	return a->ns == b->ns && a->kind == b->kind && a->flags == b->flags &&
	       a->offset_s == b->offset_s && a->resolution_ns == b->resolution_ns &&
	       !memcmp(&a->date, &b->date, sizeof(a->date)) && !strcmp(a->abbr, b->abbr);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *first = (const char *)data, *end = first + size;
	const char *second = memchr(first, '\n', size);
	const struct stamp_form *form;

	second = second ? second + 1 : first;
	stamp_forms__for_each(form) {
		struct stamp_parser used = { .form = form }, fresh = used;
		struct stamp stamp, again;
		const char *after;

		stamp__parse(&used, first, end, &stamp);
		after = stamp__parse(&fresh, second, end, &stamp);
		require(stamp__parse(&used, second, end, &again) == after, "both find one end");
		if (!after)
			continue;
		require(after > second && after <= end, "the stamp is in the text");
		require(same(&stamp, &again), "both read it alike");
		require(stamp.resolution_ns > 0 && llabs(stamp.ns) < TIME_LIMIT_NS,
			"it is in range");
	}
	return 0;
}
